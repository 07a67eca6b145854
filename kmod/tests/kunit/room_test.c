// SPDX-License-Identifier: GPL-2.0-only
/* on_room: it follows each -EAGAIN, whatever makes the room, and nothing else. */
#include "cpus.h"
#include "sequence.h"

struct producer {
	atomic_t calls;
	struct probe *retry;	/* submitted by on_room */
	bool slow;
};

static void on_room(struct wqpool *pool)
{
	struct producer *producer = wqpool_priv(pool);

	if (producer->slow)
		msleep(100);
	if (producer->retry)
		producer->retry->result = op_try_submit(producer->retry);
	atomic_inc_return_release(&producer->calls);
}

static struct producer *producer_of(struct wqpool *pool)
{
	return wqpool_priv(pool);
}

static int calls(struct wqpool *pool)
{
	return atomic_read_acquire(&producer_of(pool)->calls);
}

static struct wqpool *make_telling_pool(struct kunit *test, struct wqpool_config config)
{
	config.on_room = on_room;
	config.priv = zalloc(test, sizeof(struct producer));
	return make_pool(test, &config);
}

#define new_telling_pool(test, ...) make_telling_pool(test, (struct wqpool_config){ __VA_ARGS__ })

/* Two tasks fill it. Returns the one that runs, after a refusal. */
static struct probe *overfill(struct kunit *test, struct wqpool *pool, struct probe **queued)
{
	struct probe *held = occupy(test, pool);

	*queued = enqueue(test, hold(new_probe(test, pool)));
	KUNIT_ASSERT_EQ(test, op_try_submit(new_probe(test, pool)), -EAGAIN);
	settle();
	KUNIT_EXPECT_EQ(test, calls(pool), 0);
	return held;
}

static struct wqpool *new_small_pool(struct kunit *test)
{
	return new_telling_pool(test, .capacity = 1, .queue_depth = 1);
}

static void end_of_a_run_tells_once(struct kunit *test)
{
	struct wqpool *pool = new_small_pool(test);
	struct probe *queued, *held = overfill(test, pool, &queued);

	KUNIT_EXPECT_EQ(test, from_irq(test, op_try_submit, new_probe(test, pool)), -EAGAIN);
	release(held);
	AWAIT(test, calls(pool));
	finish(test, queued);
	finish(test, new_queued(test, pool));
	settle();
	KUNIT_EXPECT_EQ(test, calls(pool), 1);
}

static void callback_may_submit(struct kunit *test)
{
	struct wqpool *pool = new_telling_pool(test, .capacity = 1, .flags = WQPOOL_NO_QUEUE);
	struct probe *held = occupy(test, pool), *p = new_probe(test, pool);

	producer_of(pool)->retry = p;
	KUNIT_ASSERT_EQ(test, op_try_submit(p), -EAGAIN);
	release(held);
	AWAIT(test, calls(pool) && runs(p));
	KUNIT_EXPECT_EQ(test, p->result, 0);
}

static void cancel_tells(struct kunit *test)
{
	struct wqpool *pool = new_small_pool(test);
	struct probe *queued;

	overfill(test, pool, &queued);
	KUNIT_EXPECT_TRUE(test, from_irq(test, op_cancel, queued));
	AWAIT(test, calls(pool));
}

static void growth_tells(struct kunit *test)
{
	struct wqpool *pool = new_telling_pool(test, .capacity = 2, .flags = WQPOOL_NO_QUEUE);
	struct probe *queued;

	overfill(test, pool, &queued);
	KUNIT_ASSERT_EQ(test, wqpool_resize(pool, 3), 0);
	AWAIT(test, calls(pool));
}

static void close_tells(struct kunit *test)
{
	struct wqpool *pool = new_small_pool(test);
	struct probe *queued;

	overfill(test, pool, &queued);
	wqpool_close(pool);
	AWAIT(test, calls(pool));
}

static void destroy_waits_for_the_call(struct kunit *test)
{
	struct wqpool *pool = new_small_pool(test);
	struct producer *producer = producer_of(pool);
	struct probe *queued;

	overfill(test, pool, &queued);
	producer->retry = new_probe(test, pool);
	producer->slow = true;
	wqpool_close(pool);
	release_all(test);
	op_destroy(queued);
	KUNIT_EXPECT_EQ(test, atomic_read_acquire(&producer->calls), 1);
	KUNIT_EXPECT_EQ(test, producer->retry->result, -ESHUTDOWN);
}

static void sleepers_and_overdrafts_come_first(struct kunit *test)
{
	struct wqpool *pool = new_small_pool(test);
	struct probe *queued, *held = overfill(test, pool, &queued);
	struct call *call = sleeper(test, op_submit, hold(new_probe(test, pool)));
	struct probe *extra;

	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
	extra = enqueue(test, hold(new_probe(test, pool)));
	finish(test, queued);
	settle();
	KUNIT_EXPECT_EQ(test, calls(pool), 0);
	release(call->probe);
	AWAIT(test, calls(pool) && starts(extra));
}

static void run_on_another_cpu_tells(struct kunit *test)
{
	struct wqpool *pool;
	struct probe *far;

	need_two_cpus(test);
	pool = new_telling_pool(test, .capacity = 2, .flags = WQPOOL_LOCAL | WQPOOL_NO_QUEUE);
	far = occupy_on(test, LAST, pool);
	occupy(test, pool);
	KUNIT_ASSERT_EQ(test, op_try_submit(new_probe(test, pool)), -EAGAIN);
	release(far);
	AWAIT(test, calls(pool));
}

static void every_kind_of_submit_is_told(struct kunit *test)
{
	struct wqpool *pool = new_telling_pool(test, .capacity = 1,
					       .flags = WQPOOL_NO_QUEUE | WQPOOL_NONBLOCKING);
	struct probe *p = new_probe(test, pool), *held;
	struct probe *member = new_member(test, new_group(test, pool));
	struct probe *rider = new_rider(test, new_lane(test, pool, 1));
	struct wqpool_task *task = &p->task;

	for (int way = 0; way < 4; way++) {
		held = occupy(test, pool);
		if (way == 0)
			KUNIT_EXPECT_EQ(test, op_submit(p), -EAGAIN);
		else if (way == 1)
			KUNIT_EXPECT_EQ(test, wqpool_submit_batch(pool, &task, 1), 0);
		else if (way == 2)
			KUNIT_EXPECT_EQ(test, op_group_submit(member), -EAGAIN);
		else
			KUNIT_EXPECT_EQ(test, op_lane_submit(rider), -EAGAIN);
		finish(test, held);
		AWAIT(test, calls(pool) == way + 1);
	}
}

static void window_of_a_sequence_tells(struct kunit *test)
{
	struct tape *tape = new_tape(test, new_telling_pool(test, .capacity = 2), 1);
	struct probe *p = send(test, hold(new_frame(test, tape)));

	KUNIT_ASSERT_EQ(test, op_sequence_try_submit(new_frame(test, tape)), -EAGAIN);
	finish(test, new_queued(test, p->pool));
	KUNIT_EXPECT_EQ(test, calls(p->pool), 0);
	release(p);
	AWAIT(test, calls(p->pool));
	send(test, new_frame(test, tape));
}

/* Nothing but on_room makes this producer try again. */
static void producer_that_only_listens_gets_everything_through(struct kunit *test)
{
	struct wqpool *pool = new_telling_pool(test, .capacity = 2, .queue_depth = 1);
	struct wqpool_task *tasks = zalloc(test, FLOOD * sizeof(*tasks));
	int before, err;

	for (int i = 0; i < FLOOD; i++) {
		wqpool_task_init(&tasks[i], succeed);
		do {
			before = calls(pool);
			err = wqpool_try_submit(pool, &tasks[i]);
			AWAIT(test, !err || calls(pool) != before);
		} while (err);
	}
	drain(test, pool);
	EXPECT_STAT(test, pool, completed, FLOOD);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(end_of_a_run_tells_once),
	KUNIT_CASE(callback_may_submit),
	KUNIT_CASE(cancel_tells),
	KUNIT_CASE(growth_tells),
	KUNIT_CASE(close_tells),
	KUNIT_CASE(destroy_waits_for_the_call),
	KUNIT_CASE(sleepers_and_overdrafts_come_first),
	KUNIT_CASE(run_on_another_cpu_tells),
	KUNIT_CASE(every_kind_of_submit_is_told),
	KUNIT_CASE(window_of_a_sequence_tells),
	KUNIT_CASE(producer_that_only_listens_gets_everything_through),
	{}
};

POOL_SUITE("room", cases);
MODULE_DESCRIPTION("Tests of wqpool's on_room");
