// SPDX-License-Identifier: GPL-2.0-only
/* Lanes, and the rest of what lane.h offers to a front end. */
#include "lane.h"

void wqpool_lane_init(struct wqpool_lane *lane, struct wqpool *pool)
{
	lane->pool = pool;
	lane->shard = pool->shards[0];
	INIT_LIST_HEAD(&lane->tasks);
}

static void queue_oldest(struct wqpool_lane *lane)
{
	struct wqpool_lane_task *oldest = list_first_entry(&lane->tasks, typeof(*oldest), node);

	wqpool_queue_held(lane->shard, &oldest->task);
}

static void leave_lane(struct wqpool_task *task, struct wqpool_run *run)
{
	struct wqpool_lane_task *leaving = container_of(task, struct wqpool_lane_task, task);
	struct wqpool_lane *lane = leaving->lane;
	bool was_oldest = list_is_first(&leaving->node, &lane->tasks);

	list_del(&leaving->node);
	if (was_oldest && !list_empty(&lane->tasks))
		queue_oldest(lane);
}

static const struct wqpool_hooks lane_hooks = { .leave = leave_lane };

int wqpool_lane_submit(struct wqpool_lane *lane, struct list_head *tasks)
{
	struct wqpool_shard *shard = lane->shard;
	unsigned long flags = wqpool_enter();
	struct wqpool_lane_task *entry;
	bool was_empty;
	int err;

	raw_spin_lock(&shard->lock);
	err = wqpool_check_open(lane->pool, RULES_ADMITTED);
	if (!err) {
		was_empty = list_empty(&lane->tasks);
		list_for_each_entry(entry, tasks, node) {
			entry->lane = lane;
			wqpool_accept_held(shard, &entry->task, &lane_hooks);
		}
		list_splice_tail_init(tasks, &lane->tasks);
		if (was_empty)
			queue_oldest(lane);
	}
	wqpool_unlock_shard(shard);
	wqpool_leave(flags);
	return err;
}

bool wqpool_unqueue(struct wqpool *pool, struct wqpool_task *task)
{
	unsigned long flags = wqpool_enter();
	bool removed = wqpool_withdraw(pool, task, 0);

	wqpool_leave(flags);
	return removed;
}

unsigned int wqpool_limit(const struct wqpool *pool)
{
	u64 limit = (u64)READ_ONCE(pool->limits.capacity) + READ_ONCE(pool->limits.queue_depth);

	return min_t(u64, limit, WQPOOL_UNLIMITED);
}

bool wqpool_is_draining(const struct wqpool *pool)
{
	return !list_empty(&pool->flushes) || !list_empty(&pool->drainers);
}

void wqpool_count_rejected(struct wqpool *pool, unsigned int count)
{
	struct wqpool_shard *shard = pool->shards[0];
	unsigned long flags;

	raw_spin_lock_irqsave(&shard->lock, flags);
	shard->totals.rejected += count;
	raw_spin_unlock_irqrestore(&shard->lock, flags);
}

void wqpool_on_change(struct wqpool *pool, void (*notify)(struct wqpool *pool))
{
	raw_spin_lock_irq(&pool->lock);
	pool->on_change = notify;
	raw_spin_unlock_irq(&pool->lock);
}
