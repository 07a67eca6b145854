// SPDX-License-Identifier: GPL-2.0-only
/* Starting and reaping workers (promise 8), and how they are scheduled. */
#include "ops.h"
#include "pool/debug.h"

static void grow(struct kunit *test, struct wqpool *pool, unsigned int workers)
{
	for (int i = 0; i < workers; i++)
		enqueue(test, hold(new_probe(test, pool)));
	AWAIT_STAT(test, pool, busy, workers);
	release_all(test);
	drain(test, pool);
}

static void await_no_timer(struct kunit *test, struct wqpool *pool)
{
#ifdef WQPOOL_DEBUG
	AWAIT(test, !wqpool_debug_timer_armed(pool));
	for (int i = 0; i < 3; i++) {
		settle();
		AWAIT(test, !wqpool_debug_timer_armed(pool));
	}
#endif
}

static void workers_start_on_demand(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 64, .idle_timeout_ms = HOUR_MS);
	struct probe *p = new_probe(test, pool);

	await_no_timer(test, pool);
	EXPECT_STAT(test, pool, workers, 0);
	for (int i = 0; i < 20; i++) {
		finish(test, start(test, p));
		AWAIT_STAT(test, pool, idle, STAT(pool, workers));
	}
	KUNIT_EXPECT_LE(test, STAT(pool, spawned), 2);
}

static void idle_workers_are_reaped_and_regrown(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 4, .idle_timeout_ms = 20);

	for (int round = 0; round < 2; round++) {
		struct probe *p = occupy(test, pool);

		finish(test, p);
		grow(test, pool, 4);
		AWAIT_STAT(test, pool, workers, 0);
		AWAIT(test, has_exited(p->worker));
		EXPECT_STAT(test, pool, reaped, STAT(pool, spawned));
		await_no_timer(test, pool);
	}
}

static void workers_get_their_whole_idle_time(struct kunit *test)
{
	struct probe *p = occupy(test, new_pool(test, .capacity = 1, .idle_timeout_ms = 200));
	unsigned long released;

	/* Idle once before, so that a timer is already running. */
	finish(test, p);
	msleep(120);
	start(test, permit(p, 1));
	released = jiffies;
	release(p);
	AWAIT_STAT(test, p->pool, workers, 0);
	KUNIT_EXPECT_GE(test, jiffies - released, msecs_to_jiffies(200));
}

static void trickle_lets_spare_workers_go(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 8, .idle_timeout_ms = 100);
	struct probe *p = new_probe(test, pool);

	grow(test, pool, 8);
	AWAIT(test, op_wait(enqueue(test, p)) && STAT(pool, workers) <= 2);
}

static void busy_worker_does_not_keep_idle_ones(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .idle_timeout_ms = 10);

	occupy(test, pool);
	finish(test, new_queued(test, pool));
	AWAIT_STAT(test, pool, workers, 1);
	EXPECT_STAT(test, pool, busy, 1);
}

static void min_workers_start_at_once_and_stay(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 5, .min_workers = 2,
				       .idle_timeout_ms = 5, .stall_timeout_ms = 2000);

	EXPECT_STAT(test, pool, workers, 2 * nr_reserves());
	grow(test, pool, 5);
	AWAIT_STAT(test, pool, workers, 2 * nr_reserves());
	await_no_timer(test, pool);
	EXPECT_STAT(test, pool, workers, 2 * nr_reserves());
	EXPECT_STAT(test, pool, reaped, STAT(pool, spawned) - 2 * nr_reserves());
}

static void idle_workers_add_no_load(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 64, .idle_timeout_ms = WQPOOL_UNLIMITED);
	struct fixture *f = test->priv;
	struct probe *p;

	grow(test, pool, 64);
	AWAIT_STAT(test, pool, idle, 64);
	list_for_each_entry(p, &f->probes, node)
		AWAIT(test, task_state_to_char(p->worker) == 'I');
	EXPECT_STAT(test, pool, reaped, 0);
}

/* Of two idle workers, is the one woken the one that went idle first? */
static bool wakes_the_oldest(struct kunit *test, unsigned int flags)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .idle_timeout_ms = HOUR_MS,
				       .flags = flags);
	struct probe *first = occupy(test, pool), *second = occupy(test, pool);

	release(first);
	AWAIT_STAT(test, pool, idle, 1);
	release(second);
	AWAIT_STAT(test, pool, idle, 2);
	return occupy(test, pool)->worker == first->worker;
}

static void idle_workers_are_a_stack_or_a_ring(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, wakes_the_oldest(test, 0));
	KUNIT_EXPECT_TRUE(test, wakes_the_oldest(test, WQPOOL_IDLE_FIFO));
}

static void reaping_races_shrink_and_destroy(struct kunit *test)
{
	for (int round = 0; round < 12; round++) {
		struct wqpool *pool = new_pool(test, .capacity = 4, .idle_timeout_ms = 1);
		struct probe *p = occupy(test, pool);

		finish(test, p);
		grow(test, pool, 4);
		fsleep(round * 700);
		KUNIT_EXPECT_EQ(test, wqpool_resize(pool, 1), 0);
		KUNIT_EXPECT_EQ(test, op_destroy(enqueue(test, p)), 2);
		KUNIT_EXPECT_TRUE(test, has_exited(p->worker));
	}
}

static void workers_bear_the_pools_name(struct kunit *test)
{
	struct probe *p = occupy(test, make_pool(test, NULL));

	KUNIT_EXPECT_NOT_NULL(test, strstr(p->worker->comm, "kunit"));
}

/* The FIFO priority plus 100, or the nice value. */
static int priority_of(struct task_struct *thread)
{
	if (thread->policy == SCHED_FIFO)
		return 100 + thread->rt_priority;
	return task_nice(thread);
}

static long op_priority(struct probe *p)
{
	return priority_of(current);
}

static long op_has_mask(struct probe *p)
{
	return cpumask_equal(&current->cpus_mask, p->arg);
}

static void priority_holds_from_the_first_run(struct kunit *test)
{
	struct probe *nice = new_probe(test, new_pool(test, .nice = -7, .idle_timeout_ms = 1));
	struct probe *fifo = new_probe(test, new_pool(test, .fifo_priority = 99,
						      .idle_timeout_ms = 1));

	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_EQ(test, in_run(test, op_priority, nice), -7);
		KUNIT_EXPECT_EQ(test, in_run(test, op_priority, fifo), 199);
		AWAIT(test, !STAT(nice->pool, workers) && !STAT(fifo->pool, workers));
	}
}

static void priority_changes_reach_every_worker(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3, .idle_timeout_ms = HOUR_MS);
	struct probe *busy = occupy(test, pool), *idle = occupy(test, pool);

	finish(test, idle);
	KUNIT_EXPECT_EQ(test, wqpool_set_nice(pool, 5), 0);
	KUNIT_EXPECT_EQ(test, priority_of(busy->worker), 5);
	KUNIT_EXPECT_EQ(test, wqpool_set_fifo(pool, 10), 0);
	KUNIT_EXPECT_EQ(test, priority_of(idle->worker), 110);
	KUNIT_EXPECT_EQ(test, wqpool_set_fifo(pool, 0), 0);
	KUNIT_EXPECT_EQ(test, priority_of(busy->worker), 0);
	KUNIT_EXPECT_EQ(test, wqpool_set_fifo(pool, 1), 0);
	KUNIT_EXPECT_EQ(test, wqpool_set_nice(pool, -3), 0);
	KUNIT_EXPECT_EQ(test, priority_of(occupy(test, pool)->worker), -3);
	KUNIT_EXPECT_EQ(test, priority_of(occupy(test, pool)->worker), -3);
}

static void mask_is_copied_and_outlives_reaping(struct kunit *test)
{
	const struct cpumask *last = cpumask_of(cpumask_last(cpu_online_mask));
	struct cpumask *mask = zalloc(test, cpumask_size());
	struct probe *p;

	cpumask_copy(mask, last);
	p = new_probe(test, new_pool(test, .cpus = mask, .idle_timeout_ms = 1));
	cpumask_clear(mask);
	p->arg = (void *)last;
	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_TRUE(test, in_run(test, op_has_mask, p));
		AWAIT_STAT(test, p->pool, workers, 0);
	}
}

static void mask_changes_reach_every_worker(struct kunit *test)
{
	struct wqpool *pool = new_single_pool(test, .capacity = 2);
	struct probe *busy = occupy(test, pool), *p = new_probe(test, pool);
	int cpu;

	for_each_online_cpu(cpu) {
		p->arg = (void *)cpumask_of(cpu);
		KUNIT_EXPECT_EQ(test, wqpool_set_cpus(pool, p->arg), 0);
		KUNIT_EXPECT_TRUE(test, cpumask_equal(&busy->worker->cpus_mask, p->arg));
		KUNIT_EXPECT_TRUE(test, in_run(test, op_has_mask, p));
	}
	KUNIT_EXPECT_EQ(test, wqpool_set_cpus(pool, NULL), 0);
	KUNIT_EXPECT_TRUE(test, cpumask_subset(cpu_online_mask, &busy->worker->cpus_mask));
	KUNIT_EXPECT_FALSE_MSG(test, busy->worker->flags & PF_NO_SETAFFINITY, "taskset must work");
}

static void bad_scheduling_changes_nothing(struct kunit *test)
{
	struct probe *p = new_probe(test, new_pool(test, .nice = 4, .cpus = cpumask_of(0)));

	KUNIT_EXPECT_EQ(test, wqpool_set_nice(p->pool, MAX_NICE + 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, wqpool_set_nice(p->pool, MIN_NICE - 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, wqpool_set_fifo(p->pool, 100), -EINVAL);
	KUNIT_EXPECT_EQ(test, wqpool_set_cpus(p->pool, cpu_none_mask), -EINVAL);
	p->arg = (void *)cpumask_of(0);
	KUNIT_EXPECT_EQ(test, in_run(test, op_priority, p), 4);
	KUNIT_EXPECT_TRUE(test, in_run(test, op_has_mask, p));
}

static int note_start(struct wqpool_task *task)
{
	WRITE_ONCE(container_of(task, struct probe, task)->order, 1);
	return 0;
}

static long count_late_starts(struct probe *p)
{
	long late = 0;

	wqpool_task_init(&p->task, note_start);
	for (int i = 0; i < 30; i++) {
		struct wqpool_task *task = &p->task;
		int err;

		WRITE_ONCE(p->order, 0);
		if (i % 3 == 0)
			err = !wqpool_queue(p->pool, task);
		else if (i % 3 == 1)
			err = !wqpool_submit_batch(p->pool, &task, 1);
		else
			err = wqpool_submit(p->pool, task);
		late += err || !READ_ONCE(p->order);
		wqpool_wait(p->pool, task);
	}
	return late;
}

static void fifo_worker_preempts_its_submitter(struct kunit *test)
{
	const struct cpumask *one = cpumask_of(cpumask_first(cpu_online_mask));
	struct wqpool *pool;

	if (!preempt_model_full())
		kunit_skip(test, "needs a preemptible kernel");
	pool = new_pool(test, .capacity = 1, .min_workers = 1, .fifo_priority = 10, .cpus = one);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, one), 0);
	KUNIT_EXPECT_EQ(test, count_late_starts(new_probe(test, pool)), 0);
}

static void only_freezable_pools_freeze(struct kunit *test)
{
	struct probe *freezable = occupy(test, new_pool(test, .flags = WQPOOL_FREEZABLE));
	struct probe *plain = occupy(test, make_pool(test, NULL));

	KUNIT_EXPECT_FALSE(test, freezable->worker->flags & PF_NOFREEZE);
	KUNIT_EXPECT_TRUE(test, plain->worker->flags & PF_NOFREEZE);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(workers_start_on_demand),
	KUNIT_CASE(idle_workers_are_reaped_and_regrown),
	KUNIT_CASE(workers_get_their_whole_idle_time),
	KUNIT_CASE(trickle_lets_spare_workers_go),
	KUNIT_CASE(busy_worker_does_not_keep_idle_ones),
	KUNIT_CASE(min_workers_start_at_once_and_stay),
	KUNIT_CASE(idle_workers_add_no_load),
	KUNIT_CASE(idle_workers_are_a_stack_or_a_ring),
	KUNIT_CASE(reaping_races_shrink_and_destroy),
	KUNIT_CASE(workers_bear_the_pools_name),
	KUNIT_CASE(priority_holds_from_the_first_run),
	KUNIT_CASE(priority_changes_reach_every_worker),
	KUNIT_CASE(mask_is_copied_and_outlives_reaping),
	KUNIT_CASE(mask_changes_reach_every_worker),
	KUNIT_CASE(bad_scheduling_changes_nothing),
	KUNIT_CASE(fifo_worker_preempts_its_submitter),
	KUNIT_CASE(only_freezable_pools_freeze),
	{}
};

POOL_SUITE("worker", cases);
MODULE_DESCRIPTION("Tests of a wqpool's workers");
