// SPDX-License-Identifier: GPL-2.0-only
/* Cancelling and disabling. The cost does not depend on the backlog. */
#include "pool.h"
#include "trace.h"

static void unlink_task(struct wqpool *pool, struct wqpool_task *task, long state)
{
	if (state & STATE_IN_LANE)
		wqpool_lane_leave(task, state);
	if (state_place(state) == PLACE_FIFO) {
		fifo_delete(&pool->fifo, task);
	} else if (state_place(state) == PLACE_PARKED) {
		wqpool_find_runner(pool, task)->rerun = NULL;
		pool->nr_parked--;
	}
}

/* Those who waited for a removed run have still to wait for the one before it. */
static void pass_waiters_on(struct wqpool *pool, struct wqpool_task *task, struct hlist_head *rest)
{
	struct wqpool_worker *runner = wqpool_find_runner(pool, task);
	struct hlist_node *node, *next;

	hlist_for_each_safe(node, next, &task->waiters) {
		hlist_del(node);
		hlist_add_head(node, runner ? &runner->waiters : rest);
	}
}

/*
 * Remove a task that is pending on @pool in @state, and leave it in @new_state.
 * Fails only if its timer is firing on another CPU, which needs the lock.
 */
bool wqpool_remove(struct wqpool *pool, struct wqpool_task *task, long state, long new_state)
{
	struct wqpool_group *group = NULL;
	HLIST_HEAD(waiters);
	u64 ticket;

	lockdep_assert_held(&pool->lock);
	if (state_place(state) == PLACE_TIMER) {
		if (!wqpool_disarm(task))
			return false;
		/* Pairs with the next claim. */
		atomic_long_set_release(&task->state, new_state);
		return true;
	}

	trace_wqpool_cancel(pool, task, task->fn);
	ticket = task->ticket;
	unlink_task(pool, task, state);
	if (!hlist_empty(&task->waiters))
		pass_waiters_on(pool, task, &waiters);
	if (state & STATE_IN_GROUP)
		group = wqpool_group_unlink(task);
	/* Pairs with the next claim. Nobody is woken before this last touch. */
	atomic_long_set_release(&task->state, new_state);

	pool->cancelled++;
	if (group)
		wqpool_group_put(group);
	wqpool_release_place(pool, ticket);
	if (!hlist_empty(&waiters))
		wqpool_wake_all(pool, &waiters, 0);
	/* A sleeper or a lane may have filled the place, and it may lead the queue. */
	if (wqpool_unattended(pool))
		wqpool_kick(pool);
	return true;
}

/* Interrupts are off, so RCU keeps the pool that the state named. */
static bool remove_from_owner(struct wqpool_task *task, long state, long new_state)
{
	struct wqpool *owner = state_pool(state);
	bool removed;

	raw_spin_lock(&owner->lock);
	removed = wqpool_settled_state(task) == state &&
		  wqpool_remove(owner, task, state, new_state);
	raw_spin_unlock(&owner->lock);
	return removed;
}

/*
 * Make a task not pending on @pool, or on @any_pool, and add @disable to its
 * state in the same step. May drop and retake the lock. Returns true if it was
 * pending.
 */
bool wqpool_withdraw(struct wqpool *pool, struct wqpool_task *task, long disable, bool any_pool)
{
	bool removed = false;
	long state;

	while (!removed) {
		state = wqpool_settled_state(task);
		if (state_place(state) == PLACE_NONE) {
			if (!disable ||
			    atomic_long_try_cmpxchg(&task->state, &state, state + disable))
				return false;
			continue;
		}
		if (state_pool(state) != pool && !any_pool)
			return false;
		if (state_pool(state) == pool && wqpool_remove(pool, task, state, disable))
			return true;

		/* It is on another pool, or its timer is waiting for our lock. */
		raw_spin_unlock(&pool->lock);
		cpu_relax();
		removed = remove_from_owner(task, state, disable);
		raw_spin_lock(&pool->lock);
	}
	return true;
}

bool wqpool_unqueue(struct wqpool *pool, struct wqpool_task *task)
{
	bool removed;

	raw_spin_lock_irq(&pool->lock);
	removed = wqpool_withdraw(pool, task, 0, false);
	raw_spin_unlock_irq(&pool->lock);
	return removed;
}

/* Let the current run of @worker know that it is no longer wanted. */
void wqpool_interrupt(struct wqpool_worker *worker)
{
	lockdep_assert_held(&worker->pool->lock);
	/* Pairs with set_current_state() in wqpool_usleep(). */
	smp_store_mb(worker->cancelled, true);
	if (READ_ONCE(worker->napping))
		wake_up_process(worker->thread);
}

static bool cancel(struct wqpool *pool, struct wqpool_task *task, long disable, bool *running)
{
	struct wqpool_worker *runner;
	unsigned long flags;
	bool removed;

	raw_spin_lock_irqsave(&pool->lock, flags);
	removed = wqpool_withdraw(pool, task, disable, disable);
	runner = wqpool_find_runner(pool, task);
	if (runner)
		wqpool_interrupt(runner);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	*running = runner;
	return removed;
}

/**
 * wqpool_cancel() - remove a task's pending run, and ask a running one to stop
 * @pool: the pool that it was submitted to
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
 * @pool: the pool that it was submitted to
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

	return cancel(pool, task, STATE_DISABLE, &running);
}
EXPORT_SYMBOL_GPL(wqpool_disable);

static bool disable_and_wait(struct wqpool *pool, struct wqpool_task *task)
{
	bool removed, running;

	might_sleep();
	wqpool_may_wait_for_fn(task->fn);
	removed = cancel(pool, task, STATE_DISABLE, &running);
	if (running)
		wqpool_wait_for_runs(pool, task);
	return removed;
}

/**
 * wqpool_disable_sync() - wqpool_disable(), then wait for a running task to end
 * @pool: the pool that it was submitted to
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
	long state = atomic_long_read(&task->state);

	do {
		if (WARN(!state || state_place(state) != PLACE_NONE,
			 "wqpool: task %ps is not disabled\n", task->fn))
			return true;
	} while (!atomic_long_try_cmpxchg(&task->state, &state, state - STATE_DISABLE));
	return state == STATE_DISABLE;
}
EXPORT_SYMBOL_GPL(wqpool_enable);

/**
 * wqpool_cancel_sync() - cancel a task and wait until it is idle
 * @pool: the pool that it was submitted to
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
