// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sleeping until a pool wakes us. Whoever ends a wait does all its bookkeeping
 * and leaves a result, so the waiter never looks at the pool again: it may have
 * been destroyed by then.
 */
#include <linux/freezer.h>
#include <linux/sched/signal.h>

#include "internal.h"

void wqpool_waiter_init(struct wqpool_waiter *waiter, struct wqpool *pool)
{
	struct wqpool_shard *shard = pool->shards[raw_smp_processor_id() & pool->cpu_mask];

	waiter->thread = current;
	atomic_set(&waiter->state, WAITER_AWAKE);
	waiter->pool = pool;
	waiter->pool_freezes = pool->flags & WQPOOL_FREEZABLE;
	waiter->awaited = NULL;
	waiter->spin = NULL;
	if (!(pool->flags & WQPOOL_NO_SPIN) && wqpool_spin_worthwhile(&shard->waiter_spin))
		waiter->spin = &shard->waiter_spin;
}

/* The caller has unlinked @waiter, which is gone once this returns. */
void wqpool_waiter_wake(struct wqpool_waiter *waiter, int result)
{
	struct task_struct *thread = waiter->thread;
	struct wqpool_spin *spin = waiter->spin;

	/* So RCU keeps the thread's task_struct and the pool, whatever the waiter does next. */
	lockdep_assert_irqs_disabled();
	waiter->result = result;
	if (atomic_xchg(&waiter->state, WAITER_DONE) == WAITER_ASLEEP)
		wake_up_process(thread);
	else if (spin)
		wqpool_spin_paid(spin);
}

void wqpool_wake_all(struct hlist_head *waiters, int result)
{
	struct wqpool_waiter *waiter;
	struct hlist_node *next;
	HLIST_HEAD(waking);

	/* The first to wake may free the head. */
	hlist_move_list(waiters, &waking);
	hlist_for_each_entry_safe(waiter, next, &waking, node)
		wqpool_waiter_wake(waiter, result);
}

void wqpool_move_waiters(struct hlist_head *from, struct hlist_head *to)
{
	struct hlist_node *node, *next;

	hlist_for_each_safe(node, next, from) {
		hlist_del(node);
		hlist_add_head(node, to);
	}
}

static bool is_done(void *waiter)
{
	return wqpool_waiter_done(waiter);
}

/* End the wait with @err, unless a waker gets there first. */
static void give_up(struct wqpool_waiter *waiter, int err)
{
	/* While the wait goes on the pool lives, and RCU keeps it from then on. */
	rcu_read_lock();
	if (!wqpool_waiter_done(waiter)) {
		wqpool_race_window();
		raw_spin_lock_irq(waiter->lock);
		if (!wqpool_waiter_done(waiter)) {
			waiter->give_up(waiter);
			waiter->result = err;
		}
		raw_spin_unlock_irq(waiter->lock);
	}
	rcu_read_unlock();
}

/* The freezer wakes each kernel thread that it is waiting for, again and again. */
static bool blocks_freeze(struct wqpool_waiter *waiter)
{
	return waiter->pool_freezes && (current->flags & PF_KTHREAD) && freezing(current);
}

/* Returns the waker's result, or with ->give_up set, -ETIMEDOUT or -ERESTARTSYS. */
int wqpool_waiter_sleep(struct wqpool_waiter *waiter, int state, long timeout)
{
	bool blocked_freeze = false;
	int err = 0;

	if (waiter->spin && wqpool_spin_until(is_done, waiter))
		return waiter->result;

	atomic_cmpxchg(&waiter->state, WAITER_AWAKE, WAITER_ASLEEP);
	while (!err) {
		if (!blocked_freeze && blocks_freeze(waiter)) {
			wqpool_add_freeze_blocker(waiter);
			blocked_freeze = true;
		}
		set_current_state(state);
		if (wqpool_waiter_done(waiter))
			break;
		if (signal_pending_state(state, current))
			err = -ERESTARTSYS;
		else if (timeout <= 0)
			err = -ETIMEDOUT;
		else
			timeout = schedule_timeout(timeout);
	}
	__set_current_state(TASK_RUNNING);

	if (err)
		give_up(waiter, err);
	if (unlikely(blocked_freeze)) {
		wqpool_remove_freeze_blocker(waiter);
		/*
		 * A scan of the freezer's may have passed a worker before that started a
		 * task for us. Outlast the scan, so that it finds us awake and is repeated.
		 */
		synchronize_rcu_expedited();
	}
	return waiter->result;
}
