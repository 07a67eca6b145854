// SPDX-License-Identifier: GPL-2.0-only
/* Groups and wqpool_parallel_for(). */
#include <linux/slab.h>

#include "ops.h"

static struct probe *add_held(struct kunit *test, struct wqpool_group *group, int error)
{
	struct probe *p = hold(new_member(test, group));

	p->error = error;
	KUNIT_ASSERT_EQ(test, op_group_submit(p), 0);
	return p;
}

static long op_group_cancel(struct probe *p)
{
	wqpool_group_cancel(p->arg);
	return wqpool_group_error(p->arg);
}

static void wait_covers_the_group_and_nothing_else(struct kunit *test)
{
	struct wqpool_group *group = new_group(test, new_pool(test, .capacity = 2));
	struct call *first, *second;
	struct probe *a, *b;

	occupy(test, group->pool);
	KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), 0);
	a = add_held(test, group, 0);
	b = add_held(test, group, 0);
	KUNIT_EXPECT_EQ(test, op_group_submit(b), -EALREADY);
	first = blocked(test, op_group_wait, a);
	second = blocked(test, op_group_wait, a);
	finish(test, a);
	KUNIT_EXPECT_TRUE(test, still_blocked(first));
	release(b);
	KUNIT_EXPECT_EQ(test, result_of(test, first), 0);
	KUNIT_EXPECT_EQ(test, result_of(test, second), 0);
	KUNIT_EXPECT_EQ(test, runs(b), 1);
}

static void first_error_is_kept_until_the_wait(struct kunit *test)
{
	struct wqpool_group *group = new_group(test, new_pool(test, .capacity = 3));
	struct probe *late = add_held(test, group, -ENOSPC), *early = add_held(test, group, -EIO);
	struct probe *good = add_held(test, group, 0);

	KUNIT_EXPECT_EQ(test, wqpool_group_error(group), 0);
	finish(test, early);
	KUNIT_EXPECT_EQ(test, wqpool_group_error(group), -EIO);
	finish(test, late);
	finish(test, good);
	wqpool_group_cancel(group);
	KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), -EIO);

	KUNIT_EXPECT_EQ(test, op_group_submit(good), 0);
	KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), 0);
	KUNIT_EXPECT_EQ(test, runs(good), 2);
}

static void cancel_drops_the_queued_and_flags_the_running(struct kunit *test)
{
	struct wqpool_group *group = new_group(test, new_pool(test, .capacity = 1));
	struct probe *held = add_held(test, group, 0), *outsider;
	struct call *call;

	AWAIT(test, starts(held));
	for (int i = 0; i < 5; i++)
		add_held(test, group, 0);
	outsider = enqueue(test, with_body(new_probe(test, group->pool), op_cancelled, NULL));
	call = blocked(test, op_group_wait, held);

	KUNIT_EXPECT_EQ(test, op_group_cancel(held), -ECANCELED);
	EXPECT_STAT(test, group->pool, cancelled, 5);
	KUNIT_EXPECT_EQ(test, op_group_submit(new_member(test, group)), -ECANCELED);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	KUNIT_EXPECT_TRUE(test, finish(test, with_body(held, op_cancelled, group)));
	KUNIT_EXPECT_EQ(test, result_of(test, call), -ECANCELED);
	KUNIT_EXPECT_FALSE(test, finish(test, outsider));
	KUNIT_EXPECT_EQ(test, outsider->order, 2);
	KUNIT_EXPECT_EQ(test, op_group_submit(held), 0);
	KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), 0);
}

static void cancel_refuses_the_sleeping_submitters_of_the_group(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct wqpool_group *group = new_group(test, pool);
	struct probe *held = occupy(test, pool), *member = new_member(test, group);
	struct call *outsider = sleeper(test, op_submit, new_probe(test, pool));
	struct call *insider = sleeper(test, op_group_submit, member);

	wqpool_group_cancel(group);
	KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), -ECANCELED);
	EXPECT_STAT(test, pool, waiters, 1);
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, insider), -ECANCELED);
	KUNIT_EXPECT_EQ(test, result_of(test, outsider), 0);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, starts(member), 0);
}

static void group_may_be_freed_after_a_flush(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct wqpool_group_task *member = zalloc(test, sizeof(*member));

	wqpool_task_init(&member->task, succeed);
	for (int i = 0; i < 200; i++) {
		struct wqpool_group *group = new_group(test, pool);

		KUNIT_ASSERT_EQ(test, wqpool_group_submit(group, member), 0);
		wqpool_flush(pool);
		KUNIT_EXPECT_EQ(test, group->unfinished, 0);
		kunit_kfree(test, group);
	}
}

static long op_wait_and_discard(struct probe *p)
{
	int result = wqpool_group_wait(p->arg);

	memset(p->arg, 0x5a, sizeof(struct wqpool_group));
	return result;
}

/* The waiter outranks the canceller on its CPU, and so runs as soon as that unlocks. */
static void waiter_may_free_the_group_during_a_cancel(struct kunit *test)
{
	const struct cpumask *one = cpumask_of(cpumask_first(cpu_online_mask));
	struct wqpool_group *group = new_group(test, new_pool(test, .capacity = 1));
	struct call *call;

	occupy(test, group->pool);
	call = blocked(test, op_wait_and_discard, add_held(test, group, 0));
	sched_set_fifo(call->thread);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(call->thread, one), 0);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, one), 0);
	wqpool_group_cancel(group);
	KUNIT_EXPECT_EQ(test, result_of(test, call), -ECANCELED);
}

static void member_may_cancel_the_rest(struct kunit *test)
{
	struct wqpool_group *group = new_group(test, new_pool(test, .capacity = 4));
	struct probe *p[4];

	for (int i = 0; i < ARRAY_SIZE(p); i++) {
		p[i] = with_body(add_held(test, group, 0), i ? op_sleep : op_group_cancel, group);
		AWAIT(test, starts(p[i]));
	}
	for (int i = 0; i < 100; i++)
		add_held(test, group, 0);
	release_all(test);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_group_wait, p[0])), -ECANCELED);
	for (int i = 0; i < ARRAY_SIZE(p); i++)
		KUNIT_EXPECT_EQ(test, p[i]->result, -ECANCELED);
}

static void member_cancelled_alone_leaves_the_group(struct kunit *test)
{
	struct wqpool_group *group = new_group(test, new_pool(test, .capacity = 1));
	struct probe *held = occupy(test, group->pool), *p = add_held(test, group, -EIO);
	struct call *call = blocked(test, op_group_wait, p);

	KUNIT_EXPECT_TRUE(test, op_cancel(p));
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	release(held);
	finish(test, enqueue(test, p));
	KUNIT_EXPECT_EQ_MSG(test, wqpool_group_wait(group), 0, "a plain run is not the group's");
}

static void running_member_may_be_submitted_again(struct kunit *test)
{
	struct wqpool_group *group = new_group(test, new_pool(test, .capacity = 2));
	struct probe *p = add_held(test, group, 0);
	struct call *call;

	AWAIT(test, starts(p));
	KUNIT_EXPECT_EQ(test, op_group_submit(p), 0);
	call = blocked(test, op_group_wait, p);
	permit(p, 1);
	AWAIT(test, starts(p) == 2);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static void submit_has_back_pressure(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct wqpool_group *group = new_group(test, pool), *doomed = new_group(test, pool);
	struct probe *held = occupy(test, pool);
	struct call *cancelled = sleeper(test, op_group_submit, new_member(test, doomed));
	struct call *served = sleeper(test, op_group_submit, hold(new_member(test, group)));
	struct call *refused = sleeper(test, op_group_submit, new_member(test, group));

	from_irq(test, op_group_cancel, cancelled->probe);
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, cancelled), -ECANCELED);
	KUNIT_EXPECT_EQ(test, result_of(test, served), 0);
	wqpool_close(pool);
	KUNIT_EXPECT_EQ(test, result_of(test, refused), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, op_group_submit(cancelled->probe), -ESHUTDOWN);
	release(served->probe);
	KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), 0);
	KUNIT_EXPECT_EQ(test, runs(served->probe), 1);
}

static int free_member(struct wqpool_task *task)
{
	kfree(container_of(task, struct wqpool_group_task, task));
	return -EIO;
}

static void members_and_group_may_be_freed_at_once(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 4);

	for (int round = 0; round < 50; round++) {
		struct wqpool_group *group = new_group(test, pool);

		for (int i = 0; i < 4; i++) {
			struct wqpool_group_task *gtask = kmalloc(sizeof(*gtask), GFP_KERNEL);

			KUNIT_ASSERT_NOT_NULL(test, gtask);
			wqpool_task_init(&gtask->task, free_member);
			KUNIT_ASSERT_EQ(test, wqpool_group_submit(group, gtask), 0);
		}
		KUNIT_EXPECT_EQ(test, wqpool_group_wait(group), -EIO);
		kunit_kfree(test, group);
	}
}

#define INDICES 1000

struct loop {
	struct wqpool *pool;
	struct task_struct *caller;
	atomic_t visits[INDICES];
	atomic_t total;
};

static struct loop *new_loop(struct kunit *test, struct wqpool *pool)
{
	struct loop *loop = zalloc(test, sizeof(*loop));

	loop->pool = pool;
	loop->caller = current;
	return loop;
}

static int visit(unsigned long index, void *arg)
{
	struct loop *loop = arg;

	atomic_inc(&loop->visits[index]);
	atomic_inc(&loop->total);
	return 0;
}

static void expect_each_index_once(struct kunit *test, struct wqpool *pool, unsigned long count)
{
	struct loop *loop = new_loop(test, pool);

	KUNIT_EXPECT_EQ(test, wqpool_parallel_for(pool, count, visit, loop), 0);
	for (int i = 0; i < INDICES; i++)
		KUNIT_ASSERT_EQ(test, atomic_read(&loop->visits[i]), i < count);
}

static void loop_visits_each_index_once(struct kunit *test)
{
	static const unsigned long counts[] = { 0, 1, 2, 3, 4, 5, 63, 64, 65, 997, INDICES };
	struct wqpool *pool = new_pool(test, .capacity = 4);
	struct wqpool *wide = new_pool(test, .capacity = WQPOOL_UNLIMITED);

	for (int i = 0; i < ARRAY_SIZE(counts); i++) {
		expect_each_index_once(test, pool, counts[i]);
		expect_each_index_once(test, wide, counts[i]);
	}
}

static void loop_works_on_a_busy_full_or_closed_pool(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 1);

	occupy(test, pool);
	expect_each_index_once(test, pool, 100);
	EXPECT_STAT(test, pool, queued, 0);
	new_queued(test, pool);
	expect_each_index_once(test, pool, 100);
	wqpool_close(pool);
	expect_each_index_once(test, pool, 100);
	EXPECT_STAT(test, pool, rejected, 0);
}

/* The helpers end last, so that a caller which does not wait for them is found out. */
static int meet(unsigned long index, void *arg)
{
	struct loop *loop = arg;

	atomic_inc(&loop->total);
	if (!eventually(atomic_read(&loop->total) == 3))
		return -ETIME;
	if (current == loop->caller)
		return 0;
	settle();
	atomic_inc(&loop->visits[0]);
	return -EIO;
}

static void caller_works_beside_the_pool(struct kunit *test)
{
	struct loop *loop = new_loop(test, new_pool(test, .capacity = 4));

	KUNIT_EXPECT_EQ(test, wqpool_parallel_for(loop->pool, 3, meet, loop), -EIO);
	KUNIT_EXPECT_GE(test, atomic_read(&loop->visits[0]), 2);
}

static int fill_the_cpus(unsigned long index, void *arg)
{
	struct loop *loop = arg;

	atomic_inc(&loop->total);
	return eventually(atomic_read(&loop->total) >= num_online_cpus()) ? 0 : -ETIME;
}

static void default_loop_has_one_thread_per_cpu(struct kunit *test)
{
	struct loop *loop = new_loop(test, make_pool(test, NULL));

	KUNIT_EXPECT_EQ(test, wqpool_parallel_for(loop->pool, INDICES, fill_the_cpus, loop), 0);
	KUNIT_EXPECT_LE(test, STAT(loop->pool, submitted), max(num_online_cpus() - 1, 1U));
}

static int fail_at_five(unsigned long index, void *arg)
{
	return index == 5 ? -EIO : 0;
}

static void error_ends_an_endless_loop(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 3);

	KUNIT_EXPECT_EQ(test, wqpool_parallel_for(pool, ULONG_MAX, fail_at_five, NULL), -EIO);
	wqpool_close(pool);
	KUNIT_EXPECT_EQ(test, wqpool_parallel_for(pool, ULONG_MAX, fail_at_five, NULL), -EIO);
}

static int visit_ten(unsigned long index, void *arg)
{
	struct loop *loop = arg;

	usleep_range(100, 200);
	return wqpool_parallel_for(loop->pool, 10, visit, loop);
}

static long op_loop(struct probe *p)
{
	return wqpool_parallel_for(p->pool, 10, visit_ten, p->arg);
}

static void loops_nest_inside_tasks(struct kunit *test)
{
	struct loop *loop = new_loop(test, new_pool(test, .capacity = 16));

	for (int i = 0; i < 100; i++)
		enqueue(test, with_body(new_probe(test, loop->pool), op_loop, loop));
	drain(test, loop->pool);
	KUNIT_EXPECT_EQ(test, atomic_read(&loop->total), 100 * 10 * 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(wait_covers_the_group_and_nothing_else),
	KUNIT_CASE(first_error_is_kept_until_the_wait),
	KUNIT_CASE(cancel_drops_the_queued_and_flags_the_running),
	KUNIT_CASE(cancel_refuses_the_sleeping_submitters_of_the_group),
	KUNIT_CASE(group_may_be_freed_after_a_flush),
	KUNIT_CASE(waiter_may_free_the_group_during_a_cancel),
	KUNIT_CASE(member_may_cancel_the_rest),
	KUNIT_CASE(member_cancelled_alone_leaves_the_group),
	KUNIT_CASE(running_member_may_be_submitted_again),
	KUNIT_CASE(submit_has_back_pressure),
	KUNIT_CASE(members_and_group_may_be_freed_at_once),
	KUNIT_CASE(loop_visits_each_index_once),
	KUNIT_CASE(loop_works_on_a_busy_full_or_closed_pool),
	KUNIT_CASE(caller_works_beside_the_pool),
	KUNIT_CASE(default_loop_has_one_thread_per_cpu),
	KUNIT_CASE(error_ends_an_endless_loop),
	KUNIT_CASE(loops_nest_inside_tasks),
	{}
};

POOL_SUITE("group", cases);
MODULE_DESCRIPTION("Tests of wqpool's groups and parallel loops");
