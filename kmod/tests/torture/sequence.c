// SPDX-License-Identifier: GPL-2.0-only
/* The torture test's sequence: each parcel is delivered once, in order, with its own result. */
#include "torture.h"

static struct round *const round = &torture_round;

enum ending { BY_RETURN, BY_EARLY_CALL, BY_INTERRUPT, NR_ENDINGS };

static int result_of(struct parcel *parcel)
{
	return parcel->dice % 7 ? 0 : -EIO;
}

static enum hrtimer_restart finish_parcel(struct hrtimer *timer)
{
	struct parcel *parcel = container_of(timer, struct parcel, device);

	wqpool_sequence_finish(&parcel->stask, result_of(parcel));
	return HRTIMER_NORESTART;
}

static int run_parcel(struct wqpool_sequence_task *stask)
{
	struct parcel *parcel = container_of(stask, struct parcel, stask);
	enum ending ending = parcel->dice % NR_ENDINGS;

	begin_run();
	CHECK(!parcel->ran);
	parcel->ran = true;
	if (ending == BY_EARLY_CALL)
		finish_parcel(&parcel->device);
	else if (ending == BY_INTERRUPT)
		hrtimer_start(&parcel->device, parcel->dice % 100000, HRTIMER_MODE_REL_HARD);
	if (parcel->dice % 5 == 0)
		dawdle();
	end_run();
	return ending == BY_RETURN ? result_of(parcel) : -EINPROGRESS;
}

static void deliver_parcel(struct wqpool_sequence_task *stask, int result)
{
	struct parcel *parcel = container_of(stask, struct parcel, stask);

	CHECK(atomic_inc_return(&round->delivering) == 1);
	CHECK(result == (parcel->ran ? result_of(parcel) : -ECANCELED));
	CHECK(atomic_inc_return(&parcel->sender->parcels_delivered) == parcel->number);
	if (parcel->dice % 11 == 0)
		dawdle();
	atomic_dec(&round->delivering);
	atomic_set_release(&parcel->in_use, false);
	atomic_dec_return_release(&round->parcels);
}

void sequence_init(unsigned int window)
{
	wqpool_sequence_init(&round->sequence, round->pool, window, deliver_parcel);
}

void parcels_init(struct actor *actor)
{
	for (int i = 0; i < NR_PARCELS; i++) {
		actor->parcels[i].sender = actor;
		hrtimer_setup(&actor->parcels[i].device, finish_parcel, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_HARD);
	}
}

void parcels_exit(struct actor *actor)
{
	for (int i = 0; i < NR_PARCELS; i++)
		hrtimer_cancel(&actor->parcels[i].device);
}

static bool send_parcel(struct actor *actor)
{
	struct parcel *parcel = &actor->parcels[actor->parcels_sent % NR_PARCELS];
	struct wqpool_sequence *sequence = &round->sequence;
	int err;

	if (atomic_read_acquire(&parcel->in_use))
		return false;
	atomic_set(&parcel->in_use, true);
	parcel->number = actor->parcels_sent + 1;
	parcel->dice = prandom_u32_state(&actor->rng);
	parcel->ran = false;
	if (actor->thread && roll(actor, 2))
		err = wqpool_sequence_submit(sequence, &parcel->stask, run_parcel);
	else
		err = may_be_refused(wqpool_sequence_try_submit(sequence, &parcel->stask,
								run_parcel));
	CHECK(!err || err == -EAGAIN);
	if (err) {
		atomic_set(&parcel->in_use, false);
		return false;
	}
	actor->parcels_sent++;
	atomic_inc(&round->parcels);
	return true;
}

void op_send_parcels(struct actor *actor)
{
	/* Late results and cancelled tasks are runs that count nothing. */
	WRITE_ONCE(round->has_helpers, true);
	for (int left = 1 + roll(actor, actor->thread ? NR_PARCELS : 2); left; left--)
		if (!send_parcel(actor))
			break;
}

void op_disturb_sequence(struct actor *actor)
{
	if (!roll(actor, 4)) {
		wqpool_sequence_cancel(&round->sequence);
	} else if (actor->thread) {
		wqpool_sequence_flush(&round->sequence);
		CHECK(atomic_read(&actor->parcels_delivered) == actor->parcels_sent);
	}
}
