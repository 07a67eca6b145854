// SPDX-License-Identifier: GPL-2.0-only
/*
 * Flush and drain.
 *
 * Each flush ends an epoch. A run belongs to the epoch in which it was accepted,
 * and a flush counts those of its own epoch down. It is done when they and all
 * earlier flushes are, so a run costs the same however many threads flush.
 */
#include "queue.h"

struct flush {
	struct wqpool_waiter waiter;
	/* The rest is under pool->flush_lock. */
	struct list_head node;
	u32 epoch;
	long left;			/* runs of its epoch */
	struct hlist_head waiters;	/* its own, and later ones that have nothing else left */
};

struct drain {
	struct wqpool_waiter waiter;
	struct list_head node;
};

/* Keeps a flush from ending while it is still counting. */
#define COUNTING (LONG_MAX / 2)

static void count_down(struct wqpool *pool, struct flush *flush, long count)
{
	lockdep_assert_held(&pool->flush_lock);
	flush->left -= count;
	if (flush->left)
		return;
	if (!list_is_first(&flush->node, &pool->flushes))
		wqpool_move_waiters(&flush->waiters, &list_prev_entry(flush, node)->waiters);
	list_del(&flush->node);
	wqpool_wake_all(&flush->waiters, 0);
}

static void report_old_runs(struct wqpool_shard *shard)
{
	struct wqpool *pool = shard->pool;
	struct flush *flush;

	raw_spin_lock(&pool->flush_lock);
	list_for_each_entry(flush, &pool->flushes, node)
		if (flush->epoch == shard->unreported_epoch)
			break;
	count_down(pool, flush, shard->unreported);
	raw_spin_unlock(&pool->flush_lock);
	shard->unreported = 0;
}

/*
 * Runs that a flush waits for have finished. While the first task of the queue is
 * of the same epoch, the flush must wait for that as well, so it need not be told.
 */
void wqpool_note_old_runs(struct wqpool_shard *shard, u32 epoch, unsigned int count)
{
	if (shard->unreported && shard->unreported_epoch != epoch)
		report_old_runs(shard);
	shard->old_runs -= count;
	shard->unreported += count;
	shard->unreported_epoch = epoch;
	if (!shard->queued || task_phase(queue_first(shard)) == PHASE_STAND_IN ||
	    queue_first(shard)->epoch != epoch)
		report_old_runs(shard);
}

/* Returns the number of unfinished runs of the epoch that ends. */
static long end_epoch(struct wqpool *pool)
{
	struct wqpool_shard *shard;
	long runs = 0;

	pool->epoch++;
	wqpool_for_each_shard(shard, pool) {
		raw_spin_lock_irq(&shard->lock);
		runs += wqpool_unfinished(shard) - shard->old_runs;
		shard->old_runs = wqpool_unfinished(shard);
		shard->epoch = pool->epoch;
		raw_spin_unlock_irq(&shard->lock);
		wqpool_race_window();
	}
	return runs;
}

/**
 * wqpool_flush() - wait for every run that a pool has accepted so far
 * @pool: the pool
 *
 * Later runs, and timers that have not expired, are not waited for. A task that
 * flushes its own pool gets a warning, and the call returns.
 *
 * Context: Process context.
 */
void wqpool_flush(struct wqpool *pool)
{
	struct flush flush __uninitialized;
	long runs;

	might_sleep();
	if (WARN(wqpool_current() == pool, "wqpool: %s: a task flushes its own pool\n", pool->name))
		return;
	wqpool_may_wait_for_pool(pool);
	wqpool_check_reclaim(pool, true);
	wqpool_waiter_init(&flush.waiter, pool);
	flush.left = COUNTING;
	INIT_HLIST_HEAD(&flush.waiters);
	hlist_add_head(&flush.waiter.node, &flush.waiters);

	rcu_read_lock();
	spin_lock(&pool->epoch_lock);
	flush.epoch = pool->epoch;
	raw_spin_lock_irq(&pool->flush_lock);
	list_add_tail(&flush.node, &pool->flushes);
	raw_spin_unlock_irq(&pool->flush_lock);
	runs = end_epoch(pool);
	raw_spin_lock_irq(&pool->flush_lock);
	count_down(pool, &flush, COUNTING - runs);
	raw_spin_unlock_irq(&pool->flush_lock);
	spin_unlock(&pool->epoch_lock);
	rcu_read_unlock();

	wqpool_waiter_sleep(&flush.waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(wqpool_flush);

/*
 * Both counts only grow, and we read the finished runs first. So if the sums are
 * equal, the pool was empty in between. Their low halves cannot be torn.
 */
static bool is_empty(struct wqpool *pool)
{
	struct wqpool_shard *shard;
	u32 unfinished = 0;

	wqpool_for_each_shard(shard, pool) {
		if (!list_empty(&shard->budget->sleepers))
			return false;
		unfinished -= READ_ONCE(shard->finished);
	}
	/* A run is accepted under the lock under which it finishes, or before its parent does. */
	smp_mb();
	wqpool_for_each_shard(shard, pool)
		unfinished += READ_ONCE(shard->accepted);
	return !unfinished;
}

/* Called by whoever may have emptied the pool. */
void wqpool_wake_drainers(struct wqpool *pool)
{
	struct drain *drain, *next;

	raw_spin_lock(&pool->flush_lock);
	if (!list_empty(&pool->drainers) && is_empty(pool)) {
		list_for_each_entry_safe(drain, next, &pool->drainers, node) {
			list_del(&drain->node);
			wqpool_waiter_wake(&drain->waiter, 0);
		}
	}
	raw_spin_unlock(&pool->flush_lock);
}

static void unlink_drain(struct wqpool_waiter *waiter)
{
	list_del(&container_of(waiter, struct drain, waiter)->node);
}

/* After this we see what was done under each shard's lock, and its next holder sees us. */
static void pass_through_shards(struct wqpool *pool)
{
	struct wqpool_shard *shard;

	wqpool_for_each_shard(shard, pool) {
		raw_spin_lock_irq(&shard->lock);
		raw_spin_unlock_irq(&shard->lock);
	}
}

int wqpool_wait_empty(struct wqpool *pool, int state, long timeout)
{
	unsigned long flags;
	struct drain drain;

	might_sleep();
	if (timeout == MAX_SCHEDULE_TIMEOUT) {
		wqpool_may_wait_for_pool(pool);
		wqpool_check_reclaim(pool, true);
	}
	wqpool_waiter_init(&drain.waiter, pool);
	drain.waiter.lock = &pool->flush_lock;
	drain.waiter.give_up = unlink_drain;

	rcu_read_lock();
	raw_spin_lock_irq(&pool->flush_lock);
	list_add_tail(&drain.node, &pool->drainers);
	raw_spin_unlock_irq(&pool->flush_lock);
	pass_through_shards(pool);
	flags = wqpool_enter();
	wqpool_wake_drainers(pool);
	wqpool_leave(flags);
	rcu_read_unlock();

	return wqpool_waiter_sleep(&drain.waiter, state, timeout);
}

/**
 * wqpool_drain() - wait until a pool has nothing queued or running
 * @pool: the pool, which goes on accepting tasks unless it is closed
 * @timeout: jiffies, or %MAX_SCHEDULE_TIMEOUT
 *
 * Context: Process context.
 * Return: 0, %-ETIMEDOUT, %-ERESTARTSYS, or %-EDEADLK from one of its own tasks.
 */
int wqpool_drain(struct wqpool *pool, long timeout)
{
	if (wqpool_current() == pool)
		return -EDEADLK;
	return wqpool_wait_empty(pool, TASK_INTERRUPTIBLE, timeout);
}
EXPORT_SYMBOL_GPL(wqpool_drain);
