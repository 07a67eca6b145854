// SPDX-License-Identifier: GPL-2.0-only
/* Lanes: width, order, turns, back-pressure, flush, pause, cancel and their end. */
#include "cpus.h"
#include "pool/pool.h"

#define FEW 6

static struct wqpool_lane *new_serial_lane(struct kunit *test)
{
	return new_lane(test, new_pool(test, .capacity = 4), 1);
}

static void width_one_runs_in_order_one_at_a_time(struct kunit *test)
{
	struct wqpool_lane *lane = new_serial_lane(test);
	struct probe *held = occupy_lane(test, lane), *p[FEW];

	for (int i = 0; i < FEW; i++) {
		p[i] = new_rider(test, lane);
		KUNIT_EXPECT_EQ(test, from_irq(test, i % 2 ? op_lane_queue : op_lane_try_submit,
					       p[i]), i % 2);
	}
	KUNIT_EXPECT_EQ(test, op_lane_submit(p[0]), -EALREADY);
	settle();
	KUNIT_EXPECT_EQ(test, starts(p[0]), 0);
	EXPECT_STAT(test, lane->pool, queued, FEW);
	release(held);
	wqpool_lane_flush(lane);
	for (int i = 0; i < FEW; i++)
		KUNIT_EXPECT_EQ(test, p[i]->order, i + 2);
	KUNIT_EXPECT_EQ(test, peak(test), 1);
}

static void width_is_reached_and_not_passed(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_pool(test, .capacity = 5), 3);
	struct probe *p[FEW];

	for (int i = 0; i < FEW; i++)
		p[i] = ride(test, hold(new_rider(test, lane)));
	AWAIT(test, starts(p[0]) && starts(p[1]) && starts(p[2]));
	/* The pool has room for others. */
	finish(test, new_queued(test, lane->pool));
	KUNIT_EXPECT_EQ(test, starts(p[3]), 0);
	release(p[1]);
	AWAIT(test, starts(p[3]));
	settle();
	KUNIT_EXPECT_EQ(test, starts(p[4]), 0);
}

static void lanes_take_turns(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1);
	struct wqpool_lane *first = new_lane(test, pool, WQPOOL_UNLIMITED);
	struct wqpool_lane *second = new_lane(test, pool, 1);
	struct probe *held = occupy(test, pool), *a[FEW], *b[FEW];

	for (int i = 0; i < FEW; i++)
		a[i] = ride(test, new_rider(test, first));
	for (int i = 0; i < FEW; i++)
		b[i] = ride(test, new_rider(test, second));
	release(held);
	wqpool_flush(pool);
	for (int i = 0; i < FEW; i++) {
		KUNIT_EXPECT_EQ(test, a[i]->order, 2 * i + 2);
		KUNIT_EXPECT_EQ(test, b[i]->order, 2 * i + 3);
	}
}

static void task_queued_again_does_not_reenter_or_get_passed(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_pool(test, .capacity = 3), 3);
	struct probe *held = ride(test, occupy_lane(test, lane));
	struct probe *later = ride(test, new_rider(test, lane));

	finish(test, new_queued(test, lane->pool));
	KUNIT_EXPECT_EQ(test, starts(held) + starts(later), 1);
	KUNIT_EXPECT_EQ_MSG(test, wqpool_backlog(lane->pool->shards[0]), 0, "no use for a helper");
	/* This takes the parked run off its worker, and puts it back. */
	wqpool_lane_pause(lane);
	permit(held, 1);
	AWAIT_STAT(test, lane->pool, busy, 0);
	KUNIT_EXPECT_EQ(test, starts(held), 1);
	wqpool_lane_resume(lane);
	AWAIT(test, starts(held) == 2 && runs(later));
}

static void batch_stops_at_a_pending_task_and_at_its_limit(struct kunit *test)
{
	const unsigned int count = WQPOOL_LANE_BATCH + 1;
	struct wqpool_lane *lane = new_lane(test, new_pool(test, .queue_depth = 1), 1);
	struct wqpool_lane_task **ltasks = zalloc(test, count * sizeof(*ltasks));

	for (int i = 0; i < count; i++)
		ltasks[i] = &new_rider(test, lane)->ltask;
	wqpool_lane_pause(lane);
	KUNIT_EXPECT_EQ(test, wqpool_lane_queue_batch(lane, ltasks + 2, 1), 1);
	KUNIT_EXPECT_EQ(test, wqpool_lane_queue_batch(lane, ltasks, count), 2);
	KUNIT_EXPECT_EQ(test, wqpool_lane_cancel(lane, NULL), 3);
	KUNIT_EXPECT_EQ(test, wqpool_lane_queue_batch(lane, ltasks, count), WQPOOL_LANE_BATCH);
	wqpool_close(lane->pool);
	KUNIT_EXPECT_EQ(test, wqpool_lane_queue_batch(lane, ltasks + count - 1, 1), 0);
	wqpool_lane_resume(lane);
	wqpool_lane_flush(lane);
	EXPECT_STAT(test, lane->pool, completed, WQPOOL_LANE_BATCH);
}

static long op_flap(struct probe *p)
{
	while (!READ_ONCE(p->fixture->ending)) {
		wqpool_close(p->pool);
		wqpool_reopen(p->pool);
		cond_resched();
	}
	return 0;
}

static void close_does_not_split_a_batch(struct kunit *test)
{
	struct wqpool_lane_task *ltasks = zalloc(test, WQPOOL_LANE_BATCH * sizeof(*ltasks));
	struct wqpool_lane_task **batch = zalloc(test, WQPOOL_LANE_BATCH * sizeof(*batch));
	struct wqpool_lane *lane = new_lane(test, make_pool(test, NULL), 1);
	unsigned int count = 0;

	need_two_cpus(test);
	set_cpus_allowed_ptr(in_thread(test, op_flap, new_rider(test, lane))->thread,
			     cpumask_of(LAST));
	wqpool_lane_pause(lane);
	for (int round = 0; round < 500 && count % WQPOOL_LANE_BATCH == 0; round++) {
		for (int i = 0; i < WQPOOL_LANE_BATCH; i++) {
			wqpool_task_init(&ltasks[i].task, succeed);
			batch[i] = &ltasks[i];
		}
		count = wqpool_lane_queue_batch(lane, batch, WQPOOL_LANE_BATCH);
		KUNIT_EXPECT_EQ(test, wqpool_lane_cancel(lane, NULL), count);
	}
	KUNIT_EXPECT_EQ(test, count % WQPOOL_LANE_BATCH, 0);
}

static void full_pool_holds_a_lane_back(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 3);
	struct wqpool_lane *lane = new_lane(test, pool, WQPOOL_UNLIMITED);
	struct probe *held = occupy_lane(test, lane), *p[3];
	struct call *calls[3];

	for (int i = 0; i < 3; i++)
		p[i] = ride(test, hold(new_rider(test, lane)));
	KUNIT_EXPECT_EQ(test, op_lane_try_submit(new_rider(test, lane)), -EAGAIN);
	for (int i = 0; i < 3; i++)
		calls[i] = sleeper(test, op_lane_submit, new_rider(test, lane));

	/* Each end admits one sleeper, although held tasks join the queue after all three. */
	for (int i = 0; i < 3; i++) {
		release(i ? p[i - 1] : held);
		KUNIT_EXPECT_EQ(test, result_of(test, calls[i]), 0);
		AWAIT(test, starts(p[i]));
		EXPECT_STAT(test, pool, waiters, 2 - i);
	}
	release_all(test);
	wqpool_lane_flush(lane);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, calls[i]->probe->order, 5 + i);
}

static void close_refuses_and_lets_the_rest_run(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 1, .queue_depth = 1);
	struct wqpool_lane *lane = new_lane(test, pool, 1), *other = new_lane(test, pool, 1);
	struct probe *held = occupy_lane(test, lane), *next = ride(test, new_rider(test, lane));
	struct call *call = sleeper(test, op_lane_submit, new_rider(test, other));

	wqpool_close(pool);
	KUNIT_EXPECT_EQ(test, result_of(test, call), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, op_lane_try_submit(new_rider(test, other)), -ESHUTDOWN);
	release(held);
	KUNIT_EXPECT_EQ(test, op_destroy(next), 1);
	/* Refusals have left it idle, so this needs no pool. */
	KUNIT_EXPECT_EQ(test, other->shard, -1);
	wqpool_lane_destroy(other);
}

static void flush_covers_earlier_tasks_of_its_lane_only(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_pool(test, .capacity = 4), 2);
	struct probe *first = occupy_lane(test, lane), *second = occupy_lane(test, lane);
	struct probe *third = ride(test, new_rider(test, lane)), *later;
	struct call *flush = blocked(test, op_lane_flush, first);

	occupy(test, lane->pool);
	later = ride(test, new_rider(test, lane));
	ride(test, hold(new_rider(test, lane)));
	release(second);
	AWAIT(test, runs(third) && runs(later));
	KUNIT_EXPECT_TRUE(test, still_blocked(flush));
	release(first);
	KUNIT_EXPECT_EQ(test, result_of(test, flush), 1);
}

static void task_cannot_flush_its_own_lane(struct kunit *test)
{
	struct wqpool_lane *lane = new_serial_lane(test);
	struct probe *p = with_body(new_probe(test, lane->pool), op_lane_flush, lane);

	expect_splat("waits for its own lane");
	KUNIT_EXPECT_EQ(test, finish(test, ride(test, p)), 0);
}

static long op_pause(struct probe *p)
{
	wqpool_lane_pause(p->arg);
	return 0;
}

static long op_pause_sync(struct probe *p)
{
	wqpool_lane_pause_sync(p->arg);
	return runs(p);
}

static long op_resume(struct probe *p)
{
	wqpool_lane_resume(p->arg);
	return 0;
}

static void pause_stops_a_queued_task_and_nests(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_pool(test, .capacity = 1), 1);
	struct probe *held = occupy(test, lane->pool), *p = ride(test, new_rider(test, lane));
	struct call *flush;

	from_irq(test, op_pause, p);
	op_pause(p);
	release(held);
	flush = blocked(test, op_flush, p);
	op_resume(p);
	finish(test, new_queued(test, lane->pool));
	KUNIT_EXPECT_EQ(test, starts(p), 0);
	from_irq(test, op_resume, p);
	KUNIT_EXPECT_EQ(test, result_of(test, flush), 1);

	expect_splat("a lane is not paused");
	op_resume(p);
	KUNIT_EXPECT_EQ(test, op_lane_flush(ride(test, p)), 2);
}

static void pause_sync_waits_for_running_tasks_only(struct kunit *test)
{
	struct wqpool_lane *lane = new_serial_lane(test);
	struct probe *held = occupy_lane(test, lane), *next = ride(test, new_rider(test, lane));
	struct probe *last = ride(test, new_rider(test, lane));
	struct call *pause = blocked(test, op_pause_sync, held);

	KUNIT_EXPECT_TRUE(test, op_cancel(last));
	KUNIT_EXPECT_TRUE(test, still_blocked(pause));
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, pause), 1);
	settle();
	KUNIT_EXPECT_EQ(test, starts(next), 0);
	op_resume(next);
	KUNIT_EXPECT_EQ(test, op_wait(next), 1);
}

static void destroy_of_the_pool_runs_a_paused_lane(struct kunit *test)
{
	struct wqpool_lane *lane = new_serial_lane(test);
	struct probe *p;

	wqpool_lane_pause(lane);
	for (int i = 0; i < FEW; i++)
		p = ride(test, new_rider(test, lane));
	KUNIT_EXPECT_EQ(test, result_of(test, in_thread(test, op_destroy, p)), 1);
	KUNIT_EXPECT_EQ(test, p->order, FEW);
}

static void one_task_can_be_cancelled_wherever_it_stands(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_pool(test, .capacity = 1), 1);
	struct probe *held = occupy(test, lane->pool), *p[FEW];
	struct call *flush;

	for (int i = 0; i < FEW; i++)
		p[i] = ride(test, new_rider(test, lane));
	flush = blocked(test, op_lane_flush, p[FEW - 1]);
	KUNIT_EXPECT_TRUE(test, op_cancel(p[0]));
	KUNIT_EXPECT_TRUE(test, op_cancel_sync(p[3]));
	wqpool_lane_pause(lane);
	KUNIT_EXPECT_TRUE(test, op_disable(p[1]));
	wqpool_lane_resume(lane);
	KUNIT_EXPECT_EQ(test, op_lane_submit(p[1]), -ECANCELED);
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, flush), 1);
	for (int i = 0; i < FEW; i++)
		KUNIT_EXPECT_EQ(test, runs(p[i]), i == 2 || i > 3);
}

/* It numbers the tasks as if they had started, and queues the first again. */
static void note_removal(struct wqpool_lane_task *ltask)
{
	struct probe *p = container_of(ltask, struct probe, ltask);

	p->result = atomic_inc_return(&p->fixture->starts);
	if (p->result == 2)
		op_lane_queue(p);
}

static long op_lane_cancel(struct probe *p)
{
	return wqpool_lane_cancel(p->arg, note_removal);
}

static void cancel_hands_back_pending_tasks_and_stops_running_ones(struct kunit *test)
{
	struct wqpool_lane *lane = new_serial_lane(test);
	struct probe *running = ride(test, with_body(new_probe(test, lane->pool), op_sleep, lane));
	struct probe *p[FEW];

	AWAIT(test, starts(running));
	for (int i = 0; i < FEW; i++)
		p[i] = ride(test, new_rider(test, lane));
	KUNIT_EXPECT_EQ(test, from_irq(test, op_lane_cancel, running), FEW);
	wqpool_lane_flush(lane);
	KUNIT_EXPECT_EQ(test, running->result, -ECANCELED);
	for (int i = 0; i < FEW; i++) {
		KUNIT_EXPECT_EQ(test, p[i]->result, i + 2);
		KUNIT_EXPECT_EQ(test, runs(p[i]), i == 0);
	}
	EXPECT_STAT(test, lane->pool, cancelled, FEW);
}

static void let_the_pool_run(struct wqpool_lane_task *ltask)
{
	struct probe *p = container_of(ltask, struct probe, ltask);

	release(p->arg);
	mdelay(20);
}

static void nothing_starts_during_a_cancel(struct kunit *test)
{
	struct wqpool_lane *lane = new_serial_lane(test);
	struct probe *held = occupy_lane(test, lane);

	for (int i = 0; i < 2; i++)
		ride(test, new_rider(test, lane))->arg = held;
	move_to(test, LAST);
	KUNIT_EXPECT_EQ(test, wqpool_lane_cancel(lane, let_the_pool_run), 2);
}

/* As a free would, and then anyone's use of the memory. */
static long op_free_lane(struct probe *p)
{
	wqpool_lane_destroy(p->arg);
	memset(p->arg, 0x6b, sizeof(struct wqpool_lane));
	return 0;
}

static void last_task_may_free_its_lane(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_pool(test, .capacity = 2), 2);
	struct probe *held = occupy_lane(test, lane);

	finish(test, ride(test, with_body(new_probe(test, held->pool), op_free_lane, lane)));
	finish(test, held);
	KUNIT_EXPECT_NULL(test, memchr_inv(lane, 0x6b, sizeof(*lane)));
}

static void misuse_warns(struct kunit *test)
{
	struct wqpool_lane *lane;
	struct probe *p;

	expect_splat("a lane of width 0");
	lane = new_lane(test, new_pool(test, .capacity = 2), 0);
	occupy_lane(test, lane);
	p = ride(test, new_rider(test, lane));
	expect_splat("destroyed with tasks pending");
	op_free_lane(p);
	KUNIT_EXPECT_FALSE(test, wqpool_pending(&p->task));
	KUNIT_EXPECT_EQ(test, starts(p), 0);
}

static void busy_lane_keeps_its_cpu_and_an_idle_one_moves(struct kunit *test)
{
	struct probe *held, *second, *third;
	struct wqpool_lane *lane;

	need_two_cpus(test);
	lane = new_lane(test, new_pool(test, .flags = WQPOOL_PINNED), 1);
	held = occupy_lane(test, lane);
	move_to(test, LAST);
	second = ride(test, new_rider(test, lane));
	release(held);
	wqpool_lane_flush(lane);
	third = ride(test, new_rider(test, lane));
	wqpool_lane_flush(lane);
	KUNIT_EXPECT_EQ(test, second->cpu, FIRST);
	KUNIT_EXPECT_EQ(test, third->cpu, LAST);
}

static struct {
	struct wqpool_lane lane;
	atomic_t elsewhere;
	unsigned long deadline;
} relay;

/* Short enough that the queue never stands still, which would bring help too. */
static int run_until_helped(struct wqpool_task *task)
{
	if (raw_smp_processor_id() != FIRST)
		atomic_inc(&relay.elsewhere);
	udelay(9);
	if (atomic_read(&relay.elsewhere) < 1000 && time_before(jiffies, relay.deadline))
		wqpool_lane_queue(&relay.lane, container_of(task, struct wqpool_lane_task, task));
	return 0;
}

static void wide_lane_of_a_local_pool_gets_help(struct kunit *test)
{
	struct wqpool_lane_task *ltasks = zalloc(test, 64 * sizeof(*ltasks));

	need_two_cpus(test);
	wqpool_lane_init(&relay.lane, new_pool(test, .flags = WQPOOL_LOCAL), WQPOOL_UNLIMITED);
	atomic_set(&relay.elsewhere, 0);
	relay.deadline = jiffies + PATIENCE / 2;
	wqpool_lane_pause(&relay.lane);
	for (int i = 0; i < 64; i++) {
		wqpool_task_init(&ltasks[i].task, run_until_helped);
		wqpool_lane_queue(&relay.lane, &ltasks[i]);
	}
	KUNIT_EXPECT_EQ(test, wqpool_backlog(relay.lane.pool->shards[FIRST]), 0);
	wqpool_lane_resume(&relay.lane);
	drain(test, relay.lane.pool);
	KUNIT_EXPECT_GE(test, atomic_read(&relay.elsewhere), 1000);
}

static void tasks_that_the_width_allows_count_as_backlog(struct kunit *test)
{
	struct wqpool_lane *lane = new_lane(test, new_single_pool(test, .capacity = 1), 4);
	struct wqpool_shard *shard = lane->pool->shards[0];

	occupy_lane(test, lane);
	for (int i = 1; i <= FEW; i++) {
		ride(test, new_rider(test, lane));
		KUNIT_EXPECT_EQ(test, wqpool_backlog(shard), min(i, 3));
	}
	release_all(test);
	drain(test, lane->pool);
	KUNIT_EXPECT_EQ(test, wqpool_backlog(shard), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(width_one_runs_in_order_one_at_a_time),
	KUNIT_CASE(width_is_reached_and_not_passed),
	KUNIT_CASE(lanes_take_turns),
	KUNIT_CASE(task_queued_again_does_not_reenter_or_get_passed),
	KUNIT_CASE(batch_stops_at_a_pending_task_and_at_its_limit),
	KUNIT_CASE(close_does_not_split_a_batch),
	KUNIT_CASE(full_pool_holds_a_lane_back),
	KUNIT_CASE(close_refuses_and_lets_the_rest_run),
	KUNIT_CASE(flush_covers_earlier_tasks_of_its_lane_only),
	KUNIT_CASE(task_cannot_flush_its_own_lane),
	KUNIT_CASE(pause_stops_a_queued_task_and_nests),
	KUNIT_CASE(pause_sync_waits_for_running_tasks_only),
	KUNIT_CASE(destroy_of_the_pool_runs_a_paused_lane),
	KUNIT_CASE(one_task_can_be_cancelled_wherever_it_stands),
	KUNIT_CASE(cancel_hands_back_pending_tasks_and_stops_running_ones),
	KUNIT_CASE(nothing_starts_during_a_cancel),
	KUNIT_CASE(last_task_may_free_its_lane),
	KUNIT_CASE(misuse_warns),
	KUNIT_CASE(busy_lane_keeps_its_cpu_and_an_idle_one_moves),
	KUNIT_CASE(wide_lane_of_a_local_pool_gets_help),
	KUNIT_CASE(tasks_that_the_width_allows_count_as_backlog),
	{}
};

POOL_SUITE("lane", cases);
MODULE_DESCRIPTION("Tests of wqpool's lanes");
