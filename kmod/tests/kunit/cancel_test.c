// SPDX-License-Identifier: GPL-2.0-only
/* Cancelling and disabling tasks, and what a running task sees of it. */
#include "ops.h"

static void idle_task_has_nothing_to_cancel(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_FALSE(test, op_cancel(p));
		KUNIT_EXPECT_FALSE(test, op_cancel_sync(p));
		KUNIT_EXPECT_FALSE(test, in_run(test, op_cancelled, p));
	}
	EXPECT_STAT(test, p->pool, cancelled, 0);
}

static void cancel_removes_any_queued_task(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct probe *held = occupy(test, pool), *p[5];

	for (int i = 0; i < ARRAY_SIZE(p); i++)
		p[i] = new_queued(test, pool);
	KUNIT_EXPECT_TRUE(test, op_cancel(p[2]));
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_cancel, p[4]));
	KUNIT_EXPECT_TRUE(test, op_cancel_sync(p[0]));
	KUNIT_EXPECT_FALSE(test, op_cancel(p[2]));
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p[2]->task));
	EXPECT_STAT(test, pool, cancelled, 3);
	EXPECT_STAT(test, pool, queued, 2);

	enqueue(test, p[0]);
	release(held);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, p[1]->order, 2);
	KUNIT_EXPECT_EQ(test, p[3]->order, 3);
	KUNIT_EXPECT_EQ(test, p[0]->order, 4);
	KUNIT_EXPECT_EQ(test, starts(p[2]) + starts(p[4]), 0);
}

static void first_task_forgets_those_before_it(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct wqpool_task *gone = zalloc(test, sizeof(*gone));
	struct probe *held = occupy(test, pool), *first, *last;

	wqpool_task_init(gone, succeed);
	KUNIT_ASSERT_TRUE(test, wqpool_queue(pool, gone));
	first = new_queued(test, pool);
	last = new_queued(test, pool);
	KUNIT_ASSERT_TRUE(test, wqpool_cancel(pool, gone));
	kunit_kfree(test, gone);
	KUNIT_EXPECT_TRUE(test, op_cancel(first));
	release(held);
	finish(test, last);
	KUNIT_EXPECT_EQ(test, starts(first), 0);
}

static void cancel_removes_a_run_that_waits_for_the_last(struct kunit *test)
{
	struct probe *p = enqueue(test, occupy(test, new_pool(test, .capacity = 2)));

	finish(test, new_queued(test, p->pool));
	KUNIT_EXPECT_TRUE(test, op_cancel(p));
	release(p);
	drain(test, p->pool);
	KUNIT_EXPECT_EQ(test, runs(p), 1);
}

static void cancel_on_the_wrong_pool_does_nothing(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1), *other = make_pool(test, NULL);
	struct probe *held = with_body(occupy(test, pool), op_cancelled, NULL);
	struct probe *p = new_queued(test, pool);

	KUNIT_EXPECT_FALSE(test, wqpool_cancel(other, &p->task));
	KUNIT_EXPECT_FALSE(test, wqpool_cancel(other, &held->task));
	KUNIT_EXPECT_FALSE(test, finish(test, held));
	AWAIT(test, runs(p) == 1);
}

static void cancel_admits_a_sleeper(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 1);
	struct call *call;
	struct probe *p;

	occupy(test, pool);
	p = new_queued(test, pool);
	call = sleeper(test, op_submit, new_probe(test, pool));
	KUNIT_EXPECT_FALSE(test, op_cancel(call->probe));
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_cancel, p));
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

/* A run that waits for the last fills a place, yet needs no worker: nobody is searching. */
static void cancel_wakes_a_worker_for_the_sleeper(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .flags = WQPOOL_NO_QUEUE,
				       .idle_timeout_ms = HOUR_MS);
	struct probe *p = enqueue(test, occupy(test, pool));
	struct call *call;

	finish(test, new_queued(test, pool));
	AWAIT_STAT(test, pool, idle, 1);
	call = sleeper(test, op_submit, new_probe(test, pool));
	KUNIT_EXPECT_TRUE(test, op_cancel(p));
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	AWAIT(test, runs(call->probe) == 1);
}

static void only_the_cancelled_run_sees_it(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2);
	struct probe *p = with_body(occupy(test, pool), op_cancelled, NULL);
	struct probe *bystander = with_body(occupy(test, pool), op_cancelled, NULL);

	KUNIT_EXPECT_FALSE(test, op_cancel(p));
	KUNIT_EXPECT_TRUE(test, finish(test, p));
	KUNIT_EXPECT_FALSE(test, in_run(test, op_cancelled, p));
	KUNIT_EXPECT_FALSE(test, finish(test, bystander));
	EXPECT_STAT(test, pool, cancelled, 0);
}

static void every_cancel_ends_a_sleep(struct kunit *test)
{
	static long (* const ways[])(struct probe *) = {
		op_cancel, op_cancel_sync, op_disable, op_disable_sync,
	};
	struct wqpool *pool = make_pool(test, NULL);

	for (int i = 0; i < ARRAY_SIZE(ways); i++) {
		struct probe *p = start(test, with_body(new_probe(test, pool), op_sleep, NULL));

		AWAIT(test, !task_is_running(p->worker));
		KUNIT_EXPECT_FALSE(test, result_of(test, in_thread(test, ways[i], p)));
		KUNIT_EXPECT_EQ(test, finish(test, p), -ECANCELED);
	}
}

static long op_sleep_for_ever(struct probe *p)
{
	return wqpool_usleep(U64_MAX);
}

static void longest_sleep_lasts_until_a_cancel(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	start(test, with_body(p, op_sleep_for_ever, NULL));
	settle();
	KUNIT_EXPECT_FALSE(test, from_irq(test, op_cancel, p));
	KUNIT_EXPECT_EQ(test, finish(test, p), -ECANCELED);
}

static void earlier_cancel_prevents_a_sleep(struct kunit *test)
{
	struct probe *p = with_body(occupy(test, make_pool(test, NULL)), op_sleep, NULL);

	op_cancel(p);
	KUNIT_EXPECT_EQ(test, finish(test, p), -ECANCELED);
}

static long op_timed_sleep(struct probe *p)
{
	ktime_t began = ktime_get();

	return wqpool_msleep(0) ?: wqpool_msleep(30) ?: ktime_ms_delta(ktime_get(), began);
}

static void sleep_lasts_its_time(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	start(test, with_body(p, op_timed_sleep, NULL));
	AWAIT(test, wake_up_process(p->worker) || runs(p));
	KUNIT_EXPECT_GE(test, finish(test, p), 30);
	KUNIT_EXPECT_GE_MSG(test, op_timed_sleep(p), 30, "outside a task");
}

static void cancel_sync_refuses_submits_while_it_waits(struct kunit *test)
{
	struct probe *p = enqueue(test, occupy(test, make_pool(test, NULL)));
	struct call *first = blocked(test, op_cancel_sync, p);
	struct call *second = blocked(test, op_cancel_sync, p);

	KUNIT_EXPECT_EQ(test, op_submit(p), -ECANCELED);
	KUNIT_EXPECT_FALSE(test, op_queue(p));
	EXPECT_STAT(test, p->pool, rejected, 2);
	KUNIT_EXPECT_TRUE(test, still_blocked(first));
	release(p);
	KUNIT_EXPECT_TRUE(test, result_of(test, first));
	KUNIT_EXPECT_FALSE(test, result_of(test, second));
	KUNIT_EXPECT_EQ(test, runs(p), 1);
	KUNIT_EXPECT_EQ(test, op_submit(p), 0);
}

static void cancel_sync_stops_a_task_that_requeues_itself(struct kunit *test)
{
	struct probe *p = with_body(new_probe(test, new_pool(test, .capacity = 2)), op_queue, NULL);

	for (int i = 0; i < 50; i++) {
		start(test, p);
		op_cancel_sync(p);
		KUNIT_ASSERT_FALSE(test, wqpool_pending(&p->task));
		KUNIT_ASSERT_EQ(test, STAT(p->pool, submitted),
				runs(p) + STAT(p->pool, cancelled));
	}
}

static void disables_cancel_and_nest(struct kunit *test)
{
	struct probe *held = occupy(test, new_pool(test, .capacity = 1));
	struct probe *p = new_queued(test, held->pool);

	KUNIT_EXPECT_TRUE(test, from_irq(test, op_disable, p));
	KUNIT_EXPECT_FALSE(test, op_disable_sync(p));
	KUNIT_EXPECT_FALSE(test, op_cancel_sync(p));
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_FALSE(test, op_queue(p));
	KUNIT_EXPECT_FALSE(test, op_enable(p));
	KUNIT_EXPECT_EQ(test, op_try_submit(p), -ECANCELED);
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_enable, p));
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_EQ(test, op_try_submit(p), 0);
	release(held);
	KUNIT_EXPECT_EQ(test, op_wait(p), 1);
}

static void disable_sync_waits_and_stays(struct kunit *test)
{
	struct probe *p = with_body(occupy(test, make_pool(test, NULL)), op_try_submit, NULL);
	struct call *call = blocked(test, op_disable_sync, p);

	release(p);
	KUNIT_EXPECT_FALSE(test, result_of(test, call));
	KUNIT_EXPECT_EQ(test, runs(p), 1);
	KUNIT_EXPECT_EQ(test, p->result, -ECANCELED);
	KUNIT_EXPECT_EQ(test, op_try_submit(p), -ECANCELED);
	KUNIT_EXPECT_TRUE(test, op_enable(p));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(idle_task_has_nothing_to_cancel),
	KUNIT_CASE(cancel_removes_any_queued_task),
	KUNIT_CASE(first_task_forgets_those_before_it),
	KUNIT_CASE(cancel_removes_a_run_that_waits_for_the_last),
	KUNIT_CASE(cancel_on_the_wrong_pool_does_nothing),
	KUNIT_CASE(cancel_admits_a_sleeper),
	KUNIT_CASE(cancel_wakes_a_worker_for_the_sleeper),
	KUNIT_CASE(only_the_cancelled_run_sees_it),
	KUNIT_CASE(every_cancel_ends_a_sleep),
	KUNIT_CASE(longest_sleep_lasts_until_a_cancel),
	KUNIT_CASE(earlier_cancel_prevents_a_sleep),
	KUNIT_CASE(sleep_lasts_its_time),
	KUNIT_CASE(cancel_sync_refuses_submits_while_it_waits),
	KUNIT_CASE(cancel_sync_stops_a_task_that_requeues_itself),
	KUNIT_CASE(disables_cancel_and_nest),
	KUNIT_CASE(disable_sync_waits_and_stays),
	{}
};

POOL_SUITE("cancel", cases);
MODULE_DESCRIPTION("Tests of cancelling and disabling wqpool tasks");
