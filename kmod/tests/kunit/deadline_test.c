// SPDX-License-Identifier: GPL-2.0-only
/*
 * How late the pool may be (promises 8 and 10, and the doze). A clock would
 * measure the host, so these cases look at what the timers are set to.
 */
#include "ops.h"
#include "pool/pool.h"

#define DEEP 1024

/* Jiffies until @work is due, or LONG_MAX if it is not armed. */
static long due_in(struct wqpool *pool, struct delayed_work *work)
{
	long left = LONG_MAX;

	raw_spin_lock_irq(&pool->lock);
	if (timer_pending(&work->timer))
		left = work->timer.expires - jiffies;
	raw_spin_unlock_irq(&pool->lock);
	return left;
}

/* Make the one idle worker older by @age, and let the reaper look. */
static void pass_time(struct wqpool *pool, unsigned long age)
{
	raw_spin_lock_irq(&pool->lock);
	list_first_entry(&pool->idle, struct wqpool_worker, idle_node)->since -= age;
	raw_spin_unlock_irq(&pool->lock);
	flush_delayed_work(&pool->reap_work);
}

static void reaper_is_due_when_the_idle_time_ends(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .idle_timeout_ms = HOUR_MS);

	finish(test, new_queued(test, pool));
	AWAIT_STAT(test, pool, idle, 1);
	KUNIT_EXPECT_LE(test, due_in(pool, &pool->reap_work), HOUR + 1);

	pass_time(pool, HOUR / 4 * 3);
	KUNIT_ASSERT_EQ(test, STAT(pool, idle), 1);
	KUNIT_EXPECT_LE(test, due_in(pool, &pool->reap_work), HOUR / 4 + 1);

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
		AWAIT(test, (left = due_in(pool, &pool->watch_work)) != LONG_MAX);
		KUNIT_EXPECT_LE(test, left, HZ / 2);
		flush_delayed_work(&pool->watch_work);
	}
}

static struct wqpool *new_dozy_pool(struct kunit *test, unsigned int depth)
{
	if (hrtimer_resolution > NSEC_PER_USEC)
		kunit_skip(test, "needs high-resolution timers");
	return new_pool(test, .capacity = 1, .queue_depth = depth);
}

static void fill(struct kunit *test, struct wqpool *pool)
{
	occupy(test, pool);
	for (int i = 0; i < pool->limits.queue_depth; i++)
		new_queued(test, pool);
}

static unsigned int next_doze_us(struct kunit *test, struct wqpool *pool)
{
	struct probe *p = new_probe(test, pool);

	KUNIT_ASSERT_EQ(test, wqpool_submit_timeout(pool, &p->task, 1), -ETIMEDOUT);
	return pool->doze_ns / NSEC_PER_USEC;
}

static void doze_follows_the_room_found_within_bounds(struct kunit *test)
{
	static const unsigned int growing[] = { 100, 200, 400, 800, 800 };
	struct wqpool *pool = new_dozy_pool(test, DEEP);

	fill(test, pool);
	for (int i = 0; i < ARRAY_SIZE(growing); i++)
		KUNIT_EXPECT_EQ(test, next_doze_us(test, pool), growing[i]);

	release_all(test);
	drain(test, pool);
	fill(test, pool);
	KUNIT_EXPECT_EQ(test, next_doze_us(test, pool), 400);
}

static void doze_ends_when_planned(struct kunit *test)
{
	struct wqpool *pool = new_dozy_pool(test, DEEP);
	ktime_t before, until;

	fill(test, pool);
	before = ktime_get();
	sleeper(test, op_submit, new_probe(test, pool));
	until = pool->doze_until;
	KUNIT_EXPECT_GE(test, until, ktime_add_us(before, 100));
	KUNIT_EXPECT_LE(test, until, ktime_add_us(ktime_get(), 100));
}

static void nobody_dozes_behind_a_shallow_queue(struct kunit *test)
{
	struct wqpool *pool = new_dozy_pool(test, DEEP - 1);

	fill(test, pool);
	KUNIT_EXPECT_EQ(test, next_doze_us(test, pool), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(reaper_is_due_when_the_idle_time_ends),
	KUNIT_CASE(watchdog_is_never_far_off),
	KUNIT_CASE(doze_follows_the_room_found_within_bounds),
	KUNIT_CASE(doze_ends_when_planned),
	KUNIT_CASE(nobody_dozes_behind_a_shallow_queue),
	{}
};

POOL_SUITE("deadline", cases);
MODULE_DESCRIPTION("Tests of how late a wqpool's timers may be");
