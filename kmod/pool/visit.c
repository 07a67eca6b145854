// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker of a WQPOOL_LOCAL pool helps another shard by visiting it: it keeps a
 * slot of its own shard, and runs the other's tasks under the other's lock.
 *
 * These calls need the lock of the worker's own shard. They may drop it, and the
 * worker must then look at everything again.
 */
#include <linux/freezer.h>

#include "slots.h"

void wqpool_begin_turn(struct wqpool_worker *worker)
{
	worker->turn_runs = worker->runs;
	worker->turn_since = jiffies;
}

static bool may_stay(struct wqpool_worker *worker)
{
	/* A shrink takes the slots away, and then passes through the lock that we hold. */
	return wqpool_worth_helping(worker->source) && READ_ONCE(worker->shard->slots) &&
	       !freezing(current);
}

static void switch_source(struct wqpool_worker *worker, struct wqpool_shard *to)
	__must_hold(&worker->source->lock)
{
	struct wqpool_shard *from = worker->source;

	/* Whoever follows this locks @to, which we do not hold. Pairs with lock_shard_at(). */
	smp_store_release(&worker->source, to);
	wqpool_kick_and_unlock(from);
	wqpool_race_window();
	/* A backlog that two workers would still leave large needs a third. */
	if (to != worker->shard && wqpool_backlog(to) / 2 > READ_ONCE(to->help_above))
		wqpool_invite_helper(to);
	raw_spin_lock(&to->lock);
}

/* For at most one turn, and unless it is @owed that, only while there is nothing to do at home. */
static void visit(struct wqpool_worker *worker, struct wqpool_shard *needy, bool owed)
{
	unsigned int first_run = worker->runs;
	unsigned long since = jiffies;

	wqpool_take_slot(worker);
	WRITE_ONCE(needy->invitations, 0);
	switch_source(worker, needy);
	while (may_stay(worker)) {
		wqpool_run_next(worker);
		if (wqpool_turn_is_over(worker, first_run, since) || need_resched() ||
		    (!owed && READ_ONCE(worker->shard->queued)))
			break;
	}
	if (!wqpool_worth_helping(needy))
		wqpool_set_need(needy, NEED_NONE);
	switch_source(worker, worker->shard);
	wqpool_release_slot(worker);
}

/* At the end of a turn: serve a starved shard, and pass the slot to one that runs nothing. */
void wqpool_give_others_a_turn(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard, *starved = NULL;

	if (wqpool_has_free_slot(shard))
		starved = wqpool_find_needy(shard, NEED_ANY_WORKER);
	if (starved)
		visit(worker, starved, true);
	if (wqpool_has_free_slot(shard) && !list_empty(&shard->budget->want_first_slot))
		wqpool_worker_trade_slots(shard, true);
	wqpool_begin_turn(worker);
}

/* For a worker whose own queue is empty. Returns false, with the lock kept, if nobody needs it. */
bool wqpool_help_others(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard, *needy = NULL;
	enum wqpool_need need = NEED_ANY_WORKER;

	if (atomic_read(&worker->pool->nr_needy) && wqpool_may_start(shard)) {
		if (wqpool_cpu_is_spare() && list_empty(&shard->budget->want_first_slot))
			need = NEED_IDLE_CPU;
		needy = wqpool_find_needy(shard, need);
	}
	if (!needy)
		return false;
	/* While it is invited, a shard may wait for a slot with nothing queued. */
	WRITE_ONCE(shard->invited, !wqpool_has_free_slot(shard));
	if (shard->invited)
		wqpool_worker_trade_slots(shard, true);
	else
		visit(worker, needy, false);
	return true;
}
