/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * wqpool: a capacity-limited pool of kernel threads.
 *
 * Documentation/driver-guide.rst shows the way in. Each call is documented
 * where it is defined, in kmod/pool/ or kmod/features/.
 */
#ifndef _LINUX_WQPOOL_H
#define _LINUX_WQPOOL_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/container_of.h>
#include <linux/err.h>
#include <linux/limits.h>
#include <linux/list.h>
#include <linux/spinlock_types.h>
#include <linux/timer.h>
#include <linux/types.h>

struct cpumask;
struct device;
struct wqpool;
struct wqpool_hooks;

#define WQPOOL_UNLIMITED	UINT_MAX
#define WQPOOL_MAX_WORKERS	4096U
#define WQPOOL_NAME_LEN		64	/* with the NUL */

/**
 * enum wqpool_flags - options for &wqpool_config.flags
 * @WQPOOL_NO_QUEUE: depth 0: a submit hands its task over or waits
 * @WQPOOL_NONBLOCKING: a submit never sleeps
 * @WQPOOL_IDLE_FIFO: wake the worker that has been idle longest
 * @WQPOOL_NO_SPIN: neither workers nor waiters poll before they sleep
 * @WQPOOL_FREEZABLE: no task starts while the system is frozen
 * @WQPOOL_MEM_RECLAIM: keep a worker in reserve, so that progress needs no memory
 * @WQPOOL_SYSFS: root may change the pool's settings in sysfs
 * @WQPOOL_TIMING: measure queue waits and run times from the start
 * @WQPOOL_ORDERED: one task at a time, as queued: the capacity is 1 for good
 * @WQPOOL_LOCAL: a queue for each CPU. A task starts where it was queued, unless
 *	it would wait there while another CPU is idle
 * @WQPOOL_PINNED: a queue for each CPU. A task starts only where it was queued,
 *	and capacity, queue_depth and min_workers count for each CPU
 *
 * The last three exclude each other. With none of them, a pool has one queue.
 */
enum wqpool_flags {
	WQPOOL_NO_QUEUE		= BIT(0),
	WQPOOL_NONBLOCKING	= BIT(1),
	WQPOOL_IDLE_FIFO	= BIT(2),
	WQPOOL_NO_SPIN		= BIT(3),
	WQPOOL_FREEZABLE	= BIT(4),
	WQPOOL_MEM_RECLAIM	= BIT(5),
	WQPOOL_SYSFS		= BIT(6),
	WQPOOL_TIMING		= BIT(7),
	WQPOOL_ORDERED		= BIT(8),
	WQPOOL_LOCAL		= BIT(9),
	WQPOOL_PINNED		= BIT(10),
};

/**
 * struct wqpool_task - a unit of work, embedded in its owner's object
 * @fn: what to run; returns 0 or a negative errno
 */
struct wqpool_task {
	int (*fn)(struct wqpool_task *task);
	/* private: see kmod/pool/task.h */
	atomic64_t state;
	struct list_head node;
	const struct wqpool_hooks *hooks;
	u32 ticket;
	u32 epoch;
	u64 queued_ns;
	struct hlist_head waiters;
};

/**
 * struct wqpool_config - how to build a pool; all zeroes gives a good one
 * @capacity: most tasks running at once. 0: the online CPUs;
 *	%WQPOOL_UNLIMITED: %WQPOOL_MAX_WORKERS. 0 or 1 with %WQPOOL_ORDERED
 * @queue_depth: tasks accepted beyond @capacity, or %WQPOOL_UNLIMITED. 0: 1024
 * @min_workers: workers started by wqpool_create() and never reaped. 0: none,
 *	or one with %WQPOOL_MEM_RECLAIM or @worker_init
 * @max_waiters: submitters allowed to sleep. 0: any number
 * @idle_timeout_ms: idle time that retires a worker, or %WQPOOL_UNLIMITED. 0: 1000
 * @flags: &enum wqpool_flags
 * @on_oops: called from another thread when a task has killed its worker. It
 *	runs as a %WQ_MEM_RECLAIM work item and must not wait on the pool. Its
 *	task is only an address unless the owner knows that it lives
 * @invoke_fn: the function that wqpool_invoke() runs
 * @nice: the workers' nice value, -20 to 19
 * @fifo_priority: 1 to 99 makes the workers %SCHED_FIFO; @nice must then be 0
 * @cpus: where the workers may run; copied. %NULL: any CPU that is not isolated,
 *	and with %WQPOOL_PINNED those too
 * @stall_timeout_ms: run time after which a task is reported in the kernel
 *	log, or %WQPOOL_UNLIMITED. 0: 30000
 * @on_room: follows each %-EAGAIN, as soon as there is room again or the pool is
 *	closed, which may be before the refused call returns. One call may stand for
 *	many refusals, and another producer may take the room first. It runs as
 *	@on_oops does, on any CPU and never beside itself, and may submit but must
 *	not sleep for room
 * @worker_init: makes a worker's state before its thread starts, on NUMA node
 *	@node or %NUMA_NO_NODE. It runs in process context, first within
 *	wqpool_create(), and for several workers at once. %NULL or an ERR_PTR()
 *	fails the worker's start
 * @worker_exit: frees that state once the thread is gone, also after an oops, or
 *	if it could not be started. It must keep to the same rules as @on_oops
 * @priv: for the callbacks, which get it from wqpool_priv()
 */
struct wqpool_config {
	unsigned int capacity;
	unsigned int queue_depth;
	unsigned int min_workers;
	unsigned int max_waiters;
	unsigned int idle_timeout_ms;
	unsigned int flags;
	void (*on_oops)(struct wqpool *pool, struct wqpool_task *task);
	int (*invoke_fn)(void *arg);
	int nice;
	unsigned int fifo_priority;
	const struct cpumask *cpus;
	unsigned int stall_timeout_ms;
	void (*on_room)(struct wqpool *pool);
	void *(*worker_init)(struct wqpool *pool, int node);
	void (*worker_exit)(struct wqpool *pool, void *data);
	void *priv;
};

/**
 * struct wqpool_stats - a snapshot of a pool
 * @closed: the pool refuses submits
 * @capacity: most tasks running at once
 * @workers: threads; those neither busy nor idle are looking for a task
 * @busy: tasks running
 * @idle: workers asleep on the idle stack
 * @queued: tasks accepted and not yet started
 * @waiters: submitters asleep
 * @submitted: runs accepted: @completed + @cancelled + @busy + @queued
 * @completed: runs that have ended
 * @failed: the part of @completed that returned an error or oopsed
 * @cancelled: accepted runs removed before they started
 * @rejected: submits refused, for any reason but %EALREADY
 * @spawned: workers started
 * @reaped: workers retired for being idle or surplus
 * @oopsed: workers killed by their task
 * @stalled: runs reported for passing the stall timeout
 * @timed: the part of @completed that was submitted while timing was on. It is
 *	halved, along with @wait_ns and @run_ns, when either of those reaches 2^63
 * @wait_ns: total time that those runs spent queued
 * @wait_max_ns: the longest such wait
 * @run_ns: total time that those runs took
 * @run_max_ns: the longest such run
 */
struct wqpool_stats {
	bool closed;
	unsigned int capacity;
	unsigned int workers;
	unsigned int busy;
	unsigned int idle;
	unsigned int queued;
	unsigned int waiters;
	u64 submitted;
	u64 completed;
	u64 failed;
	u64 cancelled;
	u64 rejected;
	u64 spawned;
	u64 reaped;
	u64 oopsed;
	u64 stalled;
	u64 timed;
	u64 wait_ns;
	u64 wait_max_ns;
	u64 run_ns;
	u64 run_max_ns;
};

/* Pools */

__printf(2, 3)
struct wqpool *wqpool_create(const struct wqpool_config *config, const char *namefmt, ...);
__printf(3, 4)
struct wqpool *devm_wqpool_create(struct device *dev, const struct wqpool_config *config,
				  const char *namefmt, ...);
void wqpool_destroy(struct wqpool *pool);
struct wqpool *wqpool_default(void);
const char *wqpool_name(const struct wqpool *pool);
void *wqpool_priv(const struct wqpool *pool);

void wqpool_close(struct wqpool *pool);
void wqpool_reopen(struct wqpool *pool);
int wqpool_resize(struct wqpool *pool, unsigned int capacity);
int wqpool_set_nice(struct wqpool *pool, int nice);
int wqpool_set_fifo(struct wqpool *pool, unsigned int priority);
int wqpool_set_cpus(struct wqpool *pool, const struct cpumask *cpus);
void wqpool_set_timing(struct wqpool *pool, bool on);
void wqpool_get_stats(struct wqpool *pool, struct wqpool_stats *stats);

/* Tasks */

#define WQPOOL_TASK_INIT(_fn)		{ .fn = (_fn) }
#define DEFINE_WQPOOL_TASK(name, _fn)	struct wqpool_task name = WQPOOL_TASK_INIT(_fn)

/**
 * wqpool_task_init() - prepare a task for its first submit
 * @task: a task that is not queued; it may live on the stack
 * @fn: what to run
 *
 * Context: Any.
 */
static inline void wqpool_task_init(struct wqpool_task *task, int (*fn)(struct wqpool_task *task))
{
	/* A running task may do this to itself while wqpool_wait() reads these two. */
	WRITE_ONCE(task->fn, fn);
	atomic64_set(&task->state, 0);
	INIT_HLIST_HEAD(&task->waiters);
}

int devm_wqpool_task_init(struct device *dev, struct wqpool *pool, struct wqpool_task *task,
			  int (*fn)(struct wqpool_task *task));

int __must_check wqpool_submit(struct wqpool *pool, struct wqpool_task *task);
int __must_check wqpool_submit_timeout(struct wqpool *pool, struct wqpool_task *task, long timeout);
int __must_check wqpool_try_submit(struct wqpool *pool, struct wqpool_task *task);
unsigned int __must_check wqpool_submit_batch(struct wqpool *pool, struct wqpool_task *const *tasks,
					      unsigned int count);
bool wqpool_queue(struct wqpool *pool, struct wqpool_task *task);
bool wqpool_queue_on(struct wqpool *pool, int cpu, struct wqpool_task *task);
bool wqpool_queue_urgent(struct wqpool *pool, struct wqpool_task *task);
void wqpool_post(struct wqpool *pool, struct wqpool_task *task,
		 int (*fn)(struct wqpool_task *task));
int __must_check wqpool_invoke(struct wqpool *pool, void *arg);
bool wqpool_pending(const struct wqpool_task *task);

bool wqpool_cancel(struct wqpool *pool, struct wqpool_task *task);
bool wqpool_cancel_sync(struct wqpool *pool, struct wqpool_task *task);
bool wqpool_disable(struct wqpool *pool, struct wqpool_task *task);
bool wqpool_disable_sync(struct wqpool *pool, struct wqpool_task *task);
bool wqpool_enable(struct wqpool_task *task);

void wqpool_wait(struct wqpool *pool, struct wqpool_task *task);
void wqpool_flush(struct wqpool *pool);
int wqpool_drain(struct wqpool *pool, long timeout);

/* From inside a task */

struct wqpool *wqpool_current(void);
struct wqpool_task *wqpool_current_task(void);
void *wqpool_worker_data(void);
bool wqpool_cancelled(void);
int wqpool_usleep(u64 usecs);
int wqpool_msleep(unsigned int msecs);

/* Delayed tasks */

/**
 * struct wqpool_delayed_task - a task that a timer queues
 * @task: what the function is given. The calls that cancel, disable, enable or
 *	test a task all take it, and see an armed timer as a pending run
 */
struct wqpool_delayed_task {
	struct wqpool_task task;
	/* private: */
	struct timer_list timer;
};

void __wqpool_delayed_expire(struct timer_list *timer);

#define WQPOOL_DELAYED_TASK_INIT(_fn) {						\
	.task = WQPOOL_TASK_INIT(_fn),						\
	.timer = __TIMER_INITIALIZER(__wqpool_delayed_expire, TIMER_IRQSAFE),	\
}

#define DEFINE_WQPOOL_DELAYED_TASK(name, _fn) \
	struct wqpool_delayed_task name = WQPOOL_DELAYED_TASK_INIT(_fn)

static inline struct wqpool_delayed_task *to_wqpool_delayed_task(struct wqpool_task *task)
{
	return container_of(task, struct wqpool_delayed_task, task);
}

void wqpool_delayed_init(struct wqpool_delayed_task *dtask, int (*fn)(struct wqpool_task *task));
void wqpool_delayed_init_onstack(struct wqpool_delayed_task *dtask,
				 int (*fn)(struct wqpool_task *task));
void wqpool_delayed_destroy_onstack(struct wqpool_delayed_task *dtask);
int devm_wqpool_delayed_init(struct device *dev, struct wqpool *pool,
			     struct wqpool_delayed_task *dtask,
			     int (*fn)(struct wqpool_task *task));

bool wqpool_queue_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask,
			  unsigned long delay);
bool wqpool_mod_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask,
			unsigned long delay);
bool wqpool_queue_delayed_on(struct wqpool *pool, int cpu, struct wqpool_delayed_task *dtask,
			     unsigned long delay);
bool wqpool_mod_delayed_on(struct wqpool *pool, int cpu, struct wqpool_delayed_task *dtask,
			   unsigned long delay);
bool wqpool_cancel_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask);
bool wqpool_cancel_delayed_sync(struct wqpool *pool, struct wqpool_delayed_task *dtask);
void wqpool_flush_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask);
unsigned long wqpool_delayed_remaining(struct wqpool *pool, struct wqpool_delayed_task *dtask);

/* Groups */

/**
 * struct wqpool_group - tasks on one pool that are waited for and cancelled together
 * @pool: where its tasks run
 */
struct wqpool_group {
	struct wqpool *pool;
	/* private: */
	raw_spinlock_t lock;
	struct list_head queued;
	struct hlist_head running;
	struct hlist_head waiters;
	int (*last_fn)(struct wqpool_task *task);
	unsigned int unfinished;
	int error;
	bool cancelled;
};

/**
 * struct wqpool_group_task - a task that can be submitted to a group
 * @task: set up with wqpool_task_init(); every call on a task takes it
 */
struct wqpool_group_task {
	struct wqpool_task task;
	/* private: */
	struct wqpool_group *group;
	struct list_head node;
};

void wqpool_group_init(struct wqpool_group *group, struct wqpool *pool);
int __must_check wqpool_group_submit(struct wqpool_group *group, struct wqpool_group_task *gtask);
int wqpool_group_wait(struct wqpool_group *group);
int wqpool_group_error(struct wqpool_group *group);
void wqpool_group_cancel(struct wqpool_group *group);

int wqpool_parallel_for(struct wqpool *pool, unsigned long count,
			int (*fn)(unsigned long index, void *arg), void *arg);

/* Lanes */

/**
 * struct wqpool_lane - a queue within a pool, which takes turns with other lanes
 * @pool: where its tasks run
 */
struct wqpool_lane {
	struct wqpool *pool;
	/* private: see kmod/features/lane.c */
	struct wqpool_lane_task *front;
	struct list_head waiting;
	struct hlist_head running;
	struct hlist_head flushes;
	int shard;
	unsigned int nr_pending;
	unsigned int pins;
	u16 room;
	u16 pauses;
};

/**
 * struct wqpool_lane_task - a task that can be submitted to a lane
 * @task: set up with wqpool_task_init(); every call on a task takes it
 */
struct wqpool_lane_task {
	struct wqpool_task task;
	/* private: */
	struct wqpool_lane *lane;
	u64 number;
};

#define WQPOOL_LANE_BATCH 64U

void wqpool_lane_init(struct wqpool_lane *lane, struct wqpool *pool, unsigned int width);
void wqpool_lane_destroy(struct wqpool_lane *lane);
int __must_check wqpool_lane_submit(struct wqpool_lane *lane, struct wqpool_lane_task *ltask);
int __must_check wqpool_lane_try_submit(struct wqpool_lane *lane, struct wqpool_lane_task *ltask);
bool wqpool_lane_queue(struct wqpool_lane *lane, struct wqpool_lane_task *ltask);
unsigned int __must_check wqpool_lane_queue_batch(struct wqpool_lane *lane,
						  struct wqpool_lane_task *const *ltasks,
						  unsigned int count);
void wqpool_lane_flush(struct wqpool_lane *lane);
unsigned int wqpool_lane_cancel(struct wqpool_lane *lane,
				void (*removed)(struct wqpool_lane_task *ltask));
void wqpool_lane_pause(struct wqpool_lane *lane);
void wqpool_lane_pause_sync(struct wqpool_lane *lane);
void wqpool_lane_resume(struct wqpool_lane *lane);

/* Sequences */

/**
 * struct wqpool_sequence_task - a task that can be submitted to a sequence
 * @task: its address in traces. It needs no set-up, and is not for the calls that
 *	queue, wait for or cancel a task. After an oops in a sequence, on_oops gets
 *	an address that it must not follow: the done callback is the one to clean up
 */
struct wqpool_sequence_task {
	struct wqpool_task task;
	/* private: */
	struct wqpool_sequence *sequence;
	int (*fn)(struct wqpool_sequence_task *stask);
	struct list_head node;
	u64 number;
	int result;
	atomic_t progress;
	u8 lateness;
};

/**
 * struct wqpool_sequence - tasks that run in parallel, and are delivered in order
 * @pool: where its tasks and their callbacks run
 */
struct wqpool_sequence {
	struct wqpool *pool;
	/* private: see kmod/features/sequence.c */
	void (*done)(struct wqpool_sequence_task *stask, int result);
	unsigned int window;
	atomic64_t cancelled;
	struct wqpool_task courier;	/* keeps the above off the lock's cache line */
	raw_spinlock_t lock;
	bool refused;
	struct list_head tasks;
	u64 submitted;
	u64 taken;
	u64 delivered;
	struct hlist_head flushes;
	struct list_head sleepers;
};

void wqpool_sequence_init(struct wqpool_sequence *sequence, struct wqpool *pool,
			  unsigned int window,
			  void (*done)(struct wqpool_sequence_task *stask, int result));
int __must_check wqpool_sequence_submit(struct wqpool_sequence *sequence,
					struct wqpool_sequence_task *stask,
					int (*fn)(struct wqpool_sequence_task *stask));
int __must_check wqpool_sequence_try_submit(struct wqpool_sequence *sequence,
					    struct wqpool_sequence_task *stask,
					    int (*fn)(struct wqpool_sequence_task *stask));
void wqpool_sequence_finish(struct wqpool_sequence_task *stask, int result);
void wqpool_sequence_flush(struct wqpool_sequence *sequence);
void wqpool_sequence_cancel(struct wqpool_sequence *sequence);

#endif /* _LINUX_WQPOOL_H */
