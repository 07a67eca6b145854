// SPDX-License-Identifier: GPL-2.0-only
/* Sequences: order, the window, late results, flush and cancel. oops_test.c has their oopses. */
#include "sequence.h"

#define FEW 4

static struct tape *new_wide_tape(struct kunit *test, unsigned int window)
{
	return new_tape(test, new_pool(test, .capacity = FEW), window);
}

static void tasks_run_together_and_are_delivered_in_order(struct kunit *test)
{
	struct tape *tape = new_wide_tape(test, 0);
	struct probe *p[FEW];

	for (int i = 0; i < FEW; i++) {
		p[i] = hold(new_frame(test, tape));
		p[i]->error = -i;
		KUNIT_ASSERT_EQ(test, from_irq(test, op_sequence_try_submit, p[i]), 0);
	}
	AWAIT(test, peak(test) == FEW);
	for (int i = FEW - 1; i; i--)
		release(p[i]);
	AWAIT_STAT(test, p[0]->pool, completed, FEW - 1);
	KUNIT_EXPECT_EQ(test, delivered(tape), 0);
	release(p[0]);
	KUNIT_EXPECT_EQ(test, op_sequence_flush(p[0]), FEW);
	for (int i = 0; i < FEW; i++)
		expect_delivery(test, i, p[i], -i);
	drain(test, p[0]->pool);
	EXPECT_STAT(test, p[0]->pool, failed, FEW - 1);
}

/* Hold the callback until the probe is given a second permit. */
static long op_linger(struct probe *p)
{
	struct fixture *f = p->fixture;

	wait_event_idle(f->released, READ_ONCE(p->permits) > 1 || READ_ONCE(f->ending));
	return 0;
}

static void callbacks_do_not_overlap_and_a_flush_waits_for_them(struct kunit *test)
{
	struct tape *tape = new_wide_tape(test, 0);
	struct probe *first = permit(new_frame(test, tape), 1);
	struct probe *second = permit(new_frame(test, tape), 1);
	struct call *flush;

	tape->on_done = op_linger;
	send(test, first);
	AWAIT(test, delivered(tape));
	flush = blocked(test, op_sequence_flush, first);
	send(test, second);
	AWAIT_STAT(test, first->pool, completed, 1);
	KUNIT_EXPECT_EQ(test, delivered(tape), 1);
	KUNIT_EXPECT_TRUE(test, still_blocked(flush));
	/* The flush does not wait for the later callback. */
	release(first);
	result_of(test, flush);
	AWAIT(test, delivered(tape) == 2);
	expect_delivery(test, 1, second, 0);
}

static void window_bounds_how_far_tasks_get_ahead(struct kunit *test)
{
	struct tape *tape = new_wide_tape(test, 2);
	struct probe *first = send(test, hold(new_frame(test, tape)));
	struct probe *second = send(test, hold(new_frame(test, tape)));
	struct call *third = sleeper(test, op_sequence_submit, new_frame(test, tape));
	struct call *fourth = sleeper(test, op_sequence_submit, new_frame(test, tape));

	KUNIT_EXPECT_EQ(test, op_sequence_try_submit(new_frame(test, tape)), -EAGAIN);
	EXPECT_STAT(test, first->pool, rejected, 1);
	release(first);
	KUNIT_EXPECT_EQ(test, result_of(test, third), 0);
	AWAIT(test, runs(third->probe));
	KUNIT_EXPECT_TRUE(test, still_blocked(fourth));
	release(second);
	KUNIT_EXPECT_EQ(test, result_of(test, fourth), 0);
	KUNIT_EXPECT_EQ(test, op_sequence_flush(first), 4);
	expect_delivery(test, 2, third->probe, 0);
	expect_delivery(test, 3, fourth->probe, 0);
	EXPECT_STAT(test, first->pool, waiters, 0);
}

static void newcomer_does_not_pass_a_sleeper(struct kunit *test)
{
	struct tape *tape = new_tape(test, new_pool(test, .capacity = 1), 8);
	struct call *call;
	struct probe *p[8];

	for (int i = 0; i < 8; i++)
		p[i] = send(test, hold(new_frame(test, tape)));
	call = sleeper(test, op_sequence_submit, new_frame(test, tape));
	release(p[0]);
	AWAIT(test, delivered(tape));
	KUNIT_EXPECT_EQ(test, op_sequence_try_submit(new_frame(test, tape)), -EAGAIN);
	release(p[1]);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static void own_task_does_not_sleep_for_the_window_or_flush(struct kunit *test)
{
	struct tape *tape = new_wide_tape(test, 1);
	struct probe *p = send(test, hold(new_frame(test, tape)));
	struct probe *other = new_frame(test, tape);

	other->body = op_sequence_submit;
	wqpool_task_init(&other->task, probe_run);
	KUNIT_EXPECT_EQ(test, finish(test, start(test, other)), -EDEADLK);
	tape->on_done = op_sequence_flush;
	expect_splat("waits for its own sequence");
	release(p);
	drain(test, p->pool);
	KUNIT_EXPECT_EQ(test, p->result, 1);
}

static long op_send_again(struct probe *p)
{
	return runs(p) < 100 ? op_sequence_try_submit(p) : 0;
}

static void callback_may_submit_its_task_again(struct kunit *test)
{
	struct tape *tape = new_wide_tape(test, 1);
	struct probe *p = new_frame(test, tape);

	tape->on_done = op_send_again;
	drain(test, send(test, p)->pool);
	KUNIT_EXPECT_EQ(test, delivered(tape), 100);
}

static long op_finish(struct probe *p)
{
	wqpool_sequence_finish(&p->stask, -ETIME);
	return 0;
}

static struct probe *new_late_frame(struct kunit *test, struct tape *tape)
{
	struct probe *p = new_frame(test, tape);

	p->error = -EINPROGRESS;
	return p;
}

static void late_result_holds_no_worker_and_keeps_its_turn(struct kunit *test)
{
	struct tape *tape = new_tape(test, new_pool(test, .capacity = 1), 0);
	struct probe *late = send(test, new_late_frame(test, tape));
	struct probe *next = send(test, new_frame(test, tape));
	struct call *destroy;

	AWAIT_STAT(test, late->pool, completed, 2);
	KUNIT_EXPECT_EQ(test, delivered(tape), 0);
	destroy = blocked(test, op_destroy, late);
	KUNIT_EXPECT_TRUE(test, still_blocked(destroy));
	from_irq(test, op_finish, late);
	result_of(test, destroy);
	expect_delivery(test, 0, late, -ETIME);
	expect_delivery(test, 1, next, 0);
}

static void result_may_come_before_the_function_returns(struct kunit *test)
{
	struct tape *tape = new_wide_tape(test, 0);
	struct probe *p = send(test, hold(new_late_frame(test, tape)));

	AWAIT(test, starts(p));
	from_irq(test, op_finish, p);
	expect_splat("is finished twice");
	wqpool_sequence_finish(&p->stask, 0);
	settle();
	KUNIT_EXPECT_EQ(test, delivered(tape), 0);
	release(p);
	KUNIT_EXPECT_EQ(test, op_sequence_flush(p), 1);
	expect_delivery(test, 0, p, -ETIME);
}

static long op_sequence_cancel(struct probe *p)
{
	wqpool_sequence_cancel(sequence_of(p));
	return 0;
}

static long op_fail_if_cancelled(struct probe *p)
{
	return wqpool_cancelled() ? -EINTR : p->result;
}

static void cancel_reaches_done_in_its_turn(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .cpus = cpumask_of(0));
	struct tape *tape = new_tape(test, pool, 0), *other = new_tape(test, pool, 0);
	struct probe *running = with_body(new_frame(test, tape), op_sleep, tape);
	struct probe *bystander = hold(with_body(new_frame(test, other), op_cancelled, other));
	struct probe *queued, *later;

	running->error = -EIO;
	tape->on_done = op_fail_if_cancelled;
	send(test, running);
	send(test, bystander);
	AWAIT(test, starts(running) && starts(bystander));
	queued = send(test, new_frame(test, tape));
	from_irq(test, op_sequence_cancel, running);
	later = send(test, new_frame(test, tape));
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_sequence_flush, later)), 3);
	KUNIT_EXPECT_EQ(test, running->result, -ECANCELED);
	expect_delivery(test, 0, running, -EIO);
	expect_delivery(test, 1, queued, -ECANCELED);
	expect_delivery(test, 2, later, 0);
	KUNIT_EXPECT_EQ(test, starts(queued), 0);
	release(bystander);
	op_sequence_flush(bystander);
	KUNIT_EXPECT_FALSE(test, bystander->result);
}

static void close_refuses_and_delivers_the_rest(struct kunit *test)
{
	struct tape *tape = new_wide_tape(test, 1);
	struct probe *p = send(test, hold(new_frame(test, tape)));
	struct call *call = sleeper(test, op_sequence_submit, new_frame(test, tape));

	wqpool_close(p->pool);
	KUNIT_EXPECT_EQ(test, op_sequence_submit(new_frame(test, tape)), -ESHUTDOWN);
	release(p);
	KUNIT_EXPECT_EQ(test, result_of(test, call), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, op_sequence_submit(new_frame(test, tape)), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, op_sequence_flush(p), 1);
}

static struct {
	struct wqpool_sequence sequence;
	struct wqpool_sequence_task *next;
	u64 first_run, last_run;
} bulk;

static int finish_now(struct wqpool_sequence_task *stask)
{
	return 0;
}

static int finish_later(struct wqpool_sequence_task *stask)
{
	return -EINPROGRESS;
}

static void count_in_order(struct wqpool_sequence_task *stask, int result)
{
	bulk.next += stask == bulk.next;
	bulk.last_run = STAT(bulk.sequence.pool, completed);
	bulk.first_run = bulk.first_run ?: bulk.last_run;
}

static void long_delivery_is_split_into_runs(struct kunit *test)
{
	struct wqpool_sequence_task *stasks = zalloc(test, FLOOD * sizeof(*stasks));
	struct wqpool *pool = new_pool(test, .capacity = 1);

	bulk.next = stasks;
	bulk.first_run = 0;
	wqpool_sequence_init(&bulk.sequence, pool, 0, count_in_order);
	for (int i = 0; i < FLOOD; i++)
		KUNIT_ASSERT_EQ(test, wqpool_sequence_submit(&bulk.sequence, &stasks[i], i ?
							     finish_now : finish_later), 0);
	AWAIT_STAT(test, pool, completed, FLOOD);
	wqpool_close(pool);
	wqpool_sequence_finish(&stasks[0], 0);
	wqpool_sequence_flush(&bulk.sequence);
	KUNIT_EXPECT_PTR_EQ(test, bulk.next, stasks + FLOOD);
	KUNIT_EXPECT_GT(test, bulk.last_run, bulk.first_run);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(tasks_run_together_and_are_delivered_in_order),
	KUNIT_CASE(callbacks_do_not_overlap_and_a_flush_waits_for_them),
	KUNIT_CASE(window_bounds_how_far_tasks_get_ahead),
	KUNIT_CASE(newcomer_does_not_pass_a_sleeper),
	KUNIT_CASE(own_task_does_not_sleep_for_the_window_or_flush),
	KUNIT_CASE(callback_may_submit_its_task_again),
	KUNIT_CASE(late_result_holds_no_worker_and_keeps_its_turn),
	KUNIT_CASE(result_may_come_before_the_function_returns),
	KUNIT_CASE(cancel_reaches_done_in_its_turn),
	KUNIT_CASE(close_refuses_and_delivers_the_rest),
	KUNIT_CASE(long_delivery_is_split_into_runs),
	{}
};

POOL_SUITE("sequence", cases);
MODULE_DESCRIPTION("Tests of wqpool's sequences");
