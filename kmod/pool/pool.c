// SPDX-License-Identifier: GPL-2.0-only
/* Creating and destroying pools. */
#include <linux/ctype.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "internal.h"

#define DEFAULT_QUEUE_DEPTH		1024
#define DEFAULT_IDLE_TIMEOUT_MS		1000
#define DEFAULT_STALL_TIMEOUT_MS	30000
#define DEFAULT_POOL_CAPACITY		256
#define KNOWN_FLAGS			(2 * WQPOOL_PINNED - 1)
#define KINDS				(WQPOOL_ORDERED | WQPOOL_PER_CPU)

DEFINE_MUTEX(wqpool_list_mutex);	/* guards the list, and the pools' names */
LIST_HEAD(wqpool_list);
static const struct wqpool_observer *observer;
static struct wqpool *default_pool;

static const struct wqpool_config default_pool_config = {
	.capacity = DEFAULT_POOL_CAPACITY,
	.queue_depth = WQPOOL_UNLIMITED,
	.flags = WQPOOL_LOCAL,
};

/* Only while there are no pools. */
void wqpool_set_observer(const struct wqpool_observer *new_observer)
{
	observer = new_observer;
}

static __printf(2, 0) int set_name(struct wqpool *pool, const char *namefmt, va_list args)
{
	char *c;

	if (vsnprintf(pool->name, WQPOOL_NAME_LEN, namefmt, args) >= WQPOOL_NAME_LEN)
		return -ENAMETOOLONG;
	if (!pool->name[0] || !strcmp(pool->name, ".") || !strcmp(pool->name, ".."))
		return -EINVAL;
	/* It becomes a directory, and a field in /proc. */
	for (c = pool->name; *c; c++)
		if (*c == '/' || !isascii(*c) || !isgraph(*c))
			*c = '_';
	return 0;
}

static unsigned int default_capacity(unsigned int flags)
{
	return flags & WQPOOL_ORDERED ? 1 : min(num_online_cpus(), WQPOOL_MAX_WORKERS);
}

static int configure(struct wqpool *pool, const struct wqpool_config *config)
{
	bool no_queue = config->flags & WQPOOL_NO_QUEUE;
	struct wqpool_settings *limits = &pool->limits;

	if ((config->flags & ~KNOWN_FLAGS) || hweight32(config->flags & KINDS) > 1 ||
	    (no_queue && config->queue_depth) || (config->worker_exit && !config->worker_init))
		return -EINVAL;

	limits->capacity = config->capacity ?: default_capacity(config->flags);
	if (limits->capacity == WQPOOL_UNLIMITED)
		limits->capacity = WQPOOL_MAX_WORKERS;
	limits->queue_depth = no_queue ? 0 : config->queue_depth ?: DEFAULT_QUEUE_DEPTH;
	/* A worker_init that never succeeds must fail the create, and not strand tasks. */
	limits->min_workers = config->min_workers ?:
			      (config->flags & WQPOOL_MEM_RECLAIM) || config->worker_init;
	limits->max_waiters = config->max_waiters;
	limits->idle_timeout_ms = config->idle_timeout_ms ?: DEFAULT_IDLE_TIMEOUT_MS;
	limits->stall_timeout_ms = config->stall_timeout_ms ?: DEFAULT_STALL_TIMEOUT_MS;
	if (!wqpool_limits_valid(limits, config->flags))
		return -EINVAL;

	pool->flags = config->flags;
	pool->timing = config->flags & WQPOOL_TIMING;
	pool->on_oops = config->on_oops;
	pool->invoke_fn = config->invoke_fn;
	pool->on_room = config->on_room;
	pool->worker_init = config->worker_init;
	pool->worker_exit = config->worker_exit;
	pool->priv = config->priv;
	return wqpool_sched_setup(pool, config) ?: pool->on_room ? wqpool_create_manager_wq() : 0;
}

/* A power of two comes back aligned, which the layout of the cache lines needs. */
static void *alloc_aligned(size_t size, int node)
{
	return kzalloc_node(roundup_pow_of_two(size), GFP_KERNEL, node);
}

static void init_budget(struct wqpool_budget *budget, struct wqpool *pool, unsigned int first,
			unsigned int nr_shards)
{
	raw_spin_lock_init(&budget->lock);
	INIT_LIST_HEAD(&budget->sleepers);
	INIT_LIST_HEAD(&budget->want_first_slot);
	INIT_LIST_HEAD(&budget->want_another_slot);
	budget->pool = pool;
	budget->shards = pool->shards + first;
	budget->nr_shards = nr_shards;
}

static int add_shard(struct wqpool *pool)
{
	bool per_cpu = pool->flags & WQPOOL_PER_CPU;
	unsigned int cpu = pool->nr_shards;
	struct wqpool_shard *shard;

	shard = alloc_aligned(sizeof(*shard),
			      per_cpu && cpu_possible(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE);
	if (!shard)
		return -ENOMEM;
	pool->shards[pool->nr_shards++] = shard;
	shard->pool = pool;
	shard->cpu = cpu;
	shard->per_cpu = per_cpu;
	shard->local = pool->flags & WQPOOL_LOCAL;
	shard->help_above = UINT_MAX;
	/* The creator spawns until the reserve is in place, whatever is written to sysfs. */
	shard->spawning = true;
	shard->budget = &(shard->local ? pool->shards[0] : shard)->own_budget;
	init_budget(&shard->own_budget, pool, cpu, shard->local ? nr_cpu_ids : 1);
	raw_spin_lock_init(&shard->lock);
	INIT_LIST_HEAD(&shard->queue);
	INIT_LIST_HEAD(&shard->batches);
	INIT_LIST_HEAD(&shard->idle);
	INIT_LIST_HEAD(&shard->reserved);
	INIT_LIST_HEAD(&shard->aside);
	INIT_LIST_HEAD(&shard->workers);
	hrtimer_setup(&shard->tick, wqpool_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	INIT_DELAYED_WORK(&shard->spawn_work, wqpool_spawn_workers);
	INIT_DELAYED_WORK(&shard->reap_work, wqpool_reap_workers);
	INIT_DELAYED_WORK(&shard->watch_work, wqpool_watch_workers);
	return 0;
}

static int add_shards(struct wqpool *pool)
{
	bool per_cpu = pool->flags & WQPOOL_PER_CPU;
	int err;

	pool->cpu_mask = per_cpu ? UINT_MAX : 0;
	do {
		err = add_shard(pool);
	} while (!err && per_cpu && pool->nr_shards < nr_cpu_ids);
	return err ?: wqpool_assign_ids(pool);
}

static void call_on_room(struct work_struct *work)
{
	struct wqpool *pool = container_of(work, struct wqpool, room_work);

	pool->on_room(pool);
}

static struct wqpool *alloc_pool(unsigned int flags)
{
	struct wqpool *pool;

	pool = alloc_aligned(struct_size(pool, shards, flags & WQPOOL_PER_CPU ? nr_cpu_ids : 1),
			     NUMA_NO_NODE);
	if (!pool)
		return NULL;
	if (!zalloc_cpumask_var(&pool->cpus, GFP_KERNEL)) {
		kfree(pool);
		return NULL;
	}
	raw_spin_lock_init(&pool->lock);
	raw_spin_lock_init(&pool->flush_lock);
	spin_lock_init(&pool->epoch_lock);
	mutex_init(&pool->mutex);
	INIT_LIST_HEAD(&pool->flushes);
	INIT_LIST_HEAD(&pool->drainers);
	INIT_WORK(&pool->room_work, call_on_room);
	ida_init(&pool->worker_ids);
#ifdef CONFIG_LOCKDEP
	lockdep_register_key(&pool->lockdep_key);
	lockdep_init_map(&pool->lockdep_map, "wqpool", &pool->lockdep_key, 0);
#endif
	return pool;
}

static void free_pool(struct wqpool *pool)
{
	struct wqpool_shard *shard;

	wqpool_forget_ids(pool);
#ifdef CONFIG_LOCKDEP
	/* A waiter may still be telling lockdep of its wait. */
	synchronize_rcu_expedited();
	lockdep_unregister_key(&pool->lockdep_key);
#endif
	free_cpumask_var(pool->cpus);
	/* A submitter whose task has already run may still be about to take a lock. */
	wqpool_for_each_shard(shard, pool)
		kfree_rcu(shard, rcu);
	kfree_rcu(pool, rcu);
}

static int list_pool(struct wqpool *pool)
{
	int err;

	mutex_lock(&wqpool_list_mutex);
	err = observer ? observer->add(pool) : 0;
	if (!err)
		list_add_tail(&pool->node, &wqpool_list);
	mutex_unlock(&wqpool_list_mutex);
	return err;
}

static void unlist_pool(struct wqpool *pool)
{
	mutex_lock(&wqpool_list_mutex);
	list_del(&pool->node);
	mutex_unlock(&wqpool_list_mutex);
	if (observer)
		observer->remove(pool);
}

static void destroy(struct wqpool *pool)
{
	wqpool_begin_dying(pool);
	wqpool_cancel_reserved(pool);
	wqpool_queue_set_aside(pool);
	wqpool_wait_empty(pool, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	/* Only now, so that an administrator can see what a stuck destroy waits for. */
	unlist_pool(pool);
	wqpool_stop_workers(pool);
	if (pool->on_room)
		flush_work(&pool->room_work);
	free_pool(pool);
}

/* For a pool that is listed, and so hears of any CPU that comes or goes from now on. */
static int start_pool(struct wqpool *pool)
{
	struct wqpool_shard *shard;
	int err = 0;

	mutex_lock(&pool->mutex);
	wqpool_apply_cpus(pool);
	mutex_unlock(&pool->mutex);
	raw_spin_lock_irq(&pool->lock);
	wqpool_apply_limits(pool);
	raw_spin_unlock_irq(&pool->lock);
	wqpool_assign_reserve(pool);
	wqpool_for_each_shard(shard, pool)
		err = err ?: wqpool_spawn_needed(shard);
	return err;
}

struct wqpool *wqpool_vcreate(const struct wqpool_config *config, const char *namefmt, va_list args)
{
	static const struct wqpool_config defaults;
	struct wqpool *pool;
	int err;

	config = config ?: &defaults;
	pool = alloc_pool(config->flags);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	pool->is_default = config == &default_pool_config;
	err = set_name(pool, namefmt, args) ?: configure(pool, config) ?: add_shards(pool) ?:
	      list_pool(pool);
	if (err) {
		free_pool(pool);
		return ERR_PTR(err);
	}
	err = start_pool(pool);
	if (err) {
		destroy(pool);
		return ERR_PTR(err);
	}
	return pool;
}

/**
 * wqpool_create() - make a pool
 * @config: its settings, which are copied; %NULL for the defaults
 * @namefmt: printf format of its name, which need not be unique
 * @...: arguments for @namefmt
 *
 * The name is that of its workers and its sysfs directory. Slashes, spaces and
 * unprintable characters become underscores.
 *
 * Context: Process context.
 * Return: The pool, or an ERR_PTR(): %-EINVAL for a bad setting or an empty
 * name, %-ENAMETOOLONG, or the error from allocating it or its first workers.
 */
struct wqpool *wqpool_create(const struct wqpool_config *config, const char *namefmt, ...)
{
	struct wqpool *pool;
	va_list args;

	va_start(args, namefmt);
	pool = wqpool_vcreate(config, namefmt, args);
	va_end(args);
	return pool;
}
EXPORT_SYMBOL_GPL(wqpool_create);

/**
 * wqpool_destroy() - close a pool, let its tasks finish and free it
 * @pool: the pool; %NULL and error pointers are ignored
 *
 * Armed delayed tasks are cancelled, and the tasks of paused lanes run. On return
 * nothing of the pool runs. A task that queues itself without end must be cancelled
 * first. A task that destroys its own pool gets a warning, and the call returns.
 *
 * Context: Process context.
 */
void wqpool_destroy(struct wqpool *pool)
{
	if (IS_ERR_OR_NULL(pool) ||
	    WARN(pool->is_default, "wqpool: the default pool cannot be destroyed\n") ||
	    WARN(pool == wqpool_current(), "wqpool: %s: a task destroys its own pool\n",
		 pool->name))
		return;
	destroy(pool);
}
EXPORT_SYMBOL_GPL(wqpool_destroy);

/**
 * wqpool_name() - a pool's name, as in sysfs
 * @pool: the pool
 *
 * Context: Any.
 * Return: The name, with any suffix that made it unique.
 */
const char *wqpool_name(const struct wqpool *pool)
{
	return pool->name;
}
EXPORT_SYMBOL_GPL(wqpool_name);

/**
 * wqpool_priv() - what a pool's creator gave as &wqpool_config.priv
 * @pool: the pool
 *
 * Context: Any.
 * Return: That pointer.
 */
void *wqpool_priv(const struct wqpool *pool)
{
	return pool->priv;
}
EXPORT_SYMBOL_GPL(wqpool_priv);

/**
 * wqpool_default() - the shared pool: %WQPOOL_LOCAL, capacity 256 and no depth limit
 *
 * Its users cannot close, destroy, resize or reschedule it. Each must wait for
 * or cancel its own tasks before it unloads. It keeps one worker for each CPU that
 * has used it.
 *
 * Context: Any.
 * Return: The pool.
 */
struct wqpool *wqpool_default(void)
{
	return default_pool;
}
EXPORT_SYMBOL_GPL(wqpool_default);

int wqpool_default_init(void)
{
	default_pool = wqpool_create(&default_pool_config, "default");
	return PTR_ERR_OR_ZERO(default_pool);
}

void wqpool_default_exit(void)
{
	destroy(default_pool);
}
