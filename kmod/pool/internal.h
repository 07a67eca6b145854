/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls among the core's files. Each file calls only those that are listed after it. */
#ifndef WQPOOL_INTERNAL_H
#define WQPOOL_INTERNAL_H

#include "core.h"

/* limits.c */
bool wqpool_limits_valid(const struct wqpool_settings *limits, unsigned int flags);
void wqpool_apply_limits(struct wqpool *pool);
void wqpool_assign_reserve(struct wqpool *pool);
void wqpool_begin_dying(struct wqpool *pool);

/* watchdog.c */
void wqpool_watch_workers(struct work_struct *work);

/* manager.c */
int wqpool_spawn_needed(struct wqpool_shard *shard);
void wqpool_spawn_workers(struct work_struct *work);
void wqpool_reap_workers(struct work_struct *work);
void wqpool_join(struct wqpool_worker *worker);
void wqpool_stop_workers(struct wqpool *pool);

/* worker.c */
int wqpool_worker_main(struct wqpool_worker *worker);

/* sched.c */
extern struct cpumask wqpool_online_cpus;

int wqpool_sched_setup(struct wqpool *pool, const struct wqpool_config *config);
void wqpool_apply_cpus(struct wqpool *pool);
void wqpool_confine_workers(struct wqpool_shard *shard);
void wqpool_adopt(struct wqpool_worker *worker);
void wqpool_disown(struct wqpool_worker *worker);

/* visit.c */
void wqpool_begin_turn(struct wqpool_worker *worker);
void wqpool_give_others_a_turn(struct wqpool_worker *worker);
bool wqpool_help_others(struct wqpool_worker *worker);

/* run.c */
void wqpool_run_next(struct wqpool_worker *worker) __must_hold(&worker->source->lock);
void wqpool_end_oopsed_run(struct wqpool_worker *worker);

/* cancel.c */
void wqpool_cancel_reserved(struct wqpool *pool);

/* hold.c */
void wqpool_queue_set_aside(struct wqpool *pool);

/* tick.c */
enum hrtimer_restart wqpool_tick(struct hrtimer *timer);

/* admit.c */
int wqpool_admit(struct wqpool_shard *shard, const struct wqpool_offer *offer,
		 unsigned long flags);
void wqpool_settle(struct wqpool_shard *shard);
void wqpool_admit_stand_in(struct wqpool_shard *shard);
void wqpool_review_admission(struct wqpool_budget *budget);

/* credit.c. Under the budget's lock. */
s64 wqpool_room(struct wqpool_budget *budget);
void wqpool_update_charge(struct wqpool_shard *shard);
void wqpool_return_credit(struct wqpool_shard *shard);
void wqpool_call_in_credit(struct wqpool_budget *budget);
void wqpool_tell_refused(struct wqpool_budget *budget);
bool wqpool_lend_credit(struct wqpool_shard *shard);

/* slots.c */
void wqpool_trade_slots(struct wqpool_shard *shard, bool wants_one);
void wqpool_review_slots(struct wqpool_budget *budget);

/* help.c */
void wqpool_record_sample(struct wqpool_shard *shard, u64 task_ns);
unsigned int wqpool_batch_size(struct wqpool_shard *shard);
enum wqpool_need wqpool_assess_need(struct wqpool_shard *shard);
bool wqpool_worth_helping(struct wqpool_shard *shard);
void wqpool_set_need(struct wqpool_shard *shard, enum wqpool_need need);
void wqpool_invite_helper(struct wqpool_shard *shard);
struct wqpool_shard *wqpool_find_needy(struct wqpool_shard *helper, enum wqpool_need need);

/* home.c */
int wqpool_assign_ids(struct wqpool *pool);
void wqpool_forget_ids(struct wqpool *pool);
int wqpool_bring_home(struct wqpool_shard *shard, struct wqpool_task *task, s64 *state)
	__must_hold(&shard->lock);

/* stats.c */
void wqpool_add_times(struct wqpool_stats *totals, const struct wqpool_stats *more);

/* batch.c */
#define BATCH_RECALLED (-1)

void wqpool_take_batch(struct wqpool_worker *worker, unsigned int most);
void wqpool_recall_batch(struct wqpool_worker *worker);
void wqpool_recall_batches(struct wqpool_shard *shard);

/* flush.c */
void wqpool_note_old_runs(struct wqpool_shard *shard, u32 epoch, unsigned int count);
void wqpool_wake_drainers(struct wqpool *pool);
int wqpool_wait_empty(struct wqpool *pool, int state, long timeout);

/* freeze.c */
void wqpool_ignore_freezer(void);
void wqpool_heed_freezer(struct wqpool *pool);
void wqpool_wait_for_thaw(struct wqpool_shard *shard) __must_hold(&shard->lock);
void wqpool_add_freeze_blocker(struct wqpool_waiter *waiter);
void wqpool_remove_freeze_blocker(struct wqpool_waiter *waiter);
bool wqpool_advance_awaited_task(struct wqpool_shard *shard);

/* chores.c */
int wqpool_create_manager_wq(void);

/* current.c */
int wqpool_worker_entry(void *worker);

#endif /* WQPOOL_INTERNAL_H */
