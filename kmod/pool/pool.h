/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a pool is made of. Documentation/design.rst has the whole picture.
 *
 * A shard is a queue with workers of its own. A budget is the capacity and the
 * depth that some shards share:
 *
 *	one queue	1 shard			1 budget
 *	WQPOOL_LOCAL	a shard for each CPU	1 budget
 *	WQPOOL_PINNED	a shard for each CPU	a budget for each CPU
 *
 * What guards each field, with the locks in the order in which they nest:
 *
 * G: wqpool_list_mutex
 * M: pool->mutex
 * E: pool->epoch_lock
 * P: pool->lock
 * B: budget->lock
 * S: shard->lock. Only home.c holds two
 * F: pool->flush_lock
 * I: set at creation, then constant
 * A: atomic, or a hint that needs no lock
 * W: the worker itself
 *
 * A "*" marks a field that is also read without its lock.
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
#include <linux/workqueue.h>

#include "compat.h"
#include "debug.h"
#include "spin.h"
#include "task.h"

#undef pr_fmt
#define pr_fmt(fmt) "wqpool: " fmt

/* pool->closed_by */
#define CLOSED_BY_DRIVER	BIT(0)
#define CLOSED_BY_ADMIN		BIT(1)

#define WQPOOL_PER_CPU		(WQPOOL_LOCAL | WQPOOL_PINNED)
/* For a call that takes a CPU: the caller's. */
#define WQPOOL_THIS_CPU		(-1)

#define WQPOOL_RUNNER_BITS	6
#define WQPOOL_BATCH_TASKS	32

struct wqpool_settings {
	unsigned int capacity;
	unsigned int queue_depth;
	unsigned int min_workers;
	unsigned int max_waiters;
	unsigned int idle_timeout_ms;
	unsigned int stall_timeout_ms;
};

struct wqpool {
	/* What tasks read, and seldom changes. */
	unsigned int flags;			/* I */
	unsigned int cpu_mask;			/* I: turns a CPU into an index of shards[] */
	unsigned int nr_shards;			/* I */
	u8 closed_by;				/* P* */
	bool dying;				/* P*: destroy has begun */
	bool timing;				/* A */
	struct wqpool_settings limits;		/* P* */
	struct list_head drainers;		/* F* */
	u32 id;					/* I: see home.c */

	atomic_t nr_needy ____cacheline_aligned_in_smp;	/* A: shards that need help */

	spinlock_t epoch_lock ____cacheline_aligned_in_smp; /* one flush at a time counts runs */
	u32 epoch;				/* E: flushes so far */
	raw_spinlock_t flush_lock;		/* taken under a shard's lock */
	struct list_head flushes;		/* F*: oldest first */

	raw_spinlock_t lock;			/* for the P fields */
	atomic_t nr_waiters;			/* A: submitters asleep */
	atomic_t warned_closed;			/* A */
	atomic_t warned_reclaim;		/* A */
	bool spawn_failed;			/* A: at the last try */
	bool is_default;			/* I */

	struct mutex mutex;			/* for the M fields */
	int nice;				/* M* */
	unsigned int fifo_priority;		/* M* */
	bool has_cpus;				/* M: or else cpus follows the kernel's isolation */
	cpumask_var_t cpus;			/* M */
	struct ida worker_ids;

	void (*on_oops)(struct wqpool *pool, struct wqpool_task *task);	/* I */
	int (*invoke_fn)(void *arg);					/* I */
	void (*on_room)(struct wqpool *pool);				/* I */
	void *(*worker_init)(struct wqpool *pool, int node);		/* I */
	void (*worker_exit)(struct wqpool *pool, void *data);		/* I */
	void *priv;							/* I */
	struct work_struct room_work;		/* calls on_room */
	void (*on_change)(struct wqpool *pool);	/* P: hears of a close and of new limits */
	struct list_head node;			/* G */
	void *observer_data;			/* G */
	char name[WQPOOL_NAME_LEN + 12];	/* I: with room for a suffix */
	struct rcu_head rcu;
#ifdef CONFIG_LOCKDEP
	struct lock_class_key lockdep_key;
	struct lockdep_map lockdep_map;
#endif
	struct wqpool_shard *shards[] ____cacheline_aligned_in_smp; /* I */
};

/* See credit.c for the depth, and slots.c for the capacity. */
struct wqpool_budget {
	/* What tasks read. */
	struct list_head sleepers;		/* B*: submitters, oldest first */
	struct list_head want_first_slot;	/* B*: shards that run nothing, oldest first */
	struct list_head want_another_slot;	/* B: the others that wait for a slot */
	unsigned int nr_want_slot;		/* B*: on either list */
	bool overdrawn;				/* B*: wqpool_queue() needs no credit */
	bool refused;				/* B*: on_room is owed */

	raw_spinlock_t lock ____cacheline_aligned_in_smp; /* for the B fields */
	u64 charged;				/* B: the sum of the shards' */
	u64 finished;				/* B: the sum of the shards' finished_seen */
	unsigned int slots_charged;		/* B: the sum of the shards' */
	struct wqpool *pool;			/* I */
	struct wqpool_shard **shards;		/* I */
	unsigned int nr_shards;			/* I */
};

/* How much a shard of a WQPOOL_LOCAL pool needs the workers of others: see help.c. */
enum wqpool_need {
	NEED_NONE,
	NEED_IDLE_CPU,
	NEED_ANY_WORKER,
};

struct wqpool_shard {
	/* The queue. */
	raw_spinlock_t lock;			/* for the S fields */
	unsigned int queued;			/* S*: tasks in it, without the stand-ins */
	struct list_head queue;			/* S */
	u64 accepted;				/* S* */
	u64 finished;				/* S*: runs that ended or were cancelled */
	u32 next_ticket;			/* S */
	unsigned int busy;			/* S: its tasks that run, on whichever worker */
	unsigned int running;			/* S*: its workers that use a slot */
	unsigned int searching;			/* S*: its workers that will look at it */
	struct wqpool_worker *lead;		/* S: the last of them to take a slot */

	struct wqpool_worker *backup;		/* S: the one before */
	unsigned int wary_runs;			/* S: left until a blocked task is forgotten */
	unsigned int old_runs;			/* S: unfinished, of earlier epochs */
	unsigned int unreported;		/* S: old runs that finished: see flush.c */
	u32 unreported_epoch;			/* S */
	bool taken;				/* S: a task, since the last tick */
	bool taken_here;			/* S: and by a worker of its own */
	bool slot_granted;			/* S: and not yet used */
	struct list_head batches;		/* S */
	unsigned int task_ns;			/* S: an estimate, or 0 */
	unsigned int last_sample_ns;		/* S */
	unsigned int help_above;		/* S: the backlog that is worth moving */
	unsigned int behind;			/* S*: held only until those ahead have started */
	struct wqpool_spin worker_spin;		/* A */
	struct wqpool_spin waiter_spin;		/* A */

	/* What tasks read, and seldom changes. */
	struct wqpool *pool ____cacheline_aligned_in_smp; /* I */
	struct wqpool_budget *budget;		/* I */
	s64 id;					/* I: in the state of its tasks */
	u64 credit;				/* B and S: a submit fits below this many runs */
	u64 charged;				/* B and S: places that the budget counts as ours */
	unsigned int slots;			/* B and S*: a run may start while fewer run */
	unsigned int slots_charged;		/* B and S */
	u32 epoch;				/* S */
	bool per_cpu;				/* I */
	bool local;				/* I: it shares its budget and its work */
	bool ticking;				/* S */
	bool wants_slot;			/* B and S: on one of the budget's lists */
	enum wqpool_need need;			/* S* */

	/* The runs in progress of the tasks whose home this is, by address. */
	DECLARE_HASHTABLE(runners, WQPOOL_RUNNER_BITS) ____cacheline_aligned_in_smp; /* S */

	struct list_head idle;			/* S: the stack; newest first */
	unsigned int nr_idle;			/* S* */
	unsigned int waking_cpu;		/* S: that last took a worker off it */
	u32 waker_changes;			/* S: a bit for each time, set if that changed */
	unsigned int nr_paused;			/* S */
	unsigned int nr_stranded;		/* S */
	unsigned int nr_frozen;			/* S: searchers that sit out a freeze */
	unsigned int reserve;			/* S*: workers that are never reaped */
	bool invited;				/* S*: to help another shard */
	bool wake_owed;				/* S: no worker was idle when one was wanted */
	bool spawning;				/* S: spawn_work will look again */
	bool reaping;				/* S: so will reap_work */
	bool watching;				/* S: and watch_work */
	bool stopping;				/* S: destroy has drained the pool */
	bool on_own_cpu;			/* M*: its workers are bound to ->cpu */
	unsigned int cpu;			/* I */
	unsigned int still_ticks;		/* S: since a worker of its own took a task */
	unsigned int stuck_ticks;		/* S: since any worker did */
	unsigned int invitations;		/* A: since a helper last came */
	unsigned int grant_ticks;		/* S: since a slot was granted */
	unsigned int lost_grants;		/* S: taken back unused, in a row */
	unsigned int last_served;		/* S: the starved shard that it last helped */
	u64 finished_seen;			/* B and S */
	struct list_head slot_node;		/* B */
	struct list_head reserved;		/* S: tasks in PHASE_RESERVED */
	struct list_head aside;			/* S: held tasks that destroy will queue */
	struct wqpool_task *last_urgent;	/* S: the newest, until it starts */
	u32 passed_ticket;			/* S: of the task that urgent ones last passed */
	unsigned int passes;			/* S: how many did */
	struct list_head workers;		/* M */
	struct wqpool_stats totals;		/* S: those not derived from the above */

	struct hrtimer tick;
	struct delayed_work spawn_work;
	struct delayed_work reap_work;
	struct delayed_work watch_work;
	struct rcu_head rcu;

	/* Of a WQPOOL_LOCAL pool, only the first shard's is used. */
	struct wqpool_budget own_budget ____cacheline_aligned_in_smp;
};

/* Why a worker that is neither idle nor running a task is off its CPU. */
enum wqpool_cpu_wait {
	CPU_WAIT_NONE,
	CPU_WAIT_WOKEN,		/* in shard->searching */
	CPU_WAIT_PAUSED,	/* in shard->nr_paused */
	CPU_WAIT_STRANDED,	/* in shard->nr_stranded: either, for too long to count on */
};

/* Posted tasks that a worker has taken in one go: see batch.c. */
struct wqpool_batch {
	atomic_t cursor;			/* A: the one that runs, or BATCH_RECALLED */
	unsigned int count;			/* S: 0 for no batch */
	struct list_head node;			/* S */
	struct {
		struct wqpool_task *task;
		int (*fn)(struct wqpool_task *task);
	} entries[WQPOOL_BATCH_TASKS];		/* S, W to read */
};

/*
 * Off the thread's stack, so that it outlives an oops. Three shards guard its
 * fields. They are the same unless it helps another, or its task has been
 * queued on another while it runs.
 */
struct wqpool_worker {
	struct wqpool *pool;			/* I */
	struct wqpool_shard *shard;		/* I: its own */
	struct task_struct *thread;		/* I */
	void *data;				/* I: from worker_init */

	/* Under the lock of ->source, whose task it runs. */
	struct wqpool_shard *source;		/* changed under the old one's lock */
	struct wqpool_run run;
	u32 epoch;
	u64 queued_ns;				/* 0 if not timed */
	unsigned long run_since;
	bool stalled;

	/* Under the lock of ->listed_on, the task's home. */
	struct wqpool_shard *listed_on;		/* changed under the old and the new one's */
	struct hlist_node runner_node;
	struct hlist_head waiters;
	struct list_head parked;		/* the task's next run */

	/* Under the lock of its own. */
	unsigned long since;			/* the start of its idle time or cpu_wait */
	enum wqpool_cpu_wait cpu_wait;
	bool retired;				/* also read without it */
	bool idle;				/* on the idle stack, or about to be put there */
	struct list_head idle_node;

	unsigned int runs;			/* W */
	unsigned int next_sample;		/* W: the value of ->runs at which one is timed */
	unsigned int turn_runs;			/* W: the value of ->runs when its turn began */
	unsigned long turn_since;		/* W */
	struct wqpool_batch batch;

	struct list_head node;			/* M */
	struct list_head manager_node;		/* whoever is spawning or joining it */
	struct completion *started;		/* I: valid until completed; may be NULL */
	int (*main)(struct wqpool_worker *worker); /* I */
	int id;					/* I */
};

/* Of a pool or of a budget. */
#define wqpool_for_each_shard(shard, owner)						\
	for (unsigned int __i = 0; ((shard) = ({					\
		typeof(owner) __owner = (owner);					\
											\
		__i < __owner->nr_shards ? __owner->shards[__i] : NULL;			\
	})); __i++)

/* The budget of the shard at *@index, which moves on to the first shard of the next. */
static inline struct wqpool_budget *wqpool_next_budget(struct wqpool *pool, unsigned int *index)
{
	struct wqpool_budget *budget;

	if (*index >= pool->nr_shards)
		return NULL;
	budget = pool->shards[*index]->budget;
	*index += budget->nr_shards;
	return budget;
}

#define wqpool_for_each_budget(budget, pool) \
	for (unsigned int __b = 0; ((budget) = wqpool_next_budget(pool, &__b));)

/*
 * Interrupts stay off for the whole of a call that may queue or end a task. That
 * holds off the RCU grace period that frees a pool, whose owner may destroy it as
 * soon as the task has run. Preemption is off as well, because turning interrupts
 * back on does not preempt, and a worker that we woke may outrank us.
 */
static __always_inline unsigned long wqpool_enter(void)
{
	unsigned long flags;

	preempt_disable();
	local_irq_save(flags);
	return flags;
}

static __always_inline void wqpool_leave(unsigned long flags)
{
	local_irq_restore(flags);
	preempt_enable();
}

/*
 * Sparse cannot follow a function that returns either a locked shard or NULL. So that
 * returns the shard through the first of these, and its caller tests it with the second.
 */
static inline struct wqpool_shard *wqpool_still_locked(struct wqpool_shard *shard)
{
	__release(&shard->lock);
	return shard;
}

static __always_inline bool wqpool_got_lock(struct wqpool_shard *shard)
{
	if (!shard)
		return false;
	__acquire(&shard->lock);
	return true;
}

static inline u64 wqpool_unfinished(const struct wqpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	return shard->accepted - shard->finished;
}

/* The tasks that could start if there were workers for them. Only a hint without the lock. */
static inline unsigned int wqpool_backlog(const struct wqpool_shard *shard)
{
	unsigned int queued = READ_ONCE(shard->queued);

	/* Or else those ahead are parked, and a helper would find nothing to do. */
	return queued ? queued + READ_ONCE(shard->behind) : 0;
}

/* If so, whoever frees a place must tell the budget at once. */
static inline bool wqpool_room_is_awaited(const struct wqpool_budget *budget)
{
	return !list_empty(&budget->sleepers) || READ_ONCE(budget->refused);
}

static inline unsigned int wqpool_nr_workers(const struct wqpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	return shard->running + shard->searching + shard->nr_paused + shard->nr_stranded +
	       shard->nr_idle;
}

static inline bool wqpool_is_closed(const struct wqpool *pool)
{
	return READ_ONCE(pool->closed_by);
}

#endif /* WQPOOL_POOL_H */
