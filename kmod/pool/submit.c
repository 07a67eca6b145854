// SPDX-License-Identifier: GPL-2.0-only
/* Submitting. While its credit lasts, that takes the lock of one shard and nothing else. */
#include "accept.h"
#include "wake.h"

/* The most tasks of wqpool_submit_batch() for one hold of the lock. */
#define BATCH_CHUNK 64

static __always_inline struct wqpool_shard *pick_shard(struct wqpool *pool, int cpu)
{
	if (cpu == WQPOOL_THIS_CPU ||
	    WARN_ONCE((unsigned int)cpu >= nr_cpu_ids, "wqpool: %s: no CPU %d\n", pool->name,
		      cpu) || !cpu_online(cpu))
		cpu = smp_processor_id();
	return pool->shards[cpu & pool->cpu_mask];
}

struct wqpool_shard *wqpool_pick_shard(struct wqpool *pool, int cpu)
{
	return pick_shard(pool, cpu);
}

static __always_inline void unlock_shard(struct wqpool_shard *shard) __releases(&shard->lock)
{
	struct wqpool_budget *budget = shard->budget;
	bool settle = wqpool_room_is_awaited(budget) ||
		      (wqpool_unfinished(shard) > shard->charged && !READ_ONCE(budget->overdrawn));

	wqpool_kick_and_unlock(shard);
	if (unlikely(settle))
		wqpool_settle(shard);
}

/* Unlock after accepting or removing tasks, and tell whoever needs to know. */
void wqpool_unlock_shard(struct wqpool_shard *shard) __releases(&shard->lock)
{
	unlock_shard(shard);
}

int wqpool_check_open(struct wqpool *pool, enum wqpool_rules rules)
{
	return check_open(pool, rules);
}

/* Warn if a refusal loses work that the caller may not miss. */
static void warn_if_dropped(struct wqpool *pool, int err, enum wqpool_rules rules)
{
	WARN(err == -ESHUTDOWN && (rules == RULES_QUEUE || rules == RULES_RESERVE) &&
	     wqpool_current() != pool && !atomic_xchg(&pool->warned_closed, 1),
	     "wqpool: %s: task queued on a closed pool, and dropped\n", pool->name);
}

/* With the shard unlocked. */
void wqpool_count_refusal(struct wqpool_shard *shard, int err, enum wqpool_rules rules)
{
	raw_spin_lock(&shard->lock);
	count_rejected(shard, err);
	raw_spin_unlock(&shard->lock);
	warn_if_dropped(shard->pool, err, rules);
}

/* The common way to find a task pending, which takes no lock. */
static __always_inline bool still_pending(struct wqpool *pool, struct wqpool_task *task)
{
	if (likely(task_phase(task) == PHASE_IDLE) || wqpool_is_closed(pool))
		return false;
	/* The pending run must see the caller's stores. Pairs with the xchg in start_run(). */
	smp_mb();
	return task_phase(task) != PHASE_IDLE;
}

static __always_inline int submit_and_leave(struct wqpool_shard *shard,
					    const struct wqpool_offer *offer,
					    enum wqpool_rules rules, unsigned long flags)
	__releases(&shard->lock)
{
	int err = try_accept(shard, offer, rules);

	if (rules == RULES_SUBMIT && unlikely(err == -EAGAIN)) {
		raw_spin_unlock(&shard->lock);
		return wqpool_admit(shard, offer, flags);
	}
	if (likely(!err)) {
		unlock_shard(shard);
	} else {
		refuse(shard, offer, err);
		raw_spin_unlock(&shard->lock);
		warn_if_dropped(shard->pool, err, rules);
	}
	wqpool_leave(flags);
	return err;
}

/* Submit to a locked shard, unlock it, and end the wqpool_enter() that returned @flags. */
int wqpool_submit_and_leave(struct wqpool_shard *shard, const struct wqpool_offer *offer,
			    enum wqpool_rules rules, unsigned long flags)
	__releases(&shard->lock)
{
	return submit_and_leave(shard, offer, rules, flags);
}

static __always_inline int submit(struct wqpool *pool, int cpu,
				  const struct wqpool_offer *offer, enum wqpool_rules rules)
{
	struct wqpool_shard *shard;
	unsigned long flags;

	if (!offer->cancelled && still_pending(pool, offer->task))
		return -EALREADY;
	flags = wqpool_enter();
	shard = pick_shard(pool, cpu);
	wqpool_lock_politely(shard);
	return submit_and_leave(shard, offer, rules, flags);
}

/* As wqpool_submit(), with everything that a layer above can ask for. */
int wqpool_submit_offer(struct wqpool *pool, int cpu, const struct wqpool_offer *offer)
{
	might_sleep_if(offer->sleep_state != TASK_RUNNING && !(pool->flags & WQPOOL_NONBLOCKING));
	return submit(pool, cpu, offer, RULES_SUBMIT);
}

static int submit_task(struct wqpool *pool, struct wqpool_task *task, int sleep_state, long timeout)
{
	struct wqpool_offer offer = {
		.task = task,
		.sleep_state = sleep_state,
		.timeout = timeout,
	};

	return wqpool_submit_offer(pool, WQPOOL_THIS_CPU, &offer);
}

/**
 * wqpool_submit() - queue a task, sleeping while the pool is full
 * @pool: the pool
 * @task: the task; the pool does not touch it once its function is entered
 *
 * The pool is full when capacity + depth tasks are queued or running. Sleepers
 * are served oldest first, ordinary tasks queued later do not pass them, and
 * signals do not wake them.
 *
 * Context: Process context. Any but NMI on a %WQPOOL_NONBLOCKING pool.
 * Return: 0, or the first that applies of %-ESHUTDOWN (the pool is closed),
 * %-ECANCELED (the task is disabled, or wqpool_cancel_sync() is under way),
 * %-EALREADY (it is still pending, and that run will see the caller's stores),
 * %-EAGAIN (full, and the pool is non-blocking or has max_waiters asleep) and
 * %-EDEADLK (full, and the caller is one of the pool's tasks).
 */
int wqpool_submit(struct wqpool *pool, struct wqpool_task *task)
{
	return submit_task(pool, task, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(wqpool_submit);

/**
 * wqpool_submit_timeout() - queue a task, sleeping for a while if the pool is full
 * @pool: the pool
 * @task: the task
 * @timeout: jiffies, or %MAX_SCHEDULE_TIMEOUT
 *
 * Context: As wqpool_submit().
 * Return: As wqpool_submit(), or %-ETIMEDOUT, or %-ERESTARTSYS for a signal.
 */
int wqpool_submit_timeout(struct wqpool *pool, struct wqpool_task *task, long timeout)
{
	return submit_task(pool, task, TASK_INTERRUPTIBLE, timeout);
}
EXPORT_SYMBOL_GPL(wqpool_submit_timeout);

/**
 * wqpool_try_submit() - queue a task if the pool has room
 * @pool: the pool
 * @task: the task
 *
 * Context: Any but NMI.
 * Return: As wqpool_submit(), with %-EAGAIN whenever the pool is full.
 */
int wqpool_try_submit(struct wqpool *pool, struct wqpool_task *task)
{
	return submit_task(pool, task, TASK_RUNNING, 0);
}
EXPORT_SYMBOL_GPL(wqpool_try_submit);

/* Accept the longest prefix of @tasks that the shard's credit covers. */
static unsigned int submit_chunk(struct wqpool *pool, struct wqpool_task *const *tasks,
				 unsigned int count)
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = pick_shard(pool, WQPOOL_THIS_CPU);
	unsigned int done;

	raw_spin_lock(&shard->lock);
	for (done = 0; done < count; done++) {
		struct wqpool_offer offer = { .task = tasks[done] };

		if (try_accept(shard, &offer, RULES_SUBMIT))
			break;
	}
	unlock_shard(shard);
	wqpool_leave(flags);
	return done;
}

/**
 * wqpool_submit_batch() - queue many tasks for the cost of one wake-up
 * @pool: the pool
 * @tasks: the tasks, in order
 * @count: how many
 *
 * It never sleeps, and stops at the first task that wqpool_try_submit() would
 * refuse. Pass that one to wqpool_submit() to wait for room, or to learn why.
 *
 * Context: Any but NMI.
 * Return: How many were accepted, from the start of @tasks.
 */
unsigned int wqpool_submit_batch(struct wqpool *pool, struct wqpool_task *const *tasks,
				 unsigned int count)
{
	unsigned int done, step;

	for (done = 0; done < count; done += step ?: 1) {
		step = submit_chunk(pool, tasks + done, min_t(u32, count - done, BATCH_CHUNK));
		if (!step && wqpool_try_submit(pool, tasks[done]))
			break;
	}
	return done;
}
EXPORT_SYMBOL_GPL(wqpool_submit_batch);

/**
 * wqpool_queue() - queue a task whatever the depth, as queue_work() does
 * @pool: the pool
 * @task: the task
 *
 * Only a pool that its driver has closed drops the work, with a warning, and
 * even that takes it from its own tasks.
 *
 * Context: Any but NMI.
 * Return: %true if a run was queued. %false if one was pending, which will see
 * the caller's stores, or if the task is disabled or the work is dropped.
 */
bool wqpool_queue(struct wqpool *pool, struct wqpool_task *task)
{
	return !submit(pool, WQPOOL_THIS_CPU, &(struct wqpool_offer){ .task = task }, RULES_QUEUE);
}
EXPORT_SYMBOL_GPL(wqpool_queue);

/**
 * wqpool_queue_on() - wqpool_queue() as if from another CPU
 * @pool: the pool; with one queue, it ignores @cpu
 * @cpu: the CPU. If that is or goes offline, the task runs elsewhere
 * @task: the task. If it is still running on another CPU, this run starts after that one
 *
 * Context: Any but NMI.
 * Return: As wqpool_queue().
 */
bool wqpool_queue_on(struct wqpool *pool, int cpu, struct wqpool_task *task)
{
	return !submit(pool, cpu, &(struct wqpool_offer){ .task = task }, RULES_QUEUE);
}
EXPORT_SYMBOL_GPL(wqpool_queue_on);

static __always_inline void post_locked(struct wqpool_shard *shard, struct wqpool_task *task,
					int (*fn)(struct wqpool_task *task))
{
	WRITE_ONCE(task->fn, fn);
	task->hooks = NULL;
	INIT_HLIST_HEAD(&task->waiters);
	set_phase(shard, task, PHASE_POSTED);
	count_in(shard, task);
	queue_add_before(shard, task, &shard->queue);
}

/* Whether the pool is full or closed. */
void wqpool_post_locked(struct wqpool_shard *shard, struct wqpool_task *task,
			int (*fn)(struct wqpool_task *task))
{
	post_locked(shard, task, fn);
}

static __always_inline int try_post(struct wqpool *pool, struct wqpool_task *task,
				    int (*fn)(struct wqpool_task *task), enum wqpool_rules rules)
{
	struct wqpool_shard *shard = pick_shard(pool, WQPOOL_THIS_CPU);
	int err;

	wqpool_lock_politely(shard);
	err = check_open(pool, rules);
	if (likely(!err)) {
		post_locked(shard, task, fn);
		unlock_shard(shard);
	} else {
		raw_spin_unlock(&shard->lock);
		wqpool_task_init(task, fn);
		wqpool_count_refusal(shard, err, rules);
	}
	return err;
}

/* Returns 0, or -ESHUTDOWN if the pool is closed by anyone. */
int wqpool_try_post(struct wqpool *pool, struct wqpool_task *task,
		    int (*fn)(struct wqpool_task *task))
{
	return try_post(pool, task, fn, RULES_ADMITTED);
}

/**
 * wqpool_post() - wqpool_task_init() and wqpool_queue() in one, at a lower cost
 * @pool: the pool
 * @task: a task that is not pending, and that nobody will queue, wait for or
 *	cancel before it starts. Its own function may post it again
 * @fn: what to run
 *
 * This run may start while an earlier one of @task goes on. Flush, drain, the
 * capacity, the statistics and on_oops cover it as they do any other.
 *
 * Context: Any but NMI.
 */
void wqpool_post(struct wqpool *pool, struct wqpool_task *task, int (*fn)(struct wqpool_task *task))
{
	unsigned long flags = wqpool_enter();

	try_post(pool, task, fn, RULES_QUEUE);
	wqpool_leave(flags);
}
EXPORT_SYMBOL_GPL(wqpool_post);

/**
 * wqpool_pending() - is a run of a task queued, or its timer armed?
 * @task: the task
 *
 * Context: Any.
 * Return: %true if so. A run that has started is no longer pending.
 */
bool wqpool_pending(const struct wqpool_task *task)
{
	return task_phase(task) != PHASE_IDLE;
}
EXPORT_SYMBOL_GPL(wqpool_pending);
