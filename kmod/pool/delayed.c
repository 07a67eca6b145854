// SPDX-License-Identifier: GPL-2.0-only
/*
 * Delayed tasks. An armed task belongs to whoever stops its timer, or else to
 * the timer's function. That runs with interrupts off, so a caller who loses
 * the race need only drop the lock and look again.
 */
#include "accept.h"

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
	struct wqpool *pool = state_pool(wqpool_settled_state(&dtask->task));

	wqpool_race_window();
	raw_spin_lock(&pool->lock);
	hlist_del(&dtask->task.armed_node);
	wqpool_enqueue(pool, &dtask->task);
	raw_spin_unlock(&pool->lock);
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

static bool armed_on(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	return atomic_long_read(&dtask->task.state) == make_state(pool, PLACE_TIMER);
}

/* Returns false if the timer's function has the task. */
bool wqpool_disarm(struct wqpool_task *task)
{
	struct wqpool_delayed_task *dtask = to_wqpool_delayed_task(task);

	if (!timer_delete(&dtask->timer))
		return false;
	hlist_del(&dtask->task.armed_node);
	return true;
}

/* pool->dying keeps any more from being armed. */
void wqpool_disarm_all(struct wqpool *pool)
{
	long armed = make_state(pool, PLACE_TIMER);
	struct wqpool_task *task;

	do {
		raw_spin_lock_irq(&pool->lock);
		task = hlist_entry_safe(pool->armed.first, struct wqpool_task, armed_node);
		if (task)
			wqpool_remove(pool, task, armed, PLACE_NONE);
		raw_spin_unlock_irq(&pool->lock);
		cond_resched();
	} while (task);
}

/* A longer delay would wrap, and fire at once. */
static unsigned long expiry(unsigned long delay)
{
	return jiffies + min_t(unsigned long, delay, MAX_JIFFY_OFFSET);
}

static int arm(struct wqpool *pool, struct wqpool_delayed_task *dtask, unsigned long delay)
{
	int err = delay && pool->dying ? -ESHUTDOWN : wqpool_claim(&dtask->task);

	wqpool_count_refusal(pool, err);
	if (err)
		return err;
	if (!delay) {
		wqpool_enqueue(pool, &dtask->task);
		return 0;
	}
	hlist_add_head(&dtask->task.armed_node, &pool->armed);
	/* Pairs with wqpool_settled_state(). */
	atomic_long_set_release(&dtask->task.state, make_state(pool, PLACE_TIMER));
	dtask->timer.expires = expiry(delay);
	add_timer_global(&dtask->timer);
	return 0;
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
	unsigned long flags;
	bool armed, warn;

	if (!delay)
		return wqpool_queue(pool, &dtask->task);
	raw_spin_lock_irqsave(&pool->lock, flags);
	armed = wqpool_may_queue(pool, &warn) && !arm(pool, dtask, delay);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	if (warn)
		wqpool_warn_closed(pool);
	return armed;
}
EXPORT_SYMBOL_GPL(wqpool_queue_delayed);

static bool rearm(struct wqpool *pool, struct wqpool_delayed_task *dtask, unsigned long delay)
{
	long state = wqpool_settled_state(&dtask->task);
	bool was_pending = false;

	if (armed_on(pool, dtask)) {
		if (delay && mod_timer_pending(&dtask->timer, expiry(delay)))
			return true;
	} else if (!delay && state_place(state) != PLACE_NONE && state_pool(state) == pool) {
		/* Already queued: going to the back would only delay it. */
		return true;
	}
	do {
		was_pending |= wqpool_withdraw(pool, &dtask->task, 0, true);
	} while (arm(pool, dtask, delay) == -EALREADY);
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
	bool was_pending, warn;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	was_pending = wqpool_may_queue(pool, &warn) && rearm(pool, dtask, delay);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	if (warn)
		wqpool_warn_closed(pool);
	return was_pending;
}
EXPORT_SYMBOL_GPL(wqpool_mod_delayed);

/**
 * wqpool_cancel_delayed() - wqpool_cancel() for a delayed task
 * @pool: the pool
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
 * @pool: the pool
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

/**
 * wqpool_flush_delayed() - run an armed task now, and wait for it
 * @pool: the pool
 * @dtask: the task; if it is not armed, this is wqpool_wait()
 *
 * Context: Process context.
 */
void wqpool_flush_delayed(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	bool firing;

	do {
		raw_spin_lock_irq(&pool->lock);
		firing = armed_on(pool, dtask);
		if (firing && wqpool_disarm(&dtask->task)) {
			wqpool_enqueue(pool, &dtask->task);
			firing = false;
		}
		raw_spin_unlock_irq(&pool->lock);
		cpu_relax();
	} while (firing);
	wqpool_wait(pool, &dtask->task);
}
EXPORT_SYMBOL_GPL(wqpool_flush_delayed);

/**
 * wqpool_delayed_remaining() - the time left before a delayed task is queued
 * @pool: the pool
 * @dtask: the task
 *
 * Context: Any but NMI.
 * Return: Jiffies; 0 if it is due or not armed.
 */
unsigned long wqpool_delayed_remaining(struct wqpool *pool, struct wqpool_delayed_task *dtask)
{
	unsigned long flags;
	long left;

	raw_spin_lock_irqsave(&pool->lock, flags);
	left = armed_on(pool, dtask) ? dtask->timer.expires - jiffies : 0;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return max(left, 0L);
}
EXPORT_SYMBOL_GPL(wqpool_delayed_remaining);
