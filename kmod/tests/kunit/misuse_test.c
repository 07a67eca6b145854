// SPDX-License-Identifier: GPL-2.0-only
/* Calls that break the rules: each warns, returns, and leaves the pool working. */
#include "ops.h"

static void task_waits_for_itself(struct kunit *test)
{
	static long (* const ways[])(struct probe *) = {
		op_wait, op_wait, op_cancel_sync, op_flush, op_disable_sync,
	};
	struct probe *p = new_probe(test, make_pool(test, NULL));

	for (int i = 0; i < ARRAY_SIZE(ways); i++) {
		expect_splat(ways[i] == op_flush ? "flushes its own pool" : "waits for itself");
		in_run(test, ways[i], p);
		KUNIT_EXPECT_EQ(test, runs(p), i + 1);
	}
	KUNIT_EXPECT_TRUE(test, op_enable(p));
	KUNIT_EXPECT_EQ(test, op_submit(with_body(p, NULL, NULL)), 0);
}

static long op_destroy_own(struct probe *p)
{
	wqpool_destroy(p->pool);
	return 0;
}

static void task_destroys_its_own_pool(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	expect_splat("destroys its own pool");
	in_run(test, op_destroy_own, p);
	KUNIT_EXPECT_EQ(test, op_submit(new_probe(test, p->pool)), 0);
}

static void member_waits_for_its_own_group(struct kunit *test)
{
	struct probe *p = new_member(test, new_group(test, make_pool(test, NULL)));

	expect_splat("waits for its own group");
	p->body = op_group_wait;
	KUNIT_ASSERT_EQ(test, op_group_submit(p), 0);
	KUNIT_EXPECT_EQ(test, finish(test, p), -EDEADLK);
}

static void default_pool_cannot_be_stopped(struct kunit *test)
{
	struct probe *p = new_probe(test, wqpool_default());

	expect_splat("default pool cannot be closed");
	wqpool_close(p->pool);
	expect_splat("default pool cannot be destroyed");
	wqpool_destroy(p->pool);
	KUNIT_ASSERT_EQ(test, op_submit(p), 0);
	KUNIT_EXPECT_EQ(test, op_wait(p), 1);
}

static void unbalanced_enable(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	expect_splat("is not disabled");
	op_enable(p);
	op_disable(p);
	KUNIT_EXPECT_EQ(test, op_submit(p), -ECANCELED);
	KUNIT_EXPECT_TRUE(test, op_enable(p));
	KUNIT_EXPECT_EQ(test, op_submit(p), 0);
}

static void closed_pool_warns_once_a_close(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));

	wqpool_close(p->pool);
	expect_splat("queued on a closed pool");
	KUNIT_EXPECT_FALSE(test, op_queue(p));
	KUNIT_EXPECT_FALSE(test, op_queue(p));
	KUNIT_EXPECT_FALSE(test, wqpool_queue_delayed(p->pool, &p->dtask, 1));

	wqpool_reopen(p->pool);
	wqpool_close(p->pool);
	expect_splat("queued on a closed pool");
	KUNIT_EXPECT_FALSE(test, wqpool_queue_delayed(p->pool, &p->dtask, 1));
	KUNIT_EXPECT_FALSE(test, wqpool_mod_delayed(p->pool, &p->dtask, 1));
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	EXPECT_STAT(test, p->pool, submitted, 0);
	EXPECT_STAT(test, p->pool, rejected, 5);
}

static long op_queue_arg(struct probe *p)
{
	return op_queue(p->arg);
}

static long op_queue_arg_from_irq(struct probe *p)
{
	struct probe *target = p->arg;

	return from_irq(target->arg, op_queue, target);
}

static void only_its_own_tasks_may_queue_on_a_closed_pool(struct kunit *test)
{
	struct wqpool *pool = make_pool(test, NULL);
	struct probe *target = with_body(new_probe(test, pool), NULL, test);
	struct probe *stranger = with_body(new_probe(test, make_pool(test, NULL)), NULL, target);
	struct probe *interrupted = with_body(occupy(test, pool), op_queue_arg_from_irq, target);

	wqpool_close(pool);
	expect_splat("queued on a closed pool");
	KUNIT_EXPECT_FALSE(test, in_run(test, op_queue_arg, stranger));
	KUNIT_EXPECT_FALSE(test, finish(test, interrupted));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(task_waits_for_itself),
	KUNIT_CASE(task_destroys_its_own_pool),
	KUNIT_CASE(member_waits_for_its_own_group),
	KUNIT_CASE(default_pool_cannot_be_stopped),
	KUNIT_CASE(unbalanced_enable),
	KUNIT_CASE(closed_pool_warns_once_a_close),
	KUNIT_CASE(only_its_own_tasks_may_queue_on_a_closed_pool),
	{}
};

POOL_SUITE("misuse", cases);
MODULE_DESCRIPTION("Tests of wqpool's warnings");
