// SPDX-License-Identifier: GPL-2.0-only
/*
 * Submits that need the lock: the pool may be full or closed, and the caller may have to sleep.
 *
 * wqpool_queue() ignores the depth, so it could keep a pool full for ever. A
 * sleeper therefore puts a stand-in in the queue, which its task replaces when
 * there is room, or at the latest when a later task would otherwise start first.
 */
#include "accept.h"

/* A queue this deep keeps the workers busy for the length of a doze. */
#define DOZE_DEPTH	1024
#define MIN_DOZE_NS	(100 * NSEC_PER_USEC)
#define MAX_DOZE_NS	(800 * NSEC_PER_USEC)

struct sleeper {
	struct wqpool_waiter waiter;
	struct wqpool_task *task;
	struct wqpool_group *group;
	struct wqpool_task stand_in;
	bool has_stand_in;
};

/* Accept a task that the caller holds, whether the pool is full or closed. */
void wqpool_enqueue(struct wqpool *pool, struct wqpool_task *task)
{
	wqpool_stamp(pool, task, wqpool_take_tickets(pool, 1));
	wqpool_append(pool, task, 0);
	wqpool_kick(pool);
}

/* The first ticket for which there is no room. */
static u64 admission_bound(struct wqpool *pool)
{
	if (pool->limits.queue_depth == WQPOOL_UNLIMITED)
		return S64_MAX;
	return wqpool_finished(pool) + pool->limits.capacity + pool->limits.queue_depth;
}

/*
 * Let the fast path use all the room that there is. While anyone sleeps there
 * is none, as each free place goes to a sleeper under the lock that freed it.
 */
static void refresh_admit_until(struct wqpool *pool)
{
	atomic64_set(&pool->admit_until, admission_bound(pool));
}

/* Accept @task if its ticket is below @bound. The caller then puts it in the queue. */
static int admit(struct wqpool *pool, struct wqpool_task *task, struct wqpool_group *group,
		 u64 bound)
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
	if (!try_take_tickets(pool, 1, bound, &ticket)) {
		unclaim(task);
		return -EAGAIN;
	}
	if (group)
		wqpool_group_add(group, task);
	wqpool_stamp(pool, task, ticket);
	return 0;
}

static int admit_newcomer(struct wqpool *pool, struct wqpool_task *task, struct wqpool_group *group)
{
	int err = admit(pool, task, group, admission_bound(pool));

	if (!err) {
		wqpool_append(pool, task, group ? STATE_IN_GROUP : 0);
		refresh_admit_until(pool);
		wqpool_kick(pool);
	}
	return err;
}

/* Give each sleeper a stand-in. Those that lack one are the newest. The caller kicks. */
static void add_stand_ins(struct wqpool *pool)
{
	struct sleeper *sleeper;

	list_for_each_entry_reverse(sleeper, &pool->sleepers, waiter.node)
		if (sleeper->has_stand_in)
			break;
	list_for_each_entry_continue(sleeper, &pool->sleepers, waiter.node) {
		struct wqpool_task *stand_in = &sleeper->stand_in;

		atomic_long_set(&stand_in->state, PLACE_STAND_IN);
		stand_in->ticket = wqpool_accepted(pool);
		fifo_append_end(&pool->fifo, fifo_append_begin(&pool->fifo, stand_in, stand_in),
				stand_in);
		sleeper->has_stand_in = true;
	}
}

static void remove_stand_in(struct wqpool *pool, struct sleeper *sleeper)
{
	if (sleeper->has_stand_in)
		fifo_delete(&pool->fifo, &sleeper->stand_in);
	sleeper->has_stand_in = false;
}

static void wake_sleeper(struct wqpool *pool, struct sleeper *sleeper, int err)
{
	wqpool_count_refusal(pool, err);
	remove_stand_in(pool, sleeper);
	list_del(&sleeper->waiter.node);
	pool->nr_waiters--;
	wqpool_waiter_wake(pool, &sleeper->waiter, err);
}

/* Submit for @sleeper and wake it with the result, unless there is no room below @bound. */
static bool serve_sleeper(struct wqpool *pool, struct sleeper *sleeper, u64 bound)
{
	long flags = sleeper->group ? STATE_IN_GROUP : 0;
	int err = admit(pool, sleeper->task, sleeper->group, bound);

	if (err == -EAGAIN)
		return false;
	if (!err && sleeper->has_stand_in) {
		fifo_insert_at(&pool->fifo, fifo_await(&pool->fifo, &sleeper->stand_in),
			       sleeper->task);
		publish(pool, sleeper->task, flags);
	} else if (!err) {
		wqpool_append(pool, sleeper->task, flags);
	}
	wake_sleeper(pool, sleeper, err);
	return true;
}

/*
 * Submit for the oldest sleepers while there is room, or fail them all if the
 * pool is closed. They wake to a result, so no newcomer can take their room.
 */
void wqpool_serve_sleepers(struct wqpool *pool)
{
	struct sleeper *sleeper, *next;

	list_for_each_entry_safe(sleeper, next, &pool->sleepers, waiter.node)
		if (!serve_sleeper(pool, sleeper, admission_bound(pool)))
			break;
	add_stand_ins(pool);
}

/* A worker with a free slot has found the oldest sleeper's stand-in at the front of the queue. */
void wqpool_reach_stand_in(struct wqpool *pool)
{
	struct sleeper *sleeper = list_first_entry(&pool->sleepers, struct sleeper, waiter.node);

	if (wqpool_accepted(pool) - wqpool_finished(pool) > pool->running + pool->nr_parked) {
		serve_sleeper(pool, sleeper, IGNORE_DEPTH);
		return;
	}
	/*
	 * No task is behind it, so the depth holds: parked tasks fill the pool.
	 * Empty the queue so that workers can sleep, until the next run ends.
	 */
	list_for_each_entry(sleeper, &pool->sleepers, waiter.node)
		remove_stand_in(pool, sleeper);
}

void wqpool_refuse_sleepers(struct wqpool_group *group)
{
	struct sleeper *sleeper, *next;

	list_for_each_entry_safe(sleeper, next, &group->pool->sleepers, waiter.node)
		if (sleeper->group == group)
			wake_sleeper(group->pool, sleeper, -ECANCELED);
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

static void sleeper_gave_up(struct wqpool *pool, struct wqpool_waiter *waiter)
{
	remove_stand_in(pool, container_of(waiter, struct sleeper, waiter));
	wqpool_waiter_unlink(pool, waiter);
	pool->nr_waiters--;
	pool->totals.rejected++;
}

/*
 * Behind a deep queue of short tasks, waking for each free place would cost more
 * than the tasks. A dozing sleeper is served in its turn, but not woken, and so
 * returns to find room for many more. Returns when the doze ends, which is
 * the same for all who join it, or 0 for none.
 */
static ktime_t plan_doze(struct wqpool *pool)
{
	u64 room_found = wqpool_accepted(pool) - pool->accepted_at_doze;
	unsigned int depth = pool->limits.queue_depth;
	ktime_t now;

	if (depth < DOZE_DEPTH || hrtimer_resolution > MIN_DOZE_NS)
		return 0;
	now = ktime_get();
	if (now < pool->doze_until)
		return pool->doze_until;

	if (room_found < depth / 4)
		pool->doze_ns *= 2;
	else if (room_found > depth - depth / 4)
		pool->doze_ns /= 2;
	pool->doze_ns = clamp_t(unsigned int, pool->doze_ns, MIN_DOZE_NS, MAX_DOZE_NS);
	pool->accepted_at_doze += room_found;
	pool->doze_until = now + pool->doze_ns;
	return pool->doze_until;
}

/* The slow path. A @sleep_state of TASK_RUNNING forbids sleeping. */
int wqpool_submit_locked(struct wqpool *pool, struct wqpool_task *task, struct wqpool_group *group,
			 int sleep_state, long timeout)
{
	struct sleeper sleeper = { .task = task, .group = group };
	unsigned long flags;
	bool sleep = false;
	ktime_t doze_until = 0;
	int err;

	raw_spin_lock_irqsave(&pool->lock, flags);
	err = admit_newcomer(pool, task, group);
	if (err == -EAGAIN) {
		err = check_may_sleep(pool, sleep_state, timeout);
		sleep = !err;
	}
	wqpool_count_refusal(pool, err);
	if (sleep) {
		doze_until = plan_doze(pool);
		wqpool_waiter_init(pool, &sleeper.waiter, !doze_until);
		list_add_tail(&sleeper.waiter.node, &pool->sleepers);
		pool->nr_waiters++;
		add_stand_ins(pool);
		wqpool_kick(pool);
	}
	/* Once unlocked, a sleeper's pool can be destroyed: only RCU keeps it. */
	preempt_disable();
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	if (sleep && timeout == MAX_SCHEDULE_TIMEOUT) {
		wqpool_may_wait_for_pool(pool);
		/* Root can fill a pool by shrinking it, and must not reach a WARN that way. */
		wqpool_check_reclaim(pool, !(pool->flags & WQPOOL_SYSFS));
	}
	preempt_enable();

	if (!sleep)
		return err;
	if (doze_until) {
		set_current_state(sleep_state);
		schedule_hrtimeout(&doze_until, HRTIMER_MODE_ABS);
	}
	return wqpool_waiter_sleep(pool, &sleeper.waiter, sleep_state, timeout, sleeper_gave_up);
}

bool wqpool_offer_locked(struct wqpool *pool, struct wqpool_task *task)
{
	unsigned long flags;
	int err;

	raw_spin_lock_irqsave(&pool->lock, flags);
	err = admit_newcomer(pool, task, NULL);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return !err;
}

/*
 * A pool that its driver has closed takes work from its own tasks only, so that
 * chains finish. An administrator's close does not count: the caller would not
 * expect it, and would lose the work. Sets *@warn if the caller should
 * wqpool_warn_closed() once it has unlocked.
 */
bool wqpool_may_queue(struct wqpool *pool, bool *warn)
{
	lockdep_assert_held(&pool->lock);
	*warn = false;
	if (!(pool->closed_by & CLOSED_BY_DRIVER) || wqpool_current() == pool)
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

bool wqpool_queue_locked(struct wqpool *pool, struct wqpool_task *task)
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
