// SPDX-License-Identifier: GPL-2.0-only
/* Where the tasks of a pool with a queue for each CPU run, and the promises that span CPUs. */
#include "cpus.h"

static const unsigned int kinds[] = { WQPOOL_LOCAL, WQPOOL_PINNED };

static void pinned_task_runs_where_it_was_queued(struct kunit *test)
{
	struct probe *p = new_delayed(test, new_pool(test, .flags = WQPOOL_PINNED));
	int cpu;

	for_each_online_cpu(cpu) {
		finish(test, enqueue_on(test, cpu, p));
		KUNIT_EXPECT_EQ(test, p->cpu, cpu);
		KUNIT_EXPECT_TRUE(test, p->worker->flags & PF_NO_SETAFFINITY);

		move_to(test, cpu);
		KUNIT_EXPECT_TRUE(test, wqpool_queue_delayed_on(p->pool, FIRST, &p->dtask, HOUR));
		KUNIT_EXPECT_TRUE(test, wqpool_mod_delayed_on(p->pool, LAST, &p->dtask, 1));
		finish(test, p);
		KUNIT_EXPECT_EQ(test, p->cpu, LAST);
		finish(test, enqueue(test, p));
		KUNIT_EXPECT_EQ(test, p->cpu, cpu);
	}
}

/* A CPU that the host holds up for a millisecond is rightly helped, so one try proves nothing. */
static void local_task_runs_where_it_was_queued(struct kunit *test)
{
	struct probe *p = new_probe(test, new_pool(test, .flags = WQPOOL_LOCAL));
	int cpu;

	for_each_online_cpu(cpu) {
		move_to(test, cpu);
		AWAIT(test, op_wait(enqueue(test, p)) && p->cpu == cpu);
		KUNIT_EXPECT_TRUE(test, cpumask_equal(&p->worker->cpus_mask, cpumask_of(cpu)));
	}
}

static void run_that_is_brought_forward_keeps_its_queue(struct kunit *test)
{
	struct probe *held, *p;

	need_two_cpus(test);
	held = occupy_on(test, LAST, new_pool(test, .flags = WQPOOL_LOCAL, .capacity = 1));
	p = enqueue_on(test, LAST, new_delayed(test, held->pool));
	KUNIT_EXPECT_TRUE(test, wqpool_mod_delayed(p->pool, &p->dtask, 0));
	EXPECT_STAT(test, p->pool, cancelled, 0);
}

/* A function of its own, because lockdep tells tasks apart by their functions. */
static int wait_for_last_cpu(struct wqpool_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	p->result = op_wait(p->arg);
	return 0;
}

static void pinned_task_may_wait_for_one_on_another_cpu(struct kunit *test)
{
	struct probe *held, *p;

	need_two_cpus(test);
	held = occupy_on(test, LAST, new_pool(test, .flags = WQPOOL_PINNED, .capacity = 1));
	p = new_probe(test, held->pool);
	p->arg = enqueue_on(test, LAST, new_probe(test, p->pool));
	wqpool_task_init(&p->task, wait_for_last_cpu);
	enqueue(test, p);
	AWAIT(test, !hlist_empty(&((struct probe *)p->arg)->task.waiters));
	release(held);
	drain(test, p->pool);
	KUNIT_EXPECT_EQ(test, p->result, 1);
}

static void pinned_worker_that_was_moved_goes_back_first(struct kunit *test)
{
	struct probe *p;

	need_two_cpus(test);
	p = new_probe(test, new_pool(test, .flags = WQPOOL_PINNED, .capacity = 1,
				     .idle_timeout_ms = HOUR_MS));
	finish(test, enqueue_on(test, LAST, p));
	AWAIT_STAT(test, p->pool, idle, 1);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(p->worker, cpumask_of(FIRST)), 0);
	finish(test, enqueue_on(test, LAST, p));
	KUNIT_EXPECT_EQ(test, p->cpu, LAST);
}

static void one_queue_ignores_the_cpu(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .flags = WQPOOL_ORDERED);
	struct probe *held = occupy(test, pool);
	struct probe *first = enqueue_on(test, LAST, new_probe(test, pool));
	struct probe *second = enqueue_on(test, FIRST, new_probe(test, pool));

	release(held);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, second->order, first->order + 1);
}

static void cpu_that_does_not_exist_is_replaced(struct kunit *test)
{
	struct probe *p = new_probe(test, new_pool(test, .flags = WQPOOL_PINNED));

	expect_splat("no CPU");
	finish(test, enqueue_on(test, nr_cpu_ids, p));
}

static void tasks_of_a_cpu_outside_the_mask_run_inside(struct kunit *test)
{
	need_two_cpus(test);
	for (int k = 0; k < ARRAY_SIZE(kinds); k++) {
		struct wqpool *pool = new_pool(test, .flags = kinds[k], .cpus = cpumask_of(LAST));
		struct probe *p = new_queued(test, pool);

		finish(test, p);
		KUNIT_EXPECT_EQ(test, p->cpu, LAST);
		KUNIT_ASSERT_EQ(test, wqpool_set_cpus(pool, cpumask_of(FIRST)), 0);
		finish(test, enqueue_on(test, LAST, p));
		KUNIT_EXPECT_EQ(test, p->cpu, FIRST);
	}
}

static void run_on_another_cpu_waits_for_the_last(struct kunit *test)
{
	need_two_cpus(test);
	for (int k = 0; k < ARRAY_SIZE(kinds); k++) {
		struct wqpool *pool = new_pool(test, .flags = kinds[k], .capacity = 4);
		struct probe *p = enqueue_on(test, LAST, occupy_on(test, FIRST, pool));
		struct call *wait;

		finish(test, enqueue_on(test, LAST, new_probe(test, pool)));
		KUNIT_EXPECT_EQ(test, starts(p), 1);
		/* The running run has moved with the task, and is still found. */
		KUNIT_EXPECT_TRUE(test, op_cancel(p));
		wait = blocked(test, op_wait, p);
		enqueue_on(test, FIRST, p);
		KUNIT_EXPECT_TRUE(test, op_cancel(p));
		enqueue_on(test, LAST, p);
		permit(p, 1);
		KUNIT_EXPECT_EQ(test, result_of(test, wait), 1);
		finish(test, p);
		KUNIT_EXPECT_EQ(test, runs(p), 2);
		KUNIT_EXPECT_TRUE(test, p->cpu == LAST || kinds[k] == WQPOOL_LOCAL);
	}
}

static void run_is_found_after_its_task_was_on_another_pool(struct kunit *test)
{
	struct wqpool *pool, *other;
	struct probe *p;

	need_two_cpus(test);
	pool = new_pool(test, .flags = WQPOOL_PINNED, .capacity = 2);
	other = occupy(test, new_pool(test, .capacity = 1))->pool;
	p = occupy_on(test, LAST, pool);
	KUNIT_EXPECT_TRUE(test, wqpool_queue(other, &p->task));
	KUNIT_EXPECT_TRUE(test, wqpool_cancel(other, &p->task));
	blocked(test, op_wait, p);
	enqueue_on(test, FIRST, p);
	finish(test, new_queued(test, pool));
	KUNIT_EXPECT_EQ(test, starts(p), 1);
}

static long op_hop(struct probe *p)
{
	int other = p->cpu == FIRST ? LAST : FIRST;

	return starts(p) < 200 && wqpool_queue_on(p->pool, other, &p->task);
}

static void drain_follows_a_chain_between_cpus(struct kunit *test)
{
	for (int k = 0; k < ARRAY_SIZE(kinds); k++) {
		struct probe *p = new_probe(test, new_pool(test, .flags = kinds[k]));

		drain(test, enqueue(test, with_body(p, op_hop, NULL))->pool);
		KUNIT_EXPECT_EQ(test, runs(p), 200);
	}
}

static void flush_covers_every_cpu_and_no_later_task(struct kunit *test)
{
	need_two_cpus(test);
	for (int k = 0; k < ARRAY_SIZE(kinds); k++) {
		struct wqpool *pool = new_pool(test, .flags = kinds[k], .capacity = 4);
		struct probe *first = occupy_on(test, FIRST, pool);
		struct probe *last = occupy_on(test, LAST, pool);
		struct call *flush = blocked(test, op_flush, last);

		occupy_on(test, LAST, pool);
		finish(test, first);
		KUNIT_EXPECT_TRUE(test, still_blocked(flush));
		release(last);
		KUNIT_EXPECT_EQ(test, result_of(test, flush), 1);
	}
}

static void group_spans_cpus(struct kunit *test)
{
	struct wqpool_group *group;
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_pool(test, .flags = WQPOOL_PINNED, .capacity = 1);
	group = new_group(test, pool);
	for (int i = 0; i < 6; i++) {
		move_to(test, i % 2 ? LAST : FIRST);
		KUNIT_ASSERT_EQ(test, op_group_submit(with_body(new_member(test, group), op_sleep,
								group)), 0);
	}
	AWAIT_STAT(test, pool, busy, 2);
	wqpool_group_cancel(group);
	KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), -ECANCELED);
	EXPECT_STAT(test, pool, cancelled, 4);
}

static void task_that_spins_for_a_later_one_gets_it(struct kunit *test)
{
	move_to(test, FIRST);
	for (int k = 0; k < ARRAY_SIZE(kinds); k++) {
		struct wqpool *pool = new_pool(test, .flags = kinds[k], .capacity = 2,
					       .cpus = cpumask_of(FIRST));
		struct probe *later = new_probe(test, pool);

		start(test, with_body(new_probe(test, pool), op_spin_until, later));
		finish(test, enqueue(test, later));
	}
}

static long op_take_50us(struct probe *p)
{
	u64 until = ktime_get_ns() + 50 * NSEC_PER_USEC;

	while (ktime_get_ns() < until)
		cpu_relax();
	if (p->cpu != FIRST)
		atomic_inc(p->arg);
	return atomic_read(p->arg) || wqpool_queue_on(p->pool, FIRST, &p->task);
}

/* The queue keeps moving, so only the size of its backlog can call for help. */
static void idle_cpu_takes_part_of_a_backlog(struct kunit *test)
{
	atomic_t *moved = zalloc(test, sizeof(*moved));
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_pool(test, .flags = WQPOOL_LOCAL);
	for (int i = 0; i < 16; i++)
		enqueue(test, with_body(new_probe(test, pool), op_take_50us, moved));
	AWAIT(test, atomic_read(moved));
}

static int note_helpers_cpu(unsigned long index, void *arg)
{
	atomic_t *cpu = arg;

	if (wqpool_current())
		atomic_set(cpu, raw_smp_processor_id());
	return eventually(atomic_read(cpu) >= 0) ? 0 : -ETIME;
}

static bool helper_ran_elsewhere(struct wqpool *pool)
{
	atomic_t cpu = ATOMIC_INIT(-1);

	return !wqpool_parallel_for(pool, 2, note_helpers_cpu, &cpu) && atomic_read(&cpu) != FIRST;
}

static void loop_uses_other_cpus(struct kunit *test)
{
	need_two_cpus(test);
	for (int k = 0; k < ARRAY_SIZE(kinds); k++) {
		struct wqpool *pool = new_pool(test, .flags = kinds[k], .capacity = 1);

		AWAIT(test, helper_ran_elsewhere(pool));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(pinned_task_runs_where_it_was_queued),
	KUNIT_CASE(local_task_runs_where_it_was_queued),
	KUNIT_CASE(run_that_is_brought_forward_keeps_its_queue),
	KUNIT_CASE(pinned_task_may_wait_for_one_on_another_cpu),
	KUNIT_CASE(pinned_worker_that_was_moved_goes_back_first),
	KUNIT_CASE(one_queue_ignores_the_cpu),
	KUNIT_CASE(cpu_that_does_not_exist_is_replaced),
	KUNIT_CASE(tasks_of_a_cpu_outside_the_mask_run_inside),
	KUNIT_CASE(run_on_another_cpu_waits_for_the_last),
	KUNIT_CASE(run_is_found_after_its_task_was_on_another_pool),
	KUNIT_CASE(drain_follows_a_chain_between_cpus),
	KUNIT_CASE(flush_covers_every_cpu_and_no_later_task),
	KUNIT_CASE(group_spans_cpus),
	KUNIT_CASE(task_that_spins_for_a_later_one_gets_it),
	KUNIT_CASE(idle_cpu_takes_part_of_a_backlog),
	KUNIT_CASE(loop_uses_other_cpus),
	{}
};

FIXTURE_SUITE("shard", cases);
MODULE_DESCRIPTION("Tests of a wqpool with a queue for each CPU");
