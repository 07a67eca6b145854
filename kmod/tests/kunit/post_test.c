// SPDX-License-Identifier: GPL-2.0-only
/* wqpool_post(), with the batches in which its tasks are taken, and calls that name no pool. */
#include "ops.h"

#define FEW 8

/* A pool with a queue for each CPU takes @probes in a batch. */
static void post_after_flood(struct kunit *test, struct probe **probes, int count)
{
	struct wqpool *pool = probes[0]->pool;

	flood(test, pool);
	preempt_disable();
	for (int i = 0; i < count; i++)
		wqpool_post(pool, &probes[i]->task, probes[i]->task.fn);
	preempt_enable();
}

static struct probe **new_probes(struct kunit *test, unsigned int capacity)
{
	struct wqpool *pool = new_pool(test, .capacity = capacity, .cpus = cpumask_of(0));
	struct probe **probes = zalloc(test, FEW * sizeof(*probes));

	for (int i = 0; i < FEW; i++)
		probes[i] = new_probe(test, pool);
	return probes;
}

static void posted_tasks_run_once_in_order_and_are_counted(struct kunit *test)
{
	struct probe **p = new_probes(test, 1);

	p[3]->error = -EIO;
	post_after_flood(test, p, FEW);
	wqpool_flush(p[0]->pool);
	for (int i = 0; i < FEW; i++) {
		KUNIT_EXPECT_EQ(test, runs(p[i]), 1);
		KUNIT_EXPECT_EQ(test, p[i]->order, i + 1);
		KUNIT_EXPECT_FALSE(test, wqpool_pending(&p[i]->task));
	}
	EXPECT_STAT(test, p[0]->pool, completed, FLOOD + FEW);
	EXPECT_STAT(test, p[0]->pool, failed, 1);
}

static void task_that_blocks_does_not_strand_its_batch(struct kunit *test)
{
	struct probe **p = new_probes(test, 2);

	hold(p[2]);
	post_after_flood(test, p, FEW);
	AWAIT(test, runs(p[FEW - 1]));
	for (int i = 0; i < FEW; i++)
		KUNIT_EXPECT_EQ(test, runs(p[i]), i != 2);
}

static void started_task_can_be_awaited_and_interrupted(struct kunit *test)
{
	struct probe **p = new_probes(test, 1);
	struct call *wait;

	with_body(p[2], op_sleep, NULL);
	post_after_flood(test, p, FEW);
	AWAIT(test, starts(p[2]));
	EXPECT_STAT(test, p[0]->pool, completed, FLOOD + 2);
	EXPECT_STAT(test, p[0]->pool, queued, FEW - 3);
	KUNIT_EXPECT_TRUE(test, wqpool_pending(&p[3]->task));
	wait = blocked(test, op_wait, p[2]);
	KUNIT_EXPECT_FALSE(test, op_cancel(p[2]));
	KUNIT_EXPECT_EQ(test, result_of(test, wait), 1);
	KUNIT_EXPECT_EQ(test, p[2]->result, -ECANCELED);
}

static long op_completed(struct probe *p)
{
	return STAT(p->pool, completed);
}

static void earlier_tasks_of_a_batch_count_as_completed(struct kunit *test)
{
	struct probe **p = new_probes(test, 1);

	with_body(p[5], op_completed, NULL);
	post_after_flood(test, p, FEW);
	drain(test, p[0]->pool);
	KUNIT_EXPECT_EQ(test, p[5]->result, FLOOD + 5);
}

static void flush_does_not_wait_for_later_posts(struct kunit *test)
{
	struct probe **p = new_probes(test, 1), *held = hold(p[0]);
	struct wqpool_task *tasks = zalloc(test, FLOOD * sizeof(*tasks));
	struct probe *later = hold(new_probe(test, held->pool));
	struct call *flush;

	/* The flood makes the pool forget that a task has blocked, and take batches again. */
	post_after_flood(test, p, 1);
	for (int i = 0; i < FLOOD; i++)
		wqpool_post(held->pool, &tasks[i], succeed);
	flush = blocked(test, op_flush, held);
	wqpool_post(later->pool, &later->task, probe_run);
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, flush), 1);
	/* The later task belongs to the next flush. */
	flush = blocked(test, op_flush, later);
	release(later);
	KUNIT_EXPECT_EQ(test, result_of(test, flush), 1);
}

static long op_post(struct probe *p)
{
	wqpool_post(p->pool, &p->task, probe_run);
	return 0;
}

static long op_post_again(struct probe *p)
{
	return starts(p) < 100 ? op_post(p) : 0;
}

static void task_may_post_itself_on_a_closed_pool(struct kunit *test)
{
	struct probe *p = with_body(new_probe(test, new_pool(test, .capacity = 1)), op_post_again,
				    NULL);

	/* It need not have been initialised. */
	memset(&p->task, 0x5a, sizeof(p->task));
	from_irq(test, op_post, hold(p));
	wqpool_close(p->pool);
	release(p);
	drain(test, p->pool);
	KUNIT_EXPECT_EQ(test, runs(p), 100);

	expect_splat("queued on a closed pool");
	op_post(p);
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	EXPECT_STAT(test, p->pool, rejected, 1);
}

static void posts_count_against_the_depth(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 2);

	for (int i = 0; i < 4; i++)
		op_post(hold(new_probe(test, pool)));
	KUNIT_EXPECT_EQ(test, op_try_submit(new_probe(test, pool)), -EAGAIN);
}

static void posted_task_cannot_be_cancelled_or_awaited(struct kunit *test)
{
	struct probe *held = occupy(test, new_pool(test, .capacity = 1));
	struct probe *p = new_probe(test, held->pool);

	op_post(p);
	KUNIT_EXPECT_EQ(test, op_submit(p), -EALREADY);
	expect_splat("cannot be cancelled");
	KUNIT_EXPECT_FALSE(test, op_cancel(p));
	expect_splat("cannot be awaited");
	KUNIT_EXPECT_EQ(test, op_wait(p), 0);
	release(held);
	AWAIT(test, runs(p) == 1);
}

static long op_wait_anywhere(struct probe *p)
{
	wqpool_wait(NULL, &p->task);
	return runs(p);
}

static void null_finds_the_last_pool(struct kunit *test)
{
	struct probe *p = new_delayed(test, make_pool(test, NULL));
	struct probe *held = occupy(test, new_pool(test, .capacity = 1));
	struct call *wait;

	KUNIT_EXPECT_EQ(test, op_wait_anywhere(p), 0);
	KUNIT_EXPECT_EQ(test, op_wait_anywhere(enqueue(test, p)), 1);
	p->pool = held->pool;
	KUNIT_EXPECT_TRUE(test, wqpool_cancel(NULL, &enqueue(test, p)->task));
	KUNIT_EXPECT_TRUE(test, wqpool_disable_sync(NULL, &enqueue(test, p)->task));
	KUNIT_EXPECT_TRUE(test, op_enable(p));

	KUNIT_EXPECT_TRUE(test, wqpool_queue_delayed(p->pool, &p->dtask, HOUR));
	KUNIT_EXPECT_GT(test, wqpool_delayed_remaining(NULL, &p->dtask), 0);
	release(held);
	wqpool_flush_delayed(NULL, &p->dtask);
	KUNIT_EXPECT_EQ(test, runs(p), 2);

	wait = blocked(test, op_wait_anywhere, start(test, with_body(p, op_sleep, NULL)));
	KUNIT_EXPECT_FALSE(test, wqpool_cancel_sync(NULL, &p->task));
	KUNIT_EXPECT_EQ(test, result_of(test, wait), 3);
}

static void null_is_safe_when_the_pool_is_gone(struct kunit *test)
{
	struct probe *p = new_queued(test, make_pool(test, NULL));

	KUNIT_EXPECT_EQ(test, op_destroy(p), 1);
	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_EQ(test, op_wait_anywhere(p), 1);
		KUNIT_EXPECT_FALSE(test, wqpool_cancel_sync(NULL, &p->task));
		/* This one gets the same id. */
		p->pool = occupy(test, new_pool(test, .capacity = 2))->pool;
	}
	KUNIT_EXPECT_EQ(test, op_wait_anywhere(enqueue(test, p)), 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(posted_tasks_run_once_in_order_and_are_counted),
	KUNIT_CASE(task_that_blocks_does_not_strand_its_batch),
	KUNIT_CASE(started_task_can_be_awaited_and_interrupted),
	KUNIT_CASE(earlier_tasks_of_a_batch_count_as_completed),
	KUNIT_CASE(flush_does_not_wait_for_later_posts),
	KUNIT_CASE(task_may_post_itself_on_a_closed_pool),
	KUNIT_CASE(posts_count_against_the_depth),
	KUNIT_CASE(posted_task_cannot_be_cancelled_or_awaited),
	KUNIT_CASE(null_finds_the_last_pool),
	KUNIT_CASE(null_is_safe_when_the_pool_is_gone),
	{}
};

POOL_SUITE("post", cases);
MODULE_DESCRIPTION("Tests of posted wqpool tasks");
