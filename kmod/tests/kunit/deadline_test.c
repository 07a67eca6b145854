// SPDX-License-Identifier: GPL-2.0-only
/*
 * How late the pool may be (promises 5, 8 and 10). A clock would
 * measure the host, so these cases look at what the timers are set to.
 */
#include "ops.h"
#include "pool/wake.h"

/* Jiffies until @work is due, or LONG_MAX if it is not armed. */
static long due_in(struct wqpool *pool, struct delayed_work *work)
{
	long left = LONG_MAX;

	raw_spin_lock_irq(&pool->shards[0]->lock);
	if (timer_pending(&work->timer))
		left = work->timer.expires - jiffies;
	raw_spin_unlock_irq(&pool->shards[0]->lock);
	return left;
}

/* Make the one idle worker older by @age, and let the reaper look. */
static void pass_time(struct wqpool *pool, unsigned long age)
{
	struct wqpool_worker *worker;

	raw_spin_lock_irq(&pool->shards[0]->lock);
	list_for_each_entry(worker, &pool->shards[0]->idle, idle_node)
		worker->since -= age;
	raw_spin_unlock_irq(&pool->shards[0]->lock);
	flush_delayed_work(&pool->shards[0]->reap_work);
}

static void reaper_is_due_when_the_idle_time_ends(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .idle_timeout_ms = HOUR_MS);

	finish(test, new_queued(test, pool));
	AWAIT_STAT(test, pool, idle, 1);
	KUNIT_EXPECT_LE(test, due_in(pool, &pool->shards[0]->reap_work), HOUR + 1);

	pass_time(pool, HOUR / 4 * 3);
	KUNIT_ASSERT_EQ(test, STAT(pool, idle), 1);
	KUNIT_EXPECT_LE(test, due_in(pool, &pool->shards[0]->reap_work), HOUR / 4 + 1);

	pass_time(pool, HOUR / 4 + 1);
	EXPECT_STAT(test, pool, workers, 0);
}

/* Half a second leaves the rest for the timer wheel's rounding, and to end the run. */
static void watchdog_is_never_far_off(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .stall_timeout_ms = WQPOOL_UNLIMITED);
	long left;

	occupy(test, pool);
	for (int round = 0; round < 3; round++) {
		AWAIT(test, (left = due_in(pool, &pool->shards[0]->watch_work)) != LONG_MAX);
		KUNIT_EXPECT_LE(test, left, HZ / 2);
		flush_delayed_work(&pool->shards[0]->watch_work);
	}
}

/* It also restores CPU masks, which a worker that is seldom awake can lose as well. */
static void short_task_starts_the_watchdog(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .min_workers = 1);
	struct wqpool_task task = WQPOOL_TASK_INIT(succeed);

	AWAIT(test, wqpool_queue(pool, &task) && !wqpool_drain(pool, PATIENCE) &&
	      due_in(pool, &pool->shards[0]->watch_work) != LONG_MAX);
}

/* A task that blocks just after one tick is noticed by the second. */
static_assert(2 * WQPOOL_TICK_NS <= NSEC_PER_MSEC);

static struct kunit_case cases[] = {
	KUNIT_CASE(reaper_is_due_when_the_idle_time_ends),
	KUNIT_CASE(watchdog_is_never_far_off),
	KUNIT_CASE(short_task_starts_the_watchdog),
	{}
};

POOL_SUITE("deadline", cases);
MODULE_DESCRIPTION("Tests of how late a wqpool's timers may be");
