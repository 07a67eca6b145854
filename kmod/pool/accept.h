/* SPDX-License-Identifier: GPL-2.0-only */
/* How a task is accepted, by whichever call. All of it needs the shard's lock. */
#ifndef WQPOOL_ACCEPT_H
#define WQPOOL_ACCEPT_H

#include "queue.h"
#include "trace.h"

/*
 * A pool that its driver has closed lets its own tasks queue more, so that chains
 * finish. An administrator's close does not stop wqpool_queue(), whose caller
 * would not expect it and would lose the work.
 */
static __always_inline int check_open(struct wqpool *pool, enum wqpool_rules rules)
{
	u8 closed_by = READ_ONCE(pool->closed_by);

	if (likely(!closed_by) || rules == RULES_SEEN_OPEN)
		return 0;
	if (rules == RULES_SUBMIT || rules == RULES_ADMITTED)
		return -ESHUTDOWN;
	if (!(closed_by & CLOSED_BY_DRIVER))
		return 0;
	if (wqpool_current() != pool || (rules == RULES_RESERVE && READ_ONCE(pool->dying)))
		return -ESHUTDOWN;
	return 0;
}

/* Make an idle task pending on @shard, or say why not. This may drop and retake the lock. */
static __always_inline int claim(struct wqpool_shard *shard, const struct wqpool_offer *offer,
				 enum wqpool_rules rules, enum wqpool_phase phase)
{
	struct wqpool_task *task = offer->task;
	s64 state = atomic64_read(&task->state);
	int err;

	do {
		err = 0;
		if (state && unlikely(state != shard->id)) {
			err = wqpool_bring_home(shard, task, &state);
			if (rules == RULES_SEEN_OPEN)
				rules = RULES_ADMITTED;
		}
		if (offer->cancelled && READ_ONCE(*offer->cancelled))
			err = -ECANCELED;
		err = check_open(shard->pool, rules) ?: err;
		if (unlikely(err))
			return err;
		if (rules == RULES_SUBMIT && unlikely(wqpool_unfinished(shard) >= shard->credit))
			return -EAGAIN;
	} while (!atomic64_try_cmpxchg(&task->state, &state, shard->id | phase));
	task->hooks = offer->hooks;
	return 0;
}

/* From here the run counts: for the depth, for flush and drain, and in the statistics. */
static __always_inline void count_in(struct wqpool_shard *shard, struct wqpool_task *task)
{
	task->ticket = shard->next_ticket++;
	task->epoch = shard->epoch;
	task->queued_ns = unlikely(READ_ONCE(shard->pool->timing)) ? ktime_get_ns() : 0;
	WRITE_ONCE(shard->accepted, shard->accepted + 1);
	trace_wqpool_submit(shard->pool, task, task->fn);
}

/* The caller kicks. */
static __always_inline int try_accept(struct wqpool_shard *shard,
				      const struct wqpool_offer *offer, enum wqpool_rules rules)
{
	const struct wqpool_hooks *hooks = offer->hooks;
	bool held = unlikely(hooks) && hooks->holds;
	int err = claim(shard, offer, rules, held ? PHASE_HELD : PHASE_QUEUED);

	if (unlikely(err))
		return err;
	count_in(shard, offer->task);
	if (!held)
		queue_add_before(shard, offer->task, &shard->queue);
	if (unlikely(hooks) && hooks->accept)
		hooks->accept(shard, offer->task, offer->owner);
	return 0;
}

static inline void count_rejected(struct wqpool_shard *shard, int err)
{
	lockdep_assert_held(&shard->lock);
	if (err && err != -EALREADY)
		shard->totals.rejected++;
}

/* The submit of @offer has failed for good. */
static inline void refuse(struct wqpool_shard *shard, const struct wqpool_offer *offer, int err)
{
	if (!offer->optional)
		count_rejected(shard, err);
	if (offer->hooks && offer->hooks->refuse)
		offer->hooks->refuse(offer->owner);
}

#endif /* WQPOOL_ACCEPT_H */
