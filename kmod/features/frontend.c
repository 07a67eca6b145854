// SPDX-License-Identifier: GPL-2.0-only
/* Calls for a front end that does its own admission. */
#include "frontend.h"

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
