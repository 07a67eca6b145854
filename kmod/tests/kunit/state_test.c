// SPDX-License-Identifier: GPL-2.0-only
/* State for each worker. oops_test.c has what becomes of it after an oops. */
#include "state.h"

static struct probe *new_reader(struct kunit *test, struct wqpool *pool)
{
	return with_body(new_probe(test, pool), op_read_state, NULL);
}

static void each_worker_has_its_own_until_destroy(struct kunit *test)
{
	struct ledger *ledger = new_ledger(test, INT_MAX);
	struct wqpool *pool = new_pool(test, .capacity = 2, KEPT_IN(ledger),
				       .idle_timeout_ms = WQPOOL_UNLIMITED);
	struct probe *first = start(test, hold(new_reader(test, pool)));
	struct probe *second = start(test, hold(new_reader(test, pool)));

	KUNIT_EXPECT_PTR_EQ(test, wqpool_priv(pool), (void *)ledger);
	KUNIT_EXPECT_GT(test, finish(test, first), 0);
	KUNIT_EXPECT_GT(test, finish(test, second), 0);
	KUNIT_EXPECT_NE(test, first->result, second->result);
	KUNIT_EXPECT_EQ(test, atomic_read(&ledger->freed), 0);
	op_destroy(first);
	KUNIT_EXPECT_EQ(test, atomic_read(&ledger->freed), atomic_read(&ledger->made));
}

static void it_lasts_as_long_as_its_worker(struct kunit *test)
{
	struct ledger *ledger = new_ledger(test, INT_MAX);
	struct wqpool *pool = new_pool(test, .capacity = 2, KEPT_IN(ledger), .idle_timeout_ms = 1);

	KUNIT_EXPECT_EQ(test, atomic_read(&ledger->made), nr_reserves());
	occupy(test, pool);
	occupy(test, pool);
	release_all(test);
	AWAIT(test, atomic_read(&ledger->made) - atomic_read(&ledger->freed) == nr_reserves());
	KUNIT_EXPECT_GT(test, atomic_read(&ledger->freed), 0);
	KUNIT_EXPECT_GT(test, in_run(test, op_read_state, new_probe(test, pool)), 0);
}

static void there_is_none_outside_such_a_worker(struct kunit *test)
{
	struct probe *p = new_reader(test, make_pool(test, NULL));

	KUNIT_EXPECT_EQ(test, op_read_state(p), 0);
	KUNIT_EXPECT_EQ(test, from_irq(test, op_read_state, p), 0);
	KUNIT_EXPECT_EQ(test, finish(test, start(test, p)), 0);
	KUNIT_EXPECT_NULL(test, wqpool_priv(p->pool));
}

static long create_error(struct wqpool_config config)
{
	struct wqpool *pool;

	config.flags = kind_flag() & ~WQPOOL_ORDERED;
	pool = wqpool_create(&config, "kunit");
	wqpool_destroy(pool);
	return PTR_ERR_OR_ZERO(pool);
}

static void failure_fails_the_create_and_leaks_nothing(struct kunit *test)
{
	struct ledger *ledger = new_ledger(test, 1);
	struct wqpool_config config = { .capacity = 2, .min_workers = 2, KEPT_IN(ledger) };

	ledger->failure = ERR_PTR(-ENOKEY);
	KUNIT_EXPECT_EQ(test, create_error(config), -ENOKEY);
	KUNIT_EXPECT_EQ(test, atomic_read(&ledger->freed), 1);
	ledger->failure = NULL;
	config.min_workers = 0;
	KUNIT_EXPECT_EQ(test, create_error(config), -ENOMEM);
	config.worker_init = NULL;
	KUNIT_EXPECT_EQ(test, create_error(config), -EINVAL);
}

static void later_failure_is_tried_again(struct kunit *test)
{
	struct ledger *ledger = new_ledger(test, nr_reserves());
	struct probe *held = occupy(test, new_pool(test, .capacity = 2, KEPT_IN(ledger)));
	struct probe *p = enqueue(test, new_reader(test, held->pool));

	AWAIT(test, atomic_read(&ledger->failures) > 1);
	KUNIT_EXPECT_EQ(test, starts(p), 0);
	atomic_set(&ledger->successes_left, INT_MAX);
	KUNIT_EXPECT_GT(test, finish(test, p), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_worker_has_its_own_until_destroy),
	KUNIT_CASE(it_lasts_as_long_as_its_worker),
	KUNIT_CASE(there_is_none_outside_such_a_worker),
	KUNIT_CASE(failure_fails_the_create_and_leaks_nothing),
	KUNIT_CASE(later_failure_is_tried_again),
	{}
};

POOL_SUITE("state", cases);
MODULE_DESCRIPTION("Tests of the state of wqpool's workers");
