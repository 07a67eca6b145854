// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tick of a shard that belongs to one CPU. The scheduler does not tell a module
 * when a thread blocks or is kept waiting, so while such a shard has a backlog, a
 * timer looks at it.
 */
#include "slots.h"

/* Give an idle CPU one tick to help before a second worker shares this one. */
#define STUCK_TICKS	2U
#define MAX_LOST_GRANTS	12U

static void count_progress(struct wqpool_shard *shard)
{
	if (shard->taken_here)
		shard->still_ticks = 0;
	else if (shard->queued && shard->still_ticks < UINT_MAX)
		shard->still_ticks++;
	shard->stuck_ticks = shard->taken || !shard->queued ? 0 : shard->stuck_ticks + 1;
	shard->taken_here = false;
	shard->taken = false;
}

/*
 * The worker that a slot was granted for may get no CPU, or not exist. Or it may only
 * be slow, so a shard that loses a grant has twice the time for the next.
 */
static bool grant_has_expired(struct wqpool_shard *shard)
{
	if (++shard->grant_ticks <= STUCK_TICKS << shard->lost_grants)
		return false;
	shard->lost_grants = min(shard->lost_grants + 1, MAX_LOST_GRANTS);
	return true;
}

/* Is there anything that a later tick could do? If not, a kick will start it again. */
static bool should_go_on(struct wqpool_shard *shard)
{
	if (shard->slot_granted)
		return true;
	if (!shard->queued || shard->nr_frozen)
		return false;
	if (shard->local)
		return wqpool_may_start(shard) || shard->need != NEED_ANY_WORKER;
	return wqpool_has_free_slot(shard) && !shard->searching;
}

enum hrtimer_restart wqpool_tick(struct hrtimer *timer)
{
	struct wqpool_shard *shard = container_of(timer, struct wqpool_shard, tick);
	bool again, invite, give_back;

	raw_spin_lock(&shard->lock);
	wqpool_recall_batches(shard);
	if (shard->totals.spawned)
		wqpool_start_watching(shard);
	count_progress(shard);
	/* A long task may be waiting for one that is queued, so stop counting on its worker. */
	if (shard->stuck_ticks >= (shard->local ? STUCK_TICKS : 1)) {
		shard->lead = NULL;
		shard->backup = NULL;
	}
	wqpool_kick(shard);

	if (shard->local)
		wqpool_set_need(shard, shard->nr_frozen ? NEED_NONE : wqpool_assess_need(shard));
	invite = shard->need != NEED_NONE;
	/* A call-in passes over a shard with a grant, and so over its other unused slots. */
	give_back = shard->slot_granted ? grant_has_expired(shard) : wqpool_owes_slot(shard);
	again = should_go_on(shard);
	if (again)
		hrtimer_forward_now(timer, WQPOOL_TICK_NS);
	else
		shard->ticking = false;
	raw_spin_unlock(&shard->lock);

	if (give_back)
		wqpool_trade_slots(shard, false);
	if (invite)
		wqpool_invite_helper(shard);
	return again ? HRTIMER_RESTART : HRTIMER_NORESTART;
}
