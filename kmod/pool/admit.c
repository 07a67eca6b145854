// SPDX-License-Identifier: GPL-2.0-only
/*
 * Submits that their shard's credit does not cover: the pool may be full, and the
 * caller may have to sleep.
 *
 * wqpool_queue() ignores the depth, so it could keep a pool full for ever. A
 * sleeper is therefore accepted, room or not, when its turn comes: when a later
 * task of its shard would start first, or when as many runs have finished as
 * were ahead of it in all shards.
 */
#include "accept.h"
#include "wake.h"

struct sleeper {
	struct wqpool_waiter waiter;
	struct list_head node;
	const struct wqpool_offer *offer;
	struct wqpool_shard *shard;
	struct wqpool_task stand_in;	/* holds its position in the queue */
	u64 due;			/* the value of budget->finished at which its turn comes */
};

/* Count a sleeping submitter in. Fails at max_waiters. */
bool wqpool_waiter_enter(struct wqpool *pool)
{
	unsigned int most = READ_ONCE(pool->limits.max_waiters) ?: UINT_MAX;
	int waiters = atomic_read(&pool->nr_waiters);

	do {
		if (waiters >= most)
			return false;
	} while (!atomic_try_cmpxchg(&pool->nr_waiters, &waiters, waiters + 1));
	return true;
}

void wqpool_waiter_leave(struct wqpool *pool)
{
	atomic_dec(&pool->nr_waiters);
}

/* End the sleep with the result @err, and unlock the shard. */
static void unlink_sleeper(struct sleeper *sleeper, int err) __releases(&sleeper->shard->lock)
{
	struct wqpool_shard *shard = sleeper->shard;

	if (err)
		refuse(shard, sleeper->offer, err);
	list_del(&sleeper->stand_in.node);
	/* A drain that finds the sleeper gone must find its task. Pairs with is_empty(). */
	smp_wmb();
	list_del(&sleeper->node);
	wqpool_waiter_leave(shard->pool);
	wqpool_kick_and_unlock(shard);
	if (err)
		wqpool_wake_drainers(shard->pool);
}

/* Submit for @sleeper and wake it with the result, so that no newcomer can take its room. */
static void admit_sleeper(struct sleeper *sleeper)
{
	struct wqpool_task *task = sleeper->offer->task;
	struct wqpool_shard *shard = sleeper->shard;
	int err;

	raw_spin_lock(&shard->lock);
	err = try_accept(shard, sleeper->offer, RULES_ADMITTED);
	if (!err) {
		task->ticket = sleeper->stand_in.ticket;
		if (task_phase(task) == PHASE_QUEUED)
			list_move(&task->node, &sleeper->stand_in.node);
	}
	wqpool_update_charge(shard);
	unlink_sleeper(sleeper, err);
	wqpool_waiter_wake(&sleeper->waiter, err);
}

static void serve_sleepers(struct wqpool_budget *budget)
{
	struct sleeper *sleeper, *next;

	list_for_each_entry_safe(sleeper, next, &budget->sleepers, node) {
		if (wqpool_room(budget) <= 0 && budget->finished < sleeper->due &&
		    !wqpool_is_closed(budget->pool))
			return;
		admit_sleeper(sleeper);
	}
	if (wqpool_room(budget) > 0 || wqpool_is_closed(budget->pool))
		wqpool_tell_refused(budget);
}

/* Tell the budget that @shard has passed its credit, or has freed a place that may be awaited. */
void wqpool_settle(struct wqpool_shard *shard)
{
	struct wqpool_budget *budget = shard->budget;

	wqpool_race_window();
	raw_spin_lock(&budget->lock);
	if (wqpool_room_is_awaited(budget)) {
		wqpool_return_credit(shard);
		serve_sleepers(budget);
	} else if (!wqpool_lend_credit(shard)) {
		WRITE_ONCE(budget->overdrawn, true);
	}
	raw_spin_unlock(&budget->lock);
}

/* A worker has found a stand-in at the front of the queue, with a task behind it. */
void wqpool_admit_stand_in(struct wqpool_shard *shard)
{
	struct sleeper *sleeper = NULL;

	raw_spin_lock(&shard->budget->lock);
	raw_spin_lock(&shard->lock);
	if (shard->queued && task_phase(queue_first(shard)) == PHASE_STAND_IN)
		sleeper = container_of(queue_first(shard), struct sleeper, stand_in);
	raw_spin_unlock(&shard->lock);
	if (sleeper)
		admit_sleeper(sleeper);
	raw_spin_unlock(&shard->budget->lock);
}

/* The limits have changed, or the pool has been closed. */
void wqpool_review_admission(struct wqpool_budget *budget)
{
	wqpool_call_in_credit(budget);
	serve_sleepers(budget);
}

/*
 * The caller has set the flag to which the offers of @owner point. Fail those
 * that sleep, and wait for those that may have missed it to be accepted.
 */
void wqpool_refuse_sleepers(struct wqpool *pool, void *owner)
{
	struct sleeper *sleeper, *next;
	struct wqpool_budget *budget;

	wqpool_for_each_budget(budget, pool) {
		raw_spin_lock(&budget->lock);
		list_for_each_entry_safe(sleeper, next, &budget->sleepers, node)
			if (sleeper->offer->owner == owner)
				admit_sleeper(sleeper);
		wqpool_review_admission(budget);
		raw_spin_unlock(&budget->lock);
	}
}

static int admit_newcomer(struct wqpool_shard *shard, const struct wqpool_offer *offer)
{
	int err;

	do {
		raw_spin_lock(&shard->lock);
		err = try_accept(shard, offer, RULES_SUBMIT);
		wqpool_kick_and_unlock(shard);
	} while (err == -EAGAIN && list_empty(&shard->budget->sleepers) &&
		 wqpool_lend_credit(shard));
	return err;
}

/* Count the caller as asleep, or say why it may not sleep. */
int wqpool_ask_to_sleep(struct wqpool *pool, const struct wqpool_offer *offer)
{
	int err = 0;

	if (offer->sleep_state == TASK_RUNNING || (pool->flags & WQPOOL_NONBLOCKING) ||
	    !wqpool_waiter_enter(pool))
		return -EAGAIN;
	if (wqpool_current() == pool)
		err = -EDEADLK;
	else if (offer->timeout <= 0)
		err = -ETIMEDOUT;
	if (err)
		wqpool_waiter_leave(pool);
	return err;
}

/*
 * Return @reason if the pool is really full. While shards had credit, one run could
 * end and its successor be accepted elsewhere, and both be counted. So count again.
 */
static int refuse_if_full(struct wqpool_shard *shard, const struct wqpool_offer *offer,
			  int reason)
{
	int err;

	wqpool_review_admission(shard->budget);
	err = admit_newcomer(shard, offer);
	return err == -EAGAIN ? reason : err;
}

static void promise_on_room(struct wqpool_budget *budget)
{
	if (!budget->pool->on_room || budget->refused)
		return;
	WRITE_ONCE(budget->refused, true);
	/* A run that ended before it could see that did not settle. */
	wqpool_review_admission(budget);
}

static void sleeper_gave_up(struct wqpool_waiter *waiter)
{
	struct sleeper *sleeper = container_of(waiter, struct sleeper, waiter);

	raw_spin_lock(&sleeper->shard->lock);
	unlink_sleeper(sleeper, -ETIMEDOUT);
}

static void line_up(struct sleeper *sleeper)
{
	struct wqpool_shard *shard = sleeper->shard;
	struct wqpool_budget *budget = shard->budget;
	struct sleeper *last = list_last_entry(&budget->sleepers, struct sleeper, node);
	bool first = list_empty(&budget->sleepers);

	wqpool_waiter_init(&sleeper->waiter, shard->pool);
	sleeper->waiter.lock = &budget->lock;
	sleeper->waiter.give_up = sleeper_gave_up;
	sleeper->due = budget->finished + budget->charged;
	if (!first)
		sleeper->due = max(sleeper->due, last->due + 1);
	list_add_tail(&sleeper->node, &budget->sleepers);

	raw_spin_lock(&shard->lock);
	set_phase(shard, &sleeper->stand_in, PHASE_STAND_IN);
	sleeper->stand_in.ticket = shard->next_ticket++;
	list_add_tail(&sleeper->stand_in.node, &shard->queue);
	raw_spin_unlock(&shard->lock);
	/* A run that ended before it could see a sleeper did not settle. */
	if (first)
		wqpool_review_admission(budget);
}

/* Ends the caller's wqpool_enter(), which returned @flags. */
int wqpool_admit(struct wqpool_shard *shard, const struct wqpool_offer *offer,
		 unsigned long flags)
{
	struct sleeper sleeper = { .offer = offer, .shard = shard };
	struct wqpool *pool = shard->pool;
	bool sleep = false;
	int err;

	raw_spin_lock(&shard->budget->lock);
	err = admit_newcomer(shard, offer);
	if (err == -EAGAIN) {
		err = wqpool_ask_to_sleep(pool, offer);
		sleep = !err;
		if (sleep)
			line_up(&sleeper);
		else
			err = refuse_if_full(shard, offer, err);
	}
	if (err == -EAGAIN && !offer->optional)
		promise_on_room(shard->budget);
	if (err) {
		raw_spin_lock(&shard->lock);
		refuse(shard, offer, err);
		raw_spin_unlock(&shard->lock);
	}
	raw_spin_unlock(&shard->budget->lock);

	/* Once unlocked, a sleeper's pool can be destroyed: only RCU keeps it. */
	rcu_read_lock();
	wqpool_leave(flags);
	if (sleep && offer->timeout == MAX_SCHEDULE_TIMEOUT) {
		wqpool_may_wait_for_pool(pool);
		/* Root can fill a pool by shrinking it, and must not reach a WARN that way. */
		wqpool_check_reclaim(pool, !(pool->flags & WQPOOL_SYSFS));
	}
	rcu_read_unlock();
	if (!sleep)
		return err;
	return wqpool_waiter_sleep(&sleeper.waiter, offer->sleep_state, offer->timeout);
}
