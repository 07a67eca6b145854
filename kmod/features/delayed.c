// SPDX-License-Identifier: GPL-2.0-only
/*
 * Delayed tasks. An armed task is reserved on a shard. It belongs to whoever stops
 * its timer, or else to the timer's function. That runs with interrupts off, so a
 * caller who loses the race need only drop the lock and look again.
 */
#include "pool/core.h"

/**
 * __wqpool_delayed_expire() - a delayed task's timer function
 * @timer: the task's timer
 *
 * Exported for WQPOOL_DELAYED_TASK_INIT() only.
 *
 * Context: Timer, with interrupts off.
 */
void __wqpool_delayed_expire(struct timer_list *timer)
{
	struct wqpool_delayed_task *dtask = container_of(timer, struct wqpool_delayed_task, timer);
	struct wqpool_shard *shard = wqpool_home(NULL, atomic64_read(&dtask->task.state));

	wqpool_race_window();
	raw_spin_lock(&shard->lock);
	wqpool_accept_reserved(shard, &dtask->task);
	wqpool_unlock_shard(shard);
}
EXPORT_SYMBOL_GPL(__wqpool_delayed_expire);

/**
 * wqpool_delayed_init() - prepare a delayed task that is not on the stack
 * @dtask: a task that is not pending
 * @fn: what to run; to_wqpool_delayed_task() turns its argument into @dtask
 *
 * Context: Any but NMI.
 */
void wqpool_delayed_init(struct wqpool_delayed_task *dtask, int (*fn)(struct wqpool_task *task))
{
	wqpool_task_init(&dtask->task, fn);
	timer_setup(&dtask->timer, __wqpool_delayed_expire, TIMER_IRQSAFE);
}
EXPORT_SYMBOL_GPL(wqpool_delayed_init);

/**
 * wqpool_delayed_init_onstack() - prepare a delayed task on the stack
 * @dtask: the task; pass it to wqpool_delayed_destroy_onstack() before returning
 * @fn: what to run
 *
 * Context: Any but NMI.
 */
void wqpool_delayed_init_onstack(struct wqpool_delayed_task *dtask,
				 int (*fn)(struct wqpool_task *task))
{
	wqpool_task_init(&dtask->task, fn);
	timer_setup_on_stack(&dtask->timer, __wqpool_delayed_expire, TIMER_IRQSAFE);
}
EXPORT_SYMBOL_GPL(wqpool_delayed_init_onstack);

/**
 * wqpool_delayed_destroy_onstack() - be done with a delayed task on the stack
 * @dtask: the task, which is idle
 *
 * Context: Any but NMI.
 */
void wqpool_delayed_destroy_onstack(struct wqpool_delayed_task *dtask)
{
	timer_destroy_on_stack(&dtask->timer);
}
EXPORT_SYMBOL_GPL(wqpool_delayed_destroy_onstack);

/* Returns false if the timer's function has the task. */
static bool stop_timer(struct wqpool_task *task)
{
	return timer_delete(&to_wqpool_delayed_task(task)->timer);
}

static const struct wqpool_hooks armed_hooks = { .unreserve = stop_timer };

/* For an armed task. Returns false if the timer's function is about to do the same. */
static bool expire_now(struct wqpool_shard *shard, struct wqpool_delayed_task *dtask)
{
	if (!stop_timer(&dtask->task))
		return false;
	wqpool_accept_reserved(shard, &dtask->task);
	return true;
}

/* Lock the shard of @pool on which @dtask is pending, if any, and say in which phase. */
static struct wqpool_shard *lock_pending(struct wqpool *pool, struct wqpool_delayed_task *dtask,
					 enum wqpool_phase *phase)
{
	struct wqpool_shard *shard;
	s64 state;

	for (;;) {
		state = atomic64_read(&dtask->task.state);
		*phase = state_phase(state);
		shard = *phase == PHASE_IDLE ? NULL : wqpool_home(pool, state);
		if (!shard)
			return NULL;
		raw_spin_lock(&shard->lock);
		if (atomic64_read(&dtask->task.state) == state)
			return wqpool_still_locked(shard);
		raw_spin_unlock(&shard->lock);
	}
}

/* A longer delay would wrap, and fire at once. */
static unsigned long expiry(unsigned long delay)
{
	return jiffies + min_t(unsigned long, delay, MAX_JIFFY_OFFSET);
}

static int arm(struct wqpool_shard *shard, struct wqpool_delayed_task *dtask, unsigned long delay)
{
	enum wqpool_rules rules = delay ? RULES_RESERVE : RULES_QUEUE;
	int err;

	raw_spin_lock(&shard->lock);
	err = wqpool_reserve(shard, &dtask->task, &armed_hooks, rules);
	if (!err && delay) {
		dtask->timer.expires = expiry(delay);
		add_timer_global(&dtask->timer);
	} else if (!err) {
		wqpool_accept_reserved(shard, &dtask->task);
	}
	wqpool_unlock_shard(shard);
	if (err && err != -EALREADY)
		wqpool_count_refusal(shard, err, rules);
	return err;
}

/**
 * wqpool_queue_delayed() - queue a task after a delay, unless it is pending
 * @pool: the pool
 * @dtask: the task
 * @delay: jiffies; 0 queues it now
 *
 * On expiry the task is queued whatever the depth, and even if the pool has
 * been closed since. A pool that is being destroyed arms no more timers.
 *
 * Context: Any but NMI.
 * Return: As wqpool_queue(). A pending task keeps its old deadline.
 */
bool wqpool_queue_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask,
			  unsigned long delay)
{
	return wqpool_queue_delayed_on(pool, WQPOOL_THIS_CPU, dtask, delay);
}
EXPORT_SYMBOL_GPL(wqpool_queue_delayed);

/**
 * wqpool_queue_delayed_on() - wqpool_queue_delayed() as if from another CPU
 * @pool: the pool
 * @cpu: as for wqpool_queue_on()
 * @dtask: the task
 * @delay: jiffies; 0 queues it now
 *
 * Context: Any but NMI.
 * Return: As wqpool_queue_delayed().
 */
bool wqpool_queue_delayed_on(struct wqpool *pool, int cpu, struct wqpool_delayed_task *dtask,
			     unsigned long delay)
{
	unsigned long flags;
	int err;

	if (!delay)
		return wqpool_queue_on(pool, cpu, &dtask->task);
	flags = wqpool_enter();
	err = arm(wqpool_pick_shard(pool, cpu), dtask, delay);
	wqpool_leave(flags);
	return !err;
}
EXPORT_SYMBOL_GPL(wqpool_queue_delayed_on);

/* Try to give a new delay to a run that is pending on @target, or @anywhere in its pool. */
static bool retime(struct wqpool_shard *target, bool anywhere, struct wqpool_delayed_task *dtask,
		   unsigned long delay)
{
	enum wqpool_phase phase;
	struct wqpool_shard *shard = lock_pending(target->pool, dtask, &phase);
	bool done = shard == target || anywhere;

	if (!wqpool_got_lock(shard))
		return false;
	if (delay)
		done = done && phase == PHASE_RESERVED &&
		       mod_timer_pending(&dtask->timer, expiry(delay));
	else if (done && phase == PHASE_RESERVED)
		expire_now(shard, dtask);
	wqpool_unlock_shard(shard);
	return done;
}

static bool rearm(struct wqpool_shard *shard, struct wqpool_delayed_task *dtask,
		  unsigned long delay)
{
	struct wqpool_task *task = &dtask->task;
	bool was_pending = false;

	do {
		was_pending |= wqpool_withdraw(NULL, task, 0);
	} while (arm(shard, dtask, delay) == -EALREADY && task_phase(task) != PHASE_POSTED);
	return was_pending;
}

/**
 * wqpool_mod_delayed() - queue a task after a delay, replacing any pending run
 * @pool: the pool
 * @dtask: the task
 * @delay: jiffies from now; 0 queues it now
 *
 * A disabled task and a closed pool are refused, as by wqpool_queue().
 *
 * Context: Any but NMI.
 * Return: %true if a pending run was replaced, as for mod_delayed_work().
 */
bool wqpool_mod_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask, unsigned long delay)
{
	return wqpool_mod_delayed_on(pool, WQPOOL_THIS_CPU, dtask, delay);
}
EXPORT_SYMBOL_GPL(wqpool_mod_delayed);

/**
 * wqpool_mod_delayed_on() - wqpool_mod_delayed() as if from another CPU
 * @pool: the pool
 * @cpu: as for wqpool_queue_on()
 * @dtask: the task
 * @delay: jiffies from now; 0 queues it now
 *
 * Context: Any but NMI.
 * Return: As wqpool_mod_delayed().
 */
bool wqpool_mod_delayed_on(struct wqpool *pool, int cpu, struct wqpool_delayed_task *dtask,
			   unsigned long delay)
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = wqpool_pick_shard(pool, cpu);
	int err = wqpool_check_open(pool, RULES_QUEUE);
	bool anywhere = cpu == WQPOOL_THIS_CPU && !(pool->flags & WQPOOL_PINNED);
	bool was_pending = false;

	if (err)
		wqpool_count_refusal(shard, err, RULES_QUEUE);
	else
		was_pending = retime(shard, anywhere, dtask, delay) || rearm(shard, dtask, delay);
	wqpool_leave(flags);
	return was_pending;
}
EXPORT_SYMBOL_GPL(wqpool_mod_delayed_on);

/**
 * wqpool_cancel_delayed() - wqpool_cancel() for a delayed task
 * @pool: the pool, or %NULL for the last one that it was queued on
 * @dtask: the task
 *
 * Context: Any but NMI.
 * Return: %true if it was armed or queued.
 */
bool wqpool_cancel_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	return wqpool_cancel(pool, &dtask->task);
}
EXPORT_SYMBOL_GPL(wqpool_cancel_delayed);

/**
 * wqpool_cancel_delayed_sync() - wqpool_cancel_sync() for a delayed task
 * @pool: the pool, or %NULL for the last one that it was queued on
 * @dtask: the task, which can be freed afterwards
 *
 * Context: Process context.
 * Return: %true if it was armed or queued.
 */
bool wqpool_cancel_delayed_sync(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	return wqpool_cancel_sync(pool, &dtask->task);
}
EXPORT_SYMBOL_GPL(wqpool_cancel_delayed_sync);

/* Returns false if @dtask is still armed, because its timer is firing. */
static bool try_to_expire(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	enum wqpool_phase phase;
	struct wqpool_shard *shard = lock_pending(pool, dtask, &phase);
	bool done;

	if (!wqpool_got_lock(shard))
		return true;
	done = phase != PHASE_RESERVED || expire_now(shard, dtask);
	wqpool_unlock_shard(shard);
	return done;
}

/**
 * wqpool_flush_delayed() - run an armed task now, and wait for it
 * @pool: the pool, or %NULL for the last one that it was queued on
 * @dtask: the task; if it is not armed, this is wqpool_wait()
 *
 * Context: Process context.
 */
void wqpool_flush_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	unsigned long flags;
	bool firing;

	do {
		flags = wqpool_enter();
		firing = !try_to_expire(pool, dtask);
		wqpool_leave(flags);
		cpu_relax();
	} while (firing);
	wqpool_wait(pool, &dtask->task);
}
EXPORT_SYMBOL_GPL(wqpool_flush_delayed);

static long time_left(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	enum wqpool_phase phase;
	struct wqpool_shard *shard = lock_pending(pool, dtask, &phase);
	long left;

	if (!wqpool_got_lock(shard))
		return 0;
	left = phase == PHASE_RESERVED ? dtask->timer.expires - jiffies : 0;
	raw_spin_unlock(&shard->lock);
	return left;
}

/**
 * wqpool_delayed_remaining() - the time left before a delayed task is queued
 * @pool: the pool, or %NULL for the last one that it was queued on
 * @dtask: the task
 *
 * Context: Any but NMI.
 * Return: Jiffies; 0 if it is due or not armed.
 */
unsigned long wqpool_delayed_remaining(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	unsigned long flags = wqpool_enter();
	long left = time_left(pool, dtask);

	wqpool_leave(flags);
	return max(left, 0L);
}
EXPORT_SYMBOL_GPL(wqpool_delayed_remaining);
