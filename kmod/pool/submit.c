// SPDX-License-Identifier: GPL-2.0-only
/*
 * Submitting: claim the task, take a ticket, append, wake.
 *
 * All four happen with interrupts off. That keeps the waits of others on a
 * claim or a half-done append short, and holds off the RCU grace period that
 * frees the pool, whose owner may destroy it as soon as the task has run.
 *
 * This path takes no lock. It knows only pool->admit_until, a cautious bound;
 * whatever that does not settle goes to admit.c.
 */
#include "accept.h"

/* The most tasks that a batch claims with interrupts off. */
#define BATCH_CHUNK 64

/* Case 1 of the wake-up rule. Its barrier is the one in fifo_append_begin(). */
static __always_inline void kick_unlocked(struct wqpool *pool)
{
	wqpool_race_window();
	if (!wqpool_unattended(pool))
		return;
	raw_spin_lock(&pool->lock);
	wqpool_kick_and_unlock(pool);
}

/* Turning interrupts back on does not preempt, and a worker that we woke may outrank us. */
static __always_inline unsigned long begin_lockless(void)
{
	unsigned long flags;

	preempt_disable();
	local_irq_save(flags);
	return flags;
}

static __always_inline void end_lockless(unsigned long flags)
{
	local_irq_restore(flags);
	preempt_enable();
}

/* Returns 0, -EALREADY, or some other errno if the lock must decide. */
static __always_inline int submit_fast(struct wqpool *pool, struct wqpool_task *task, u64 until)
{
	unsigned long flags = begin_lockless();
	u64 ticket;
	int err;

	err = wqpool_claim(task);
	if (unlikely(err)) {
		err = wqpool_is_closed(pool) ? -ESHUTDOWN : err;
		goto out;
	}
	if (unlikely(!try_take_tickets(pool, 1, until, &ticket))) {
		unclaim(task);
		err = -EAGAIN;
		goto out;
	}
	wqpool_stamp(pool, task, ticket);
	if (wqpool_append(pool, task, 0))
		kick_unlocked(pool);
out:
	end_lockless(flags);
	return err;
}

static __always_inline int submit(struct wqpool *pool, struct wqpool_task *task, int sleep_state,
				  long timeout)
{
	int err;

	might_sleep_if(sleep_state != TASK_RUNNING && !(pool->flags & WQPOOL_NONBLOCKING));
	err = submit_fast(pool, task, atomic64_read(&pool->admit_until));
	if (likely(!err || err == -EALREADY))
		return err;
	return wqpool_submit_locked(pool, task, NULL, sleep_state, timeout);
}

/**
 * wqpool_submit() - queue a task, sleeping while the pool is full
 * @pool: the pool
 * @task: the task; the pool does not touch it once its function is entered
 *
 * The pool is full when capacity + depth tasks are queued or running. Sleepers
 * are served oldest first, tasks queued later do not pass them, and signals do
 * not wake them.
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
	return submit(pool, task, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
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
	return submit(pool, task, TASK_INTERRUPTIBLE, timeout);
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
	return submit(pool, task, TASK_RUNNING, 0);
}
EXPORT_SYMBOL_GPL(wqpool_try_submit);

/* Try to submit a task that nobody will miss, so that a refusal is not counted. */
bool wqpool_offer(struct wqpool *pool, struct wqpool_task *task)
{
	return !submit_fast(pool, task, atomic64_read(&pool->admit_until)) ||
	       wqpool_offer_locked(pool, task);
}

/* Accept the longest prefix of @tasks that is idle and known to fit. */
static unsigned int submit_chunk(struct wqpool *pool, struct wqpool_task *const *tasks,
				 unsigned int count)
{
	struct wqpool_task *first = tasks[0];
	unsigned int claimed = 0, i;
	struct wqpool_task **link;
	u64 ticket;

	/* Waiting for a claim while holding others could deadlock. */
	while (claimed < count && try_claim(tasks[claimed]))
		claimed++;
	count = try_take_tickets(pool, claimed, atomic64_read(&pool->admit_until), &ticket);
	for (i = count; i < claimed; i++)
		unclaim(tasks[i]);
	if (!count)
		return 0;

	wqpool_stamp(pool, first, ticket);
	for (i = 1; i < count; i++) {
		wqpool_stamp(pool, tasks[i], ticket + i);
		tasks[i - 1]->next = tasks[i];
		tasks[i]->pprev = &tasks[i - 1]->next;
	}
	link = fifo_append_begin(&pool->fifo, first, tasks[count - 1]);
	for (i = 0; i < count; i++)
		publish(pool, tasks[i], 0);
	if (fifo_append_end(&pool->fifo, link, first))
		kick_unlocked(pool);
	return count;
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
	unsigned long flags;

	for (done = 0; done < count; done += step ?: 1) {
		flags = begin_lockless();
		step = submit_chunk(pool, tasks + done, min_t(u32, count - done, BATCH_CHUNK));
		end_lockless(flags);
		if (!step && wqpool_submit_locked(pool, tasks[done], NULL, TASK_RUNNING, 0))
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
	int err = submit_fast(pool, task, IGNORE_DEPTH);

	if (likely(!err || err == -EALREADY))
		return !err;
	return wqpool_queue_locked(pool, task);
}
EXPORT_SYMBOL_GPL(wqpool_queue);

/**
 * wqpool_pending() - is a run of a task queued, or its timer armed?
 * @task: the task
 *
 * Context: Any.
 * Return: %true if so. A run that has started is no longer pending.
 */
bool wqpool_pending(const struct wqpool_task *task)
{
	return state_place(atomic_long_read(&task->state)) > PLACE_CLAIMED;
}
EXPORT_SYMBOL_GPL(wqpool_pending);
