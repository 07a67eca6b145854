// SPDX-License-Identifier: GPL-2.0-only
/* Nothing waits for ever behind later work: sleeping submitters, and tasks behind a loop. */
#include "cpus.h"

static void sleeper_starts_before_later_tasks(struct kunit *test)
{
	/* One later task leaves room before a sleeper's turn, and five leave none. */
	for (int later = 1; later <= 5; later += 4) {
		struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 1);
		struct probe *held = occupy(test, pool), *earlier = new_queued(test, pool);
		struct call *first = sleeper(test, op_submit, new_probe(test, pool));
		struct probe *between = new_queued(test, pool), *last = between;
		struct call *second = sleeper(test, op_submit, new_probe(test, pool));

		for (int i = 1; i < later; i++)
			last = new_queued(test, pool);
		release(held);
		KUNIT_EXPECT_EQ(test, result_of(test, first), 0);
		KUNIT_EXPECT_EQ(test, result_of(test, second), 0);
		drain(test, pool);
		KUNIT_EXPECT_EQ(test, first->probe->order, earlier->order + 1);
		KUNIT_EXPECT_EQ(test, between->order, earlier->order + 2);
		KUNIT_EXPECT_EQ(test, second->probe->order, earlier->order + 3);
		KUNIT_EXPECT_EQ(test, runs(last), 1);
	}
}

static void tasks_that_queue_themselves_do_not_starve_a_sleeper(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .queue_depth = 16);
	struct probe *writer = new_probe(test, pool);
	struct call *call;

	for (int i = 0; i < 64; i++)
		enqueue(test, hold(with_body(new_probe(test, pool), op_queue_until, writer)));
	call = sleeper(test, op_submit, writer);
	release_all(test);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, runs(writer), 1);
}

static void sleeper_that_gives_up_leaves_nothing_in_the_queue(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct probe *held = occupy(test, pool);
	struct call *call = sleeper(test, op_submit_timeout, new_probe(test, pool));
	struct probe *later = new_queued(test, pool);

	interrupt_call(call);
	KUNIT_EXPECT_EQ(test, result_of(test, call), -ERESTARTSYS);
	release(held);
	finish(test, later);
	KUNIT_EXPECT_EQ(test, starts(call->probe), 0);
}

/* A slot is free, but only a later task may make the pool take more than its depth. */
static void depth_holds_while_a_parked_task_fills_the_pool(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .min_workers = 2,
				       .flags = WQPOOL_NO_QUEUE);
	struct probe *held = enqueue(test, occupy(test, pool));
	struct call *call = sleeper(test, op_submit, new_probe(test, pool));

	AWAIT_STAT(test, pool, idle, 2 * nr_reserves() - 1);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	permit(held, 1);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

#define CALLS 20000

struct slow_loop {
	struct probe *newcomer;
	atomic_t calls;
};

/* Without the newcomer, the loop would take far longer than any case may. */
static int sleep_until_newcomer(unsigned long index, void *arg)
{
	struct slow_loop *loop = arg;

	atomic_inc(&loop->calls);
	if (!starts(loop->newcomer) && !READ_ONCE(loop->newcomer->fixture->ending))
		msleep(20);
	return 0;
}

static long op_slow_loop(struct probe *p)
{
	return wqpool_parallel_for(p->pool, CALLS, sleep_until_newcomer, p->arg);
}

static void loop_gives_way_to_another_task(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3);
	struct slow_loop *loop = zalloc(test, sizeof(*loop));
	struct call *call;

	loop->newcomer = new_probe(test, pool);
	call = in_thread(test, op_slow_loop, with_body(new_probe(test, pool), NULL, loop));
	AWAIT(test, STAT(pool, busy) >= 3);
	finish(test, enqueue(test, loop->newcomer));
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&loop->calls), CALLS);
}

/* The newcomer fills the pool, so a helper cannot come back for the indices that it has taken. */
static void caller_finishes_for_helpers_that_gave_way(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3, .queue_depth = 1);
	struct slow_loop *loop = zalloc(test, sizeof(*loop));
	struct call *call;

	loop->newcomer = hold(new_probe(test, pool));
	call = in_thread(test, op_slow_loop, with_body(new_probe(test, pool), NULL, loop));
	AWAIT(test, STAT(pool, busy) >= 3);
	enqueue(test, loop->newcomer);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&loop->calls), CALLS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(sleeper_starts_before_later_tasks),
	KUNIT_CASE(tasks_that_queue_themselves_do_not_starve_a_sleeper),
	KUNIT_CASE(sleeper_that_gives_up_leaves_nothing_in_the_queue),
	KUNIT_CASE(depth_holds_while_a_parked_task_fills_the_pool),
	KUNIT_CASE(loop_gives_way_to_another_task),
	KUNIT_CASE(caller_finishes_for_helpers_that_gave_way),
	{}
};

POOL_SUITE("turn", cases);
MODULE_DESCRIPTION("Tests that nothing starves in a wqpool");
