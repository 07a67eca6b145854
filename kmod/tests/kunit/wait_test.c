// SPDX-License-Identifier: GPL-2.0-only
/* Wait, flush and drain (promise 7). */
#include "ops.h"

static void nothing_to_wait_for(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	KUNIT_EXPECT_EQ(test, op_wait(p), 0);
	KUNIT_EXPECT_EQ(test, op_flush(p), 0);
	KUNIT_EXPECT_EQ(test, wqpool_drain(p->pool, 0), 0);
	EXPECT_STAT(test, p->pool, spawned, 0);
	occupy(test, p->pool);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_wait, p)), 0);
}

static void waiters_follow_a_task_from_the_queue(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct probe *ahead = occupy(test, pool), *p = hold(new_queued(test, pool));
	struct call *calls[] = { blocked(test, op_wait, p), blocked(test, op_wait, p), NULL };

	enqueue(test, hold(new_probe(test, pool)));
	release(ahead);
	AWAIT(test, starts(p));
	calls[2] = blocked(test, op_wait, p);
	interrupt_call(calls[0]);
	KUNIT_EXPECT_TRUE(test, still_blocked(calls[0]));
	release(p);
	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		KUNIT_EXPECT_EQ(test, result_of(test, calls[i]), 1);
}

static void expect_both_runs_covered(struct kunit *test, long (*op)(struct probe *p))
{
	struct probe *p = enqueue(test, occupy(test, new_pool(test, .capacity = 2)));
	struct call *call = blocked(test, op, p);

	permit(p, 1);
	AWAIT(test, starts(p) == 2);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	enqueue(test, p);
	permit(p, 2);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 2);
}

static void earlier_runs_are_covered_and_later_ones_not(struct kunit *test)
{
	expect_both_runs_covered(test, op_wait);
	expect_both_runs_covered(test, op_flush);
}

static void cancel_releases_waiters(struct kunit *test)
{
	struct probe *held = occupy(test, new_pool(test, .capacity = 1));
	struct probe *p = new_queued(test, held->pool);
	struct call *wait = blocked(test, op_wait, p), *flush = blocked(test, op_flush, held);

	KUNIT_EXPECT_TRUE(test, op_cancel(p));
	KUNIT_EXPECT_EQ(test, result_of(test, wait), 0);
	KUNIT_EXPECT_TRUE(test, still_blocked(flush));
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, flush), 1);
}

static void wait_still_covers_the_running_run_after_a_cancel(struct kunit *test)
{
	struct probe *p = enqueue(test, occupy(test, new_pool(test, .capacity = 2)));
	struct call *call = blocked(test, op_wait, p);

	KUNIT_EXPECT_TRUE(test, op_cancel(p));
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 1);
}

static void later_runs_do_not_count_towards_a_flush(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2);
	struct probe *early = occupy(test, pool), *late;
	struct call *first = blocked(test, op_flush, early), *second;

	finish(test, new_queued(test, pool));
	late = occupy(test, pool);
	KUNIT_EXPECT_TRUE(test, op_cancel(new_queued(test, pool)));
	second = blocked(test, op_flush, late);
	KUNIT_EXPECT_TRUE(test, still_blocked(first));
	release(early);
	KUNIT_EXPECT_EQ(test, result_of(test, first), 1);
	KUNIT_EXPECT_TRUE(test, still_blocked(second));
	release(late);
	KUNIT_EXPECT_EQ(test, result_of(test, second), 1);
}

/* The second has nothing of its own left, and the third's task ends before the first's. */
static void flush_also_waits_for_what_earlier_flushes_do(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2);
	struct probe *early = occupy(test, pool), *late;
	struct call *calls[3] = { blocked(test, op_flush, early), blocked(test, op_flush, early) };

	late = occupy(test, pool);
	calls[2] = blocked(test, op_flush, early);
	finish(test, late);
	KUNIT_EXPECT_TRUE(test, still_blocked(calls[2]));
	release(early);
	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		KUNIT_EXPECT_EQ(test, result_of(test, calls[i]), 1);
}

static void one_run_releases_every_flusher(struct kunit *test)
{
	struct probe *p = occupy(test, make_pool(test, NULL));
	struct call *calls[6];

	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = blocked(test, i % 2 ? op_drain : op_flush, p);
	release(p);
	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		KUNIT_EXPECT_EQ(test, result_of(test, calls[i]), i % 2 ? 0 : 1);
}

static void flush_covers_tasks_submitted_just_before(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3);
	struct probe *p[5];

	for (int i = 0; i < ARRAY_SIZE(p); i++)
		p[i] = new_probe(test, pool);
	for (int round = 1; round <= 200; round++) {
		for (int i = 0; i < ARRAY_SIZE(p); i++)
			enqueue(test, p[i]);
		wqpool_flush(pool);
		for (int i = 0; i < ARRAY_SIZE(p); i++)
			KUNIT_ASSERT_EQ(test, runs(p[i]), round);
	}
}

static void endless_chain_delays_only_drain(struct kunit *test)
{
	struct probe *p = with_body(new_probe(test, make_pool(test, NULL)), op_queue, NULL);

	enqueue(test, p);
	KUNIT_EXPECT_GE(test, result_of(test, in_thread(test, op_wait, p)), 1);
	KUNIT_EXPECT_GE(test, result_of(test, in_thread(test, op_flush, p)), 2);
	KUNIT_EXPECT_EQ(test, wqpool_drain(p->pool, 5), -ETIMEDOUT);
	op_cancel_sync(p);
	drain(test, p->pool);
}

static void drain_accepts_and_covers_later_tasks(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2);
	struct probe *early = occupy(test, pool), *late = hold(new_probe(test, pool));
	struct call *call = blocked(test, op_drain, early);

	KUNIT_EXPECT_EQ(test, op_submit(late), 0);
	finish(test, early);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	release(late);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	KUNIT_EXPECT_EQ(test, runs(late), 1);
	EXPECT_STAT(test, pool, closed, false);
}

static void drain_can_fail_and_be_repeated(struct kunit *test)
{
	struct probe *p = occupy(test, make_pool(test, NULL));
	struct call *call = blocked(test, op_drain, p);
	unsigned long began = jiffies;

	KUNIT_EXPECT_EQ(test, wqpool_drain(p->pool, 0), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, wqpool_drain(p->pool, 3), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, jiffies - began, 3);
	interrupt_call(call);
	KUNIT_EXPECT_EQ(test, result_of(test, call), -ERESTARTSYS);
	KUNIT_EXPECT_EQ(test, finish(test, with_body(p, op_drain, NULL)), -EDEADLK);
	drain(test, p->pool);
}

/* A function of its own, because lockdep tells tasks apart by their functions. */
static int wait_for_child(struct wqpool_task *task)
{
	struct probe *p = container_of(task, struct probe, task), *child = p->arg;

	op_queue(child);
	p->result = op_wait(child);
	if (child->pool != p->pool)
		wqpool_flush(child->pool);
	return 0;
}

static void task_may_wait_for_others(struct kunit *test)
{
	struct wqpool *pools[] = { new_pool(test, .capacity = 2), make_pool(test, NULL) };

	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		struct probe *p = new_probe(test, pools[0]);

		wqpool_task_init(&p->task, wait_for_child);
		p->arg = new_probe(test, pools[i]);
		op_wait(enqueue(test, p));
		KUNIT_EXPECT_EQ(test, p->result, 1);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(nothing_to_wait_for),
	KUNIT_CASE(waiters_follow_a_task_from_the_queue),
	KUNIT_CASE(earlier_runs_are_covered_and_later_ones_not),
	KUNIT_CASE(cancel_releases_waiters),
	KUNIT_CASE(wait_still_covers_the_running_run_after_a_cancel),
	KUNIT_CASE(later_runs_do_not_count_towards_a_flush),
	KUNIT_CASE(flush_also_waits_for_what_earlier_flushes_do),
	KUNIT_CASE(one_run_releases_every_flusher),
	KUNIT_CASE(flush_covers_tasks_submitted_just_before),
	KUNIT_CASE(endless_chain_delays_only_drain),
	KUNIT_CASE(drain_accepts_and_covers_later_tasks),
	KUNIT_CASE(drain_can_fail_and_be_repeated),
	KUNIT_CASE(task_may_wait_for_others),
	{}
};

POOL_SUITE("wait", cases);
MODULE_DESCRIPTION("Tests of waiting on a wqpool");
