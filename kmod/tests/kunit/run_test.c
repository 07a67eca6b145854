// SPDX-License-Identifier: GPL-2.0-only
/* How tasks run: once and in order, never twice at once, promptly, and left alone (3 to 6). */
#include <linux/slab.h>

#include "ops.h"

static void capacity_one_keeps_order(struct kunit *test)
{
	static long (* const ways[])(struct probe *) = { op_submit, op_queue, op_submit_timeout };
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 16);
	struct probe **probes = zalloc(test, 300 * sizeof(*probes));

	for (int i = 0; i < 300; i++) {
		probes[i] = new_probe(test, pool);
		KUNIT_ASSERT_GE(test, ways[i % ARRAY_SIZE(ways)](probes[i]), 0);
	}
	drain(test, pool);
	for (int i = 0; i < 300; i++) {
		KUNIT_ASSERT_EQ(test, runs(probes[i]), 1);
		KUNIT_ASSERT_EQ(test, probes[i]->order, i + 1);
	}
}

static void fast_producer_stays_within_the_depth(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .queue_depth = 4);
	struct wqpool_stats stats;

	for (int i = 0; i < 300; i++) {
		KUNIT_ASSERT_EQ(test, op_submit(new_probe(test, pool)), 0);
		wqpool_get_stats(pool, &stats);
		KUNIT_ASSERT_LE(test, stats.busy + stats.queued, 6);
		KUNIT_ASSERT_EQ(test, stats.submitted, stats.completed + stats.busy + stats.queued);
	}
}

static void errors_are_counted(struct kunit *test)
{
	struct wqpool *pool = make_pool(test, NULL);
	struct probe *bad = new_probe(test, pool);

	bad->error = -EIO;
	finish(test, enqueue(test, bad));
	finish(test, new_queued(test, pool));
	EXPECT_STAT(test, pool, completed, 2);
	EXPECT_STAT(test, pool, failed, 1);
	EXPECT_STAT(test, pool, oopsed, 0);
}

static void requeued_task_waits_for_its_run(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 4, .idle_timeout_ms = HOUR_MS);
	struct probe *p = occupy(test, pool);

	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_EQ(test, op_submit(p), 0);
	KUNIT_EXPECT_EQ(test, op_submit(p), -EALREADY);
	finish(test, new_queued(test, pool));
	KUNIT_EXPECT_EQ(test, starts(p), 1);
	KUNIT_EXPECT_TRUE(test, wqpool_pending(&p->task));
	EXPECT_STAT(test, pool, queued, 1);
	finish(test, p);
	KUNIT_EXPECT_EQ(test, runs(p), 2);
}

static void passed_task_keeps_its_place(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2);
	struct probe *p = enqueue(test, occupy(test, pool));
	struct probe *later;

	occupy(test, pool);
	later = new_queued(test, pool);
	permit(p, 1);
	AWAIT(test, starts(p) == 2);
	KUNIT_EXPECT_EQ(test, starts(later), 0);
}

static void requeued_task_passes_nobody(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct probe *p = occupy(test, pool), *earlier = new_queued(test, pool);

	finish(test, enqueue(test, p));
	KUNIT_EXPECT_EQ(test, earlier->order, 2);
	KUNIT_EXPECT_EQ(test, p->order, 3);
}

static void passed_tasks_resume_in_order_after_a_shrink(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3);
	struct probe *a = occupy(test, pool), *b = occupy(test, pool), *passer, *later;

	enqueue(test, a);
	enqueue(test, b);
	passer = occupy(test, pool);
	later = new_queued(test, pool);
	KUNIT_ASSERT_EQ(test, wqpool_resize(pool, 1), 0);
	release(a);
	AWAIT_STAT(test, pool, completed, 1);
	release(b);
	AWAIT_STAT(test, pool, completed, 2);
	settle();
	KUNIT_EXPECT_EQ(test, starts(a) + starts(b), 2);
	release(passer);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, a->order, 4);
	KUNIT_EXPECT_EQ(test, b->order, 5);
	KUNIT_EXPECT_EQ(test, later->order, 6);
}

static int second_life(struct wqpool_task *task)
{
	complete(container_of(task, struct probe, task)->arg);
	return 0;
}

static void reused_address_with_a_new_function_is_another_task(struct kunit *test)
{
	struct probe *p = occupy(test, new_pool(test, .capacity = 2));
	struct completion *ran = zalloc(test, sizeof(*ran));

	init_completion(ran);
	p->arg = ran;
	wqpool_task_init(&p->task, second_life);
	enqueue(test, p);
	KUNIT_EXPECT_NE(test, wait_for_completion_timeout(ran, PATIENCE), 0);
}

static void reused_address_with_the_same_function_is_not_reentered(struct kunit *test)
{
	struct probe *p = occupy(test, new_pool(test, .capacity = 2));

	wqpool_task_init(&p->task, probe_run);
	enqueue(test, p);
	finish(test, new_queued(test, p->pool));
	KUNIT_EXPECT_EQ(test, starts(p), 1);
}

/* No timer is left to make up for a lost wake-up. */
static void expect_work_conserving(struct kunit *test, unsigned int flags)
{
	struct wqpool *pool = new_pool(test, .capacity = 6, .flags = flags,
				       .idle_timeout_ms = WQPOOL_UNLIMITED,
				       .stall_timeout_ms = WQPOOL_UNLIMITED);

	for (int round = 0; round < 12; round++) {
		unsigned int burst = 6 - round % 6;

		for (int i = 0; i < burst; i++)
			enqueue(test, hold(new_probe(test, pool)));
		AWAIT_STAT(test, pool, busy, burst);
		release_all(test);
		drain(test, pool);
		if (round % 2)
			AWAIT_STAT(test, pool, idle, 6);
	}
	EXPECT_STAT(test, pool, spawned, 6);
}

static void bursts_of_sleepers_all_start(struct kunit *test)
{
	expect_work_conserving(test, 0);
	expect_work_conserving(test, WQPOOL_NO_SPIN | WQPOOL_IDLE_FIFO);
	expect_work_conserving(test, WQPOOL_FREEZABLE);
}

/* The batch wakes one worker, so each must wake the next. */
static void workers_pass_a_wake_up_on(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 6, .min_workers = 6,
				       .flags = WQPOOL_NO_SPIN);
	struct wqpool_task *tasks[6];

	for (int i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i] = &hold(new_probe(test, pool))->task;
	KUNIT_ASSERT_EQ(test, wqpool_submit_batch(pool, tasks, 6), 6);
	AWAIT_STAT(test, pool, busy, 6);
}

/* Empty tasks teach a pool that one worker is enough, which must not hold when they block. */
static void sleepers_behind_a_flood_all_start(struct kunit *test)
{
	const int flood = 1000;
	struct wqpool_task *tasks = zalloc(test, flood * sizeof(*tasks));
	struct wqpool *pool = new_pool(test, .capacity = 2, .min_workers = 2);

	for (int round = 0; round < 10; round++) {
		struct probe *first = hold(new_probe(test, pool));
		struct probe *second = hold(new_probe(test, pool));

		for (int i = 0; i < flood; i++) {
			wqpool_task_init(&tasks[i], succeed);
			wqpool_queue(pool, &tasks[i]);
		}
		enqueue(test, first);
		enqueue(test, second);
		AWAIT(test, starts(first) && starts(second));
		release_all(test);
		drain(test, pool);
	}
	EXPECT_STAT(test, pool, completed, 10 * (flood + 2));
}

static void submit_meets_a_worker_going_idle(struct kunit *test)
{
	struct probe *p = new_probe(test, new_pool(test, .capacity = 1,
						   .idle_timeout_ms = WQPOOL_UNLIMITED,
						   .stall_timeout_ms = WQPOOL_UNLIMITED));

	for (int i = 1; i <= 1000; i++) {
		unsigned long deadline = jiffies + PATIENCE;

		enqueue(test, p);
		while (runs(p) != i && time_before(jiffies, deadline))
			schedule();
		KUNIT_ASSERT_EQ(test, runs(p), i);
		udelay(i % 100);
	}
}

static int free_self(struct wqpool_task *task)
{
	kfree(task);
	return 0;
}

static void task_may_free_itself(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 4, .flags = WQPOOL_TIMING);

	for (int i = 0; i < 200; i++) {
		struct wqpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, task);
		wqpool_task_init(task, free_self);
		KUNIT_ASSERT_EQ(test, wqpool_submit(pool, task), 0);
	}
	wqpool_flush(pool);
	EXPECT_STAT(test, pool, completed, 200);
}

static long op_scribble(struct probe *p)
{
	memset(&p->task, 0x5a, sizeof(p->task));
	return 0;
}

static void pool_leaves_an_entered_task_alone(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	KUNIT_EXPECT_EQ(test, op_destroy(enqueue(test, with_body(p, op_scribble, NULL))), 1);
	KUNIT_EXPECT_NULL(test, memchr_inv(&p->task, 0x5a, sizeof(p->task)));
}

static int hop(struct wqpool_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	if (atomic_inc_return(&p->ended) < 100)
		wqpool_queue(wqpool_current() == p->pool ? p->arg : p->pool, task);
	return 0;
}

static void task_may_move_between_pools(struct kunit *test)
{
	struct wqpool *here = make_pool(test, NULL), *there = make_pool(test, NULL);
	struct probe *p = with_body(new_probe(test, here), NULL, there);

	wqpool_task_init(&p->task, hop);
	enqueue(test, p);
	AWAIT_STAT(test, there, completed, 50);
	AWAIT_STAT(test, here, completed, 50);
}

static void submit_allocates_nothing(struct kunit *test)
{
#ifdef CONFIG_FAILSLAB
	struct probe *p = new_probe(test, occupy(test, new_pool(test, .capacity = 1))->pool);
	unsigned int countdown;
	int err;

	/* Interrupts stay off, so that nothing but the submit can count it down. */
	local_irq_disable();
	current->fail_nth = 100;
	err = op_try_submit(p);
	countdown = xchg(&current->fail_nth, 0);
	local_irq_enable();
	KUNIT_EXPECT_EQ(test, err, 0);
	KUNIT_EXPECT_EQ(test, countdown, 100);
#else
	kunit_skip(test, "needs CONFIG_FAILSLAB");
#endif
}

static long op_knows_itself(struct probe *p)
{
	return wqpool_current() == p->pool && wqpool_current_task() == &p->task;
}

static long op_outside(struct probe *p)
{
	return !wqpool_current() && !wqpool_current_task() && !wqpool_cancelled();
}

static long op_interrupt_is_outside(struct probe *p)
{
	return from_irq(p->arg, op_outside, p);
}

static void current_is_known_only_inside_a_task(struct kunit *test)
{
	struct probe *p = with_body(new_probe(test, make_pool(test, NULL)), NULL, test);

	KUNIT_EXPECT_TRUE(test, in_run(test, op_knows_itself, p));
	KUNIT_EXPECT_TRUE(test, in_run(test, op_interrupt_is_outside, p));
	KUNIT_EXPECT_TRUE(test, op_outside(p));
}

static void static_initialisers_work(struct kunit *test)
{
	static DEFINE_WQPOOL_DELAYED_TASK(dtask, succeed);
	static DEFINE_WQPOOL_TASK(task, succeed);
	struct wqpool *pool = make_pool(test, NULL);

	KUNIT_EXPECT_TRUE(test, wqpool_queue(pool, &task));
	KUNIT_EXPECT_TRUE(test, wqpool_queue_delayed(pool, &dtask, 1));
	AWAIT_STAT(test, pool, completed, 2);
}

static long op_take_20ms(struct probe *p)
{
	return wqpool_usleep(20 * USEC_PER_MSEC);
}

static void timing_measures_waits_and_runs(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_TIMING);
	u64 began = ktime_get_ns(), least = 19 * NSEC_PER_MSEC;
	struct probe *first = with_body(occupy(test, pool), op_take_20ms, NULL);
	struct wqpool_stats stats;

	enqueue(test, with_body(new_probe(test, pool), op_take_20ms, NULL));
	release(first);
	drain(test, pool);
	wqpool_get_stats(pool, &stats);
	KUNIT_EXPECT_EQ(test, stats.timed, 2);
	KUNIT_EXPECT_GE(test, stats.run_max_ns, least);
	KUNIT_EXPECT_GE(test, stats.run_ns, stats.run_max_ns + least);
	KUNIT_EXPECT_GE(test, stats.wait_max_ns, least);
	KUNIT_EXPECT_GT(test, stats.wait_ns, stats.wait_max_ns);
	KUNIT_EXPECT_LE(test, max(stats.run_ns, stats.wait_max_ns), ktime_get_ns() - began);
}

static void timing_covers_runs_submitted_while_on(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct probe *p = occupy(test, pool);

	new_queued(test, pool);
	wqpool_set_timing(pool, true);
	wqpool_set_timing(pool, true);
	release(p);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, timed) + STAT(pool, run_ns) + STAT(pool, wait_ns), 0);
	finish(test, start(test, p));
	EXPECT_STAT(test, pool, timed, 1);
	wqpool_set_timing(pool, false);
	finish(test, start(test, p));
	EXPECT_STAT(test, pool, timed, 1);
}

static void stalled_run_is_reported_once(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .stall_timeout_ms = 20);
	struct wqpool *patient = new_pool(test, .capacity = 2);
	struct probe *p = occupy(test, pool);

	occupy(test, patient);
	AWAIT_STAT(test, pool, stalled, 1);
	msleep(100);
	EXPECT_STAT(test, pool, stalled, 1);
	enqueue(test, p);
	permit(p, 1);
	AWAIT_STAT(test, pool, stalled, 2);
	EXPECT_STAT(test, patient, stalled, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(capacity_one_keeps_order),
	KUNIT_CASE(fast_producer_stays_within_the_depth),
	KUNIT_CASE(errors_are_counted),
	KUNIT_CASE(requeued_task_waits_for_its_run),
	KUNIT_CASE(passed_task_keeps_its_place),
	KUNIT_CASE(requeued_task_passes_nobody),
	KUNIT_CASE(passed_tasks_resume_in_order_after_a_shrink),
	KUNIT_CASE(reused_address_with_a_new_function_is_another_task),
	KUNIT_CASE(reused_address_with_the_same_function_is_not_reentered),
	KUNIT_CASE(bursts_of_sleepers_all_start),
	KUNIT_CASE(workers_pass_a_wake_up_on),
	KUNIT_CASE(sleepers_behind_a_flood_all_start),
	KUNIT_CASE(submit_meets_a_worker_going_idle),
	KUNIT_CASE(task_may_free_itself),
	KUNIT_CASE(pool_leaves_an_entered_task_alone),
	KUNIT_CASE(task_may_move_between_pools),
	KUNIT_CASE(submit_allocates_nothing),
	KUNIT_CASE(current_is_known_only_inside_a_task),
	KUNIT_CASE(static_initialisers_work),
	KUNIT_CASE(timing_measures_waits_and_runs),
	KUNIT_CASE(timing_covers_runs_submitted_while_on),
	KUNIT_CASE(stalled_run_is_reported_once),
	{}
};

POOL_SUITE("run", cases);
MODULE_DESCRIPTION("Tests of how a wqpool runs its tasks");
