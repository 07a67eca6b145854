/* SPDX-License-Identifier: GPL-2.0-only */
/* What the core offers to the layers above it, beyond <linux/wqpool.h>. None of it is exported. */
#ifndef WQPOOL_CORE_H
#define WQPOOL_CORE_H

#include "pool.h"
#include "waiter.h"

/* What a submit is refused for. */
enum wqpool_rules {
	RULES_SUBMIT,	/* a pool that is closed or full */
	RULES_ADMITTED,	/* a pool that is closed */
	RULES_QUEUE,	/* a pool that its driver has closed, unless the caller is its task */
	RULES_RESERVE,	/* that, or a pool that is being destroyed */
	RULES_SEEN_OPEN, /* nothing, as the pool was open earlier in this hold of the lock */
};

/* A task, and the terms on which it is submitted. */
struct wqpool_offer {
	struct wqpool_task *task;
	const struct wqpool_hooks *hooks;
	void *owner;		/* for the hooks and wqpool_refuse_sleepers() */
	const bool *cancelled;	/* if it leads to true, the offer gets -ECANCELED */
	int sleep_state;	/* TASK_RUNNING: do not sleep for room */
	long timeout;
	bool optional;		/* a refusal is not counted */
};

/* Hears of each pool under wqpool_list_mutex, and of its end with no lock held. */
struct wqpool_observer {
	int (*add)(struct wqpool *pool);
	void (*remove)(struct wqpool *pool);
};

extern struct mutex wqpool_list_mutex;
extern struct list_head wqpool_list;

/* pool.c */
__printf(2, 0)
struct wqpool *wqpool_vcreate(const struct wqpool_config *config, const char *namefmt,
			      va_list args);
void wqpool_set_observer(const struct wqpool_observer *observer);
int wqpool_default_init(void);
void wqpool_default_exit(void);

/* limits.c */
static inline unsigned int *wqpool_limit_at(struct wqpool_settings *limits, size_t offset)
{
	return (void *)limits + offset;
}

int wqpool_set_limit(struct wqpool *pool, size_t offset, unsigned int value);
void wqpool_set_closed(struct wqpool *pool, u8 closer, bool closed);

/* manager.c */
int wqpool_manager_init(void);
void wqpool_manager_exit(void);

/* hotplug.c */
int wqpool_hotplug_init(void);
void wqpool_hotplug_exit(void);

/* sched.c */
const struct cpumask *wqpool_restore_cpus(struct wqpool *pool);

/* run.c */
struct wqpool_shard *wqpool_lock_source(struct wqpool_worker *worker)
	__acquires(&worker->source->lock);

/* wait.c */
void wqpool_wait_for_runs(struct wqpool *pool, struct wqpool_task *task);

/* cancel.c. Between wqpool_enter() and wqpool_leave(). */
bool wqpool_remove(struct wqpool_shard *shard, struct wqpool_task *task, s64 disable);
bool wqpool_withdraw(struct wqpool *pool, struct wqpool_task *task, s64 disable);
void wqpool_interrupt_runs(struct wqpool *pool, const struct wqpool_hooks *hooks, void *owner);

/* submit.c */
int wqpool_submit_offer(struct wqpool *pool, int cpu, const struct wqpool_offer *offer);

/* submit.c. Between wqpool_enter() and wqpool_leave(). */
struct wqpool_shard *wqpool_pick_shard(struct wqpool *pool, int cpu);
void wqpool_count_refusal(struct wqpool_shard *shard, int err, enum wqpool_rules rules);
int wqpool_check_open(struct wqpool *pool, enum wqpool_rules rules);
void wqpool_unlock_shard(struct wqpool_shard *shard) __releases(&shard->lock);
int wqpool_submit_and_leave(struct wqpool_shard *shard, const struct wqpool_offer *offer,
			    enum wqpool_rules rules, unsigned long flags)
	__releases(&shard->lock);
int wqpool_try_post(struct wqpool *pool, struct wqpool_task *task,
		    int (*fn)(struct wqpool_task *task));

/* submit.c. Under the shard's lock, which wqpool_unlock_shard() must drop. */
void wqpool_post_locked(struct wqpool_shard *shard, struct wqpool_task *task,
			int (*fn)(struct wqpool_task *task));

/* hold.c. Likewise. */
int wqpool_reserve(struct wqpool_shard *shard, struct wqpool_task *task,
		   const struct wqpool_hooks *hooks, enum wqpool_rules rules);
void wqpool_accept_reserved(struct wqpool_shard *shard, struct wqpool_task *task);
void wqpool_accept_held(struct wqpool_shard *shard, struct wqpool_task *task);
void wqpool_queue_held(struct wqpool_shard *shard, struct wqpool_task *task);
void wqpool_set_aside(struct wqpool_shard *shard, struct wqpool_task *task);

/* admit.c */
bool wqpool_waiter_enter(struct wqpool *pool);
int wqpool_ask_to_sleep(struct wqpool *pool, const struct wqpool_offer *offer);
void wqpool_waiter_leave(struct wqpool *pool);
void wqpool_refuse_sleepers(struct wqpool *pool, void *owner);

/* chores.c */
void wqpool_announce_room(struct wqpool *pool);

/* slots.c */
bool wqpool_slot_is_wanted(struct wqpool_worker *worker);

/* home.c. With interrupts off. */
struct wqpool_shard *wqpool_home(struct wqpool *pool, s64 state);
struct wqpool_shard *wqpool_lock_home(struct wqpool *pool, struct wqpool_task *task);

/* current.c */
struct wqpool_worker *wqpool_current_worker(void);
void wqpool_interrupt(struct wqpool_run *run);
const void *wqpool_shown_fn(struct wqpool_run *run);

/*
 * From a task: say what it really runs and for which process. The label lasts
 * until the run ends or wqpool_unlabel(), and @what must stay readable for an RCU
 * grace period after.
 */
struct wqpool_label *wqpool_label(const void *fn, const char *what, pid_t client);

#endif /* WQPOOL_CORE_H */
