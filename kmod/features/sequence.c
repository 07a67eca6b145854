// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sequences. Each task is posted, and stays on the sequence's list until its turn.
 * It is delivered once it has both finished and been given the turn, by whoever does
 * the second of those. So a task that ends out of turn writes nothing that is shared.
 *
 * While anything is undelivered the pool has a run for it, so drain and destroy cover
 * a sequence without knowing of it.
 *
 * A sequence's lock guards its list, its counts and its tasks' lateness, and a shard's
 * is taken under it. Tasks are numbered from 1:
 *
 *	delivered <= taken (done has been called) <= submitted <= taken + window
 */
#include "pool/core.h"

#define DEFAULT_WINDOW	1024
/* Callbacks in one run, so that a flush of the pool and the freezer see it end. */
#define DELIVERIES	256
/* Whoever found the window full hears when this part of it is free, not of each place. */
#define WAKE_DIVISOR	4

/* stask->progress */
#define FINISHED	BIT(0)
#define HAS_TURN	BIT(1)

enum lateness {
	NOT_LATE,
	RESULT_AWAITED,	/* it returned -EINPROGRESS, and the pool holds its next run */
	RESULT_GIVEN,	/* by wqpool_sequence_finish(), before or after that */
};

struct sleeper {
	struct wqpool_waiter waiter;
	struct list_head node;
	struct wqpool_sequence_task *stask;
};

struct flush {
	struct wqpool_waiter waiter;
	u64 last;
};

static int run_task(struct wqpool_task *task);
static int run_courier(struct wqpool_task *task);

static struct wqpool_sequence_task *to_sequence_task(struct wqpool_task *task)
{
	return container_of(task, struct wqpool_sequence_task, task);
}

static unsigned long sequence_lock(struct wqpool_sequence *sequence) __acquires(&sequence->lock)
{
	unsigned long flags = wqpool_enter();

	raw_spin_lock(&sequence->lock);
	return flags;
}

static void sequence_unlock(struct wqpool_sequence *sequence, unsigned long flags)
	__releases(&sequence->lock)
{
	raw_spin_unlock(&sequence->lock);
	wqpool_leave(flags);
}

static unsigned int room(const struct wqpool_sequence *sequence)
{
	return sequence->window - (sequence->submitted - sequence->taken);
}

static int accept(struct wqpool_sequence *sequence, struct wqpool_sequence_task *stask)
{
	int err;

	stask->number = sequence->submitted + 1;
	stask->lateness = NOT_LATE;
	atomic_set(&stask->progress, sequence->delivered == sequence->submitted ? HAS_TURN : 0);
	err = wqpool_try_post(sequence->pool, &stask->task, run_task);
	if (err)
		return err;
	list_add_tail(&stask->node, &sequence->tasks);
	sequence->submitted++;
	return 0;
}

/* Submit for sleepers, so that they keep their order and need not look at the pool again. */
static void offer_room(struct wqpool_sequence *sequence)
{
	struct sleeper *sleeper, *next;

	if (room(sequence) < sequence->window / WAKE_DIVISOR)
		return;
	list_for_each_entry_safe(sleeper, next, &sequence->sleepers, node) {
		if (!room(sequence))
			return;
		list_del(&sleeper->node);
		wqpool_waiter_leave(sequence->pool);
		wqpool_waiter_wake(&sleeper->waiter, accept(sequence, sleeper->stask));
	}
	if (sequence->refused && room(sequence)) {
		sequence->refused = false;
		wqpool_announce_room(sequence->pool);
	}
}

/* Every callback so far has returned. The sequence may be freed once it is unlocked. */
static void report_and_unlock(struct wqpool_sequence *sequence, u64 delivered, unsigned long flags)
	__releases(&sequence->lock)
{
	struct hlist_node *next;
	struct flush *flush;
	HLIST_HEAD(flushed);

	sequence->delivered = delivered;
	hlist_for_each_entry_safe(flush, next, &sequence->flushes, waiter.node) {
		if (flush->last <= delivered) {
			hlist_del(&flush->waiter.node);
			hlist_add_head(&flush->waiter.node, &flushed);
		}
	}
	raw_spin_unlock(&sequence->lock);
	if (!hlist_empty(&flushed))
		wqpool_wake_all(&flushed, 0);
	wqpool_leave(flags);
}

/* A posted run has no hooks. It takes these while it calls the driver, in case that oopses. */
static void enter_driver(struct wqpool_run *run, struct wqpool_sequence *sequence,
			 const struct wqpool_hooks *hooks, const void *fn)
{
	WRITE_ONCE(run->owner, sequence);
	WRITE_ONCE(run->label.fn, fn);
	/* Either a cancel sees the hooks and the owner, or run_task() sees the cancel. */
	xchg(&run->hooks, hooks);
}

static void leave_driver(struct wqpool_run *run)
{
	WRITE_ONCE(run->hooks, NULL);
	wqpool_unlabel(&run->label);
}

static void done_oopsed(struct wqpool_shard *shard, struct wqpool_run *run, int result)
{
	struct wqpool_sequence *sequence = run->owner;

	wqpool_post_locked(shard, &sequence->courier, run_courier);
}

static const struct wqpool_hooks done_hooks = { .end = done_oopsed };

/* Give the oldest task the turn. Returns it if it has finished, and so is ours to deliver. */
static struct wqpool_sequence_task *pass_turn(struct wqpool_sequence *sequence)
{
	struct wqpool_sequence_task *oldest;

	oldest = list_first_entry_or_null(&sequence->tasks, struct wqpool_sequence_task, node);
	return oldest && (atomic_fetch_or(HAS_TURN, &oldest->progress) & FINISHED) ? oldest : NULL;
}

/* For the one run that has the turn. */
static void deliver(struct wqpool_sequence *sequence)
{
	struct wqpool_run *run = &wqpool_current_worker()->run;
	unsigned long flags = sequence_lock(sequence);
	struct wqpool_sequence_task *stask;
	unsigned int left = DELIVERIES;

	/* A cancel was meant for the task, and not for the callbacks. */
	WRITE_ONCE(run->interrupted, false);
	while ((stask = pass_turn(sequence)) && left--) {
		list_del(&stask->node);
		sequence->taken++;
		offer_room(sequence);
		report_and_unlock(sequence, sequence->taken - 1, flags);

		enter_driver(run, sequence, &done_hooks, sequence->done);
		sequence->done(stask, stask->result);
		leave_driver(run);
		flags = sequence_lock(sequence);
	}
	if (stask)
		wqpool_post(sequence->pool, &sequence->courier, run_courier);
	report_and_unlock(sequence, sequence->taken, flags);
}

static int run_courier(struct wqpool_task *task)
{
	deliver(container_of(task, struct wqpool_sequence, courier));
	return 0;
}

/* From a run of @stask, which may be gone on return. Returns @result. */
static int finish(struct wqpool_sequence_task *stask, int result)
{
	struct wqpool_sequence *sequence = stask->sequence;

	stask->result = result;
	if (atomic_fetch_or(FINISHED, &stask->progress) & HAS_TURN)
		deliver(sequence);
	return result;
}

static int run_late(struct wqpool_task *task)
{
	return finish(to_sequence_task(task), to_sequence_task(task)->result);
}

/* Unless the result has come, have the pool hold a run for wqpool_sequence_finish() to queue. */
static int await_result(struct wqpool_sequence_task *stask)
{
	struct wqpool_sequence *sequence = stask->sequence;
	unsigned long flags = sequence_lock(sequence);
	struct wqpool_shard *shard = wqpool_pick_shard(sequence->pool, WQPOOL_THIS_CPU);
	bool given = stask->lateness == RESULT_GIVEN;

	if (!given) {
		stask->lateness = RESULT_AWAITED;
		WRITE_ONCE(stask->task.fn, run_late);
		raw_spin_lock(&shard->lock);
		wqpool_accept_held(shard, &stask->task);
		wqpool_unlock_shard(shard);
	}
	sequence_unlock(sequence, flags);
	return given ? finish(stask, stask->result) : 0;
}

static int run_after_oops(struct wqpool_task *task)
{
	finish(to_sequence_task(task), -EOWNERDEAD);
	/* The run that oopsed has been counted as failed. */
	return 0;
}

static void task_oopsed(struct wqpool_shard *shard, struct wqpool_run *run, int result)
{
	wqpool_post_locked(shard, run->task, run_after_oops);
}

static const struct wqpool_hooks task_hooks = { .end = task_oopsed };

static int run_task(struct wqpool_task *task)
{
	struct wqpool_sequence_task *stask = to_sequence_task(task);
	struct wqpool_run *run = &wqpool_current_worker()->run;
	struct wqpool_sequence *sequence = stask->sequence;
	int result = -ECANCELED;

	enter_driver(run, sequence, &task_hooks, stask->fn);
	if (stask->number > atomic64_read(&sequence->cancelled))
		result = stask->fn(stask);
	leave_driver(run);
	return result == -EINPROGRESS ? await_result(stask) : finish(stask, result);
}

/**
 * wqpool_sequence_init() - prepare an empty sequence
 * @sequence: the sequence, which must live until wqpool_sequence_flush() returns
 * @pool: where its tasks run, as many at once as the capacity allows
 * @window: the most tasks that are submitted and not yet given to @done. It applies
 *	in place of the pool's depth. 0: 1024
 * @done: called once for each accepted task, one call at a time and in the order of
 *	submission, by a worker of @pool. It may sleep, and may free the task or submit
 *	it again. The result is the task's, or %-ECANCELED if that never started, or
 *	%-EOWNERDEAD if it oopsed. If @done itself oopses, the next call follows
 *
 * Context: Any.
 */
void wqpool_sequence_init(struct wqpool_sequence *sequence, struct wqpool *pool,
			  unsigned int window,
			  void (*done)(struct wqpool_sequence_task *stask, int result))
{
	*sequence = (struct wqpool_sequence){
		.pool = pool,
		.done = done,
		.window = window ?: DEFAULT_WINDOW,
		.tasks = LIST_HEAD_INIT(sequence->tasks),
		.sleepers = LIST_HEAD_INIT(sequence->sleepers),
	};
	raw_spin_lock_init(&sequence->lock);
}
EXPORT_SYMBOL_GPL(wqpool_sequence_init);

static int wait_for_room(struct wqpool_sequence *sequence, struct wqpool_sequence_task *stask,
			 int sleep_state, unsigned long flags) __releases(&sequence->lock)
{
	struct wqpool_offer offer = { .sleep_state = sleep_state, .timeout = MAX_SCHEDULE_TIMEOUT };
	struct sleeper sleeper = { .stask = stask };
	struct wqpool *pool = sequence->pool;
	int err = wqpool_check_open(pool, RULES_SUBMIT) ?: wqpool_ask_to_sleep(pool, &offer);

	if (err) {
		sequence->refused |= err == -EAGAIN;
		wqpool_count_refusal(wqpool_pick_shard(pool, WQPOOL_THIS_CPU), err, RULES_SUBMIT);
		sequence_unlock(sequence, flags);
		return err;
	}
	wqpool_waiter_init(&sleeper.waiter, pool);
	list_add_tail(&sleeper.node, &sequence->sleepers);
	/* Once unlocked, a sleeper's pool can be destroyed: only RCU keeps it. */
	rcu_read_lock();
	sequence_unlock(sequence, flags);
	wqpool_may_wait_for_pool(pool);
	wqpool_check_reclaim(pool, true);
	rcu_read_unlock();
	return wqpool_waiter_sleep(&sleeper.waiter, sleep_state, MAX_SCHEDULE_TIMEOUT);
}

static int submit(struct wqpool_sequence *sequence, struct wqpool_sequence_task *stask,
		  int (*fn)(struct wqpool_sequence_task *stask), int sleep_state)
{
	unsigned long flags;
	int err;

	stask->sequence = sequence;
	stask->fn = fn;
	flags = sequence_lock(sequence);
	if (!room(sequence) || !list_empty(&sequence->sleepers))
		return wait_for_room(sequence, stask, sleep_state, flags);
	err = accept(sequence, stask);
	sequence_unlock(sequence, flags);
	return err;
}

/**
 * wqpool_sequence_submit() - add a task to a sequence, sleeping while its window is full
 * @sequence: the sequence
 * @stask: a task that is in no sequence. It must stay allocated until its done callback
 * @fn: what to run. It returns its result, or %-EINPROGRESS to give that later to
 *	wqpool_sequence_finish()
 *
 * Sleepers are served oldest first, once a quarter of the window is free. If the pool
 * has been closed meanwhile, that is when they fail.
 *
 * Context: Process context. Any but NMI on a %WQPOOL_NONBLOCKING pool.
 * Return: 0, or %-ESHUTDOWN, %-EAGAIN or %-EDEADLK as from wqpool_submit().
 */
int wqpool_sequence_submit(struct wqpool_sequence *sequence, struct wqpool_sequence_task *stask,
			   int (*fn)(struct wqpool_sequence_task *stask))
{
	might_sleep_if(!(sequence->pool->flags & WQPOOL_NONBLOCKING));
	return submit(sequence, stask, fn, TASK_UNINTERRUPTIBLE);
}
EXPORT_SYMBOL_GPL(wqpool_sequence_submit);

/**
 * wqpool_sequence_try_submit() - add a task to a sequence if its window has room
 * @sequence: the sequence
 * @stask: as for wqpool_sequence_submit()
 * @fn: likewise
 *
 * Context: Any but NMI.
 * Return: 0, %-ESHUTDOWN, or %-EAGAIN if the window is full. The pool's on_room
 * then follows once a quarter of the window is free, and no sooner for a close.
 */
int wqpool_sequence_try_submit(struct wqpool_sequence *sequence, struct wqpool_sequence_task *stask,
			       int (*fn)(struct wqpool_sequence_task *stask))
{
	return submit(sequence, stask, fn, TASK_RUNNING);
}
EXPORT_SYMBOL_GPL(wqpool_sequence_try_submit);

/**
 * wqpool_sequence_finish() - give the result of a task that returns %-EINPROGRESS
 * @stask: the task, whose function need not have returned yet
 * @result: for the done callback
 *
 * Until this is called the task holds no worker, but counts as queued: the pool's
 * drain and destroy wait for it. It works on a closed pool too.
 *
 * Context: Any but NMI.
 */
void wqpool_sequence_finish(struct wqpool_sequence_task *stask, int result)
{
	struct wqpool_sequence *sequence = stask->sequence;
	unsigned long flags = sequence_lock(sequence);
	bool late = stask->lateness == RESULT_AWAITED;
	struct wqpool_shard *shard;

	if (!WARN(stask->lateness == RESULT_GIVEN, "wqpool: task %ps is finished twice\n",
		  stask->fn)) {
		stask->result = result;
		stask->lateness = RESULT_GIVEN;
	}
	if (late) {
		shard = wqpool_home(sequence->pool, atomic64_read(&stask->task.state));
		raw_spin_lock(&shard->lock);
		wqpool_queue_held(shard, &stask->task);
		wqpool_unlock_shard(shard);
	}
	sequence_unlock(sequence, flags);
}
EXPORT_SYMBOL_GPL(wqpool_sequence_finish);

/**
 * wqpool_sequence_flush() - wait for the done callback of each task submitted so far
 * @sequence: the sequence, which can be freed afterwards if nobody else uses it
 *
 * wqpool_flush() is no substitute: a callback may come in a later run than its task.
 * One of its own tasks or callbacks gets a warning, and the call returns.
 *
 * Context: Process context.
 */
void wqpool_sequence_flush(struct wqpool_sequence *sequence)
{
	struct wqpool_worker *self = wqpool_current_worker();
	struct wqpool *pool = sequence->pool;
	unsigned long flags;
	struct flush flush;
	bool wait;

	might_sleep();
	if (WARN(self && (self->run.hooks == &task_hooks || self->run.hooks == &done_hooks) &&
		 self->run.owner == sequence, "wqpool: %s: a task waits for its own sequence\n",
		 pool->name))
		return;
	wqpool_check_reclaim(pool, true);

	flags = sequence_lock(sequence);
	flush.last = sequence->submitted;
	wait = sequence->delivered < flush.last;
	if (wait) {
		wqpool_waiter_init(&flush.waiter, pool);
		hlist_add_head(&flush.waiter.node, &sequence->flushes);
	}
	sequence_unlock(sequence, flags);
	if (wait)
		wqpool_waiter_sleep(&flush.waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(wqpool_sequence_flush);

/**
 * wqpool_sequence_cancel() - cancel each task submitted so far
 * @sequence: the sequence, which goes on accepting tasks
 *
 * Those that have not started never will, and are delivered in their turn with
 * %-ECANCELED. Running ones see wqpool_cancelled(), and keep their own result.
 * So do those that await wqpool_sequence_finish(). None is waited for.
 *
 * Context: Any but NMI.
 */
void wqpool_sequence_cancel(struct wqpool_sequence *sequence)
{
	unsigned long flags = sequence_lock(sequence);

	atomic64_set(&sequence->cancelled, sequence->submitted);
	/* Pairs with enter_driver(). */
	smp_mb();
	/* Under the lock, so that no later task is running. */
	wqpool_interrupt_runs(sequence->pool, &task_hooks, sequence);
	sequence_unlock(sequence, flags);
}
EXPORT_SYMBOL_GPL(wqpool_sequence_cancel);
