// SPDX-License-Identifier: GPL-2.0-only
/* Changing a live pool: its limits, and whether it is closed. */
#include "wake.h"

bool wqpool_limits_valid(const struct wqpool_settings *limits, unsigned int flags)
{
	if ((flags & WQPOOL_MEM_RECLAIM) && !limits->min_workers)
		return false;
	if ((flags & WQPOOL_ORDERED) && limits->capacity != 1)
		return false;
	return limits->capacity && limits->capacity <= WQPOOL_MAX_WORKERS &&
	       limits->min_workers <= limits->capacity &&
	       limits->idle_timeout_ms && limits->stall_timeout_ms;
}

static void unlock_and_notify(struct wqpool *pool, unsigned long flags) __releases(&pool->lock)
{
	void (*notify)(struct wqpool *pool) = pool->on_change;

	raw_spin_unlock_irqrestore(&pool->lock, flags);
	if (notify)
		notify(pool);
}

/* Make budgets and shards follow pool->limits. Under pool->lock. */
void wqpool_apply_limits(struct wqpool *pool)
{
	struct wqpool_budget *budget;
	struct wqpool_shard *shard;

	wqpool_for_each_budget(budget, pool) {
		raw_spin_lock(&budget->lock);
		wqpool_review_slots(budget);
		wqpool_review_admission(budget);
		raw_spin_unlock(&budget->lock);
	}
	wqpool_for_each_shard(shard, pool) {
		raw_spin_lock(&shard->lock);
		wqpool_review_workers(shard);
		raw_spin_unlock(&shard->lock);
	}
}

/* The part of the pool's *@left workers that goes to @shard, of *@sharers that have none yet. */
static unsigned int local_share(struct wqpool_shard *shard, unsigned int *left,
				unsigned int *sharers)
{
	bool last = shard->cpu == shard->pool->nr_shards - 1;
	unsigned int share = 0;

	if (last)
		share = *left;
	else if (*sharers && READ_ONCE(shard->on_own_cpu))
		share = DIV_ROUND_UP(*left, *sharers);
	if (*sharers && READ_ONCE(shard->on_own_cpu))
		--*sharers;
	*left -= share;
	return share;
}

/* Share min_workers out among the shards. */
void wqpool_assign_reserve(struct wqpool *pool)
{
	unsigned int workers, sharers = 0;
	struct wqpool_shard *shard;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	workers = pool->limits.min_workers;
	wqpool_for_each_shard(shard, pool)
		sharers += READ_ONCE(shard->on_own_cpu);
	wqpool_for_each_shard(shard, pool) {
		raw_spin_lock(&shard->lock);
		if (shard->local)
			shard->reserve = local_share(shard, &workers, &sharers);
		else if (!shard->per_cpu || shard->reserve || cpu_online(shard->cpu))
			shard->reserve = workers;
		wqpool_review_workers(shard);
		raw_spin_unlock(&shard->lock);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

/* Set the member at @offset in struct wqpool_settings. */
int wqpool_set_limit(struct wqpool *pool, size_t offset, unsigned int value)
{
	struct wqpool_settings limits;
	unsigned long flags;

	if (offset == offsetof(struct wqpool_settings, capacity) && value == WQPOOL_UNLIMITED)
		value = WQPOOL_MAX_WORKERS;

	raw_spin_lock_irqsave(&pool->lock, flags);
	limits = pool->limits;
	*wqpool_limit_at(&limits, offset) = value;
	if (!wqpool_limits_valid(&limits, pool->flags)) {
		raw_spin_unlock_irqrestore(&pool->lock, flags);
		return -EINVAL;
	}
	WRITE_ONCE(*wqpool_limit_at(&pool->limits, offset), value);
	wqpool_apply_limits(pool);
	unlock_and_notify(pool, flags);
	if (offset == offsetof(struct wqpool_settings, min_workers))
		wqpool_assign_reserve(pool);
	return 0;
}

/**
 * wqpool_resize() - change how many tasks a pool runs at once
 * @pool: the pool
 * @capacity: 1 to %WQPOOL_MAX_WORKERS, or %WQPOOL_UNLIMITED for that maximum
 *
 * Growth takes effect at once. After a shrink, running tasks carry on, and none
 * starts until fewer than @capacity run.
 *
 * Context: Any but NMI.
 * Return: 0, %-EINVAL if @capacity is out of range or below min_workers, or
 * %-EPERM for the default pool and for a %WQPOOL_ORDERED one.
 */
int wqpool_resize(struct wqpool *pool, unsigned int capacity)
{
	if (pool->is_default || (pool->flags & WQPOOL_ORDERED))
		return -EPERM;
	return wqpool_set_limit(pool, offsetof(struct wqpool_settings, capacity), capacity);
}
EXPORT_SYMBOL_GPL(wqpool_resize);

/* Submits look at closed_by under their shard's lock, and this passes through each. */
static void shut(struct wqpool *pool, u8 closer)
{
	struct wqpool_budget *budget;

	WRITE_ONCE(pool->closed_by, pool->closed_by | closer);
	wqpool_for_each_budget(budget, pool) {
		raw_spin_lock(&budget->lock);
		wqpool_review_admission(budget);
		raw_spin_unlock(&budget->lock);
	}
}

/* Close for good. */
void wqpool_begin_dying(struct wqpool *pool)
{
	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(pool->dying, true);
	shut(pool, CLOSED_BY_DRIVER);
	raw_spin_unlock_irq(&pool->lock);
}

/* The driver and the administrator each undo only their own close. */
void wqpool_set_closed(struct wqpool *pool, u8 closer, bool closed)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if (closed) {
		shut(pool, closer);
	} else if (!pool->dying) {
		WRITE_ONCE(pool->closed_by, pool->closed_by & ~closer);
		if (closer == CLOSED_BY_DRIVER)
			atomic_set(&pool->warned_closed, 0);
	}
	unlock_and_notify(pool, flags);
}

/**
 * wqpool_close() - refuse submits from now on, and let accepted tasks run
 * @pool: the pool; not the default one
 *
 * Sleeping submitters get %-ESHUTDOWN. The pool's own tasks may still call
 * wqpool_queue(), and delayed tasks that are armed still run.
 *
 * Context: Any but NMI.
 */
void wqpool_close(struct wqpool *pool)
{
	if (!WARN(pool->is_default, "wqpool: the default pool cannot be closed\n"))
		wqpool_set_closed(pool, CLOSED_BY_DRIVER, true);
}
EXPORT_SYMBOL_GPL(wqpool_close);

/**
 * wqpool_reopen() - undo wqpool_close()
 * @pool: the pool; one that is being destroyed, or that root has closed, stays closed
 *
 * Context: Any but NMI.
 */
void wqpool_reopen(struct wqpool *pool)
{
	wqpool_set_closed(pool, CLOSED_BY_DRIVER, false);
}
EXPORT_SYMBOL_GPL(wqpool_reopen);
