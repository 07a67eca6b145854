/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The inside of a pool. Documentation/design.rst has the whole picture.
 *
 * What guards each field:
 *
 * I: set at creation, then constant
 * A: atomic, changed with no lock
 * L: pool->lock
 * R: written under pool->lock, also read without it
 * M: pool->mutex
 * G: wqpool_list_mutex
 * W: the worker itself
 *
 * Lock order: wqpool_list_mutex, pool->mutex, pool->lock. The last is raw, and
 * nobody holds two pools' locks.
 *
 * The wake-up rule. Each worker is running a task, idle, paused to let another
 * thread have its CPU, or searching: awake and bound to look at the queue. While
 * a task could start, one must be searching or a spawn must be under way.
 * wqpool_kick() restores that, and is called by whoever may have broken it:
 *
 *  1. a submitter whose task leads the queue;
 *  2. a worker that leaves tasks behind, to run one or to pause;
 *  3. whoever makes room from outside: a resize, a cancel, a spawn, an oops;
 *  4. the watchdog, when a woken or paused worker gets no CPU: it is stranded.
 *
 * Submitters read ->searching and ->running without the lock. So whoever lowers
 * either, or raises the capacity, passes a full barrier before it decides that
 * the queue is empty.
 */
#ifndef WQPOOL_POOL_H
#define WQPOOL_POOL_H

#include <linux/cpumask.h>
#include <linux/export.h>
#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/swait.h>
#include <linux/workqueue.h>
#include <linux/wqpool.h>

#include "compat.h"
#include "debug.h"
#include "fifo.h"
#include "lane.h"

#undef pr_fmt
#define pr_fmt(fmt) "wqpool: " fmt

/*
 * task->state: a place, two flags, and above them the pool of a pending task or
 * the disable depth of an idle one. Only the claim is taken with no lock; a
 * pending task's other fields are L.
 */
enum wqpool_place {
	PLACE_NONE,	/* not pending, though it may be running */
	PLACE_CLAIMED,	/* a submitter is deciding, with interrupts off and waiting for no lock */
	PLACE_FIFO,	/* in pool->fifo */
	PLACE_PARKED,	/* worker->rerun: its last run has not ended */
	PLACE_LANE,	/* behind another task of its lane */
	PLACE_TIMER,	/* in pool->armed; not yet accepted */
	PLACE_STAND_IN,	/* not a task: it marks a sleeping submitter's position in pool->fifo */
};

#define STATE_PLACE	GENMASK(2, 0)
#define STATE_IN_GROUP	BIT(3)
#define STATE_IN_LANE	BIT(4)
#define STATE_DISABLE	BIT(5)	/* one level of disabling */

/* pool->gate: the number of runs ever accepted, above a closed bit. */
#define GATE_CLOSED	1
#define GATE_TICKET	2

/* pool->closed_by. The gate is closed while either is set. */
#define CLOSED_BY_DRIVER	BIT(0)
#define CLOSED_BY_ADMIN		BIT(1)

#define WQPOOL_BUSY_BITS 7

/* The longest poll: about the cost of sleeping and being woken from a deep idle state. */
#define WQPOOL_SPIN_NS	(30 * NSEC_PER_USEC)

struct wqpool_settings {
	unsigned int capacity;
	unsigned int queue_depth;
	unsigned int min_workers;
	unsigned int max_waiters;
	unsigned int idle_timeout_ms;
	unsigned int stall_timeout_ms;
};

struct wqpool {
	/* What each run reads, and seldom changes. */
	struct wqpool_settings limits;		/* R */
	struct list_head sleepers;		/* L: submitters, oldest first */
	struct list_head flushers;		/* L: and drainers */

	/* The workers' side, up to fifo.head. */
	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	unsigned int running;			/* R */
	unsigned int searching;			/* R */
	u64 completed;				/* L */
	u64 cancelled;				/* L */

	struct wqpool_fifo fifo;

	/* The submitters' side, from fifo.tail. */
	atomic64_t gate;			/* A */
	atomic64_t admit_until;			/* R: tickets below this are known to fit */
	unsigned int flags;			/* I */
	bool timing;				/* A */

	DECLARE_HASHTABLE(busy, WQPOOL_BUSY_BITS) ____cacheline_aligned_in_smp; /* L: by task */

	struct list_head idle;			/* L: the stack; newest first */
	unsigned int nr_idle;			/* L */
	unsigned int nr_paused;			/* L */
	unsigned int nr_stranded;		/* L */
	unsigned int nr_parked;			/* L: tasks in PLACE_PARKED */
	unsigned int nr_waiters;		/* L */
	struct wqpool_spin worker_spin;		/* L */
	struct wqpool_spin waiter_spin;		/* L */
	struct wqpool_spin standby_spin;	/* L */
	unsigned int doze_ns;			/* L */
	ktime_t doze_until;			/* L */
	u64 accepted_at_doze;			/* L */
	bool spawning;				/* L: spawn_work will look again */
	bool spawn_failed;			/* A: at its last try */
	bool reaping;				/* L: so will reap_work */
	bool watching;				/* L: and watch_work */
	u8 closed_by;				/* R */
	bool warned_closed;			/* L */
	atomic_t warned_reclaim;		/* A */
	bool dying;				/* R: destroy has begun */
	bool stopping;				/* L: and has drained the pool */
	struct hlist_head armed;		/* L: delayed tasks */
	struct hlist_head freeze_blockers;	/* L: waiters that the freezer is waiting for */
	struct swait_queue_head thaw;		/* workers that sit out a freeze */
	struct wqpool_stats totals;		/* L: those not derived from the above */

	struct delayed_work spawn_work;
	struct delayed_work reap_work;
	struct delayed_work watch_work;

	struct mutex mutex;			/* for the M fields */
	struct list_head workers;		/* M */
	int nice;				/* M, also read without it */
	unsigned int fifo_priority;		/* M, also read without it */
	bool has_cpus;				/* M: or else cpus follows the kernel's isolation */
	cpumask_var_t cpus;			/* M */
	struct ida worker_ids;

	void (*on_oops)(struct wqpool *pool, struct wqpool_task *task);	/* I */
	int (*invoke_fn)(void *arg);					/* I */
	void (*on_change)(struct wqpool *pool);	/* L */
	struct list_head node;			/* G */
	struct kobject *kobj;			/* G */
	char name[WQPOOL_NAME_LEN + 12];	/* I: with room for a suffix */
	struct rcu_head rcu;
#ifdef CONFIG_LOCKDEP
	struct lock_class_key lockdep_key;
	struct lockdep_map lockdep_map;
#endif
};

/* Why a worker that is neither idle nor running a task is off its CPU. */
enum wqpool_cpu_wait {
	CPU_WAIT_NONE,
	CPU_WAIT_WOKEN,		/* in pool->searching */
	CPU_WAIT_PAUSED,	/* in pool->nr_paused */
	CPU_WAIT_STRANDED,	/* in pool->nr_stranded: either, for too long to count on */
};

/* Off the thread's stack, so that it outlives an oops. */
struct wqpool_worker {
	struct wqpool *pool;			/* I */
	struct task_struct *thread;		/* I */

	/* The current run. The task may be freed by now: it is only an address. */
	struct wqpool_task *task;		/* L, W to read */
	int (*fn)(struct wqpool_task *task);	/* L, W to read */
	u64 ticket;				/* L */
	u64 queued_ns;				/* L, W to read: 0 if not timed */
	unsigned long since;			/* L: start of the run, idle time or cpu_wait */
	enum wqpool_cpu_wait cpu_wait;		/* L */
	struct hlist_node busy_node;		/* L */
	struct hlist_head waiters;		/* L */
	struct wqpool_task *rerun;		/* L */
	struct wqpool_group *group;		/* L */
	struct list_head group_node;		/* L */
	bool cancelled;				/* R */
	bool stalled;				/* L */
	bool napping;				/* W: in wqpool_usleep() */
	struct wqpool_label label;		/* W, and cleared under L */

	unsigned int runs;			/* W */
	u64 sample_ns;				/* W: since when it has run without a break */
	u64 sample_completed;			/* W: the pool's count at that time */
	unsigned int standby_ns;		/* W: the length of a window */
	unsigned int standby_windows;		/* W: left before it must take part again */

	bool retired;				/* R */
	bool idle;				/* L: on the idle stack, or about to be put there */
	struct list_head idle_node;		/* L */
	struct list_head node;			/* M */
	struct list_head batch_node;		/* whoever is spawning or joining it */
	struct completion *started;		/* I: valid until completed */
	int id;					/* I */
};

/* A thread that waits for something that happens under pool->lock. On its stack. */
struct wqpool_waiter {
	struct task_struct *thread;
	atomic_t state;
	int result;
	bool may_spin;
	bool pool_freezes;
	struct hlist_node run_node;		/* waiting for a run or a group */
	struct list_head node;			/* a sleeper or a flusher */
	struct hlist_node freeze_node;		/* in pool->freeze_blockers, or unhashed */
	/* What it waits for. With neither, that is the tasks at the front of the queue. */
	struct wqpool_task *task;
	struct wqpool_group *group;
};

extern struct mutex wqpool_list_mutex;
extern struct list_head wqpool_list;

static inline enum wqpool_place state_place(long state)
{
	return state & STATE_PLACE;
}

static inline struct wqpool *state_pool(long state)
{
	return (struct wqpool *)(state & ~(STATE_DISABLE - 1));
}

static inline long make_state(struct wqpool *pool, long place_and_flags)
{
	return (long)pool | place_and_flags;
}

/* A task's state, once any submitter has made up its mind. */
static inline long wqpool_settled_state(struct wqpool_task *task)
{
	/* Pairs with each release of a claim, as in publish(). */
	return atomic_long_cond_read_acquire(&task->state, VAL != PLACE_CLAIMED);
}

static inline u64 wqpool_accepted(const struct wqpool *pool)
{
	return (u64)atomic64_read(&pool->gate) / GATE_TICKET;
}

/* Runs that have ended or been cancelled. */
static inline u64 wqpool_finished(struct wqpool *pool)
{
	lockdep_assert_held(&pool->lock);
	return pool->completed + pool->cancelled;
}

static inline void wqpool_count_refusal(struct wqpool *pool, int err)
{
	lockdep_assert_held(&pool->lock);
	if (err && err != -EALREADY)
		pool->totals.rejected++;
}

static inline void wqpool_add_searching(struct wqpool *pool, int change)
{
	lockdep_assert_held(&pool->lock);
	WRITE_ONCE(pool->searching, pool->searching + change);
}

static inline unsigned int wqpool_nr_workers(struct wqpool *pool)
{
	lockdep_assert_held(&pool->lock);
	return pool->running + pool->searching + pool->nr_paused + pool->nr_stranded +
	       pool->nr_idle;
}

static inline bool wqpool_has_free_slot(const struct wqpool *pool)
{
	return READ_ONCE(pool->running) < READ_ONCE(pool->limits.capacity);
}

/* Would a queued task need wqpool_kick()? */
static inline bool wqpool_unattended(const struct wqpool *pool)
{
	return !READ_ONCE(pool->searching) && wqpool_has_free_slot(pool);
}

/* The worker that is running @task, by address and function. */
static inline struct wqpool_worker *wqpool_find_runner(struct wqpool *pool,
						       struct wqpool_task *task)
{
	struct wqpool_worker *worker;

	lockdep_assert_held(&pool->lock);
	if (!pool->running)
		return NULL;
	hash_for_each_possible(pool->busy, worker, busy_node, (unsigned long)task)
		if (worker->task == task && worker->fn == READ_ONCE(task->fn))
			return worker;
	return NULL;
}

/* A lockdep class for each task function, with nothing stored in the task. */
#ifdef CONFIG_LOCKDEP
extern const char *const wqpool_task_class_name;

#define DEFINE_TASK_LOCKDEP_MAP(map, fn) \
	struct lockdep_map map = STATIC_LOCKDEP_MAP_INIT(wqpool_task_class_name, fn)
#else
#define DEFINE_TASK_LOCKDEP_MAP(map, fn) \
	int map __maybe_unused = sizeof(fn)
#endif

/* submit.c */
bool wqpool_offer(struct wqpool *pool, struct wqpool_task *task);

/* admit.c */
void wqpool_enqueue(struct wqpool *pool, struct wqpool_task *task);
bool wqpool_may_queue(struct wqpool *pool, bool *warn);
void wqpool_warn_closed(struct wqpool *pool);
bool wqpool_queue_locked(struct wqpool *pool, struct wqpool_task *task);
int wqpool_submit_locked(struct wqpool *pool, struct wqpool_task *task, struct wqpool_group *group,
			 int sleep_state, long timeout);
bool wqpool_offer_locked(struct wqpool *pool, struct wqpool_task *task);
void wqpool_serve_sleepers(struct wqpool *pool);
void wqpool_reach_stand_in(struct wqpool *pool);
void wqpool_refuse_sleepers(struct wqpool_group *group);
bool wqpool_waiters_full(struct wqpool *pool);

/* worker.c */
int wqpool_worker_main(void *arg);
void wqpool_kick(struct wqpool *pool);
void wqpool_kick_and_unlock(struct wqpool *pool) __releases(&pool->lock);
void wqpool_push_idle(struct wqpool_worker *worker);
void wqpool_strand(struct wqpool_worker *worker);
void wqpool_end_run(struct wqpool_worker *worker, int result);
bool wqpool_search(struct wqpool *pool, bool (*ready)(void *arg), void *arg);

/* freeze.c */
void wqpool_heed_freezer(struct wqpool *pool);
void wqpool_wait_for_thaw(struct wqpool *pool) __must_hold(&pool->lock);
void wqpool_add_freeze_blocker(struct wqpool *pool, struct wqpool_waiter *waiter);
bool wqpool_advance_awaited_task(struct wqpool *pool);

/* spin.c, standby.c */
bool wqpool_cpu_is_spare(void);
bool wqpool_stand_by(struct wqpool_worker *worker);

/* manager.c */
extern struct workqueue_struct *wqpool_manager_wq;

int wqpool_manager_init(void);
void wqpool_manager_exit(void);
void wqpool_manager_setup(struct wqpool *pool);
int wqpool_spawn_needed(struct wqpool *pool);
void wqpool_request_spawn(struct wqpool *pool);
void wqpool_request_reap(struct wqpool *pool);
void wqpool_review_workers(struct wqpool *pool);
void wqpool_join(struct wqpool_worker *worker);
void wqpool_stop_workers(struct wqpool *pool);

/* watchdog.c */
void wqpool_watchdog_setup(struct wqpool *pool);
void wqpool_start_watching(struct wqpool *pool);

/* wait.c */
void wqpool_waiter_init(struct wqpool *pool, struct wqpool_waiter *waiter, bool may_spin);
int wqpool_waiter_sleep(struct wqpool *pool, struct wqpool_waiter *waiter, int state, long timeout,
			void (*give_up)(struct wqpool *pool, struct wqpool_waiter *waiter));
void wqpool_waiter_unlink(struct wqpool *pool, struct wqpool_waiter *waiter);
void wqpool_waiter_wake(struct wqpool *pool, struct wqpool_waiter *waiter, int result);
void wqpool_wake_all(struct wqpool *pool, struct hlist_head *waiters, int result);
void wqpool_wait_for_runs(struct wqpool *pool, struct wqpool_task *task);
void wqpool_notify_flushers(struct wqpool *pool, u64 ticket);
int wqpool_wait_empty(struct wqpool *pool, int state, long timeout);
bool wqpool_is_own_task(struct wqpool *pool, struct wqpool_task *task);
void wqpool_may_wait_for_fn(int (*fn)(struct wqpool_task *task));
void wqpool_may_wait_for_pool(struct wqpool *pool);
void wqpool_check_reclaim(struct wqpool *pool, bool backtrace);

/* A run has ended or been cancelled, and is counted so: its place is free. */
static inline void wqpool_release_place(struct wqpool *pool, u64 ticket)
{
	if (unlikely(!list_empty(&pool->sleepers)))
		wqpool_serve_sleepers(pool);
	if (unlikely(!list_empty(&pool->flushers)))
		wqpool_notify_flushers(pool, ticket);
}

/* cancel.c */
bool wqpool_remove(struct wqpool *pool, struct wqpool_task *task, long state, long new_state);
bool wqpool_withdraw(struct wqpool *pool, struct wqpool_task *task, long disable, bool any_pool);
void wqpool_interrupt(struct wqpool_worker *worker);

/* current.c */
struct wqpool_worker *wqpool_current_worker(void);
const void *wqpool_shown_fn(struct wqpool_worker *worker);

/* pool.c */
__printf(2, 0)
struct wqpool *wqpool_vcreate(const struct wqpool_config *config, const char *namefmt,
			      va_list args);
int wqpool_default_init(void);
void wqpool_default_exit(void);

/* limits.c */
static inline unsigned int *wqpool_limit_at(struct wqpool_settings *limits, size_t offset)
{
	return (void *)limits + offset;
}

bool wqpool_limits_valid(const struct wqpool_settings *limits, unsigned int flags);
int wqpool_set_limit(struct wqpool *pool, size_t offset, unsigned int value);
void wqpool_shut(struct wqpool *pool, u8 closer);
void wqpool_set_closed(struct wqpool *pool, u8 closer, bool closed);

/* sched.c */
int wqpool_sched_init(void);
void wqpool_sched_exit(void);
int wqpool_sched_setup(struct wqpool *pool, const struct wqpool_config *config);
void wqpool_adopt(struct wqpool_worker *worker);
void wqpool_disown(struct wqpool_worker *worker);
void wqpool_restore_cpus(struct wqpool *pool);

/* delayed.c */
bool wqpool_disarm(struct wqpool_task *task);
void wqpool_disarm_all(struct wqpool *pool);

/* group.c */
void wqpool_group_add(struct wqpool_group *group, struct wqpool_task *task);
void wqpool_group_started(struct wqpool_worker *worker, struct wqpool_task *task);
void wqpool_group_ended(struct wqpool_worker *worker, int result);
struct wqpool_group *wqpool_group_unlink(struct wqpool_task *task);
void wqpool_group_put(struct wqpool_group *group);
struct wqpool_task *wqpool_group_next(struct wqpool_group *group);

/* lane.c */
void wqpool_lane_leave(struct wqpool_task *task, long state);

/* invoke.c */
int wqpool_invoke_init(void);
void wqpool_invoke_exit(void);
void wqpool_invoke_oopsed(int (*fn)(struct wqpool_task *task), struct wqpool_task *task);

/* sysfs.c */
int wqpool_sysfs_init(void);
void wqpool_sysfs_exit(void);
int wqpool_sysfs_add(struct wqpool *pool);
void wqpool_sysfs_remove(struct wqpool *pool);

/* proc.c */
int wqpool_proc_init(void);
void wqpool_proc_exit(void);

#endif /* WQPOOL_POOL_H */
