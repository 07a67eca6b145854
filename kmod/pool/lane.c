// SPDX-License-Identifier: GPL-2.0-only
/* Lanes, and the rest of what lane.h offers to a front end. */
#include "accept.h"

void wqpool_lane_init(struct wqpool_lane *lane, struct wqpool *pool)
{
	lane->pool = pool;
	INIT_LIST_HEAD(&lane->tasks);
}

static void promote_first(struct wqpool_lane *lane)
{
	struct wqpool_lane_task *first = list_first_entry(&lane->tasks, typeof(*first), node);

	wqpool_append(lane->pool, &first->task, STATE_IN_LANE);
}

/* @task is being taken or cancelled. The caller kicks. */
void wqpool_lane_leave(struct wqpool_task *task, long state)
{
	struct wqpool_lane_task *leaving = container_of(task, struct wqpool_lane_task, task);
	struct wqpool_lane *lane = leaving->lane;

	list_del(&leaving->node);
	if (state_place(state) == PLACE_FIFO && !list_empty(&lane->tasks))
		promote_first(lane);
}

int wqpool_lane_submit(struct wqpool_lane *lane, struct list_head *tasks, unsigned int count)
{
	struct wqpool *pool = lane->pool;
	struct wqpool_lane_task *entry;
	unsigned long flags;
	bool was_empty;
	u64 ticket;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if (wqpool_is_closed(pool)) {
		raw_spin_unlock_irqrestore(&pool->lock, flags);
		return -ESHUTDOWN;
	}
	was_empty = list_empty(&lane->tasks);
	ticket = wqpool_take_tickets(pool, count);
	list_for_each_entry(entry, tasks, node) {
		entry->lane = lane;
		wqpool_stamp(pool, &entry->task, ticket++);
		atomic_long_set(&entry->task.state, make_state(pool, PLACE_LANE | STATE_IN_LANE));
	}
	list_splice_tail_init(tasks, &lane->tasks);
	if (was_empty) {
		promote_first(lane);
		wqpool_kick(pool);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return 0;
}

unsigned int wqpool_limit(const struct wqpool *pool)
{
	u64 limit = (u64)READ_ONCE(pool->limits.capacity) + READ_ONCE(pool->limits.queue_depth);

	return min_t(u64, limit, WQPOOL_UNLIMITED);
}

bool wqpool_is_draining(const struct wqpool *pool)
{
	return !list_empty(&pool->flushers);
}

bool wqpool_waiter_enter(struct wqpool *pool)
{
	bool full;

	raw_spin_lock_irq(&pool->lock);
	full = wqpool_waiters_full(pool);
	if (!full)
		pool->nr_waiters++;
	raw_spin_unlock_irq(&pool->lock);
	return !full;
}

void wqpool_waiter_leave(struct wqpool *pool)
{
	raw_spin_lock_irq(&pool->lock);
	pool->nr_waiters--;
	raw_spin_unlock_irq(&pool->lock);
}

void wqpool_count_rejected(struct wqpool *pool, unsigned int count)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	pool->totals.rejected += count;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

void wqpool_on_change(struct wqpool *pool, void (*notify)(struct wqpool *pool))
{
	raw_spin_lock_irq(&pool->lock);
	pool->on_change = notify;
	raw_spin_unlock_irq(&pool->lock);
}
