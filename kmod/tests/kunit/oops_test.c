// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that kill their worker (promise 10). */
#include <linux/slab.h>

#include "sequence.h"
#include "state.h"

static struct {
	struct wqpool *pool;
	struct wqpool_task *task;
	struct task_struct *thread;
	u64 completed;
	atomic_t calls;
} report;

static void record_oops(struct wqpool *pool, struct wqpool_task *task)
{
	report.pool = pool;
	report.task = task;
	report.thread = current;
	report.completed = STAT(pool, completed);
	atomic_inc_return_release(&report.calls);
}

/* Nothing but the oops may give the pool a reason to look at its workers. */
static struct wqpool *new_watched_pool(struct kunit *test, unsigned int capacity)
{
	atomic_set(&report.calls, 0);
	return new_pool(test, .capacity = capacity, .on_oops = record_oops,
			.idle_timeout_ms = WQPOOL_UNLIMITED, .stall_timeout_ms = WQPOOL_UNLIMITED);
}

static int *nowhere;

static noinline void dereference_null(void)
{
	expect_splat("NULL pointer dereference|null-ptr-deref");
	WRITE_ONCE(*READ_ONCE(nowhere), 0);
}

static int oops(struct wqpool_task *task)
{
	probe_run(task);
	dereference_null();
	return 0;
}

/* Only the first case pays for a real oops; to the pool, a thread that exits is the same. */
static void __noreturn end_thread(void)
{
	if (IS_ENABLED(CONFIG_LOCKDEP) && debug_locks)
		expect_splat("still has locks held");
	kthread_complete_and_exit(NULL, 0);
}

static int die_once(struct wqpool_task *task)
{
	probe_run(task);
	if (runs(container_of(task, struct probe, task)) == 1)
		end_thread();
	return 0;
}

static struct probe *doomed(struct probe *p)
{
	wqpool_task_init(&p->task, die_once);
	return hold(p);
}

static void oops_is_reported_and_the_pool_goes_on(struct kunit *test)
{
	struct wqpool *pool = new_watched_pool(test, 1);
	struct probe *p = hold(new_probe(test, pool)), *next;
	struct call *wait, *flush;

	wqpool_task_init(&p->task, oops);
	start(test, p);
	wait = blocked(test, op_wait, p);
	flush = blocked(test, op_flush, p);
	next = new_queued(test, pool);
	release(p);
	result_of(test, wait);
	result_of(test, flush);

	KUNIT_ASSERT_EQ(test, atomic_read_acquire(&report.calls), 1);
	KUNIT_EXPECT_PTR_EQ(test, report.pool, pool);
	KUNIT_EXPECT_PTR_EQ(test, report.task, &p->task);
	KUNIT_EXPECT_PTR_NE(test, report.thread, p->worker);
	KUNIT_EXPECT_EQ_MSG(test, report.completed, 0, "on_oops comes before the run ends");
	finish(test, next);
	EXPECT_STAT(test, pool, oopsed, 1);
	EXPECT_STAT(test, pool, failed, 1);
	EXPECT_STAT(test, pool, completed, 2);
	EXPECT_STAT(test, pool, workers, 1);
	EXPECT_STAT(test, pool, reaped, 0);
}

static void every_dead_worker_is_replaced(struct kunit *test)
{
	struct wqpool *pool = new_watched_pool(test, 3);

	for (int i = 0; i < 3; i++)
		start(test, doomed(new_probe(test, pool)));
	release_all(test);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, atomic_read(&report.calls), 3);
	for (int i = 0; i < 3; i++)
		occupy(test, pool);
}

static void min_workers_are_restored(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .min_workers = 2);

	release(start(test, doomed(new_probe(test, pool))));
	AWAIT_STAT(test, pool, oopsed, 1);
	AWAIT_STAT(test, pool, idle, 2 * nr_reserves());
	EXPECT_STAT(test, pool, spawned, 2 * nr_reserves() + 1);
}

static void requeued_run_follows_the_dead_one(struct kunit *test)
{
	struct probe *p = start(test, doomed(new_probe(test, new_watched_pool(test, 2))));

	enqueue(test, p);
	finish(test, new_queued(test, p->pool));
	release(p);
	drain(test, p->pool);
	KUNIT_EXPECT_EQ(test, runs(p), 2);
}

static void dead_run_frees_its_place(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct probe *p = start(test, doomed(new_probe(test, pool)));
	struct call *submit = sleeper(test, op_submit, new_probe(test, pool));
	struct call *cancel = blocked(test, op_cancel_sync, p);

	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, submit), 0);
	KUNIT_EXPECT_FALSE(test, result_of(test, cancel));
}

static int free_and_die(struct wqpool_task *task)
{
	kfree(task);
	end_thread();
}

static void destroy_survives_a_freed_task_that_dies(struct kunit *test)
{
	struct probe *p = new_probe(test, new_watched_pool(test, 1));
	struct wqpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, task);
	wqpool_task_init(task, free_and_die);
	wqpool_queue(p->pool, task);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_destroy, enqueue(test, p))), 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&report.calls), 1);
}

static void group_gets_eownerdead(struct kunit *test)
{
	struct probe *p = doomed(new_member(test, new_group(test, make_pool(test, NULL))));

	KUNIT_ASSERT_EQ(test, op_group_submit(p), 0);
	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_group_wait, p)), -EOWNERDEAD);
}

static int kill_helper(unsigned long index, void *arg)
{
	struct probe *p = arg;

	if (wqpool_current() && atomic_inc_return(&p->started) == 1)
		end_thread();
	return eventually(starts(p)) ? 0 : -ETIME;
}

static long op_loop(struct probe *p)
{
	return wqpool_parallel_for(p->pool, 10, kill_helper, p);
}

static void parallel_for_gets_eownerdead(struct kunit *test)
{
	struct probe *p = new_probe(test, new_pool(test, .capacity = 2));

	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_loop, p)), -EOWNERDEAD);
}

static int invoke_and_die(void *arg)
{
	end_thread();
}

static void invoked_function_may_die(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .invoke_fn = invoke_and_die);

	KUNIT_ASSERT_EQ(test, wqpool_invoke(pool, NULL), 0);
	drain(test, pool);
	EXPECT_STAT(test, pool, oopsed, 1);
}

static void posted_task_dies_among_others(struct kunit *test)
{
	struct wqpool_task *tasks = zalloc(test, 600 * sizeof(*tasks));
	struct probe *p = new_probe(test, new_watched_pool(test, 1));

	for (int i = 0; i < 600; i++) {
		wqpool_post(p->pool, &tasks[i], succeed);
		if (i == 555)
			wqpool_post(p->pool, &p->task, die_once);
	}
	drain(test, p->pool);
	KUNIT_EXPECT_EQ(test, atomic_read_acquire(&report.calls), 1);
	KUNIT_EXPECT_PTR_EQ(test, report.task, &p->task);
	EXPECT_STAT(test, p->pool, completed, 601);
}

static void lane_goes_on(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_watched_pool(test, 2), 1);
	struct probe *p = ride(test, doomed(new_rider(test, lane)));
	struct probe *next = ride(test, new_rider(test, lane));

	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_lane_flush, next)), 1);
	KUNIT_EXPECT_PTR_EQ(test, report.task, &p->task);
}

static long op_die(struct probe *p)
{
	end_thread();
}

static int die_in_turn(struct wqpool_sequence_task *stask)
{
	end_thread();
}

static void sequence_delivers_eownerdead_in_its_turn(struct kunit *test)
{
	struct tape *tape = new_tape(test, new_watched_pool(test, 2), 0);
	struct probe *before = send(test, new_frame(test, tape));
	struct probe *p = new_frame(test, tape), *after;

	KUNIT_ASSERT_EQ(test, wqpool_sequence_submit(sequence_of(p), &p->stask, die_in_turn), 0);
	after = send(test, new_frame(test, tape));
	result_of(test, in_thread(test, op_destroy, p));
	expect_delivery(test, 0, before, 0);
	expect_delivery(test, 1, p, -EOWNERDEAD);
	expect_delivery(test, 2, after, 0);
	KUNIT_EXPECT_PTR_EQ(test, report.task, &p->task);
}

static void sequence_goes_on_after_its_callback_dies(struct kunit *test)
{
	struct tape *tape = new_tape(test, new_watched_pool(test, 2), 0);
	struct probe *p = new_frame(test, tape);

	tape->on_done = op_die;
	send(test, p);
	send(test, new_frame(test, tape));
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_sequence_flush, p)), 2);
	KUNIT_EXPECT_EQ(test, atomic_read(&report.calls), 2);
}

static void dead_worker_has_its_state_freed(struct kunit *test)
{
	struct ledger *ledger = new_ledger(test, INT_MAX);
	struct wqpool *pool = new_pool(test, .capacity = 1, KEPT_IN(ledger),
				       .idle_timeout_ms = WQPOOL_UNLIMITED);

	release(start(test, doomed(new_probe(test, pool))));
	AWAIT(test, atomic_read(&ledger->freed) == 1);
	KUNIT_EXPECT_GT(test, in_run(test, op_read_state, new_probe(test, pool)), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(posted_task_dies_among_others),
	KUNIT_CASE(oops_is_reported_and_the_pool_goes_on),
	KUNIT_CASE(every_dead_worker_is_replaced),
	KUNIT_CASE(min_workers_are_restored),
	KUNIT_CASE(requeued_run_follows_the_dead_one),
	KUNIT_CASE(dead_run_frees_its_place),
	KUNIT_CASE(destroy_survives_a_freed_task_that_dies),
	KUNIT_CASE(group_gets_eownerdead),
	KUNIT_CASE(parallel_for_gets_eownerdead),
	KUNIT_CASE(invoked_function_may_die),
	KUNIT_CASE(lane_goes_on),
	KUNIT_CASE(sequence_delivers_eownerdead_in_its_turn),
	KUNIT_CASE(sequence_goes_on_after_its_callback_dies),
	KUNIT_CASE(dead_worker_has_its_state_freed),
	{}
};

POOL_SUITE("oops", cases);
MODULE_DESCRIPTION("Tests of wqpool tasks that kill their worker");
