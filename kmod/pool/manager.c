// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spawning, reaping and joining workers. All three sleep, so they run as work
 * items. None waits for a worker that is bound to the pool's CPUs, which a
 * real-time task may hold for ever: all pools share the two workqueues.
 */
#include <linux/slab.h>

#include "trace.h"
#include "wake.h"

static struct kmem_cache *worker_cache;

static struct wqpool_worker *alloc_worker(struct wqpool_shard *shard, int node)
{
	struct wqpool_worker *worker;
	void *data;

	worker = kmem_cache_alloc_node(worker_cache, GFP_KERNEL | __GFP_ZERO, node);
	if (!worker)
		return ERR_PTR(-ENOMEM);
	if (shard->pool->worker_init) {
		data = shard->pool->worker_init(shard->pool, node) ?: ERR_PTR(-ENOMEM);
		if (IS_ERR(data)) {
			kmem_cache_free(worker_cache, worker);
			return ERR_CAST(data);
		}
		worker->data = data;
	}
	worker->pool = shard->pool;
	worker->shard = shard;
	worker->source = shard;
	worker->main = wqpool_worker_main;
	worker->idle = true;
	INIT_LIST_HEAD(&worker->parked);
	return worker;
}

static void free_worker(struct wqpool_worker *worker)
{
	if (worker->pool->worker_exit)
		worker->pool->worker_exit(worker->pool, worker->data);
	kmem_cache_free(worker_cache, worker);
}

/* Start a thread, and add its worker to @spawned. The thread goes to sleep. */
static int spawn(struct wqpool_shard *shard, struct list_head *spawned, struct completion *started)
{
	bool own_cpu = READ_ONCE(shard->on_own_cpu);
	int node = own_cpu ? cpu_to_node(shard->cpu) : NUMA_NO_NODE;
	struct wqpool *pool = shard->pool;
	struct wqpool_worker *worker;
	struct task_struct *thread;
	int err;

	err = wqpool_debug_spawn(pool) ?: wqpool_create_manager_wq();
	if (err)
		return err;
	worker = alloc_worker(shard, node);
	if (IS_ERR(worker))
		return PTR_ERR(worker);
	worker->id = ida_alloc(&pool->worker_ids, GFP_KERNEL);
	if (worker->id < 0) {
		err = worker->id;
		goto free_worker;
	}
	thread = kthread_create_on_node(wqpool_worker_entry, worker, node, "%s/%d", pool->name,
					worker->id);
	if (IS_ERR(thread)) {
		err = PTR_ERR(thread);
		goto free_id;
	}
	/* The thread may exit, or oops, long before it is joined. */
	worker->thread = get_task_struct(thread);
	worker->run.thread = thread;
	/*
	 * Binding locks taskset out. Any other thread gets its mask only after it has
	 * first run, which is when newer kernels reset that.
	 */
	if (own_cpu && (pool->flags & WQPOOL_PINNED))
		kthread_bind(thread, shard->cpu);
	else
		worker->started = started;
	list_add_tail(&worker->manager_node, spawned);
	trace_wqpool_spawn(pool, task_pid_nr(thread));
	wake_up_process(thread);
	return 0;

free_id:
	ida_free(&pool->worker_ids, worker->id);
free_worker:
	free_worker(worker);
	return err;
}

/* Nobody counts on a worker before this: starting one can stall in reclaim. */
static void enlist(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	wqpool_adopt(worker);
	raw_spin_lock_irq(&shard->lock);
	shard->totals.spawned++;
	wqpool_push_idle(worker);
	if (shard->invited)
		wqpool_wake_one(shard);
	wqpool_kick(shard);
	shard->wake_owed = false;
	raw_spin_unlock_irq(&shard->lock);
}

static int spawn_several(struct wqpool_shard *shard, unsigned int count)
{
	DECLARE_COMPLETION_ONSTACK(started);
	struct wqpool_worker *worker, *next;
	LIST_HEAD(spawned);
	int err = 0;

	while (count-- && !err)
		err = spawn(shard, &spawned, &started);
	list_for_each_entry(worker, &spawned, manager_node)
		if (worker->started)
			wait_for_completion(&started);
	list_for_each_entry_safe(worker, next, &spawned, manager_node)
		enlist(worker);
	return err;
}

/* Spawn until no more are needed. The caller owns shard->spawning, and keeps it on failure. */
int wqpool_spawn_needed(struct wqpool_shard *shard)
{
	unsigned int count;
	int err;

	do {
		raw_spin_lock_irq(&shard->lock);
		count = wqpool_workers_wanted(shard);
		shard->spawning = count;
		raw_spin_unlock_irq(&shard->lock);
		err = spawn_several(shard, count);
	} while (count && !err);
	return err;
}

void wqpool_spawn_workers(struct work_struct *work)
{
	struct wqpool_shard *shard = container_of(work, struct wqpool_shard, spawn_work.work);
	int err = wqpool_spawn_needed(shard);

	WRITE_ONCE(shard->pool->spawn_failed, err);
	if (!err)
		return;
	pr_warn_ratelimited("%s: cannot start a worker (%pe); will try again\n", shard->pool->name,
			    ERR_PTR(err));
	wqpool_retry_spawn(shard);
}

/* Tell a worker that runs no task to exit. */
static void retire(struct wqpool_worker *worker, struct list_head *to_join)
{
	struct wqpool_shard *shard = worker->shard;

	if (worker->idle) {
		list_del(&worker->idle_node);
		worker->idle = false;
		WRITE_ONCE(shard->nr_idle, shard->nr_idle - 1);
	}
	WRITE_ONCE(worker->retired, true);
	list_add_tail(&worker->manager_node, to_join);
	wake_up_process(worker->thread);
}

/* Wait for a retired or dead worker's thread to be gone, and free the worker. */
void wqpool_join(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	wqpool_disown(worker);
	kthread_stop_put(worker->thread);
	ida_free(&pool->worker_ids, worker->id);
	free_worker(worker);
}

static void join_all(struct list_head *to_join)
{
	struct wqpool_worker *worker, *next;

	list_for_each_entry_safe(worker, next, to_join, manager_node)
		wqpool_join(worker);
}

static bool reap_one(struct wqpool_shard *shard, struct list_head *to_join)
{
	struct wqpool_worker *oldest;
	bool due;

	raw_spin_lock_irq(&shard->lock);
	due = wqpool_reap_delay(shard) == 0;
	if (due) {
		oldest = list_last_entry(&shard->idle, struct wqpool_worker, idle_node);
		trace_wqpool_reap(shard->pool, task_pid_nr(oldest->thread));
		retire(oldest, to_join);
		shard->totals.reaped++;
	} else {
		wqpool_schedule_reap(shard);
	}
	raw_spin_unlock_irq(&shard->lock);
	return due;
}

void wqpool_reap_workers(struct work_struct *work)
{
	struct wqpool_shard *shard = container_of(work, struct wqpool_shard, reap_work.work);
	LIST_HEAD(to_join);

	while (reap_one(shard, &to_join))
		cond_resched();
	join_all(&to_join);
}

/* End every thread and timer of a pool that is empty for good. */
void wqpool_stop_workers(struct wqpool *pool)
{
	struct wqpool_worker *worker;
	struct wqpool_shard *shard;
	LIST_HEAD(to_join);

	wqpool_for_each_shard(shard, pool) {
		raw_spin_lock_irq(&shard->lock);
		shard->stopping = true;
		WRITE_ONCE(shard->invited, false);
		raw_spin_unlock_irq(&shard->lock);
		cancel_delayed_work_sync(&shard->spawn_work);
		cancel_delayed_work_sync(&shard->watch_work);
		cancel_delayed_work_sync(&shard->reap_work);

		mutex_lock(&pool->mutex);
		list_for_each_entry(worker, &shard->workers, node) {
			raw_spin_lock_irq(&shard->lock);
			retire(worker, &to_join);
			raw_spin_unlock_irq(&shard->lock);
		}
		mutex_unlock(&pool->mutex);
	}
	join_all(&to_join);
	wqpool_for_each_shard(shard, pool)
		hrtimer_cancel(&shard->tick);
	ida_destroy(&pool->worker_ids);
}

int wqpool_manager_init(void)
{
	int err;

	worker_cache = KMEM_CACHE(wqpool_worker, SLAB_HWCACHE_ALIGN);
	if (!worker_cache)
		return -ENOMEM;
	err = wqpool_chores_init();
	if (err)
		kmem_cache_destroy(worker_cache);
	return err;
}

void wqpool_manager_exit(void)
{
	wqpool_chores_exit();
	kmem_cache_destroy(worker_cache);
}
