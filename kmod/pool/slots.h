/* SPDX-License-Identifier: GPL-2.0-only */
/* A worker's side of slots.c. All of it needs the lock of the worker's own shard. */
#ifndef WQPOOL_SLOTS_H
#define WQPOOL_SLOTS_H

#include "wake.h"

#define WQPOOL_TURN_RUNS 256

/* A turn lasts for one task at least, and then until the next jiffy or for so many. */
static inline bool wqpool_turn_is_over(struct wqpool_worker *worker, unsigned int first_run,
				       unsigned long since)
{
	unsigned int runs = worker->runs - first_run;

	return runs >= WQPOOL_TURN_RUNS || (time_after(jiffies, since) && runs);
}

static inline void wqpool_take_slot(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	WRITE_ONCE(shard->running, shard->running + 1);
	if (!shard->per_cpu)
		return;
	if (unlikely(shard->slot_granted)) {
		shard->slot_granted = false;
		shard->lost_grants = 0;
	}
	shard->backup = shard->lead;
	shard->lead = worker;
}

static inline void wqpool_release_slot(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	WRITE_ONCE(shard->running, shard->running - 1);
	if (shard->lead == worker)
		shard->lead = shard->backup;
	else if (shard->backup != worker)
		return;
	shard->backup = NULL;
}

static inline bool wqpool_slots_are_short(const struct wqpool_budget *budget)
{
	return READ_ONCE(budget->nr_want_slot);
}

/* Does @shard hold a slot that it is not using, and that another waits for? */
static inline bool wqpool_owes_slot(const struct wqpool_shard *shard)
{
	return shard->running < shard->slots_charged && wqpool_slots_are_short(shard->budget);
}

/* wqpool_trade_slots() for a worker, which counts as searching while the lock is dropped. */
static inline void wqpool_worker_trade_slots(struct wqpool_shard *shard, bool wants_one)
	__must_hold(&shard->lock)
{
	wqpool_add_searching(shard, 1);
	raw_spin_unlock(&shard->lock);
	wqpool_trade_slots(shard, wants_one);
	raw_spin_lock(&shard->lock);
	wqpool_add_searching(shard, -1);
}

#endif /* WQPOOL_SLOTS_H */
