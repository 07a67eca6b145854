// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spawning, reaping and joining workers. All three sleep, so they run as work
 * items. None waits for a worker that is bound to the pool's CPUs, which a
 * real-time task may hold for ever: all pools share the two workqueues.
 */
#include <linux/slab.h>

#include "pool.h"
#include "trace.h"

#define SPAWN_RETRY_DELAY msecs_to_jiffies(20)
/* Many running tasks foretell more, so a pool may grow by this part of them at once. */
#define GROWTH_DIVISOR 8
#define WQ_FLAGS (WQ_UNBOUND | WQ_HIGHPRI)

/* Reaps and watches. Its rescuer does that even while no thread can be created. */
struct workqueue_struct *wqpool_manager_wq;
/* Apart, so that stalled spawns occupy neither that rescuer nor that workqueue. */
static struct workqueue_struct *spawn_wq;
static struct kmem_cache *worker_cache;

/* With the first worker, because the rescuer is a thread and an unused module has none. */
static int create_manager_wq(void)
{
	static DEFINE_MUTEX(mutex);
	static bool created;
	int err;

	/* Skip the mutex, under which 6.1 takes the CPU hotplug lock. */
	if (smp_load_acquire(&created))
		return 0;
	mutex_lock(&mutex);
	if (!wqpool_manager_wq)
		wqpool_manager_wq = alloc_workqueue("wqpool", WQ_FLAGS | WQ_MEM_RECLAIM,
						    WQ_MAX_ACTIVE);
	err = wqpool_manager_wq ? 0 : -ENOMEM;
	/* Pairs with the acquire above. */
	smp_store_release(&created, !err);
	mutex_unlock(&mutex);
	return err;
}

/* Start a thread, on any CPU, and add its worker to @batch. It completes @started and sleeps. */
static int spawn(struct wqpool *pool, struct list_head *batch, struct completion *started)
{
	struct wqpool_worker *worker;
	struct task_struct *thread;
	int err;

	err = wqpool_debug_spawn(pool) ?: create_manager_wq();
	if (err)
		return err;
	worker = kmem_cache_zalloc(worker_cache, GFP_KERNEL);
	if (!worker)
		return -ENOMEM;
	worker->pool = pool;
	worker->started = started;
	worker->idle = true;
	worker->id = ida_alloc(&pool->worker_ids, GFP_KERNEL);
	if (worker->id < 0) {
		err = worker->id;
		goto free_worker;
	}
	thread = kthread_create(wqpool_worker_main, worker, "%s/%d", pool->name, worker->id);
	if (IS_ERR(thread)) {
		err = PTR_ERR(thread);
		goto free_id;
	}
	/* The thread may exit, or oops, long before it is joined. */
	worker->thread = get_task_struct(thread);
	list_add_tail(&worker->batch_node, batch);
	trace_wqpool_spawn(pool, task_pid_nr(thread));
	wake_up_process(thread);
	return 0;

free_id:
	ida_free(&pool->worker_ids, worker->id);
free_worker:
	kmem_cache_free(worker_cache, worker);
	return err;
}

/* Workers that are never reaped. Once used, the default pool must run as surely as a workqueue. */
static unsigned int reserve(struct wqpool *pool)
{
	return pool->limits.min_workers ?: pool->totals.spawned && pool == wqpool_default();
}

/* Stranded workers are replaced, but only once over: their replacements may fare no better. */
static unsigned int usable_workers(struct wqpool *pool)
{
	return wqpool_nr_workers(pool) - min(pool->nr_stranded, pool->limits.capacity);
}

/*
 * How many workers to start now. One that is awake accounts for one task only:
 * it may be the one that asked, paused to let us run, and would ask with each task.
 */
static unsigned int workers_wanted(struct wqpool *pool)
{
	unsigned int workers = usable_workers(pool);
	u64 useful;

	if (pool->stopping)
		return 0;
	if (workers < reserve(pool))
		return 1;
	if (pool->nr_idle || fifo_empty(&pool->fifo))
		return 0;
	useful = min_t(u64, wqpool_accepted(pool) - wqpool_finished(pool), pool->limits.capacity);
	if (useful <= workers)
		return 0;
	return min_t(u64, useful - workers, pool->running / GROWTH_DIVISOR + 1);
}

void wqpool_request_spawn(struct wqpool *pool)
{
	lockdep_assert_held(&pool->lock);
	if (pool->spawning || !workers_wanted(pool))
		return;
	pool->spawning = true;
	queue_delayed_work(spawn_wq, &pool->spawn_work, 0);
}

/* Nobody counts on a worker before this: starting one can stall in reclaim. */
static void enlist(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	wqpool_adopt(worker);
	raw_spin_lock_irq(&pool->lock);
	pool->totals.spawned++;
	wqpool_push_idle(worker);
	wqpool_kick(pool);
	raw_spin_unlock_irq(&pool->lock);
}

static int spawn_several(struct wqpool *pool, unsigned int count)
{
	DECLARE_COMPLETION_ONSTACK(started);
	struct wqpool_worker *worker, *next;
	LIST_HEAD(batch);
	int err = 0;

	while (count-- && !err)
		err = spawn(pool, &batch, &started);
	/* Newer kernels reset a thread's CPU mask when it first runs. */
	list_for_each_entry(worker, &batch, batch_node)
		wait_for_completion(&started);
	list_for_each_entry_safe(worker, next, &batch, batch_node)
		enlist(worker);
	return err;
}

/* Spawn until no more are needed. The caller owns pool->spawning, and keeps it on failure. */
int wqpool_spawn_needed(struct wqpool *pool)
{
	unsigned int count;
	int err;

	do {
		raw_spin_lock_irq(&pool->lock);
		count = workers_wanted(pool);
		pool->spawning = count;
		raw_spin_unlock_irq(&pool->lock);
		err = spawn_several(pool, count);
	} while (count && !err);
	return err;
}

static void spawn_workers(struct work_struct *work)
{
	struct wqpool *pool = container_of(work, struct wqpool, spawn_work.work);
	int err = wqpool_spawn_needed(pool);

	WRITE_ONCE(pool->spawn_failed, err);
	if (!err)
		return;
	pr_warn_ratelimited("%s: cannot start a worker (%pe); will try again\n", pool->name,
			    ERR_PTR(err));
	queue_delayed_work(spawn_wq, &pool->spawn_work, SPAWN_RETRY_DELAY);
}

/* Tell a worker that runs no task to exit. */
static void retire(struct wqpool_worker *worker, struct list_head *to_join)
{
	if (worker->idle) {
		list_del(&worker->idle_node);
		worker->idle = false;
		worker->pool->nr_idle--;
	}
	WRITE_ONCE(worker->retired, true);
	list_add_tail(&worker->batch_node, to_join);
	wake_up_process(worker->thread);
}

/* Wait for a retired or dead worker's thread to be gone, and free the worker. */
void wqpool_join(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	wqpool_disown(worker);
	kthread_stop_put(worker->thread);
	ida_free(&pool->worker_ids, worker->id);
	kmem_cache_free(worker_cache, worker);
}

static void join_all(struct list_head *to_join)
{
	struct wqpool_worker *worker, *next;

	list_for_each_entry_safe(worker, next, to_join, batch_node)
		wqpool_join(worker);
}

static struct wqpool_worker *oldest_idle(struct wqpool *pool)
{
	return list_last_entry(&pool->idle, struct wqpool_worker, idle_node);
}

/* Jiffies until the oldest idle worker is due to go, or -1 for never. */
static long reap_delay(struct wqpool *pool)
{
	unsigned int workers = usable_workers(pool);
	unsigned long due;

	if (pool->stopping || !pool->nr_idle || workers <= reserve(pool))
		return -1;
	if (workers > pool->limits.capacity)
		return 0;
	if (pool->limits.idle_timeout_ms == WQPOOL_UNLIMITED)
		return -1;
	/* One more, as the first jiffy was only part of one. */
	due = oldest_idle(pool)->since + msecs_to_jiffies(pool->limits.idle_timeout_ms) + 1;
	return max_t(long, due - jiffies, 0);
}

static void schedule_reap(struct wqpool *pool)
{
	long delay = reap_delay(pool);

	pool->reaping = delay >= 0;
	if (pool->reaping)
		mod_delayed_work(wqpool_manager_wq, &pool->reap_work, delay);
}

/* A worker has gone idle. An armed timer is early enough, unless the worker is surplus. */
void wqpool_request_reap(struct wqpool *pool)
{
	lockdep_assert_held(&pool->lock);
	if (!pool->reaping || usable_workers(pool) > pool->limits.capacity)
		schedule_reap(pool);
}

static bool reap_one(struct wqpool *pool, struct list_head *to_join)
{
	bool due;

	raw_spin_lock_irq(&pool->lock);
	due = reap_delay(pool) == 0;
	if (due) {
		trace_wqpool_reap(pool, task_pid_nr(oldest_idle(pool)->thread));
		retire(oldest_idle(pool), to_join);
		pool->totals.reaped++;
	} else {
		schedule_reap(pool);
	}
	raw_spin_unlock_irq(&pool->lock);
	return due;
}

static void reap_workers(struct work_struct *work)
{
	struct wqpool *pool = container_of(work, struct wqpool, reap_work.work);
	LIST_HEAD(to_join);

	while (reap_one(pool, &to_join))
		cond_resched();
	join_all(&to_join);
}

/* Case 3 of the wake-up rule: the limits have changed, or a worker has died. */
void wqpool_review_workers(struct wqpool *pool)
{
	/*
	 * Either we see a new task, or its submitter sees the free slot. Pairs
	 * with fifo_append_begin().
	 */
	smp_mb();
	wqpool_kick(pool);
	wqpool_request_spawn(pool);
	cancel_delayed_work(&pool->reap_work);
	schedule_reap(pool);
}

/* End every thread and timer of a pool that is empty for good. */
void wqpool_stop_workers(struct wqpool *pool)
{
	struct wqpool_worker *worker;
	LIST_HEAD(to_join);

	raw_spin_lock_irq(&pool->lock);
	pool->stopping = true;
	raw_spin_unlock_irq(&pool->lock);
	cancel_delayed_work_sync(&pool->spawn_work);
	cancel_delayed_work_sync(&pool->watch_work);
	cancel_delayed_work_sync(&pool->reap_work);

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, node) {
		raw_spin_lock_irq(&pool->lock);
		retire(worker, &to_join);
		raw_spin_unlock_irq(&pool->lock);
	}
	mutex_unlock(&pool->mutex);
	join_all(&to_join);
	ida_destroy(&pool->worker_ids);
}

void wqpool_manager_setup(struct wqpool *pool)
{
	INIT_DELAYED_WORK(&pool->spawn_work, spawn_workers);
	INIT_DELAYED_WORK(&pool->reap_work, reap_workers);
	ida_init(&pool->worker_ids);
}

int wqpool_manager_init(void)
{
	worker_cache = KMEM_CACHE(wqpool_worker, SLAB_HWCACHE_ALIGN);
	if (!worker_cache)
		return -ENOMEM;
	spawn_wq = alloc_workqueue("wqpool-spawn", WQ_FLAGS, WQ_MAX_ACTIVE);
	if (!spawn_wq) {
		kmem_cache_destroy(worker_cache);
		return -ENOMEM;
	}
	return 0;
}

void wqpool_manager_exit(void)
{
	if (wqpool_manager_wq)
		destroy_workqueue(wqpool_manager_wq);
	destroy_workqueue(spawn_wq);
	kmem_cache_destroy(worker_cache);
}
