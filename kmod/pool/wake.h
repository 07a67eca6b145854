/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The wake-up rule. While a shard has a task that could start, one of these holds:
 *
 *  - a worker is searching: awake or woken, and bound to look at the queue;
 *  - a spawn is under way;
 *  - the shard belongs to one CPU, on which its lead worker is busy with a task,
 *    and its tick is running. See tick.c.
 *
 * wqpool_kick() restores that, and whoever may have broken it calls it before
 * unlocking: by queueing a task, by leaving tasks behind, or by freeing a slot.
 * All of this file needs the shard's lock.
 */
#ifndef WQPOOL_WAKE_H
#define WQPOOL_WAKE_H

#include "internal.h"

#define WQPOOL_TICK_NS (500 * NSEC_PER_USEC)

/* wake.c */
struct task_struct *wqpool_pop_idle(struct wqpool_shard *shard);
void wqpool_wake_one(struct wqpool_shard *shard);
void wqpool_kick(struct wqpool_shard *shard);
void wqpool_push_idle(struct wqpool_worker *worker);
void wqpool_set_cpu_wait(struct wqpool_worker *worker, enum wqpool_cpu_wait wait);
void wqpool_review_workers(struct wqpool_shard *shard);

/* chores.c */
int wqpool_chores_init(void);
void wqpool_chores_exit(void);
unsigned int wqpool_workers_wanted(struct wqpool_shard *shard);
void wqpool_request_spawn(struct wqpool_shard *shard);
void wqpool_retry_spawn(struct wqpool_shard *shard);
long wqpool_reap_delay(struct wqpool_shard *shard);
void wqpool_schedule_reap(struct wqpool_shard *shard);
void wqpool_request_reap(struct wqpool_shard *shard);
void wqpool_start_watching(struct wqpool_shard *shard);

static inline void wqpool_add_searching(struct wqpool_shard *shard, int change)
{
	lockdep_assert_held(&shard->lock);
	WRITE_ONCE(shard->searching, shard->searching + change);
}

static inline void wqpool_start_tick(struct wqpool_shard *shard)
{
	if (shard->ticking)
		return;
	shard->ticking = true;
	hrtimer_start(&shard->tick, WQPOOL_TICK_NS, HRTIMER_MODE_REL_HARD);
}

static inline bool wqpool_has_free_slot(const struct wqpool_shard *shard)
{
	return shard->running < shard->slots;
}

/* It has a free slot, or has yet to ask for one. */
static inline bool wqpool_may_start(const struct wqpool_shard *shard)
{
	return wqpool_has_free_slot(shard) || (shard->local && !shard->wants_slot);
}

static inline bool wqpool_is_runnable(const struct wqpool_worker *worker)
{
	return worker && task_is_running(worker->thread);
}

/*
 * A second worker on the same CPU gains nothing unless the first blocks. Where
 * tasks have lately done so, one is kept ready.
 */
static inline bool wqpool_lead_suffices(const struct wqpool_shard *shard)
{
	return wqpool_is_runnable(shard->lead) &&
	       (!shard->wary_runs || wqpool_is_runnable(shard->backup));
}

/* One queue gets a searcher for each task, as far as slots and CPUs go. A CPU's needs one. */
static inline bool wqpool_has_searchers(const struct wqpool_shard *shard)
{
	return shard->searching &&
	       (shard->per_cpu || shard->searching >= shard->queued ||
		shard->searching + shard->running >= min(shard->slots, num_online_cpus()));
}

/* wqpool_kick(), but for waking the thread that this returns, if any. */
static __always_inline struct task_struct *wqpool_appoint_searcher(struct wqpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (!shard->queued)
		return NULL;
	/* Whatever holds the queue up here, another CPU may be able to help. */
	if (shard->local)
		wqpool_start_tick(shard);
	if (wqpool_has_searchers(shard) || !wqpool_may_start(shard))
		return NULL;
	if (!wqpool_lead_suffices(shard))
		return wqpool_pop_idle(shard);
	wqpool_start_tick(shard);
	return NULL;
}

/*
 * Kick and unlock, between wqpool_enter() and wqpool_leave(). A wake-up takes
 * longer than many tasks, so it is done without the lock; RCU keeps the thread.
 */
static __always_inline void wqpool_kick_and_unlock(struct wqpool_shard *shard)
	__releases(&shard->lock)
{
	struct task_struct *thread = wqpool_appoint_searcher(shard);
	bool invite = wqpool_backlog(shard) > shard->help_above && shard->need == NEED_NONE;

	if (unlikely(invite))
		wqpool_set_need(shard, NEED_IDLE_CPU);
	raw_spin_unlock(&shard->lock);
	if (thread)
		wake_up_process(thread);
	if (unlikely(invite))
		wqpool_invite_helper(shard);
}

#endif /* WQPOOL_WAKE_H */
