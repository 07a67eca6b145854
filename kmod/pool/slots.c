// SPDX-License-Identifier: GPL-2.0-only
/*
 * Slots keep the capacity exact with no shared write for each task. A worker needs
 * one of its shard's slots to run a task. A shard with a budget of its own has them
 * all. Those of a WQPOOL_LOCAL pool ask for one at a time, and keep it, used or not,
 * until another finds none left:
 *
 *  - the first to find none calls in the unused ones;
 *  - while any shard waits, a worker gives its slot back when it has no use for it,
 *    and also at the end of its turn if a waiting shard runs nothing at all.
 */
#include "slots.h"

static int spare_slots(struct wqpool_budget *budget)
{
	return READ_ONCE(budget->pool->limits.capacity) - budget->slots_charged;
}

static void take_back_unused(struct wqpool_shard *shard)
{
	struct wqpool_budget *budget = shard->budget;

	budget->slots_charged -= shard->slots_charged - shard->running;
	shard->slots_charged = shard->running;
	shard->slot_granted = false;
	/* After a shrink, a run that ends does not make way for another. */
	WRITE_ONCE(shard->slots, spare_slots(budget) < 0 ? 0 : shard->running);
}

static void call_in_slots(struct wqpool_budget *budget, bool even_granted)
{
	struct wqpool_shard *shard;

	wqpool_for_each_shard(shard, budget) {
		raw_spin_lock(&shard->lock);
		/*
		 * A shard that has waited for a slot must have the time to wake a worker.
		 * If none uses the slot, the tick gives it back.
		 */
		if (even_granted || !shard->slot_granted)
			take_back_unused(shard);
		raw_spin_unlock(&shard->lock);
		wqpool_race_window();
	}
}

static bool has_work(struct wqpool_shard *shard)
{
	return (shard->queued || shard->invited) && !shard->stopping;
}

static void set_wants_slot(struct wqpool_shard *shard, bool wants)
{
	struct wqpool_budget *budget = shard->budget;

	if (shard->wants_slot)
		list_del(&shard->slot_node);
	WRITE_ONCE(budget->nr_want_slot, budget->nr_want_slot + wants - shard->wants_slot);
	shard->wants_slot = wants;
	if (wants)
		list_add_tail(&shard->slot_node, shard->running ? &budget->want_another_slot :
								  &budget->want_first_slot);
}

static void grant_slots(struct wqpool_budget *budget)
{
	struct wqpool_shard *shard;

	while (spare_slots(budget) > 0 && wqpool_slots_are_short(budget)) {
		shard = list_first_entry(list_empty(&budget->want_first_slot) ?
					 &budget->want_another_slot : &budget->want_first_slot,
					 struct wqpool_shard, slot_node);
		raw_spin_lock(&shard->lock);
		set_wants_slot(shard, false);
		if (has_work(shard) && !wqpool_lead_suffices(shard)) {
			take_back_unused(shard);
			budget->slots_charged++;
			WRITE_ONCE(shard->slots, ++shard->slots_charged);
			shard->slot_granted = true;
			shard->grant_ticks = 0;
			wqpool_start_tick(shard);
			wqpool_wake_one(shard);
		}
		wqpool_kick(shard);
		raw_spin_unlock(&shard->lock);
	}
}

/* Give back the unused slots of a local shard, and line it up for one if it @wants_one. */
void wqpool_trade_slots(struct wqpool_shard *shard, bool wants_one)
{
	struct wqpool_budget *budget = shard->budget;
	bool first_to_wait;

	wqpool_race_window();
	raw_spin_lock(&budget->lock);
	first_to_wait = !wqpool_slots_are_short(budget);
	raw_spin_lock(&shard->lock);
	take_back_unused(shard);
	set_wants_slot(shard, (wants_one || shard->wants_slot) && has_work(shard));
	raw_spin_unlock(&shard->lock);
	if (first_to_wait && wants_one && spare_slots(budget) <= 0)
		call_in_slots(budget, false);
	grant_slots(budget);
	raw_spin_unlock(&budget->lock);
}

/* The capacity may have changed. The caller holds the budget's lock, and kicks. */
void wqpool_review_slots(struct wqpool_budget *budget)
{
	struct wqpool_shard *shard = budget->shards[0];

	if (shard->local) {
		call_in_slots(budget, true);
		grant_slots(budget);
		return;
	}
	raw_spin_lock(&shard->lock);
	WRITE_ONCE(shard->slots, READ_ONCE(budget->pool->limits.capacity));
	raw_spin_unlock(&shard->lock);
}

/* A hint for a long task: would another start if @worker were free? */
bool wqpool_slot_is_wanted(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	if (wqpool_slots_are_short(shard->budget))
		return true;
	return READ_ONCE(shard->queued) &&
	       (READ_ONCE(worker->pool->spawn_failed) ||
		READ_ONCE(shard->running) >= READ_ONCE(worker->pool->limits.capacity));
}
