// SPDX-License-Identifier: GPL-2.0-only
/*
 * Submitting: claim the task, take a ticket, append, wake.
 *
 * All four happen with interrupts off. That keeps the waits of others on a
 * claim or a half-done append short, and holds off the RCU grace period that
 * frees the pool, whose owner may destroy it as soon as the task has run.
 *
 * The fast path takes no lock. It knows only pool->admit_until, a cautious
 * bound; whatever that does not settle is decided under the lock.
 */
#include "pool.h"
#include "trace.h"

/* The most tasks that a batch claims with interrupts off. */
#define BATCH_CHUNK	64
#define IGNORE_DEPTH	U64_MAX

/* A queue this deep keeps the workers busy for the length of a doze. */
#define DOZE_DEPTH	1024
#define DOZE_NS		(100 * NSEC_PER_USEC)

struct sleeper {
	struct wqpool_waiter waiter;
	struct wqpool_task *task;
	struct wqpool_group *group;
};

static __always_inline bool try_claim(struct wqpool_task *task)
{
	return atomic_long_cmpxchg(&task->state, PLACE_NONE, PLACE_CLAIMED) == PLACE_NONE;
}

static void unclaim(struct wqpool_task *task)
{
	/* Pairs with wqpool_settled_state(). */
	atomic_long_set_release(&task->state, PLACE_NONE);
}

/* Returns 0 with the claim held, -EALREADY or -ECANCELED. */
int wqpool_claim(struct wqpool_task *task)
{
	long state;

	lockdep_assert_irqs_disabled();
	do {
		/*
		 * A run that is still pending must see the caller's stores.
		 * Pairs with the xchg in start_run().
		 */
		smp_mb();
		state = wqpool_settled_state(task);
		if (state != PLACE_NONE)
			return state_place(state) == PLACE_NONE ? -ECANCELED : -EALREADY;
	} while (!try_claim(task));
	return 0;
}

/* Take up to @want tickets below @until, unless closed. Returns how many, from *@first. */
static __always_inline unsigned int try_take_tickets(struct wqpool *pool, unsigned int want,
						     u64 until, u64 *first)
{
	s64 gate = atomic64_read(&pool->gate);
	unsigned int count;

	do {
		*first = (u64)gate / GATE_TICKET;
		if (unlikely((gate & GATE_CLOSED) || *first >= until))
			return 0;
		count = min_t(u64, want, until - *first);
		wqpool_race_window();
	} while (!atomic64_try_cmpxchg(&pool->gate, &gate, gate + count * GATE_TICKET));
	wqpool_race_window();
	return count;
}

/* Take @count tickets whether the pool is full or closed. Returns the first. */
u64 wqpool_take_tickets(struct wqpool *pool, unsigned int count)
{
	return (u64)atomic64_fetch_add(count * GATE_TICKET, &pool->gate) / GATE_TICKET;
}

static __always_inline void stamp(struct wqpool *pool, struct wqpool_task *task, u64 ticket)
{
	task->ticket = ticket;
	task->queued_ns = unlikely(READ_ONCE(pool->timing)) ? ktime_get_ns() : 0;
	trace_wqpool_submit(pool, task, task->fn);
}

void wqpool_stamp(struct wqpool *pool, struct wqpool_task *task, u64 ticket)
{
	stamp(pool, task, ticket);
}

/* From here a cancel can find the task, and waits for the append to end. */
static __always_inline void publish(struct wqpool *pool, struct wqpool_task *task, long flags)
{
	/* Pairs with wqpool_settled_state(). */
	atomic_long_set_release(&task->state, make_state(pool, PLACE_FIFO | flags));
	wqpool_race_window();
}

/* Returns true if the task leads the queue. */
static __always_inline bool append(struct wqpool *pool, struct wqpool_task *task, long flags)
{
	struct wqpool_task **link = fifo_append_begin(&pool->fifo, task, task);

	publish(pool, task, flags);
	return fifo_append_end(&pool->fifo, link, task);
}

/* Append a stamped task. The caller kicks. */
void wqpool_append(struct wqpool *pool, struct wqpool_task *task, long flags)
{
	lockdep_assert_held(&pool->lock);
	append(pool, task, flags);
}

/* Accept a task that the caller holds, whether the pool is full or closed. */
void wqpool_enqueue(struct wqpool *pool, struct wqpool_task *task)
{
	wqpool_stamp(pool, task, wqpool_take_tickets(pool, 1));
	wqpool_append(pool, task, 0);
	wqpool_kick(pool);
}

/* Case 1 of the wake-up rule. Its barrier is the one in fifo_append_begin(). */
static __always_inline void kick_unlocked(struct wqpool *pool)
{
	wqpool_race_window();
	if (!wqpool_unattended(pool))
		return;
	raw_spin_lock(&pool->lock);
	wqpool_kick(pool);
	raw_spin_unlock(&pool->lock);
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
	int err = 0;

	if (unlikely(!try_claim(task))) {
		err = wqpool_is_closed(pool) ? -ESHUTDOWN : wqpool_claim(task);
		if (err)
			goto out;
	}
	if (unlikely(!try_take_tickets(pool, 1, until, &ticket))) {
		unclaim(task);
		err = -EAGAIN;
		goto out;
	}
	stamp(pool, task, ticket);
	if (append(pool, task, 0))
		kick_unlocked(pool);
out:
	end_lockless(flags);
	return err;
}

/* The first ticket for which there is no room. */
static u64 admission_bound(struct wqpool *pool)
{
	if (pool->limits.queue_depth == WQPOOL_UNLIMITED)
		return S64_MAX;
	return pool->completed + pool->cancelled + pool->limits.capacity + pool->limits.queue_depth;
}

/*
 * Let the fast path use all the room that there is. While anyone sleeps there
 * is none, as each free place goes to a sleeper under the lock that freed it.
 */
static void refresh_admit_until(struct wqpool *pool)
{
	atomic64_set(&pool->admit_until, admission_bound(pool));
}

static int admit(struct wqpool *pool, struct wqpool_task *task, struct wqpool_group *group)
{
	u64 ticket;
	int err;

	lockdep_assert_held(&pool->lock);
	if (wqpool_is_closed(pool))
		return -ESHUTDOWN;
	if (group && group->cancelled)
		return -ECANCELED;
	err = wqpool_claim(task);
	if (err)
		return err;
	if (!try_take_tickets(pool, 1, admission_bound(pool), &ticket)) {
		unclaim(task);
		return -EAGAIN;
	}
	if (group)
		wqpool_group_add(group, task);
	wqpool_stamp(pool, task, ticket);
	wqpool_append(pool, task, group ? STATE_IN_GROUP : 0);
	return 0;
}

void wqpool_count_refusal(struct wqpool *pool, int err)
{
	if (err && err != -EALREADY)
		pool->totals.rejected++;
}

static void answer(struct wqpool *pool, struct sleeper *sleeper, int err)
{
	wqpool_count_refusal(pool, err);
	list_del(&sleeper->waiter.node);
	pool->nr_waiters--;
	wqpool_waiter_wake(pool, &sleeper->waiter, err);
}

/*
 * Submit for the oldest sleepers while there is room, or fail them all if the
 * pool is closed. They wake to a result, so no newcomer can take their place.
 */
void wqpool_serve_sleepers(struct wqpool *pool)
{
	struct sleeper *sleeper, *next;
	int err;

	list_for_each_entry_safe(sleeper, next, &pool->sleepers, waiter.node) {
		err = admit(pool, sleeper->task, sleeper->group);
		if (err == -EAGAIN)
			break;
		answer(pool, sleeper, err);
	}
}

void wqpool_refuse_sleepers(struct wqpool_group *group)
{
	struct sleeper *sleeper, *next;

	list_for_each_entry_safe(sleeper, next, &group->pool->sleepers, waiter.node)
		if (sleeper->group == group)
			answer(group->pool, sleeper, -ECANCELED);
}

bool wqpool_waiters_full(struct wqpool *pool)
{
	lockdep_assert_held(&pool->lock);
	return pool->limits.max_waiters && pool->nr_waiters >= pool->limits.max_waiters;
}

/* Why the caller may not sleep for room, or 0. */
static int check_may_sleep(struct wqpool *pool, int sleep_state, long timeout)
{
	if (sleep_state == TASK_RUNNING || (pool->flags & WQPOOL_NONBLOCKING) ||
	    wqpool_waiters_full(pool))
		return -EAGAIN;
	if (wqpool_current() == pool)
		return -EDEADLK;
	return timeout > 0 ? 0 : -ETIMEDOUT;
}

static void sleeper_gave_up(struct wqpool *pool)
{
	pool->nr_waiters--;
	pool->totals.rejected++;
}

/*
 * Behind a deep queue of short tasks, waking for each free place would cost more
 * than the tasks. A dozing sleeper is served in its turn, but not woken, and so
 * returns to find room for many more.
 */
static void doze(int sleep_state)
{
	ktime_t duration = DOZE_NS;

	set_current_state(sleep_state);
	schedule_hrtimeout(&duration, HRTIMER_MODE_REL);
}

/* The slow path. A @sleep_state of TASK_RUNNING forbids sleeping. */
int wqpool_submit_locked(struct wqpool *pool, struct wqpool_task *task, struct wqpool_group *group,
			 int sleep_state, long timeout)
{
	struct sleeper sleeper = { .task = task, .group = group };
	bool sleep = false, deep = false;
	unsigned long flags;
	int err;

	raw_spin_lock_irqsave(&pool->lock, flags);
	err = admit(pool, task, group);
	if (!err) {
		refresh_admit_until(pool);
		wqpool_kick(pool);
	} else if (err == -EAGAIN) {
		err = check_may_sleep(pool, sleep_state, timeout);
		sleep = !err;
	}
	wqpool_count_refusal(pool, err);
	if (sleep) {
		deep = pool->limits.queue_depth >= DOZE_DEPTH && hrtimer_resolution <= DOZE_NS;
		wqpool_waiter_init(pool, &sleeper.waiter, !deep);
		list_add_tail(&sleeper.waiter.node, &pool->sleepers);
		pool->nr_waiters++;
	}
	/* Once unlocked, a sleeper's pool can be destroyed: only RCU keeps it. */
	preempt_disable();
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	if (sleep && timeout == MAX_SCHEDULE_TIMEOUT)
		wqpool_may_wait_for_pool(pool);
	preempt_enable();

	if (!sleep)
		return err;
	if (deep)
		doze(sleep_state);
	return wqpool_waiter_sleep(pool, &sleeper.waiter, sleep_state, timeout, sleeper_gave_up);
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
 * are served oldest first, and signals do not wake them.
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

	stamp(pool, first, ticket);
	for (i = 1; i < count; i++) {
		stamp(pool, tasks[i], ticket + i);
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

/*
 * A closed pool takes work from its own tasks only, so that chains finish. Sets
 * *@warn if the caller should wqpool_warn_closed() once it has unlocked.
 */
bool wqpool_may_queue(struct wqpool *pool, bool *warn)
{
	lockdep_assert_held(&pool->lock);
	*warn = false;
	if (!wqpool_is_closed(pool) || wqpool_current() == pool)
		return true;
	pool->totals.rejected++;
	*warn = !pool->warned_closed;
	pool->warned_closed = true;
	return false;
}

void wqpool_warn_closed(struct wqpool *pool)
{
	WARN(1, "wqpool: %s: task queued on a closed pool, and dropped\n", pool->name);
}

static bool queue_locked(struct wqpool *pool, struct wqpool_task *task)
{
	unsigned long flags;
	int err = -ESHUTDOWN;
	bool warn;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if (wqpool_may_queue(pool, &warn)) {
		err = wqpool_claim(task);
		wqpool_count_refusal(pool, err);
		if (!err)
			wqpool_enqueue(pool, task);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	if (warn)
		wqpool_warn_closed(pool);
	return !err;
}

/**
 * wqpool_queue() - queue a task whatever the depth, as queue_work() does
 * @pool: the pool
 * @task: the task
 *
 * An open pool never drops the work. A closed one warns and refuses it, unless
 * the caller is one of its own tasks.
 *
 * Context: Any but NMI.
 * Return: %true if a run was queued. %false if one was pending, which will see
 * the caller's stores, or if the task is disabled or the pool closed.
 */
bool wqpool_queue(struct wqpool *pool, struct wqpool_task *task)
{
	int err = submit_fast(pool, task, IGNORE_DEPTH);

	if (likely(!err || err == -EALREADY))
		return !err;
	return queue_locked(pool, task);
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
