// SPDX-License-Identifier: GPL-2.0-only
/*
 * WQPOOL_FREEZABLE. The freezer waits for running tasks, and no others start.
 *
 * A thread that has to freeze may itself be waiting for a queued task, and the
 * freeze would then never complete. Such a waiter is a freeze blocker, and
 * workers go on starting the tasks that it needs.
 */
#include <linux/freezer.h>
#include <linux/swait.h>

#include "wake.h"

#define THAW_POLL_PERIOD (HZ / 20)

/* Of all pools, so that a waiter can unlist itself after its pool is gone. */
static LIST_HEAD(blockers);
static DEFINE_RAW_SPINLOCK(blockers_lock);	/* taken under a shard's lock */
static DECLARE_SWAIT_QUEUE_HEAD(thaw_queue);

static void toggle_nofreeze(void)
{
	/* Only a thread changes its own flags. The scheduler reads them with plain loads. */
	data_race(current->flags ^= PF_NOFREEZE);
}

/* For a worker that is about to sleep, and so is as good as frozen. */
void wqpool_ignore_freezer(void)
{
	if (!(current->flags & PF_NOFREEZE))
		toggle_nofreeze();
}

/* For a worker that has woken: from here the freezer waits for it. */
void wqpool_heed_freezer(struct wqpool *pool)
{
	if (!(pool->flags & WQPOOL_FREEZABLE))
		return;
	if (current->flags & PF_NOFREEZE)
		toggle_nofreeze();
	/* Either freezing() is true for us, or the freezer's scan sees the flag gone. */
	smp_mb();
}

/*
 * Sit out a freeze without entering the refrigerator, from which the worker
 * could not be joined: a suspend callback may destroy an empty pool.
 */
void wqpool_wait_for_thaw(struct wqpool_shard *shard)
	__must_hold(&shard->lock)
{
	DECLARE_SWAITQUEUE(wait);

	wqpool_add_searching(shard, 1);
	shard->nr_frozen++;
	wqpool_ignore_freezer();
	prepare_to_swait_exclusive(&thaw_queue, &wait, TASK_IDLE);
	raw_spin_unlock_irq(&shard->lock);
	schedule_timeout(THAW_POLL_PERIOD);
	finish_swait(&thaw_queue, &wait);
	raw_spin_lock_irq(&shard->lock);
	wqpool_heed_freezer(shard->pool);
	shard->nr_frozen--;
	wqpool_add_searching(shard, -1);
}

/* A worker that misses this wake-up looks again after THAW_POLL_PERIOD. */
void wqpool_add_freeze_blocker(struct wqpool_waiter *waiter)
{
	raw_spin_lock_irq(&blockers_lock);
	list_add(&waiter->freeze_node, &blockers);
	raw_spin_unlock_irq(&blockers_lock);
	swake_up_all(&thaw_queue);
}

void wqpool_remove_freeze_blocker(struct wqpool_waiter *waiter)
{
	raw_spin_lock_irq(&blockers_lock);
	list_del(&waiter->freeze_node);
	raw_spin_unlock_irq(&blockers_lock);
}

/*
 * Should the first task of the queue start, although the system is freezing?
 * An awaited task is moved there, unless the pool keeps a strict order: the
 * tasks ahead of it could otherwise become blockers in turn, without end.
 */
bool wqpool_advance_awaited_task(struct wqpool_shard *shard)
{
	struct wqpool_waiter *waiter;
	struct wqpool_task *task;
	bool advance = false;

	lockdep_assert_held(&shard->lock);
	if (!shard->queued)
		return false;
	raw_spin_lock(&blockers_lock);
	list_for_each_entry(waiter, &blockers, freeze_node) {
		if (waiter->pool != shard->pool || wqpool_waiter_done(waiter))
			continue;
		task = waiter->awaited ? waiter->awaited(waiter->awaited_arg, shard) : NULL;
		if (task && READ_ONCE(shard->pool->limits.capacity) > 1)
			list_move(&task->node, &shard->queue);
		advance = task || !waiter->awaited;
		if (advance)
			break;
	}
	raw_spin_unlock(&blockers_lock);
	return advance;
}
