// SPDX-License-Identifier: GPL-2.0-only
/* Delayed tasks. */
#include <linux/slab.h>

#include "ops.h"

static bool arm(struct probe *p, unsigned long delay)
{
	return wqpool_queue_delayed(p->pool, &p->dtask, delay);
}

static bool modify(struct probe *p, unsigned long delay)
{
	return wqpool_mod_delayed(p->pool, &p->dtask, delay);
}

static long op_arm_soon(struct probe *p)
{
	return arm(p, 1);
}

static long op_arm_late(struct probe *p)
{
	return arm(p, HOUR);
}

static long op_modify_soon(struct probe *p)
{
	return modify(p, 1);
}

static long op_remaining(struct probe *p)
{
	return wqpool_delayed_remaining(p->pool, &p->dtask);
}

static long op_cancel_delayed(struct probe *p)
{
	return wqpool_cancel_delayed(p->pool, &p->dtask);
}

static long op_cancel_delayed_sync(struct probe *p)
{
	return wqpool_cancel_delayed_sync(p->pool, &p->dtask);
}

static long op_flush_delayed(struct probe *p)
{
	wqpool_flush_delayed(p->pool, &p->dtask);
	return runs(p);
}

static struct probe *new_armed(struct kunit *test, struct wqpool *pool)
{
	struct probe *p = new_delayed(test, pool);

	KUNIT_ASSERT_TRUE(test, op_arm_late(p));
	return p;
}

static void runs_after_its_delay(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));
	unsigned long began = jiffies;

	KUNIT_EXPECT_TRUE(test, arm(p, 10));
	AWAIT(test, runs(p) == 1);
	KUNIT_EXPECT_GE(test, jiffies - began, 10);
	KUNIT_EXPECT_EQ(test, op_remaining(p), 0);
	KUNIT_EXPECT_TRUE(test, arm(p, 0));
	KUNIT_EXPECT_EQ(test, op_flush(p), 2);
}

static void armed_task_is_pending_but_not_submitted(struct kunit *test)
{
	struct probe *p = new_armed(test, make_pool(test, NULL));

	KUNIT_EXPECT_TRUE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_FALSE(test, arm(p, 0));
	KUNIT_EXPECT_FALSE(test, op_queue(p));
	KUNIT_EXPECT_EQ(test, op_submit(p), -EALREADY);
	KUNIT_EXPECT_LE(test, op_remaining(p), HOUR);
	KUNIT_EXPECT_GT(test, op_remaining(p), HOUR / 2);
	KUNIT_EXPECT_EQ(test, op_flush(p), 0);
	KUNIT_EXPECT_EQ(test, wqpool_drain(p->pool, 0), 0);
	EXPECT_STAT(test, p->pool, submitted, 0);
	EXPECT_STAT(test, p->pool, rejected, 0);
}

static void longest_delay_does_not_wrap(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));

	KUNIT_EXPECT_TRUE(test, arm(p, ULONG_MAX));
	settle();
	KUNIT_EXPECT_GT(test, op_remaining(p), HOUR);
}

static void expiry_ignores_the_depth(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct probe *held = occupy(test, pool), *p = new_delayed(test, pool);

	KUNIT_EXPECT_TRUE(test, arm(p, 1));
	AWAIT_STAT(test, pool, queued, 1);
	KUNIT_EXPECT_FALSE(test, arm(p, 1));
	KUNIT_EXPECT_EQ(test, op_remaining(p), 0);
	release(held);
	KUNIT_EXPECT_EQ(test, op_wait(p), 1);
}

static void modify_moves_the_deadline(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));

	KUNIT_EXPECT_FALSE(test, modify(p, HOUR));
	KUNIT_EXPECT_TRUE(test, modify(p, 3 * HOUR));
	KUNIT_EXPECT_GT(test, op_remaining(p), 2 * HOUR);
	KUNIT_EXPECT_TRUE(test, modify(p, 1));
	AWAIT(test, runs(p) == 1);
	KUNIT_EXPECT_TRUE(test, op_arm_late(p));
	KUNIT_EXPECT_TRUE(test, modify(p, 0));
	KUNIT_EXPECT_EQ(test, op_flush(p), 2);
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
}

static void modify_takes_back_a_queued_run(struct kunit *test)
{
	struct probe *held = occupy(test, new_pool(test, .capacity = 1));
	struct probe *p = enqueue(test, new_delayed(test, held->pool));

	KUNIT_EXPECT_TRUE(test, modify(p, HOUR));
	release(held);
	drain(test, p->pool);
	KUNIT_EXPECT_EQ(test, starts(p), 0);
	KUNIT_EXPECT_GT(test, op_remaining(p), 0);
}

static void modify_and_disable_reach_into_another_pool(struct kunit *test)
{
	struct wqpool *first = make_pool(test, NULL), *second = make_pool(test, NULL);
	struct probe *p = new_armed(test, first);

	KUNIT_EXPECT_TRUE(test, wqpool_mod_delayed(second, &p->dtask, HOUR));
	KUNIT_EXPECT_EQ(test, op_remaining(p), 0);
	KUNIT_EXPECT_GT(test, wqpool_delayed_remaining(second, &p->dtask), 0);
	KUNIT_EXPECT_TRUE(test, op_disable(p));
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
}

static void modify_does_not_cancel_a_running_run(struct kunit *test)
{
	struct probe *p = start(test, hold(new_delayed(test, make_pool(test, NULL))));

	KUNIT_EXPECT_FALSE(test, modify(with_body(p, op_cancelled, NULL), HOUR));
	release(p);
	drain(test, p->pool);
	KUNIT_EXPECT_FALSE(test, p->result);
}

static void every_cancel_disarms(struct kunit *test)
{
	static long (* const ways[])(struct probe *) = {
		op_cancel_delayed, op_cancel_delayed_sync, op_cancel, op_cancel_sync,
		op_disable, op_disable_sync,
	};
	struct wqpool *pool = make_pool(test, NULL), *other = make_pool(test, NULL);

	for (int i = 0; i < ARRAY_SIZE(ways); i++) {
		struct probe *p = new_armed(test, pool);

		KUNIT_EXPECT_FALSE(test, wqpool_cancel_delayed(other, &p->dtask));
		KUNIT_EXPECT_TRUE(test, ways[i](p));
		KUNIT_EXPECT_FALSE(test, ways[i](p));
		KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
		KUNIT_EXPECT_FALSE(test, timer_pending(&p->dtask.timer));
	}
	EXPECT_STAT(test, pool, cancelled, 0);
}

static void cancel_removes_an_expired_run(struct kunit *test)
{
	struct probe *p = new_delayed(test, occupy(test, new_pool(test, .capacity = 1))->pool);

	arm(p, 1);
	AWAIT_STAT(test, p->pool, queued, 1);
	KUNIT_EXPECT_TRUE(test, op_cancel_delayed(p));
	EXPECT_STAT(test, p->pool, cancelled, 1);
}

static void disabled_task_cannot_be_armed(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));

	op_disable(p);
	KUNIT_EXPECT_FALSE(test, arm(p, 0));
	KUNIT_EXPECT_FALSE(test, arm(p, HOUR));
	KUNIT_EXPECT_FALSE(test, modify(p, HOUR));
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	op_enable(p);
	KUNIT_EXPECT_TRUE(test, arm(p, HOUR));
}

static void works_from_an_interrupt(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));

	KUNIT_EXPECT_TRUE(test, from_irq(test, op_arm_late, p));
	KUNIT_EXPECT_GT(test, from_irq(test, op_remaining, p), 0);
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_cancel_delayed, p));
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_arm_late, p));
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_modify_soon, p));
	AWAIT(test, runs(p) == 1);
}

static void flush_runs_an_armed_task_now(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));
	struct call *call;

	KUNIT_EXPECT_EQ(test, op_flush_delayed(p), 0);
	op_arm_late(hold(p));
	call = blocked(test, op_flush_delayed, p);
	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 1);
	KUNIT_EXPECT_FALSE(test, timer_pending(&p->dtask.timer));
}

static void cancel_sync_stops_a_task_that_rearms_itself(struct kunit *test)
{
	struct probe *p = with_body(new_delayed(test, make_pool(test, NULL)), op_arm_soon, NULL);
	struct call *call;

	start(test, permit(p, 2));
	AWAIT(test, starts(p) == 3);
	call = blocked(test, op_cancel_delayed_sync, p);
	release(p);
	KUNIT_EXPECT_FALSE(test, result_of(test, call));
	KUNIT_EXPECT_FALSE(test, p->result);
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
}

static void armed_task_runs_on_a_closed_pool(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));

	arm(p, 10);
	wqpool_close(p->pool);
	AWAIT(test, runs(p) == 1);
}

static void destroy_cancels_armed_tasks(struct kunit *test)
{
	struct wqpool *pool = make_pool(test, NULL);
	struct probe *armed[] = { new_armed(test, pool), new_armed(test, pool) };
	struct probe *periodic = start(test, hold(new_delayed(test, pool)));
	struct call *call = blocked(test, op_destroy, with_body(periodic, op_arm_late, NULL));

	AWAIT(test, !wqpool_pending(&armed[0]->task));
	release(periodic);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 1);
	KUNIT_EXPECT_FALSE(test, periodic->result);

	pool = make_pool(test, NULL);
	for (int i = 0; i < ARRAY_SIZE(armed); i++) {
		KUNIT_EXPECT_FALSE(test, timer_pending(&armed[i]->dtask.timer));
		armed[i]->pool = pool;
		KUNIT_EXPECT_TRUE(test, arm(armed[i], 0));
		KUNIT_EXPECT_EQ(test, op_wait(armed[i]), 1);
	}
}

static void may_live_on_the_stack(struct kunit *test)
{
	struct wqpool *pool = make_pool(test, NULL);
	struct wqpool_delayed_task dtask;

	wqpool_delayed_init_onstack(&dtask, succeed);
	KUNIT_EXPECT_PTR_EQ(test, to_wqpool_delayed_task(&dtask.task), &dtask);
	KUNIT_EXPECT_TRUE(test, wqpool_queue_delayed(pool, &dtask, HOUR));
	wqpool_flush_delayed(pool, &dtask);
	wqpool_delayed_destroy_onstack(&dtask);
	EXPECT_STAT(test, pool, completed, 1);
}

static void may_be_cancelled_and_freed_at_its_deadline(struct kunit *test)
{
	struct wqpool *pool = make_pool(test, NULL);
	int cancelled = 0;

	for (int i = 0; i < 100; i++) {
		struct wqpool_delayed_task *dtask = kmalloc(sizeof(*dtask), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, dtask);
		wqpool_delayed_init(dtask, succeed);
		wqpool_queue_delayed(pool, dtask, 1);
		/* The timer stops being pending just before its function is called. */
		while (timer_pending(&dtask->timer))
			cpu_relax();
		cancelled += wqpool_cancel_delayed_sync(pool, dtask);
		kfree(dtask);
	}
	EXPECT_STAT(test, pool, completed, 100 - cancelled);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(runs_after_its_delay),
	KUNIT_CASE(armed_task_is_pending_but_not_submitted),
	KUNIT_CASE(longest_delay_does_not_wrap),
	KUNIT_CASE(expiry_ignores_the_depth),
	KUNIT_CASE(modify_moves_the_deadline),
	KUNIT_CASE(modify_takes_back_a_queued_run),
	KUNIT_CASE(modify_and_disable_reach_into_another_pool),
	KUNIT_CASE(modify_does_not_cancel_a_running_run),
	KUNIT_CASE(every_cancel_disarms),
	KUNIT_CASE(cancel_removes_an_expired_run),
	KUNIT_CASE(disabled_task_cannot_be_armed),
	KUNIT_CASE(works_from_an_interrupt),
	KUNIT_CASE(flush_runs_an_armed_task_now),
	KUNIT_CASE(cancel_sync_stops_a_task_that_rearms_itself),
	KUNIT_CASE(armed_task_runs_on_a_closed_pool),
	KUNIT_CASE(destroy_cancels_armed_tasks),
	KUNIT_CASE(may_live_on_the_stack),
	KUNIT_CASE(may_be_cancelled_and_freed_at_its_deadline),
	{}
};

POOL_SUITE("delayed", cases);
MODULE_DESCRIPTION("Tests of wqpool's delayed tasks");
