// SPDX-License-Identifier: GPL-2.0-only
/* A pool's statistics are the sum of its shards'. */
#include <linux/math64.h>

#include "internal.h"

/* Keep the totals from wrapping, and their averages as they are. */
static void halve_times(struct wqpool_stats *totals)
{
	u64 runs = totals->timed;

	totals->timed /= 2;
	totals->wait_ns = div64_u64(totals->wait_ns, runs) * totals->timed;
	totals->run_ns = div64_u64(totals->run_ns, runs) * totals->timed;
}

/* Neither total is above S64_MAX, so their sum does not wrap. */
void wqpool_add_times(struct wqpool_stats *totals, const struct wqpool_stats *more)
{
	totals->timed += more->timed;
	totals->wait_ns += more->wait_ns;
	totals->wait_max_ns = max(totals->wait_max_ns, more->wait_max_ns);
	totals->run_ns += more->run_ns;
	totals->run_max_ns = max(totals->run_max_ns, more->run_max_ns);
	if (unlikely(max(totals->wait_ns, totals->run_ns) > S64_MAX))
		halve_times(totals);
}

static void add_shard(struct wqpool_stats *stats, struct wqpool_shard *shard)
{
	struct wqpool_stats *totals = &shard->totals;

	stats->workers += wqpool_nr_workers(shard);
	stats->idle += shard->nr_idle;
	stats->submitted += shard->accepted;
	stats->completed += shard->finished - totals->cancelled;
	stats->failed += totals->failed;
	stats->cancelled += totals->cancelled;
	stats->rejected += totals->rejected;
	stats->spawned += totals->spawned;
	stats->reaped += totals->reaped;
	stats->oopsed += totals->oopsed;
	stats->stalled += totals->stalled;
	wqpool_add_times(stats, totals);
}

/* Under the budget's lock, so that the sums stay within the capacity and the depth. */
static void add_budget(struct wqpool_stats *stats, struct wqpool_budget *budget)
{
	unsigned int busy = 0, running = 0;
	struct wqpool_shard *shard;

	wqpool_for_each_shard(shard, budget) {
		raw_spin_lock(&shard->lock);
		wqpool_recall_batches(shard);
		add_shard(stats, shard);
		busy += shard->busy;
		running += shard->running;
		raw_spin_unlock(&shard->lock);
	}
	/* A helper may have gone from one shard to another while we counted. */
	stats->busy += min(busy, running);
}

/**
 * wqpool_get_stats() - take a consistent snapshot of a pool
 * @pool: the pool
 * @stats: filled in
 *
 * Context: Any but NMI.
 */
void wqpool_get_stats(struct wqpool *pool, struct wqpool_stats *stats)
{
	struct wqpool_budget *budget;
	unsigned long flags;

	*stats = (struct wqpool_stats){
		.closed = wqpool_is_closed(pool),
		.capacity = READ_ONCE(pool->limits.capacity),
	};
	wqpool_for_each_budget(budget, pool) {
		raw_spin_lock_irqsave(&budget->lock, flags);
		add_budget(stats, budget);
		stats->waiters = atomic_read(&pool->nr_waiters);
		raw_spin_unlock_irqrestore(&budget->lock, flags);
	}
	stats->queued = stats->submitted - stats->completed - stats->cancelled - stats->busy;
}
EXPORT_SYMBOL_GPL(wqpool_get_stats);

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
