// SPDX-License-Identifier: GPL-2.0-only
/*
 * Credit keeps the depth exact with no shared write for each task. The budget
 * lends places to a shard, which fills and empties them under its own lock. All
 * credit is called in before anyone is refused, and none is lent while a
 * submitter sleeps.
 *
 * All of this file needs the budget's lock.
 */
#include <linux/math64.h>

#include "internal.h"

/* Places that no shard is charged for. wqpool_queue() can make it negative. */
s64 wqpool_room(struct wqpool_budget *budget)
{
	struct wqpool_settings *limits = &budget->pool->limits;
	unsigned int depth = READ_ONCE(limits->queue_depth);

	lockdep_assert_held(&budget->lock);
	if (depth == WQPOOL_UNLIMITED)
		return S64_MAX - budget->charged;
	return (u64)READ_ONCE(limits->capacity) + depth - budget->charged;
}

/* Charge a locked shard for its unfinished runs, and for nothing else. */
void wqpool_update_charge(struct wqpool_shard *shard)
{
	struct wqpool_budget *budget = shard->budget;

	lockdep_assert_held(&budget->lock);
	wqpool_recall_batches(shard);
	budget->charged += wqpool_unfinished(shard) - shard->charged;
	shard->charged = wqpool_unfinished(shard);
	shard->credit = 0;
	budget->finished += shard->finished - shard->finished_seen;
	shard->finished_seen = shard->finished;
}

void wqpool_return_credit(struct wqpool_shard *shard)
{
	raw_spin_lock(&shard->lock);
	wqpool_update_charge(shard);
	raw_spin_unlock(&shard->lock);
}

void wqpool_call_in_credit(struct wqpool_budget *budget)
{
	struct wqpool_shard *shard;

	/* First, so that whoever overdraws a shard behind us comes to settle it. */
	WRITE_ONCE(budget->overdrawn, false);
	wqpool_for_each_shard(shard, budget) {
		wqpool_return_credit(shard);
		wqpool_race_window();
	}
}

/* There is room, or the pool is closed: call on_room if a submit has got -EAGAIN. */
void wqpool_tell_refused(struct wqpool_budget *budget)
{
	if (!budget->refused)
		return;
	WRITE_ONCE(budget->refused, false);
	wqpool_announce_room(budget->pool);
}

/* Lend @shard its share of the room. Returns false, with all credit called in, if there is none. */
bool wqpool_lend_credit(struct wqpool_shard *shard)
{
	struct wqpool_budget *budget = shard->budget;
	s64 room;

	wqpool_return_credit(shard);
	if (budget->overdrawn || wqpool_room(budget) <= 0)
		wqpool_call_in_credit(budget);
	room = wqpool_room(budget);
	if (room <= 0)
		return false;
	/* Room that is lent no longer shows. */
	wqpool_tell_refused(budget);
	room = div_u64(room, min(budget->nr_shards, num_online_cpus())) ?: 1;

	raw_spin_lock(&shard->lock);
	budget->charged += room;
	shard->charged += room;
	shard->credit = shard->charged;
	raw_spin_unlock(&shard->lock);
	return true;
}
