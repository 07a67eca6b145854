// SPDX-License-Identifier: GPL-2.0-only
/* The torture test's lanes: each keeps its width and its order, and loses nothing. */
#include "torture.h"

static struct round *const round = &torture_round;

static int run_rider(struct wqpool_task *task)
{
	struct rider *rider = container_of(task, struct rider, ltask.task);
	struct lane *lane = rider->lane;

	begin_run();
	CHECK(atomic_inc_return(&rider->inside) == 1);
	CHECK(atomic_inc_return(&lane->inside) <= lane->width);
	CHECK(!rider->after || !wqpool_pending(&rider->after->ltask.task));
	dawdle();
	atomic_dec(&lane->inside);
	atomic_dec(&rider->inside);
	end_run();
	atomic_dec_return_release(&round->rides_owed);
	return 0;
}

static void rider_init(struct rider *rider, struct lane *lane, struct rider *after)
{
	wqpool_task_init(&rider->ltask.task, run_rider);
	rider->lane = lane;
	rider->after = after;
}

void lanes_init(void)
{
	static const unsigned int widths[NR_LANES] = { 1, 2, WQPOOL_UNLIMITED };

	for (int i = 0; i < NR_LANES; i++) {
		round->lanes[i].width = widths[i];
		wqpool_lane_init(&round->lanes[i].lane, round->pool, widths[i]);
	}
	for (int i = 0; i < NR_RIDERS; i++)
		rider_init(&round->riders[i], &round->lanes[i % NR_LANES], NULL);
}

static void submit_rider(struct actor *actor, struct rider *rider)
{
	struct wqpool_lane *lane = &rider->lane->lane;
	int err;

	if (actor->thread && roll(actor, 2))
		err = wqpool_lane_submit(lane, &rider->ltask);
	else
		err = may_be_refused(wqpool_lane_try_submit(lane, &rider->ltask));
	CHECK(!err || err == -EALREADY || err == -EAGAIN || err == -ESHUTDOWN);
	if (!err)
		atomic_inc(&round->rides_owed);
}

void op_ride(struct actor *actor)
{
	submit_rider(actor, &round->riders[roll(actor, NR_RIDERS)]);
}

void op_ride_anyway(struct actor *actor)
{
	struct rider *rider = &round->riders[roll(actor, NR_RIDERS - NR_LANES)];
	struct wqpool_lane_task *pair[] = { &rider->ltask, &rider[NR_LANES].ltask };
	struct wqpool_lane *lane = &rider->lane->lane;

	atomic_add(roll(actor, 2) ? wqpool_lane_queue(lane, pair[0]) :
				    wqpool_lane_queue_batch(lane, pair, 2), &round->rides_owed);
}

void op_ride_in_a_row(struct actor *actor)
{
	struct lane *lane = &round->lanes[roll(actor, NR_LANES)];
	unsigned int count = 1 + roll(actor, NR_RIDERS);
	struct rider *riders = actor->riders;

	for (int i = 0; i < count; i++) {
		rider_init(&riders[i], lane, i ? &riders[i - 1] : NULL);
		submit_rider(actor, &riders[i]);
	}
	wqpool_lane_flush(&lane->lane);
	for (int i = 0; i < count; i++)
		CHECK(!wqpool_pending(&riders[i].ltask.task) && !atomic_read(&riders[i].inside));
}

static void count_removed(struct wqpool_lane_task *ltask)
{
	atomic_dec(&round->rides_owed);
}

void op_disturb_lane(struct actor *actor)
{
	struct rider *rider = &round->riders[roll(actor, NR_RIDERS)];
	struct lane *lane = rider->lane;

	switch (roll(actor, actor->thread ? 4 : 3)) {
	case 0:
		if (wqpool_cancel(round->pool, &rider->ltask.task))
			count_removed(&rider->ltask);
		break;
	case 1:
		wqpool_lane_cancel(&lane->lane, count_removed);
		break;
	case 2:
		wqpool_lane_pause(&lane->lane);
		udelay(roll(actor, 20));
		wqpool_lane_resume(&lane->lane);
		break;
	default:
		wqpool_lane_pause_sync(&lane->lane);
		fsleep(roll(actor, 100));
		CHECK(!atomic_read(&lane->inside));
		wqpool_lane_resume(&lane->lane);
	}
}
