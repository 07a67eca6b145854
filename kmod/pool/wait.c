// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waiting for a task, a flush or a drain.
 *
 * Whoever ends a wait does all its bookkeeping and leaves a result, so the
 * waiter never looks at the pool again: it may have been destroyed by then.
 */
#include <linux/freezer.h>
#include <linux/sched/signal.h>

#include "pool.h"

enum { WAITER_AWAKE, WAITER_ASLEEP, WAITER_DONE };

/*
 * Waits for the runs with a ticket below @before, or for an empty pool. It is
 * done when wqpool_finished() reaches @goal, so a run that it waits for need
 * not write to the cache line that it polls.
 */
struct flusher {
	struct wqpool_waiter waiter;
	u64 before;
	u64 goal;
};

#define UNTIL_EMPTY U64_MAX
#define RECLAIM_WARNING "%s: lacks WQPOOL_MEM_RECLAIM, yet %s waits for it on behalf of reclaim\n"

#ifdef CONFIG_LOCKDEP
/* Lockdep compares the names of a class by their address. */
const char *const wqpool_task_class_name = "wqpool_task";
#endif

void wqpool_waiter_init(struct wqpool *pool, struct wqpool_waiter *waiter, bool may_spin)
{
	lockdep_assert_held(&pool->lock);
	waiter->thread = current;
	atomic_set(&waiter->state, WAITER_AWAKE);
	waiter->task = NULL;
	waiter->group = NULL;
	waiter->pool_freezes = pool->flags & WQPOOL_FREEZABLE;
	INIT_HLIST_NODE(&waiter->freeze_node);
	waiter->may_spin = may_spin && !(pool->flags & WQPOOL_NO_SPIN) &&
			   wqpool_spin_worthwhile(&pool->waiter_spin);
}

/* The caller has unlinked @waiter, which is gone once this returns. */
void wqpool_waiter_wake(struct wqpool *pool, struct wqpool_waiter *waiter, int result)
{
	struct task_struct *thread = waiter->thread;
	bool may_spin = waiter->may_spin;

	/* With interrupts off, RCU keeps the thread's task_struct even if it exits. */
	lockdep_assert_held(&pool->lock);
	hlist_del_init(&waiter->freeze_node);
	waiter->result = result;
	if (atomic_xchg(&waiter->state, WAITER_DONE) == WAITER_ASLEEP)
		wake_up_process(thread);
	else if (may_spin)
		wqpool_spin_paid(&pool->waiter_spin);
}

void wqpool_wake_all(struct wqpool *pool, struct hlist_head *waiters, int result)
{
	struct wqpool_waiter *waiter;
	struct hlist_node *next;
	HLIST_HEAD(waking);

	/* The first to wake may free the head. */
	hlist_move_list(waiters, &waking);
	hlist_for_each_entry_safe(waiter, next, &waking, run_node)
		wqpool_waiter_wake(pool, waiter, result);
}

static bool waiter_done(void *arg)
{
	struct wqpool_waiter *waiter = arg;

	/* Pairs with the xchg in wqpool_waiter_wake(). */
	return atomic_read_acquire(&waiter->state) == WAITER_DONE;
}

/* Call @act under the lock, unless the wait has ended. Returns true if it did. */
static bool if_still_waiting(struct wqpool *pool, struct wqpool_waiter *waiter,
			     void (*act)(struct wqpool *pool, struct wqpool_waiter *waiter))
{
	bool acted = false;

	/* While the wait goes on the pool lives, and RCU keeps it from then on. */
	rcu_read_lock();
	if (!waiter_done(waiter)) {
		wqpool_race_window();
		raw_spin_lock_irq(&pool->lock);
		if (!waiter_done(waiter)) {
			act(pool, waiter);
			acted = true;
		}
		raw_spin_unlock_irq(&pool->lock);
	}
	rcu_read_unlock();
	return acted;
}

/* For a waiter that is linked by ->node, and gives up. */
void wqpool_waiter_unlink(struct wqpool *pool, struct wqpool_waiter *waiter)
{
	lockdep_assert_held(&pool->lock);
	list_del(&waiter->node);
	hlist_del_init(&waiter->freeze_node);
}

/* The freezer wakes each kernel thread that it is waiting for, again and again. */
static bool blocks_freeze(struct wqpool_waiter *waiter)
{
	return waiter->pool_freezes && (current->flags & PF_KTHREAD) && freezing(current);
}

/*
 * Returns the waker's result, -ETIMEDOUT or -ERESTARTSYS. A wait that can end
 * in the last two has @give_up, which unlinks the waiter under the lock.
 */
int wqpool_waiter_sleep(struct wqpool *pool, struct wqpool_waiter *waiter, int state, long timeout,
			void (*give_up)(struct wqpool *pool, struct wqpool_waiter *waiter))
{
	bool blocked_freeze = false;
	int err = 0;

	if (waiter->may_spin && wqpool_spin_until(waiter_done, waiter))
		return waiter->result;

	atomic_cmpxchg(&waiter->state, WAITER_AWAKE, WAITER_ASLEEP);
	while (!err) {
		if (!blocked_freeze && blocks_freeze(waiter))
			blocked_freeze = if_still_waiting(pool, waiter, wqpool_add_freeze_blocker);
		set_current_state(state);
		if (waiter_done(waiter))
			break;
		if (signal_pending_state(state, current))
			err = -ERESTARTSYS;
		else if (timeout <= 0)
			err = -ETIMEDOUT;
		else
			timeout = schedule_timeout(timeout);
	}
	__set_current_state(TASK_RUNNING);

	if (err && if_still_waiting(pool, waiter, give_up))
		waiter->result = err;
	/*
	 * A scan of the freezer's may have passed a worker before that started a
	 * task for us. Outlast the scan, so that it finds us awake and is repeated.
	 */
	if (unlikely(blocked_freeze))
		synchronize_rcu_expedited();
	return waiter->result;
}

/* Tell lockdep that the caller may wait for a run of @fn, whether or not it will. */
void wqpool_may_wait_for_fn(int (*fn)(struct wqpool_task *task))
{
	DEFINE_TASK_LOCKDEP_MAP(task_map, fn);
	struct wqpool_worker *self;

	if (!IS_ENABLED(CONFIG_LOCKDEP) || !fn)
		return;
	/* Tasks that share a function share a class, yet may wait for each other. */
	self = wqpool_current_worker();
	if (self && self->fn == fn)
		return;
	lock_map_acquire(&task_map);
	lock_map_release(&task_map);
}

/* Likewise, for any task of @pool. */
void wqpool_may_wait_for_pool(struct wqpool *pool)
{
	lock_map_acquire(&pool->lockdep_map);
	lock_map_release(&pool->lockdep_map);
}

/* Warn, once for each pool, if reclaim would wait for one that may need memory to get a worker. */
void wqpool_check_reclaim(struct wqpool *pool, bool backtrace)
{
	struct wqpool_worker *self = wqpool_current_worker();

	if (!(current->flags & PF_MEMALLOC) && !(self && (self->pool->flags & WQPOOL_MEM_RECLAIM)))
		return;
	if ((pool->flags & WQPOOL_MEM_RECLAIM) || atomic_xchg(&pool->warned_reclaim, 1))
		return;
	if (!WARN(backtrace, "wqpool: " RECLAIM_WARNING, pool->name, current->comm))
		pr_warn(RECLAIM_WARNING, pool->name, current->comm);
}

/* Warns if the caller is a run of @task, which cannot wait for itself. */
bool wqpool_is_own_task(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_worker *self = wqpool_current_worker();

	return WARN(self && self->pool == pool && self->task == task && self->fn == task->fn,
		    "wqpool: %s: task %ps waits for itself\n", pool->name, task->fn);
}

/* The waiters of the last run of @task that @pool has accepted, or NULL if there is none. */
static struct hlist_head *last_run_waiters(struct wqpool *pool, struct wqpool_task *task)
{
	long state = wqpool_settled_state(task);
	struct wqpool_worker *runner;

	if (state_place(state) != PLACE_NONE && state_place(state) != PLACE_TIMER &&
	    state_pool(state) == pool)
		return &task->waiters;
	runner = wqpool_find_runner(pool, task);
	return runner ? &runner->waiters : NULL;
}

void wqpool_wait_for_runs(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_waiter waiter;
	struct hlist_head *waiters;
	bool behind_others;

	raw_spin_lock_irq(&pool->lock);
	waiters = last_run_waiters(pool, task);
	if (waiters) {
		wqpool_waiter_init(pool, &waiter, true);
		waiter.task = task;
		hlist_add_head(&waiter.run_node, waiters);
	}
	behind_others = waiters == &task->waiters && pool->limits.capacity == 1;
	/* Once unlocked, a waiter's pool can be destroyed: only RCU keeps it. */
	preempt_disable();
	raw_spin_unlock_irq(&pool->lock);
	if (behind_others)
		wqpool_may_wait_for_pool(pool);
	preempt_enable();

	if (waiters)
		wqpool_waiter_sleep(pool, &waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT,
				    NULL);
}

/**
 * wqpool_wait() - wait for the runs of a task that have been accepted so far
 * @pool: the pool that it was submitted to
 * @task: the task, which must stay allocated; it need never have been submitted
 *
 * Later runs, and a timer that has not expired, are not waited for. A task that
 * waits for itself gets a warning, and the call returns.
 *
 * Context: Process context.
 */
void wqpool_wait(struct wqpool *pool, struct wqpool_task *task)
{
	might_sleep();
	if (wqpool_is_own_task(pool, task))
		return;
	wqpool_may_wait_for_fn(READ_ONCE(task->fn));
	wqpool_check_reclaim(pool, true);
	wqpool_wait_for_runs(pool, task);
}
EXPORT_SYMBOL_GPL(wqpool_wait);

void wqpool_notify_flushers(struct wqpool *pool, u64 ticket)
{
	u64 finished = wqpool_finished(pool);
	struct flusher *flusher, *next;

	list_for_each_entry_safe(flusher, next, &pool->flushers, waiter.node) {
		if (ticket >= flusher->before)
			flusher->goal++;
		/* A drain has seen off as many runs as there were: are there more? */
		if (finished == flusher->goal && flusher->before == UNTIL_EMPTY)
			flusher->goal = wqpool_accepted(pool);
		if (finished != flusher->goal)
			continue;
		list_del(&flusher->waiter.node);
		wqpool_waiter_wake(pool, &flusher->waiter, 0);
	}
}

static int flush(struct wqpool *pool, bool until_empty, int state, long timeout)
{
	struct flusher flusher;
	bool wait;

	might_sleep();
	if (timeout == MAX_SCHEDULE_TIMEOUT) {
		wqpool_may_wait_for_pool(pool);
		wqpool_check_reclaim(pool, true);
	}

	raw_spin_lock_irq(&pool->lock);
	flusher.goal = wqpool_accepted(pool);
	flusher.before = until_empty ? UNTIL_EMPTY : flusher.goal;
	wait = wqpool_finished(pool) != flusher.goal;
	if (wait) {
		wqpool_waiter_init(pool, &flusher.waiter, true);
		list_add_tail(&flusher.waiter.node, &pool->flushers);
	}
	raw_spin_unlock_irq(&pool->lock);
	if (!wait)
		return 0;
	return wqpool_waiter_sleep(pool, &flusher.waiter, state, timeout, wqpool_waiter_unlink);
}

int wqpool_wait_empty(struct wqpool *pool, int state, long timeout)
{
	return flush(pool, true, state, timeout);
}

/**
 * wqpool_flush() - wait for every run that a pool has accepted so far
 * @pool: the pool
 *
 * Later runs, and timers that have not expired, are not waited for. A task that
 * flushes its own pool gets a warning, and the call returns.
 *
 * Context: Process context.
 */
void wqpool_flush(struct wqpool *pool)
{
	if (WARN(wqpool_current() == pool, "wqpool: %s: a task flushes its own pool\n", pool->name))
		return;
	flush(pool, false, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(wqpool_flush);

/**
 * wqpool_drain() - wait until a pool has nothing queued or running
 * @pool: the pool, which goes on accepting tasks unless it is closed
 * @timeout: jiffies, or %MAX_SCHEDULE_TIMEOUT
 *
 * Context: Process context.
 * Return: 0, %-ETIMEDOUT, %-ERESTARTSYS, or %-EDEADLK from one of its own tasks.
 */
int wqpool_drain(struct wqpool *pool, long timeout)
{
	if (wqpool_current() == pool)
		return -EDEADLK;
	return wqpool_wait_empty(pool, TASK_INTERRUPTIBLE, timeout);
}
EXPORT_SYMBOL_GPL(wqpool_drain);
