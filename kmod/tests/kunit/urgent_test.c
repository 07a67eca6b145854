// SPDX-License-Identifier: GPL-2.0-only
/* wqpool_queue_urgent(). */
#include "ops.h"

#define MAX_PASSES 64

static long op_urgent(struct probe *p)
{
	return wqpool_queue_urgent(p->pool, &p->task);
}

static struct probe *new_urgent(struct kunit *test, struct wqpool *pool)
{
	struct probe *p = new_probe(test, pool);

	KUNIT_ASSERT_TRUE(test, op_urgent(p));
	return p;
}

/* The probes ran next after the case's first, in this order. */
static void expect_order(struct kunit *test, struct probe **probes)
{
	release_all(test);
	drain(test, probes[0]->pool);
	for (int i = 0; probes[i]; i++)
		KUNIT_EXPECT_EQ_MSG(test, probes[i]->order, i + 2, "probe %d", i);
}

static struct wqpool *new_busy_pool(struct kunit *test)
{
	return occupy(test, new_pool(test, .capacity = 1, .queue_depth = 1))->pool;
}

static void urgent_tasks_go_first_in_their_own_order(struct kunit *test)
{
	struct wqpool *pool = new_busy_pool(test);
	struct probe *early = new_queued(test, pool), *first = new_urgent(test, pool);
	struct probe *late = new_queued(test, pool), *second = new_probe(test, pool);
	struct probe *cancelled, *third;

	KUNIT_EXPECT_TRUE(test, from_irq(test, op_urgent, second));
	KUNIT_EXPECT_FALSE(test, op_urgent(first));
	cancelled = new_urgent(test, pool);
	KUNIT_EXPECT_TRUE(test, op_cancel(cancelled));
	/* The pool must have forgotten where that one stood. */
	enqueue(test, cancelled);
	third = new_urgent(test, pool);
	settle();
	KUNIT_EXPECT_EQ(test, starts(first), 0);
	expect_order(test,
		     (struct probe *[]){ first, second, third, early, late, cancelled, NULL });
}

static void queued_task_moves_ahead_but_not_out_of_its_lane(struct kunit *test)
{
	struct wqpool *pool = new_busy_pool(test);
	struct wqpool_lane *lane = new_lane(test, pool, 1);
	struct probe *early = new_queued(test, pool);
	struct probe *front = ride(test, new_rider(test, lane));
	struct probe *back = ride(test, new_rider(test, lane)), *late = new_queued(test, pool);

	KUNIT_EXPECT_FALSE(test, op_urgent(back));
	KUNIT_EXPECT_FALSE(test, op_urgent(front));
	KUNIT_EXPECT_FALSE(test, op_urgent(late));
	expect_order(test, (struct probe *[]){ late, early, front, back, NULL });
}

static void running_task_is_first_once_that_run_ends(struct kunit *test)
{
	for (int parked_first = 0; parked_first < 2; parked_first++) {
		struct wqpool *pool = new_pool(test, .capacity = 2);
		struct probe *p = occupy(test, pool), *other = occupy(test, pool), *backlog;

		backlog = hold(new_probe(test, pool));
		if (parked_first) {
			enqueue(test, p);
			release(other);
			occupy(test, pool);
			enqueue(test, backlog);
			KUNIT_EXPECT_FALSE(test, op_urgent(p));
		} else {
			enqueue(test, hold(new_probe(test, pool)));
			enqueue(test, backlog);
			KUNIT_EXPECT_TRUE(test, op_urgent(p));
			finish(test, other);
			AWAIT_STAT(test, pool, busy, 2);
		}
		permit(p, 1);
		AWAIT(test, starts(p) == 2);
		KUNIT_EXPECT_EQ(test, starts(backlog), 0);
	}
}

static long op_send_urgent(struct probe *p)
{
	return op_urgent(p->arg);
}

static int run_unless_overtaken(struct wqpool_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	p->result = runs(p->arg);
	return 0;
}

static void it_passes_tasks_that_a_worker_has_taken(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .cpus = cpumask_of(0));
	struct probe *urgent = new_probe(test, pool);
	struct probe *sender = with_body(new_probe(test, pool), op_send_urgent, urgent);
	struct probe *next = with_body(new_probe(test, pool), NULL, urgent);

	flood(test, pool);
	preempt_disable();
	wqpool_post(pool, &sender->task, probe_run);
	wqpool_post(pool, &next->task, run_unless_overtaken);
	preempt_enable();
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, next->result, 1);
}

static long op_urgent_until(struct probe *p)
{
	return runs(p->arg) || op_urgent(p);
}

static void stream_of_urgent_tasks_starves_nothing(struct kunit *test)
{
	struct wqpool *pool = new_busy_pool(test);
	struct probe *first = new_queued(test, pool), *second = new_queued(test, pool);

	op_urgent(with_body(new_probe(test, pool), op_urgent_until, second));
	release_all(test);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, first->order, MAX_PASSES + 2);
	KUNIT_EXPECT_EQ(test, second->order, 2 * MAX_PASSES + 3);
}

static void it_is_refused_as_a_queue_is(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	op_disable(p);
	KUNIT_EXPECT_FALSE(test, op_urgent(p));
	op_enable(p);
	wqpool_close(p->pool);
	expect_splat("queued on a closed pool");
	KUNIT_EXPECT_FALSE(test, op_urgent(p));
	EXPECT_STAT(test, p->pool, rejected, 2);
	EXPECT_STAT(test, p->pool, submitted, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(urgent_tasks_go_first_in_their_own_order),
	KUNIT_CASE(queued_task_moves_ahead_but_not_out_of_its_lane),
	KUNIT_CASE(running_task_is_first_once_that_run_ends),
	KUNIT_CASE(it_passes_tasks_that_a_worker_has_taken),
	KUNIT_CASE(stream_of_urgent_tasks_starves_nothing),
	KUNIT_CASE(it_is_refused_as_a_queue_is),
	{}
};

POOL_SUITE("urgent", cases);
MODULE_DESCRIPTION("Tests of urgent wqpool tasks");
