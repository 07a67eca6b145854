// SPDX-License-Identifier: GPL-2.0-only
/* A real-time thread holds the last CPU. What does not need that CPU must go on. */
#include "cpus.h"
#include "pool/pool.h"

static const struct cpumask *last_cpu(void)
{
	return cpumask_of(cpumask_last(cpu_online_mask));
}

/* The case itself keeps off that CPU. */
static void need_a_cpu_to_hog(struct kunit *test)
{
	if (num_online_cpus() == 1)
		kunit_skip(test, "needs two CPUs");
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kunit_skip(test, "a hog would stop its CPU's timers");
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
}

static void take_last_cpu(void)
{
	set_cpus_allowed_ptr(current, last_cpu());
	sched_set_fifo(current);
}

/* Until the case ends. */
static long spin(struct probe *p)
{
	WRITE_ONCE(p->order, 1);
	while (!READ_ONCE(p->fixture->ending))
		cond_resched();
	return 0;
}

static long op_hog(struct probe *p)
{
	take_last_cpu();
	return spin(p);
}

static void start_hog(struct kunit *test)
{
	struct probe *hog = new_probe(test, NULL);

	in_thread(test, op_hog, hog);
	AWAIT(test, READ_ONCE(hog->order));
}

/* Real-time workers, because normal ones would still get a little of the CPU. */
static struct wqpool *new_pool_on_last_cpu(struct kunit *test)
{
	return new_pool(test, .capacity = 1, .fifo_priority = 1, .cpus = last_cpu(),
			.idle_timeout_ms = WQPOOL_UNLIMITED);
}

/* All pools share a limited number of running work items, so none may wait for the hog. */
static void spawning_does_not_wait_for_the_hog(struct kunit *test)
{
	struct probe *p;

	need_a_cpu_to_hog(test);
	p = new_probe(test, new_pool_on_last_cpu(test));
	start_hog(test);
	enqueue(test, p);
	AWAIT(test, !work_busy(&p->pool->shards[0]->spawn_work.work));
	KUNIT_EXPECT_GE(test, STAT(p->pool, spawned), 1);
	KUNIT_EXPECT_EQ(test, starts(p), 0);
}

static void joining_does_not_wait_for_the_hog(struct kunit *test)
{
	struct probe *p;

	need_a_cpu_to_hog(test);
	p = new_probe(test, new_pool_on_last_cpu(test));
	finish(test, enqueue(test, p));
	AWAIT_STAT(test, p->pool, idle, STAT(p->pool, workers));
	start_hog(test);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_destroy, p)), 1);
}

static void worker_that_is_woken_behind_the_hog_is_replaced(struct kunit *test)
{
	struct probe *p;

	need_a_cpu_to_hog(test);
	p = new_probe(test, new_single_pool(test, .capacity = 1, .min_workers = 1,
					    .fifo_priority = 1));
	finish(test, enqueue(test, p));
	AWAIT_STAT(test, p->pool, idle, 1);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(p->worker, last_cpu()), 0);
	start_hog(test);
	enqueue(test, p);
	AWAIT(test, runs(p) == 2);
}

static long op_wait_then_hog(struct probe *p)
{
	struct probe *awaited = p->arg;

	take_last_cpu();
	wqpool_wait(awaited->pool, &awaited->task);
	return spin(p);
}

/* The end of a run both puts the parked task back and wakes the hog on the worker's CPU. */
static void worker_that_loses_its_cpu_hands_the_backlog_over(struct kunit *test)
{
	struct wqpool_worker *worker;
	struct wqpool *pool;
	struct call *hog;
	struct probe *p;

	need_a_cpu_to_hog(test);
	pool = new_single_pool(test, .capacity = 2, .min_workers = 2, .fifo_priority = 1,
			       .flags = WQPOOL_NO_SPIN);
	p = occupy(test, pool);
	worker = kthread_data(p->worker);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(p->worker, last_cpu()), 0);
	hog = in_thread(test, op_wait_then_hog, with_body(new_probe(test, NULL), NULL, p));
	AWAIT(test, !hlist_empty(&worker->waiters) && !task_is_running(hog->thread));
	enqueue(test, p);
	AWAIT_STAT(test, pool, idle, 1);
	release(p);
	AWAIT(test, runs(p) == 2);
}

static void local_task_leaves_the_hog_and_pinned_one_stays(struct kunit *test)
{
	struct probe *local, *pinned;

	need_a_cpu_to_hog(test);
	local = new_probe(test, new_pool(test, .flags = WQPOOL_LOCAL, .capacity = 1,
					 .fifo_priority = 1));
	pinned = new_probe(test, new_pool(test, .flags = WQPOOL_PINNED, .fifo_priority = 1));
	/* Leave a worker of each there, and the local pool's only slot. */
	finish(test, enqueue_on(test, LAST, local));
	finish(test, enqueue_on(test, LAST, pinned));
	start_hog(test);
	enqueue_on(test, LAST, pinned);
	finish(test, enqueue_on(test, LAST, local));
	KUNIT_EXPECT_NE(test, local->cpu, LAST);
	settle();
	KUNIT_EXPECT_EQ(test, starts(pinned), 1);
}

static long op_chain_until_helped(struct probe *p)
{
	struct probe *starved = p->arg;

	if (starts(p) == 1)
		wqpool_queue_on(p->pool, LAST, &starved->task);
	return op_queue_until(p);
}

/* No worker is ever out of work, so one has to leave its own. */
static void busy_cpu_serves_the_queue_behind_the_hog(struct kunit *test)
{
	struct probe *starved;

	need_a_cpu_to_hog(test);
	starved = new_probe(test, new_pool(test, .flags = WQPOOL_LOCAL, .capacity = 4,
					   .fifo_priority = 1));
	start_hog(test);
	enqueue(test, with_body(new_probe(test, starved->pool), op_chain_until_helped, starved));
	AWAIT(test, runs(starved));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(local_task_leaves_the_hog_and_pinned_one_stays),
	KUNIT_CASE(busy_cpu_serves_the_queue_behind_the_hog),
	KUNIT_CASE(spawning_does_not_wait_for_the_hog),
	KUNIT_CASE(joining_does_not_wait_for_the_hog),
	KUNIT_CASE(worker_that_is_woken_behind_the_hog_is_replaced),
	KUNIT_CASE(worker_that_loses_its_cpu_hands_the_backlog_over),
	{}
};

POOL_SUITE("hog", cases);
MODULE_DESCRIPTION("Tests of a wqpool beside a real-time CPU hog");
