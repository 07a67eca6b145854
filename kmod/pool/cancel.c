// SPDX-License-Identifier: GPL-2.0-only
/* Cancelling and disabling. The cost does not depend on the backlog. */
#include "queue.h"
#include "trace.h"

/* Pairs with the cmpxchg in claim(). The pool's last touch of the task. */
static void make_idle(struct wqpool_shard *shard, struct wqpool_task *task, s64 disable)
{
	atomic64_set_release(&task->state, shard->id | disable);
}

static void remove_accepted(struct wqpool_shard *shard, struct wqpool_task *task, s64 disable)
{
	const struct wqpool_hooks *hooks = task->hooks;
	struct wqpool_run run __uninitialized;
	struct wqpool_worker *runner;
	u32 epoch = task->epoch;
	HLIST_HEAD(waiters);

	trace_wqpool_cancel(shard->pool, task, task->fn);
	queue_unlink(shard, task);
	if (unlikely(hooks))
		run = (struct wqpool_run){ .task = task, .fn = task->fn, .hooks = hooks };
	if (unlikely(hooks) && hooks->leave)
		hooks->leave(shard, task, &run);
	if (!hlist_empty(&task->waiters)) {
		/* Those who waited for this run have still to wait for the one before it. */
		runner = wqpool_find_runner(shard, task);
		wqpool_move_waiters(&task->waiters, runner ? &runner->waiters : &waiters);
	}
	make_idle(shard, task, disable);

	shard->totals.cancelled++;
	if (unlikely(hooks) && hooks->end)
		hooks->end(shard, &run, -ECANCELED);
	wqpool_finish_runs(shard, epoch, 1);
	if (!hlist_empty(&waiters))
		wqpool_wake_all(&waiters, 0);
}

/*
 * Remove a task that is pending on the locked @shard, and add @disable to its state.
 * Fails only for a reserved task that another CPU is about to have accepted.
 */
bool wqpool_remove(struct wqpool_shard *shard, struct wqpool_task *task, s64 disable)
{
	lockdep_assert_held(&shard->lock);
	if (task_phase(task) != PHASE_RESERVED) {
		remove_accepted(shard, task, disable);
		return true;
	}
	if (!task->hooks->unreserve(task))
		return false;
	list_del(&task->node);
	make_idle(shard, task, disable);
	return true;
}

/* Returns true if a run of @task is going on, and is listed on the locked @shard. */
static bool interrupt_runner(struct wqpool_shard *shard, struct wqpool_task *task)
{
	struct wqpool_worker *runner;

	if (unlikely(!list_empty(&shard->batches)))
		wqpool_recall_batches(shard);
	runner = wqpool_find_runner(shard, task);
	if (runner)
		wqpool_interrupt(&runner->run);
	return runner;
}

/*
 * Make a task not pending, and add @disable to its state in the same step. Returns its
 * shard, locked, if it was pending. Without @disable it must be so on @pool, if given.
 */
static struct wqpool_shard *withdraw_and_lock(struct wqpool *pool, struct wqpool_task *task,
					      s64 disable)
{
	struct wqpool_shard *shard;
	s64 state;

	for (;;) {
		state = atomic64_read_acquire(&task->state);
		if (state_phase(state) == PHASE_IDLE) {
			if (!disable || atomic64_try_cmpxchg(&task->state, &state, state + disable))
				return NULL;
			continue;
		}
		shard = wqpool_home(pool, state);
		if (!shard && pool && !disable)
			return NULL;
		if (WARN_ONCE(state_phase(state) == PHASE_POSTED,
			      "wqpool: posted task %ps cannot be cancelled\n", task->fn))
			return NULL;
		shard = shard ?: wqpool_home(NULL, state);
		if (!shard)
			continue;
		wqpool_race_window();
		raw_spin_lock(&shard->lock);
		if (atomic64_read(&task->state) == state && wqpool_remove(shard, task, disable))
			return wqpool_still_locked(shard);
		raw_spin_unlock(&shard->lock);
	}
}

/* As withdraw_and_lock(), but with no lock held afterwards. Returns true if it was pending. */
bool wqpool_withdraw(struct wqpool *pool, struct wqpool_task *task, s64 disable)
{
	struct wqpool_shard *shard = withdraw_and_lock(pool, task, disable);

	if (wqpool_got_lock(shard))
		wqpool_unlock_shard(shard);
	return shard;
}

/* Interrupt each run that has given itself these hooks and this owner. */
void wqpool_interrupt_runs(struct wqpool *pool, const struct wqpool_hooks *hooks, void *owner)
{
	struct wqpool_worker *worker;
	struct wqpool_shard *shard;
	unsigned int bucket;

	wqpool_for_each_shard(shard, pool) {
		raw_spin_lock(&shard->lock);
		wqpool_recall_batches(shard);
		hash_for_each(shard->runners, bucket, worker, runner_node)
			/* Pairs with the run's xchg, which follows its store of the owner. */
			if (smp_load_acquire(&worker->run.hooks) == hooks &&
			    READ_ONCE(worker->run.owner) == owner)
				wqpool_interrupt(&worker->run);
		raw_spin_unlock(&shard->lock);
	}
}

/* pool->dying keeps any more from being reserved. */
void wqpool_cancel_reserved(struct wqpool *pool)
{
	struct wqpool_shard *shard;
	struct wqpool_task *task;

	wqpool_for_each_shard(shard, pool) {
		do {
			raw_spin_lock_irq(&shard->lock);
			task = list_first_entry_or_null(&shard->reserved, struct wqpool_task, node);
			if (task)
				wqpool_remove(shard, task, 0);
			raw_spin_unlock_irq(&shard->lock);
			cond_resched();
		} while (task);
	}
}

static bool cancel(struct wqpool *pool, struct wqpool_task *task, s64 disable, bool *running)
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = withdraw_and_lock(pool, task, disable);
	bool removed = shard;

	if (shard && pool && shard->pool != pool && wqpool_got_lock(shard)) {
		wqpool_unlock_shard(shard);
		shard = NULL;
	}
	shard = shard ?: wqpool_lock_home(pool, task);
	*running = false;
	if (wqpool_got_lock(shard)) {
		*running = interrupt_runner(shard, task);
		if (removed)
			wqpool_unlock_shard(shard);
		else
			raw_spin_unlock(&shard->lock);
	}
	wqpool_leave(flags);
	return removed;
}

/**
 * wqpool_cancel() - remove a task's pending run, and ask a running one to stop
 * @pool: the pool that it was submitted to, or %NULL for the last one
 * @task: the task, which must stay allocated; it need never have been submitted
 *
 * A running task learns of this from wqpool_cancelled() and wqpool_msleep(). It
 * is not waited for.
 *
 * Context: Any but NMI.
 * Return: %true if a pending run was removed, and so will never start.
 */
bool wqpool_cancel(struct wqpool *pool, struct wqpool_task *task)
{
	bool running;

	return cancel(pool, task, 0, &running);
}
EXPORT_SYMBOL_GPL(wqpool_cancel);

/**
 * wqpool_disable() - cancel a task, and refuse it until wqpool_enable()
 * @pool: the pool that it was submitted to, or %NULL for the last one
 * @task: the task
 *
 * Calls nest. Meanwhile submits fail with %-ECANCELED, and are not remembered.
 *
 * Context: Any but NMI.
 * Return: %true if a pending run was removed.
 */
bool wqpool_disable(struct wqpool *pool, struct wqpool_task *task)
{
	bool running;

	return cancel(pool, task, STATE_DISABLED, &running);
}
EXPORT_SYMBOL_GPL(wqpool_disable);

static bool disable_and_wait(struct wqpool *pool, struct wqpool_task *task)
{
	bool removed, running;

	might_sleep();
	wqpool_may_wait_for_fn(task->fn);
	removed = cancel(pool, task, STATE_DISABLED, &running);
	if (running)
		wqpool_wait_for_runs(pool, task);
	return removed;
}

/**
 * wqpool_disable_sync() - wqpool_disable(), then wait for a running task to end
 * @pool: the pool that it was submitted to, or %NULL for the last one
 * @task: the task; if it is the caller, it gets a warning and is not waited for
 *
 * Context: Process context.
 * Return: %true if a pending run was removed.
 */
bool wqpool_disable_sync(struct wqpool *pool, struct wqpool_task *task)
{
	if (wqpool_is_own_task(pool, task))
		return wqpool_disable(pool, task);
	return disable_and_wait(pool, task);
}
EXPORT_SYMBOL_GPL(wqpool_disable_sync);

/**
 * wqpool_enable() - undo one wqpool_disable()
 * @task: the task
 *
 * Context: Any.
 * Return: %true if that was the last, and the task can be submitted again.
 */
bool wqpool_enable(struct wqpool_task *task)
{
	s64 state = atomic64_read(&task->state);

	do {
		if (WARN(!(state & STATE_DEPTH), "wqpool: task %ps is not disabled\n", task->fn))
			return true;
	} while (!atomic64_try_cmpxchg(&task->state, &state, state - STATE_DISABLED));
	return (state & STATE_DEPTH) == STATE_DISABLED;
}
EXPORT_SYMBOL_GPL(wqpool_enable);

/**
 * wqpool_cancel_sync() - cancel a task and wait until it is idle
 * @pool: the pool that it was submitted to, or %NULL for the last one
 * @task: the task, which must stay allocated; it need never have been submitted
 *
 * The task is disabled meanwhile, so this stops one that queues itself.
 * Afterwards it can be freed or used again. A task that calls this on itself
 * gets a warning, and the call returns %false.
 *
 * Context: Process context.
 * Return: %true if a pending run was removed.
 */
bool wqpool_cancel_sync(struct wqpool *pool, struct wqpool_task *task)
{
	bool removed;

	if (wqpool_is_own_task(pool, task))
		return false;
	removed = disable_and_wait(pool, task);
	wqpool_enable(task);
	return removed;
}
EXPORT_SYMBOL_GPL(wqpool_cancel_sync);
