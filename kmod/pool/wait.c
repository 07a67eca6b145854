// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for one task. A waiter hangs on the pending run, and moves to its worker with it. */
#include "queue.h"

/* The waiters of the last run of @task that @shard has accepted, or NULL if there is none. */
static struct hlist_head *last_run_waiters(struct wqpool_shard *shard, struct wqpool_task *task)
{
	s64 state = atomic64_read(&task->state);
	enum wqpool_phase phase = state_phase(state);
	struct wqpool_worker *runner;

	if (state_home(state) == shard->id &&
	    (phase == PHASE_QUEUED || phase == PHASE_PARKED || phase == PHASE_HELD))
		return &task->waiters;
	runner = wqpool_find_runner(shard, task);
	return runner ? &runner->waiters : NULL;
}

static struct wqpool_task *awaited_task(void *arg, struct wqpool_shard *shard)
{
	struct wqpool_task *task = arg;
	s64 state = atomic64_read(&task->state);

	if (state != (shard->id | PHASE_QUEUED) && state != (shard->id | PHASE_HELD))
		return NULL;
	/* With no waiters, this is a later run than the awaited one. */
	if (hlist_empty(&task->waiters))
		return NULL;
	/* A held task may be behind any. */
	return state_phase(state) == PHASE_HELD ? queue_first(shard) : task;
}

/* Hang @waiter on the last run of @task, if there is one. Returns the task's pool, if any. */
static struct wqpool *join_waiters(struct wqpool *pool, struct wqpool_task *task,
				   struct wqpool_waiter *waiter, struct hlist_head **waiters)
{
	struct wqpool_shard *shard = wqpool_lock_home(pool, task);

	if (!wqpool_got_lock(shard))
		return pool;
	*waiters = last_run_waiters(shard, task);
	if (*waiters) {
		wqpool_waiter_init(waiter, shard->pool);
		waiter->awaited = awaited_task;
		waiter->awaited_arg = task;
		hlist_add_head(&waiter->node, *waiters);
	}
	raw_spin_unlock(&shard->lock);
	return shard->pool;
}

static void wait_for_runs(struct wqpool *pool, struct wqpool_task *task, bool check_reclaim)
{
	struct wqpool_waiter waiter __uninitialized;
	struct hlist_head *waiters = NULL;
	unsigned long flags;

	/* Once unlocked, a waiter's pool can be destroyed: only RCU keeps it. */
	rcu_read_lock();
	flags = wqpool_enter();
	pool = join_waiters(pool, task, &waiter, &waiters);
	wqpool_leave(flags);
	if (pool && check_reclaim)
		wqpool_check_reclaim(pool, true);
	/* With capacity 1, a queued task is behind every other; if pinned, of its own CPU only. */
	if (waiters == &task->waiters && READ_ONCE(pool->limits.capacity) == 1 &&
	    !(pool->flags & WQPOOL_PINNED))
		wqpool_may_wait_for_pool(pool);
	rcu_read_unlock();
	if (waiters)
		wqpool_waiter_sleep(&waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}

void wqpool_wait_for_runs(struct wqpool *pool, struct wqpool_task *task)
{
	wait_for_runs(pool, task, false);
}

/**
 * wqpool_wait() - wait for the runs of a task that have been accepted so far
 * @pool: the pool that it was submitted to, or %NULL for the last one, even if that is gone
 * @task: the task, which must stay allocated; it need never have been submitted
 *
 * Later runs, and a timer that has not expired, are not waited for. A task that
 * waits for itself gets a warning, and the call returns.
 *
 * Context: Process context.
 */
void wqpool_wait(struct wqpool *pool, struct wqpool_task *task)
{
	might_sleep();
	if (wqpool_is_own_task(pool, task))
		return;
	WARN_ONCE(task_phase(task) == PHASE_POSTED, "wqpool: posted task %ps cannot be awaited\n",
		  task->fn);
	wqpool_may_wait_for_fn(READ_ONCE(task->fn));
	wait_for_runs(pool, task, true);
}
EXPORT_SYMBOL_GPL(wqpool_wait);
