// SPDX-License-Identifier: GPL-2.0-only
/* Admission (promise 2), the errnos of a submit and their order, batches and wqpool_invoke(). */
#include "ops.h"

static struct wqpool *new_narrow_pool(struct kunit *test)
{
	return new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
}

/* Submit until the pool refuses, or 2,000 are in. */
static int fill(struct kunit *test, struct wqpool *pool)
{
	int accepted = 0;

	while (accepted < 2000 && !op_try_submit(hold(new_probe(test, pool))))
		accepted++;
	return accepted;
}

static void admits_capacity_plus_depth(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .queue_depth = 3);

	KUNIT_EXPECT_EQ(test, fill(test, pool), 5);
	AWAIT_STAT(test, pool, busy, 2);
	KUNIT_EXPECT_EQ(test, op_try_submit(new_probe(test, pool)), -EAGAIN);
	EXPECT_STAT(test, pool, queued, 3);
	EXPECT_STAT(test, pool, submitted, 5);
	EXPECT_STAT(test, pool, rejected, 2);
}

static void depth_has_a_default_and_extremes(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, fill(test, new_pool(test, .capacity = 1)), 1025);
	KUNIT_EXPECT_EQ(test, fill(test, new_narrow_pool(test)), 1);
	KUNIT_EXPECT_EQ(test, fill(test, new_pool(test, .capacity = 1,
						  .queue_depth = WQPOOL_UNLIMITED)), 2000);
}

static void queue_ignores_the_depth(struct kunit *test)
{
	struct wqpool *pool = new_narrow_pool(test);
	struct probe *held = occupy(test, pool), *p = new_probe(test, pool);

	KUNIT_EXPECT_EQ(test, from_irq(test, op_try_submit, p), -EAGAIN);
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_queue, p));
	KUNIT_EXPECT_TRUE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_FALSE(test, from_irq(test, op_queue, p));
	EXPECT_STAT(test, pool, rejected, 1);
	release(held);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, runs(p), 1);
}

static void interrupt_starts_a_cold_pool(struct kunit *test)
{
	struct probe *p = new_probe(test, make_pool(test, NULL));

	KUNIT_EXPECT_EQ(test, from_irq(test, op_try_submit, p), 0);
	AWAIT(test, runs(p) == 1);
	AWAIT_STAT(test, p->pool, idle, STAT(p->pool, workers));
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_queue, p));
	AWAIT(test, runs(p) == 2);
}

static void place_is_free_when_wait_returns(struct kunit *test)
{
	struct probe *p = new_probe(test, new_narrow_pool(test));

	for (int i = 1; i <= 500; i++) {
		KUNIT_ASSERT_EQ(test, op_try_submit(p), 0);
		KUNIT_ASSERT_EQ(test, op_wait(p), i);
	}
}

static void sleepers_are_served_oldest_first(struct kunit *test)
{
	struct wqpool *pool = new_narrow_pool(test);
	struct probe *last = occupy(test, pool);
	struct call *calls[5];

	for (int i = 0; i < ARRAY_SIZE(calls); i++) {
		calls[i] = sleeper(test, op_submit, hold(new_probe(test, pool)));
		KUNIT_EXPECT_FALSE(test, wqpool_pending(&calls[i]->probe->task));
	}
	EXPECT_STAT(test, pool, queued, 0);
	for (int i = 0; i < ARRAY_SIZE(calls); i++) {
		release(last);
		KUNIT_EXPECT_EQ(test, result_of(test, calls[i]), 0);
		AWAIT_STAT(test, pool, waiters, ARRAY_SIZE(calls) - 1 - i);
		last = calls[i]->probe;
	}
	EXPECT_STAT(test, pool, rejected, 0);
}

static void newcomers_do_not_pass_a_sleeper(struct kunit *test)
{
	struct wqpool *pool = new_narrow_pool(test);
	struct probe *held = occupy(test, pool), *newcomer = new_probe(test, pool);
	struct call *call = sleeper(test, op_submit, hold(new_probe(test, pool)));
	unsigned long deadline = jiffies + PATIENCE;

	release(held);
	while (!starts(call->probe) && time_before(jiffies, deadline)) {
		KUNIT_ASSERT_EQ(test, op_try_submit(newcomer), -EAGAIN);
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static unsigned long context_switches(struct call *call)
{
	/* The scheduler counts with plain stores. */
	return data_race(call->thread->nvcsw);
}

static void sleeper_sleeps_through_signals(struct kunit *test)
{
	struct wqpool *pool = new_narrow_pool(test);
	struct probe *held = occupy(test, pool);
	struct call *call = sleeper(test, op_submit, new_probe(test, pool));
	unsigned long switches = context_switches(call);

	interrupt_call(call);
	msleep(100);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	KUNIT_EXPECT_FALSE(test, task_is_running(call->thread));
	KUNIT_EXPECT_LE(test, context_switches(call) - switches, 2);
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static void timed_submit_times_out(struct kunit *test)
{
	struct probe *held = occupy(test, new_narrow_pool(test)), *p = new_probe(test, held->pool);
	unsigned long began = jiffies;

	KUNIT_EXPECT_EQ(test, wqpool_submit_timeout(p->pool, &p->task, 5), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, jiffies - began, 5);
	KUNIT_EXPECT_EQ(test, wqpool_submit_timeout(p->pool, &p->task, 0), -ETIMEDOUT);
	EXPECT_STAT(test, p->pool, rejected, 2);
	EXPECT_STAT(test, p->pool, waiters, 0);
	finish(test, held);
	KUNIT_EXPECT_EQ(test, starts(p), 0);
	KUNIT_EXPECT_EQ(test, wqpool_submit_timeout(p->pool, &p->task, 0), 0);
}

static void interrupted_sleeper_gives_up_its_turn(struct kunit *test)
{
	struct wqpool *pool = new_narrow_pool(test);
	struct probe *held = occupy(test, pool);
	struct call *first = sleeper(test, op_submit_timeout, new_probe(test, pool));
	struct call *second = sleeper(test, op_submit_timeout, new_probe(test, pool));

	interrupt_call(first);
	KUNIT_EXPECT_EQ(test, result_of(test, first), -ERESTARTSYS);
	KUNIT_EXPECT_TRUE(test, still_blocked(second));
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, second), 0);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, starts(first->probe), 0);
	EXPECT_STAT(test, pool, rejected, 1);
}

static void refused_sleeper_passes_its_place_on(struct kunit *test)
{
	struct wqpool *pool = new_narrow_pool(test);
	struct probe *held = occupy(test, pool);
	struct call *first = sleeper(test, op_submit, new_probe(test, pool));
	struct call *second = sleeper(test, op_submit, new_probe(test, pool));

	KUNIT_EXPECT_FALSE(test, op_disable(first->probe));
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, first), -ECANCELED);
	KUNIT_EXPECT_EQ(test, result_of(test, second), 0);
}

static void sleeper_finds_its_task_queued(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 2);
	struct probe *a, *b, *p = new_probe(test, pool);
	struct call *call;

	occupy(test, pool);
	a = new_queued(test, pool);
	b = new_queued(test, pool);
	call = sleeper(test, op_submit, p);
	enqueue(test, p);
	op_cancel(a);
	op_cancel(b);
	KUNIT_EXPECT_EQ(test, result_of(test, call), -EALREADY);
	KUNIT_EXPECT_EQ(test, fill(test, pool), 1);
}

static void nonblocking_pool_never_sleeps(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1,
				       .flags = WQPOOL_NO_QUEUE | WQPOOL_NONBLOCKING);
	struct probe *p = new_probe(test, pool), *held = occupy(test, pool);

	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_submit, p)), -EAGAIN);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_submit_timeout, p)), -EAGAIN);
	KUNIT_EXPECT_EQ_MSG(test, finish(test, with_body(held, op_submit, NULL)), -EAGAIN,
			    "EAGAIN comes before EDEADLK");
}

static void max_waiters_bounds_the_sleepers(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .max_waiters = 2,
				       .flags = WQPOOL_NO_QUEUE);
	struct probe *held = occupy(test, pool), *p = new_probe(test, pool);
	struct call *first = sleeper(test, op_submit_timeout, new_probe(test, pool));

	sleeper(test, op_submit, new_probe(test, pool));
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_submit, p)), -EAGAIN);
	interrupt_call(first);
	result_of(test, first);
	sleeper(test, op_submit, p);
	KUNIT_EXPECT_EQ_MSG(test, finish(test, with_body(held, op_submit, NULL)), -EAGAIN,
			    "EAGAIN comes before EDEADLK");
}

static void task_does_not_sleep_on_its_own_pool(struct kunit *test)
{
	struct probe *p = new_probe(test, new_narrow_pool(test));

	KUNIT_EXPECT_EQ(test, in_run(test, op_submit, p), -EDEADLK);
	KUNIT_EXPECT_EQ(test, in_run(test, op_submit_timeout, p), -EDEADLK);
	KUNIT_EXPECT_EQ(test, in_run(test, op_try_submit, p), -EAGAIN);
	EXPECT_STAT(test, p->pool, rejected, 3);
}

static long op_submit_arg(struct probe *p)
{
	return op_submit(p->arg);
}

static void task_may_sleep_on_another_pool(struct kunit *test)
{
	struct probe *held = occupy(test, new_narrow_pool(test));
	struct probe *p = new_probe(test, new_narrow_pool(test));

	start(test, with_body(p, op_submit_arg, new_probe(test, held->pool)));
	AWAIT_STAT(test, held->pool, waiters, 1);
	release(held);
	KUNIT_EXPECT_EQ(test, finish(test, p), 0);
}

static void expect_every_submit(struct kunit *test, struct probe *p, int error)
{
	KUNIT_EXPECT_EQ(test, op_try_submit(p), error);
	KUNIT_EXPECT_EQ(test, wqpool_submit_timeout(p->pool, &p->task, PATIENCE), error);
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_submit, p)), error);
}

static void first_error_wins(struct kunit *test)
{
	struct wqpool *pool = new_narrow_pool(test);
	struct probe *queued, *disabled = new_probe(test, pool);

	occupy(test, pool);
	queued = new_queued(test, pool);
	op_disable(disabled);

	expect_every_submit(test, queued, -EALREADY);
	EXPECT_STAT(test, pool, rejected, 0);
	expect_every_submit(test, disabled, -ECANCELED);
	EXPECT_STAT(test, pool, rejected, 3);
	wqpool_close(pool);
	expect_every_submit(test, queued, -ESHUTDOWN);
	expect_every_submit(test, disabled, -ESHUTDOWN);
	EXPECT_STAT(test, pool, rejected, 9);
	EXPECT_STAT(test, pool, submitted, 2);
}

static void refusals_take_no_place(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 3);
	struct probe *disabled = new_probe(test, pool);

	occupy(test, pool);
	op_disable(disabled);
	expect_every_submit(test, new_queued(test, pool), -EALREADY);
	expect_every_submit(test, disabled, -ECANCELED);
	KUNIT_EXPECT_EQ(test, fill(test, pool), 2);
}

#define BATCH 6

struct batch {
	struct probe *probes[BATCH];
	struct wqpool_task *tasks[BATCH];
};

static long op_submit_batch(struct probe *p)
{
	struct batch *batch = p->arg;

	return wqpool_submit_batch(p->pool, batch->tasks, BATCH);
}

static struct batch *new_batch(struct kunit *test, struct wqpool *pool)
{
	struct batch *batch = zalloc(test, sizeof(*batch));

	for (int i = 0; i < BATCH; i++) {
		batch->probes[i] = with_body(hold(new_probe(test, pool)), NULL, batch);
		batch->tasks[i] = &batch->probes[i]->task;
	}
	return batch;
}

static void batch_runs_in_parallel(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = BATCH, .idle_timeout_ms = HOUR_MS);
	struct batch *batch = new_batch(test, pool);

	KUNIT_EXPECT_EQ(test, wqpool_submit_batch(pool, batch->tasks, 0), 0);
	KUNIT_EXPECT_EQ(test, from_irq(test, op_submit_batch, batch->probes[0]), BATCH);
	AWAIT(test, peak(test) == BATCH);
	EXPECT_STAT(test, pool, submitted, BATCH);
}

static long op_batch_of_one(struct probe *p)
{
	struct wqpool_task *task = &p->task;

	return wqpool_submit_batch(p->pool, &task, 1);
}

/* A pool's first submit has to get credit, and later ones take a shorter path. */
static void each_submit_wakes_an_idle_worker(struct kunit *test)
{
	static long (*const ops[])(struct probe *p) = {
		op_submit, op_submit, op_submit_timeout, op_try_submit, op_queue, op_batch_of_one,
	};
	struct wqpool *pool = new_pool(test, .capacity = 1, .idle_timeout_ms = HOUR_MS);
	struct probe *p = new_probe(test, pool);

	for (int i = 0; i < ARRAY_SIZE(ops); i++) {
		KUNIT_ASSERT_GE(test, ops[i](p), 0);
		AWAIT(test, runs(p) == i + 1);
		AWAIT_STAT(test, pool, idle, 1);
	}
}

static void batch_accepts_what_fits_in_order(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 3);
	struct batch *batch = new_batch(test, pool);

	KUNIT_EXPECT_EQ(test, op_submit_batch(batch->probes[0]), 4);
	KUNIT_EXPECT_EQ(test, wqpool_submit_batch(pool, batch->tasks + 4, 2), 0);
	release_all(test);
	drain(test, pool);
	for (int i = 0; i < BATCH; i++)
		KUNIT_EXPECT_EQ(test, batch->probes[i]->order, i < 4 ? i + 1 : 0);

	wqpool_close(pool);
	KUNIT_EXPECT_EQ(test, op_submit_batch(batch->probes[0]), 0);
}

static void batch_stops_at_a_refused_task(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 10);
	struct batch *repeats = new_batch(test, pool), *disabled = new_batch(test, pool);

	occupy(test, pool);
	repeats->tasks[3] = repeats->tasks[0];
	op_disable(disabled->probes[1]);
	KUNIT_EXPECT_EQ(test, op_submit_batch(repeats->probes[0]), 3);
	KUNIT_EXPECT_EQ(test, op_submit_batch(repeats->probes[0]), 0);
	KUNIT_EXPECT_EQ(test, op_submit_batch(disabled->probes[0]), 1);
	KUNIT_EXPECT_FALSE(test, wqpool_pending(repeats->tasks[4]));
	EXPECT_STAT(test, pool, queued, 4);
	KUNIT_EXPECT_EQ(test, fill(test, pool), 6);
}

static atomic_t null_invocations;

static int invoked(void *arg)
{
	if (arg)
		return probe_run(arg);
	atomic_inc(&null_invocations);
	return 0;
}

static long op_invoke(struct probe *p)
{
	return wqpool_invoke(p->pool, &p->task);
}

static void invoke_runs_the_pools_function(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .invoke_fn = invoked);
	struct probe *p = new_probe(test, pool);

	atomic_set(&null_invocations, 0);
	p->error = -EIO;
	KUNIT_EXPECT_EQ(test, wqpool_invoke(pool, NULL), 0);
	KUNIT_EXPECT_EQ(test, op_invoke(p), 0);
	KUNIT_EXPECT_EQ(test, op_invoke(p), 0);
	KUNIT_EXPECT_EQ(test, op_flush(p), 2);
	KUNIT_EXPECT_EQ(test, atomic_read(&null_invocations), 1);
	EXPECT_STAT(test, pool, failed, 2);
	KUNIT_EXPECT_EQ(test, wqpool_invoke(make_pool(test, NULL), NULL), -EINVAL);
}

static void invoke_has_back_pressure(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE,
				       .invoke_fn = invoked);
	struct probe *held = occupy(test, pool);
	struct call *first = sleeper(test, op_invoke, hold(new_probe(test, pool)));
	struct call *second = sleeper(test, op_invoke, new_probe(test, pool));

	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, first), 0);
	wqpool_close(pool);
	KUNIT_EXPECT_EQ(test, result_of(test, second), -ESHUTDOWN);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(admits_capacity_plus_depth),
	KUNIT_CASE(depth_has_a_default_and_extremes),
	KUNIT_CASE(queue_ignores_the_depth),
	KUNIT_CASE(interrupt_starts_a_cold_pool),
	KUNIT_CASE(place_is_free_when_wait_returns),
	KUNIT_CASE(sleepers_are_served_oldest_first),
	KUNIT_CASE(newcomers_do_not_pass_a_sleeper),
	KUNIT_CASE(sleeper_sleeps_through_signals),
	KUNIT_CASE(timed_submit_times_out),
	KUNIT_CASE(interrupted_sleeper_gives_up_its_turn),
	KUNIT_CASE(refused_sleeper_passes_its_place_on),
	KUNIT_CASE(sleeper_finds_its_task_queued),
	KUNIT_CASE(nonblocking_pool_never_sleeps),
	KUNIT_CASE(max_waiters_bounds_the_sleepers),
	KUNIT_CASE(task_does_not_sleep_on_its_own_pool),
	KUNIT_CASE(task_may_sleep_on_another_pool),
	KUNIT_CASE(first_error_wins),
	KUNIT_CASE(refusals_take_no_place),
	KUNIT_CASE(batch_runs_in_parallel),
	KUNIT_CASE(each_submit_wakes_an_idle_worker),
	KUNIT_CASE(batch_accepts_what_fits_in_order),
	KUNIT_CASE(batch_stops_at_a_refused_task),
	KUNIT_CASE(invoke_runs_the_pools_function),
	KUNIT_CASE(invoke_has_back_pressure),
	{}
};

POOL_SUITE("submit", cases);
MODULE_DESCRIPTION("Tests of submitting to a wqpool");
