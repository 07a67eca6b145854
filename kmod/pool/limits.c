// SPDX-License-Identifier: GPL-2.0-only
/* Changing and reading a live pool: its limits, its gate and its statistics. */
#include "pool.h"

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
	/* The room that the fast path knew of may be gone. */
	atomic64_set(&pool->admit_until, 0);
	wqpool_serve_sleepers(pool);
	wqpool_review_workers(pool);
	unlock_and_notify(pool, flags);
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
	if (pool == wqpool_default() || (pool->flags & WQPOOL_ORDERED))
		return -EPERM;
	return wqpool_set_limit(pool, offsetof(struct wqpool_settings, capacity), capacity);
}
EXPORT_SYMBOL_GPL(wqpool_resize);

/* A submit in flight either has its ticket, and so is waited for, or will get none. */
void wqpool_shut(struct wqpool *pool, u8 closer)
{
	lockdep_assert_held(&pool->lock);
	WRITE_ONCE(pool->closed_by, pool->closed_by | closer);
	atomic64_or(GATE_CLOSED, &pool->gate);
	wqpool_serve_sleepers(pool);
}

/* The driver and the administrator each undo only their own close. */
void wqpool_set_closed(struct wqpool *pool, u8 closer, bool closed)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if (closed) {
		wqpool_shut(pool, closer);
	} else if (!pool->dying) {
		WRITE_ONCE(pool->closed_by, pool->closed_by & ~closer);
		if (!pool->closed_by)
			atomic64_andnot(GATE_CLOSED, &pool->gate);
		if (closer == CLOSED_BY_DRIVER)
			pool->warned_closed = false;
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
	if (!WARN(pool == wqpool_default(), "wqpool: the default pool cannot be closed\n"))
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

bool wqpool_is_closed(const struct wqpool *pool)
{
	return atomic64_read(&pool->gate) & GATE_CLOSED;
}

/**
 * wqpool_set_timing() - start or stop measuring queue waits and run times
 * @pool: the pool
 * @on: %true costs three clock reads for each task submitted from now on
 *
 * Context: Any.
 */
void wqpool_set_timing(struct wqpool *pool, bool on)
{
	WRITE_ONCE(pool->timing, on);
}
EXPORT_SYMBOL_GPL(wqpool_set_timing);

/**
 * wqpool_get_stats() - take a consistent snapshot of a pool
 * @pool: the pool
 * @stats: filled in
 *
 * Context: Any but NMI.
 */
void wqpool_get_stats(struct wqpool *pool, struct wqpool_stats *stats)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	*stats = pool->totals;
	stats->closed = wqpool_is_closed(pool);
	stats->capacity = pool->limits.capacity;
	stats->workers = wqpool_nr_workers(pool);
	stats->busy = pool->running;
	stats->idle = pool->nr_idle;
	stats->waiters = pool->nr_waiters;
	stats->submitted = wqpool_accepted(pool);
	stats->completed = pool->completed;
	stats->cancelled = pool->cancelled;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	stats->queued = stats->submitted - stats->completed - stats->cancelled - stats->busy;
}
EXPORT_SYMBOL_GPL(wqpool_get_stats);
