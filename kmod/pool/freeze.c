// SPDX-License-Identifier: GPL-2.0-only
/*
 * WQPOOL_FREEZABLE. The freezer waits for running tasks, and no others start.
 *
 * A thread that has to freeze may itself be waiting for a queued task, and the
 * freeze would then never complete. Such a waiter is a freeze blocker, and
 * workers go on starting the tasks that it needs.
 */
#include <linux/freezer.h>

#include "pool.h"

#define THAW_POLL_PERIOD (HZ / 20)

/* For a worker that has woken: from here the freezer waits for it. */
void wqpool_heed_freezer(struct wqpool *pool)
{
	if (!(pool->flags & WQPOOL_FREEZABLE))
		return;
	current->flags &= ~PF_NOFREEZE;
	/* Either freezing() is true for us, or the freezer's scan sees the flag gone. */
	smp_mb();
}

/*
 * Sit out a freeze without entering the refrigerator, from which the worker
 * could not be joined: a suspend callback may destroy an empty pool.
 */
void wqpool_wait_for_thaw(struct wqpool *pool)
	__must_hold(&pool->lock)
{
	DECLARE_SWAITQUEUE(wait);

	wqpool_add_searching(pool, 1);
	current->flags |= PF_NOFREEZE;
	prepare_to_swait_exclusive(&pool->thaw, &wait, TASK_IDLE);
	raw_spin_unlock_irq(&pool->lock);
	schedule_timeout(THAW_POLL_PERIOD);
	finish_swait(&pool->thaw, &wait);
	raw_spin_lock_irq(&pool->lock);
	wqpool_heed_freezer(pool);
	wqpool_add_searching(pool, -1);
}

/* It stays listed until its wait ends. */
void wqpool_add_freeze_blocker(struct wqpool *pool, struct wqpool_waiter *waiter)
{
	lockdep_assert_held(&pool->lock);
	hlist_add_head(&waiter->freeze_node, &pool->freeze_blockers);
	swake_up_one(&pool->thaw);
}

/* A task in the queue that @waiter needs, if there is one. */
static struct wqpool_task *awaited_task(struct wqpool *pool, struct wqpool_waiter *waiter)
{
	struct wqpool_task *task = waiter->task;
	long state;

	if (waiter->group)
		return wqpool_group_next(waiter->group);
	if (!task)
		return fifo_follow(&pool->fifo, &pool->fifo.head);
	state = wqpool_settled_state(task);
	if (state_place(state) != PLACE_FIFO || state_pool(state) != pool)
		return NULL;
	/* With no waiters, this is a later run than the awaited one. */
	return hlist_empty(&task->waiters) ? NULL : task;
}

/*
 * Should the first task of the queue start, although the system is freezing?
 * An awaited task is moved there, unless the pool keeps a strict order: the
 * tasks ahead of it could otherwise become blockers in turn, without end.
 */
bool wqpool_advance_awaited_task(struct wqpool *pool)
{
	struct wqpool_waiter *waiter;
	struct wqpool_task *task;

	lockdep_assert_held(&pool->lock);
	hlist_for_each_entry(waiter, &pool->freeze_blockers, freeze_node) {
		task = awaited_task(pool, waiter);
		if (!task)
			continue;
		if (pool->limits.capacity > 1 && task != READ_ONCE(pool->fifo.head)) {
			fifo_delete(&pool->fifo, task);
			fifo_insert_at(&pool->fifo, &pool->fifo.head, task);
		}
		return true;
	}
	return false;
}
