// SPDX-License-Identifier: GPL-2.0-only
/* A pool's life: creation, the hard cap and resizing (promise 1), and stopping (promise 9). */
#include <linux/device.h>

#include "ops.h"

static void zeroes_give_a_good_pool(struct kunit *test)
{
	struct wqpool *pools[] = { make_pool(test, NULL), new_pool(test) };

	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		EXPECT_STAT(test, pools[i], capacity, num_online_cpus());
		EXPECT_STAT(test, pools[i], closed, false);
		EXPECT_STAT(test, pools[i], spawned, 0);
		finish(test, new_queued(test, pools[i]));
		EXPECT_STAT(test, pools[i], completed, 1);
	}
}

static void limits_are_accepted(struct kunit *test)
{
	struct wqpool *largest = new_pool(test, .capacity = WQPOOL_MAX_WORKERS, .nice = MAX_NICE,
					  .queue_depth = WQPOOL_UNLIMITED - 1);
	struct wqpool *unlimited = new_pool(test, .capacity = WQPOOL_UNLIMITED, .nice = MIN_NICE,
					    .queue_depth = WQPOOL_UNLIMITED,
					    .idle_timeout_ms = WQPOOL_UNLIMITED,
					    .stall_timeout_ms = WQPOOL_UNLIMITED);

	EXPECT_STAT(test, largest, capacity, WQPOOL_MAX_WORKERS);
	EXPECT_STAT(test, unlimited, capacity, WQPOOL_MAX_WORKERS);
	KUNIT_EXPECT_EQ(test, op_try_submit(new_probe(test, largest)), 0);
	KUNIT_EXPECT_EQ(test, op_try_submit(new_probe(test, unlimited)), 0);
}

static long create_error(const struct wqpool_config *config, const char *name)
{
	struct wqpool *pool = wqpool_create(config, "%s", name);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	wqpool_destroy(pool);
	return 0;
}

static void bad_configs_are_refused(struct kunit *test)
{
	static const struct cpumask no_cpus;
	static const struct wqpool_config bad[] = {
		{ .capacity = WQPOOL_MAX_WORKERS + 1 },
		{ .capacity = 1U << 31 },
		{ .capacity = WQPOOL_UNLIMITED - 1 },
		{ .capacity = 2, .min_workers = 3 },
		{ .capacity = WQPOOL_UNLIMITED, .min_workers = WQPOOL_UNLIMITED },
		{ .flags = WQPOOL_PINNED << 1 },
		{ .flags = WQPOOL_LOCAL | WQPOOL_PINNED },
		{ .flags = WQPOOL_LOCAL | WQPOOL_ORDERED },
		{ .flags = WQPOOL_PINNED | WQPOOL_ORDERED },
		{ .flags = 1U << 31 },
		{ .flags = WQPOOL_NO_QUEUE, .queue_depth = 1 },
		{ .nice = MAX_NICE + 1 },
		{ .nice = MIN_NICE - 1 },
		{ .fifo_priority = 100 },
		{ .fifo_priority = 1, .nice = 1 },
		{ .cpus = &no_cpus },
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ_MSG(test, create_error(&bad[i], "bad"), -EINVAL, "config %d", i);
}

static void name_has_limits(struct kunit *test)
{
	char name[WQPOOL_NAME_LEN + 1] = "";

	KUNIT_EXPECT_EQ(test, create_error(NULL, name), -EINVAL);
	memset(name, 'x', WQPOOL_NAME_LEN - 1);
	KUNIT_EXPECT_STREQ(test, wqpool_name(adopt_pool(test, wqpool_create(NULL, "%s", name))),
			   name);
	KUNIT_EXPECT_EQ(test, create_error(NULL, name), 0);
	name[WQPOOL_NAME_LEN - 1] = 'x';
	KUNIT_EXPECT_EQ(test, create_error(NULL, name), -ENAMETOOLONG);
}

static void name_is_made_fit_for_a_path(struct kunit *test)
{
	struct wqpool *pool = adopt_pool(test, wqpool_create(NULL, "a/b c\t\x1b\xff"));

	KUNIT_EXPECT_STREQ(test, wqpool_name(pool), "a_b_c___");
	KUNIT_EXPECT_EQ(test, create_error(NULL, "."), -EINVAL);
	KUNIT_EXPECT_EQ(test, create_error(NULL, ".."), -EINVAL);
}

static void taken_names_get_a_suffix(struct kunit *test)
{
	static const char * const names[] = { "twin7", "twin7.1", "twin7.2" };

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		struct wqpool *pool = adopt_pool(test, wqpool_create(NULL, "twin%d", 7));

		KUNIT_EXPECT_STREQ(test, wqpool_name(pool), names[i]);
	}
}

static void suffix_is_the_lowest_that_is_free(struct kunit *test)
{
	struct wqpool *first = adopt_pool(test, wqpool_create(NULL, "twin"));

	adopt_pool(test, wqpool_create(NULL, "twin.1"));
	KUNIT_EXPECT_STREQ(test, wqpool_name(adopt_pool(test, wqpool_create(NULL, "twin"))),
			   "twin.2");
	destroy_pool(test->priv, first);
	KUNIT_EXPECT_STREQ(test, wqpool_name(adopt_pool(test, wqpool_create(NULL, "twin"))),
			   "twin");
}

static void default_pool_is_shared_and_fixed(struct kunit *test)
{
	struct wqpool *pool = wqpool_default();

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	KUNIT_EXPECT_PTR_EQ(test, wqpool_default(), pool);
	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 1), -EPERM);
	KUNIT_EXPECT_EQ(test, wqpool_set_nice(pool, 1), -EPERM);
	KUNIT_EXPECT_EQ(test, wqpool_set_fifo(pool, 1), -EPERM);
	KUNIT_EXPECT_EQ(test, wqpool_set_cpus(pool, cpu_online_mask), -EPERM);
	EXPECT_STAT(test, pool, capacity, 256);
	KUNIT_EXPECT_EQ(test, in_run(test, op_cancelled, new_probe(test, pool)), false);
}

static void capacity_is_reached_and_never_passed(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3);

	for (int i = 0; i < 12; i++)
		enqueue(test, hold(new_probe(test, pool)));
	AWAIT(test, peak(test) >= 3);
	settle();
	EXPECT_STAT(test, pool, busy, 3);
	EXPECT_STAT(test, pool, queued, 9);
	EXPECT_STAT(test, pool, workers, 3);
	EXPECT_STAT(test, pool, idle, 0);
	release_all(test);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, peak(test), 3);
	EXPECT_STAT(test, pool, completed, 12);
}

static void growth_starts_queued_tasks(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .idle_timeout_ms = HOUR_MS);

	for (int i = 0; i < 5; i++)
		enqueue(test, hold(new_probe(test, pool)));
	AWAIT_STAT(test, pool, busy, 2);
	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 4), 0);
	AWAIT_STAT(test, pool, busy, 4);
	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, WQPOOL_UNLIMITED), 0);
	AWAIT_STAT(test, pool, busy, 5);
	EXPECT_STAT(test, pool, capacity, WQPOOL_MAX_WORKERS);
}

static void growth_admits_sleepers(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .flags = WQPOOL_NO_QUEUE);
	struct call *calls[5];

	KUNIT_ASSERT_EQ(test, wqpool_resize(pool, 1), 0);
	occupy(test, pool);
	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = sleeper(test, op_submit, hold(new_probe(test, pool)));

	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 2), 0);
	KUNIT_EXPECT_EQ(test, result_of(test, calls[0]), 0);
	AWAIT_STAT(test, pool, busy, 2);
	KUNIT_EXPECT_TRUE(test, still_blocked(calls[1]));
	EXPECT_STAT(test, pool, waiters, 4);

	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 6), 0);
	AWAIT_STAT(test, pool, busy, 6);
	for (int i = 1; i < ARRAY_SIZE(calls); i++)
		KUNIT_EXPECT_EQ(test, result_of(test, calls[i]), 0);
}

static void shrink_holds_back_new_tasks(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 8, .idle_timeout_ms = HOUR_MS);
	struct probe *held[8], *late;

	for (int i = 0; i < 8; i++)
		held[i] = occupy(test, pool);
	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 2), 0);
	late = new_queued(test, pool);
	for (int i = 0; i < 6; i++)
		finish(test, held[i]);
	settle();
	KUNIT_EXPECT_EQ(test, starts(late), 0);
	finish(test, held[6]);
	AWAIT(test, runs(late) == 1);
	finish(test, held[7]);
	AWAIT(test, STAT(pool, workers) <= 2);
	KUNIT_EXPECT_GE(test, STAT(pool, reaped), 6);
}

static long op_nap(struct probe *p)
{
	usleep_range(1000, 2000);
	return 0;
}

static void shrink_binds_idle_workers(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 10, .idle_timeout_ms = HOUR_MS);
	struct fixture *f = test->priv;

	for (int i = 0; i < 10; i++)
		occupy(test, pool);
	release_all(test);
	AWAIT_STAT(test, pool, idle, 10);
	atomic_set(&f->peak, 0);

	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 1), 0);
	for (int i = 0; i < 10; i++)
		enqueue(test, with_body(new_probe(test, pool), op_nap, NULL));
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, peak(test), 1);
	AWAIT_STAT(test, pool, workers, 1);
}

static void shrink_lowers_admission(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3, .flags = WQPOOL_NO_QUEUE);
	struct probe *first = occupy(test, pool), *second = occupy(test, pool);
	struct call *call;

	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 1), 0);
	call = sleeper(test, op_submit, new_probe(test, pool));
	finish(test, first);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	finish(test, second);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static void shrink_takes_back_room_that_submitters_have_seen(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3, .flags = WQPOOL_NO_QUEUE);

	KUNIT_EXPECT_EQ(test, op_try_submit(hold(new_probe(test, pool))), 0);
	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 1), 0);
	KUNIT_EXPECT_EQ(test, op_try_submit(new_probe(test, pool)), -EAGAIN);
}

static void bad_resizes_change_nothing(struct kunit *test)
{
	static const unsigned int bad[] = { 0, 1, WQPOOL_MAX_WORKERS + 1, 1U << 31 };
	struct wqpool *pool = new_pool(test, .capacity = 3, .min_workers = 2);

	for (int i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, wqpool_resize(pool, bad[i]), -EINVAL);
	EXPECT_STAT(test, pool, capacity, 3);
	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 2), 0);
	KUNIT_EXPECT_EQ(test, wqpool_resize(make_pool(test, NULL), 0), -EINVAL);
}

static void close_refuses_and_lets_accepted_tasks_run(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct probe *held = occupy(test, pool), *accepted = new_queued(test, pool);
	struct probe *late = new_probe(test, pool);

	wqpool_close(pool);
	wqpool_close(pool);
	EXPECT_STAT(test, pool, closed, true);
	KUNIT_EXPECT_EQ(test, op_submit(late), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, op_submit_timeout(late), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, from_irq(test, op_try_submit, late), -ESHUTDOWN);
	EXPECT_STAT(test, pool, rejected, 3);
	release(held);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, runs(accepted), 1);
	KUNIT_EXPECT_EQ(test, runs(late), 0);

	wqpool_reopen(pool);
	wqpool_reopen(pool);
	EXPECT_STAT(test, pool, closed, false);
	KUNIT_ASSERT_EQ(test, op_submit(late), 0);
	AWAIT(test, runs(late) == 1);
}

static void close_wakes_every_sleeper(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct call *calls[8];

	occupy(test, pool);
	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = sleeper(test, i % 2 ? op_submit : op_submit_timeout,
				   new_probe(test, pool));
	/* A prompt reopen must not hide the close from them. */
	wqpool_close(pool);
	wqpool_reopen(pool);
	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		KUNIT_EXPECT_EQ(test, result_of(test, calls[i]), -ESHUTDOWN);
	EXPECT_STAT(test, pool, rejected, 8);
	EXPECT_STAT(test, pool, submitted, 1);
}

static long op_chain(struct probe *p)
{
	return starts(p) < 5 ? op_queue(p) : op_try_submit(p);
}

static void destroy_waits_for_chains_and_threads(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .idle_timeout_ms = HOUR_MS);
	struct probe *chain = with_body(occupy(test, pool), op_chain, NULL);
	struct probe *other = occupy(test, pool);
	struct call *call;

	finish(test, other);
	call = blocked(test, op_destroy, chain);
	AWAIT_STAT(test, pool, closed, true);
	wqpool_reopen(pool);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	release(chain);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 5);
	KUNIT_EXPECT_EQ(test, chain->result, -ESHUTDOWN);
	KUNIT_EXPECT_TRUE(test, has_exited(chain->worker));
	KUNIT_EXPECT_TRUE(test, has_exited(other->worker));
}

static void destroy_turns_sleepers_away(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct probe *held = occupy(test, pool);
	struct call *submit = sleeper(test, op_submit, new_probe(test, pool));
	struct call *destroy = blocked(test, op_destroy, held);

	KUNIT_EXPECT_EQ(test, result_of(test, submit), -ESHUTDOWN);
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, destroy), 1);
}

static void task_closes_its_pool_during_destroy(struct kunit *test)
{
	struct probe *p = with_body(occupy(test, make_pool(test, NULL)), op_close, NULL);
	struct call *call = blocked(test, op_destroy, p);

	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 1);
}

static void destroy_runs_a_task_that_has_no_worker_yet(struct kunit *test)
{
	wqpool_destroy(NULL);
	KUNIT_EXPECT_EQ(test, op_destroy(new_queued(test, make_pool(test, NULL))), 1);
}

/* With no owner, because KUnit may run before this module has its sysfs directory. */
static struct device *new_device(void)
{
	return __root_device_register("wqpool-kunit", NULL);
}

static void devm_pool_ends_with_its_device(struct kunit *test)
{
	static const struct wqpool_config bad = { .nice = MAX_NICE + 1 };
	struct device *dev = new_device();
	struct probe *p = new_probe(test, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_EXPECT_EQ(test, PTR_ERR(devm_wqpool_create(dev, &bad, "bad")), -EINVAL);
	p->pool = devm_wqpool_create(dev, NULL, "devm%d", 1);
	if (!IS_ERR(p->pool)) {
		KUNIT_EXPECT_STREQ(test, wqpool_name(p->pool), "devm1");
		op_queue(p);
	}
	root_device_unregister(dev);
	KUNIT_ASSERT_EQ(test, runs(p), 1);
	KUNIT_EXPECT_TRUE(test, has_exited(p->worker));
}

static void devm_tasks_are_cancelled_with_their_device(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct probe *p = new_probe(test, pool), *delayed = new_probe(test, pool);
	struct device *dev;

	occupy(test, pool);
	dev = new_device();
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_EXPECT_EQ(test, devm_wqpool_task_init(dev, pool, &p->task, probe_run), 0);
	KUNIT_EXPECT_EQ(test, devm_wqpool_delayed_init(dev, pool, &delayed->dtask, probe_run), 0);
	KUNIT_EXPECT_TRUE(test, op_queue(p));
	KUNIT_EXPECT_TRUE(test, wqpool_queue_delayed(pool, &delayed->dtask, HOUR));
	root_device_unregister(dev);
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&delayed->task));
	EXPECT_STAT(test, pool, cancelled, 1);
}

static void ordered_pool_has_capacity_one_for_good(struct kunit *test)
{
	struct wqpool_config wide = { .capacity = 2, .flags = WQPOOL_ORDERED };
	struct wqpool *pool = new_pool(test, .flags = WQPOOL_ORDERED);

	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(wqpool_create(&wide, "kunit")), -EINVAL);
	KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 4), -EPERM);
	EXPECT_STAT(test, pool, capacity, 1);
}

/* Sixteen waits of 2^61 ns add up to what a million of ten hours do. */
static void mean_wait_survives_huge_totals(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct probe *held = occupy(test, pool);
	struct wqpool_stats stats;

	wqpool_set_timing(pool, true);
	for (int i = 0; i < 16; i++)
		new_queued(test, pool)->task.queued_ns -= BIT_ULL(61);
	release(held);
	drain(test, pool);
	wqpool_get_stats(pool, &stats);
	KUNIT_ASSERT_GT(test, stats.timed, 0);
	KUNIT_EXPECT_EQ(test, div64_u64(stats.wait_ns, stats.timed) >> 50, BIT_ULL(61) >> 50);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(ordered_pool_has_capacity_one_for_good),
	KUNIT_CASE(mean_wait_survives_huge_totals),
	KUNIT_CASE(zeroes_give_a_good_pool),
	KUNIT_CASE(limits_are_accepted),
	KUNIT_CASE(bad_configs_are_refused),
	KUNIT_CASE(name_has_limits),
	KUNIT_CASE(name_is_made_fit_for_a_path),
	KUNIT_CASE(taken_names_get_a_suffix),
	KUNIT_CASE(suffix_is_the_lowest_that_is_free),
	KUNIT_CASE(default_pool_is_shared_and_fixed),
	KUNIT_CASE(capacity_is_reached_and_never_passed),
	KUNIT_CASE(growth_starts_queued_tasks),
	KUNIT_CASE(growth_admits_sleepers),
	KUNIT_CASE(shrink_holds_back_new_tasks),
	KUNIT_CASE(shrink_binds_idle_workers),
	KUNIT_CASE(shrink_lowers_admission),
	KUNIT_CASE(shrink_takes_back_room_that_submitters_have_seen),
	KUNIT_CASE(bad_resizes_change_nothing),
	KUNIT_CASE(close_refuses_and_lets_accepted_tasks_run),
	KUNIT_CASE(close_wakes_every_sleeper),
	KUNIT_CASE(destroy_waits_for_chains_and_threads),
	KUNIT_CASE(destroy_turns_sleepers_away),
	KUNIT_CASE(task_closes_its_pool_during_destroy),
	KUNIT_CASE(destroy_runs_a_task_that_has_no_worker_yet),
	KUNIT_CASE(devm_pool_ends_with_its_device),
	KUNIT_CASE(devm_tasks_are_cancelled_with_their_device),
	{}
};

POOL_SUITE("pool", cases);
MODULE_DESCRIPTION("Tests of creating, resizing and stopping a wqpool");
