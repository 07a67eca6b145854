// SPDX-License-Identifier: GPL-2.0-only
/* Calls that are made on behalf of memory reclaim. */
#include <linux/sched/mm.h>

#include "ops.h"

#define WARNING "lacks WQPOOL_MEM_RECLAIM"

static int count_call(void *arg)
{
	atomic_inc(arg);
	return 0;
}

static int count_index(unsigned long index, void *arg)
{
	return count_call(arg);
}

/* Lockdep reports any allocation here that could start I/O or call the OOM killer. */
static void allocations_do_not_enter_reclaim(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 256, .invoke_fn = count_call);
	atomic_t *calls = zalloc(test, sizeof(*calls));
	int loop_result, invoke_result;

	fs_reclaim_acquire(GFP_KERNEL);
	loop_result = wqpool_parallel_for(pool, 300, count_index, calls);
	invoke_result = wqpool_invoke(pool, calls);
	fs_reclaim_release(GFP_KERNEL);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, loop_result, 0);
	KUNIT_EXPECT_EQ(test, invoke_result, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(calls), 301);
}

/* These act on the pool in the probe's arg, from a task of another. */
static long op_wait_there(struct probe *p)
{
	struct wqpool_task task = WQPOOL_TASK_INIT(succeed);

	wqpool_queue(p->arg, &task);
	wqpool_wait(p->arg, &task);
	return 0;
}

static long op_flush_there(struct probe *p)
{
	wqpool_flush(p->arg);
	return 0;
}

static long op_group_wait_there(struct probe *p)
{
	struct wqpool_group group;

	wqpool_group_init(&group, p->arg);
	return wqpool_group_wait(&group);
}

static void wait_from_reclaim_pool(struct kunit *test, unsigned int flags_there)
{
	static long (* const ways[])(struct probe *) = {
		op_wait_there, op_flush_there, op_group_wait_there,
	};
	struct probe *p = new_probe(test, new_pool(test, .flags = WQPOOL_MEM_RECLAIM));

	for (int i = 0; i < ARRAY_SIZE(ways); i++) {
		p->arg = new_pool(test, .flags = flags_there);
		if (!flags_there)
			expect_splat(WARNING);
		KUNIT_EXPECT_EQ(test, in_run(test, ways[i], p), 0);
		KUNIT_EXPECT_EQ(test, in_run(test, ways[i], p), 0);
	}
}

static void waiting_on_an_ordinary_pool_warns_once(struct kunit *test)
{
	wait_from_reclaim_pool(test, 0);
}

static void waiting_on_a_reclaim_pool_is_silent(struct kunit *test)
{
	wait_from_reclaim_pool(test, WQPOOL_MEM_RECLAIM);
}

static long op_submit_as_reclaim(struct probe *p)
{
	unsigned int flags = memalloc_noreclaim_save();
	long result = op_submit(p);

	memalloc_noreclaim_restore(flags);
	return result;
}

/* With WQPOOL_SYSFS, root may be the cause, so there is a message and no splat. */
static void sleeping_for_room_warns(struct kunit *test)
{
	expect_splat(WARNING);
	for (unsigned int flags = 0; flags <= WQPOOL_SYSFS; flags += WQPOOL_SYSFS) {
		struct wqpool *pool = new_pool(test, .capacity = 1,
					       .flags = WQPOOL_NO_QUEUE | flags);
		struct probe *held = occupy(test, pool);
		struct call *call = sleeper(test, op_submit_as_reclaim, new_probe(test, pool));

		release(held);
		KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(allocations_do_not_enter_reclaim),
	KUNIT_CASE(waiting_on_an_ordinary_pool_warns_once),
	KUNIT_CASE(waiting_on_a_reclaim_pool_is_silent),
	KUNIT_CASE(sleeping_for_room_warns),
	{}
};

POOL_SUITE("reclaim", cases);
MODULE_DESCRIPTION("Tests of wqpool under memory reclaim");
