// SPDX-License-Identifier: GPL-2.0-only
/* Groups: a set of runs with one wait, one error and one cancel. All under the pool's lock. */
#include "pool.h"

static struct wqpool_group_task *to_member(struct wqpool_task *task)
{
	return container_of(task, struct wqpool_group_task, task);
}

void wqpool_group_add(struct wqpool_group *group, struct wqpool_task *task)
{
	to_member(task)->group = group;
	list_add_tail(&to_member(task)->node, &group->queued);
	group->last_fn = task->fn;
	group->unfinished++;
}

/* The run still counts as unfinished until wqpool_group_put(). */
struct wqpool_group *wqpool_group_unlink(struct wqpool_task *task)
{
	list_del(&to_member(task)->node);
	return to_member(task)->group;
}

/* The oldest task of @group that is in the queue, and not parked. */
struct wqpool_task *wqpool_group_next(struct wqpool_group *group)
{
	struct wqpool_group_task *member;

	list_for_each_entry(member, &group->queued, node)
		if (state_place(atomic_long_read(&member->task.state)) == PLACE_FIFO)
			return &member->task;
	return NULL;
}

static int outcome(struct wqpool_group *group)
{
	return group->error ?: group->cancelled ? -ECANCELED : 0;
}

static int take_outcome(struct wqpool_group *group)
{
	int result = outcome(group);

	group->error = 0;
	group->cancelled = false;
	return result;
}

/* The group may be freed as soon as a waiter wakes. */
void wqpool_group_put(struct wqpool_group *group)
{
	if (!--group->unfinished && !hlist_empty(&group->waiters))
		wqpool_wake_all(group->pool, &group->waiters, take_outcome(group));
}

/* The task may free itself, so its worker stands for it from here. */
void wqpool_group_started(struct wqpool_worker *worker, struct wqpool_task *task)
{
	worker->group = wqpool_group_unlink(task);
	list_add(&worker->group_node, &worker->group->running);
}

void wqpool_group_ended(struct wqpool_worker *worker, int result)
{
	struct wqpool_group *group = worker->group;

	worker->group = NULL;
	list_del(&worker->group_node);
	/* Tasks that obey a cancel must not hide the failure that led to it. */
	if (!group->error && !(group->cancelled && result == -ECANCELED))
		group->error = result;
	wqpool_group_put(group);
}

/**
 * wqpool_group_init() - prepare an empty group
 * @group: the group, which must live until wqpool_group_wait() returns
 * @pool: where its tasks run
 *
 * Context: Any.
 */
void wqpool_group_init(struct wqpool_group *group, struct wqpool *pool)
{
	*group = (struct wqpool_group){ .pool = pool };
	INIT_LIST_HEAD(&group->queued);
	INIT_LIST_HEAD(&group->running);
}
EXPORT_SYMBOL_GPL(wqpool_group_init);

/**
 * wqpool_group_submit() - wqpool_submit() a task, with this run in a group
 * @group: the group
 * @gtask: the task
 *
 * Context: As wqpool_submit().
 * Return: As wqpool_submit(), with %-ECANCELED also for a cancelled group.
 */
int wqpool_group_submit(struct wqpool_group *group, struct wqpool_group_task *gtask)
{
	might_sleep_if(!(group->pool->flags & WQPOOL_NONBLOCKING));
	return wqpool_submit_locked(group->pool, &gtask->task, group, TASK_UNINTERRUPTIBLE,
				    MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(wqpool_group_submit);

/**
 * wqpool_group_wait() - wait until a group is empty, and reset it for reuse
 * @group: the group
 *
 * Context: Process context.
 * Return: The first error that one of its tasks returned (%-EOWNERDEAD for an
 * oops), else %-ECANCELED if it was cancelled, else 0. One of its own tasks
 * gets a warning and %-EDEADLK.
 */
int wqpool_group_wait(struct wqpool_group *group)
{
	struct wqpool_worker *self = wqpool_current_worker();
	int (*fn)(struct wqpool_task *task);
	struct wqpool *pool = group->pool;
	struct wqpool_waiter waiter;
	int result = 0;
	bool wait;

	might_sleep();
	if (WARN(self && self->group == group, "wqpool: %s: a task waits for its own group\n",
		 pool->name))
		return -EDEADLK;
	wqpool_check_reclaim(pool, true);

	raw_spin_lock_irq(&pool->lock);
	fn = group->last_fn;
	wait = group->unfinished;
	if (wait) {
		wqpool_waiter_init(pool, &waiter, true);
		waiter.group = group;
		hlist_add_head(&waiter.run_node, &group->waiters);
	} else {
		result = take_outcome(group);
	}
	raw_spin_unlock_irq(&pool->lock);

	wqpool_may_wait_for_fn(fn);
	if (!wait)
		return result;
	return wqpool_waiter_sleep(pool, &waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT, NULL);
}
EXPORT_SYMBOL_GPL(wqpool_group_wait);

/**
 * wqpool_group_error() - how a group has fared so far
 * @group: the group
 *
 * Context: Any but NMI.
 * Return: What wqpool_group_wait() would return if no other task failed.
 */
int wqpool_group_error(struct wqpool_group *group)
{
	unsigned long flags;
	int result;

	raw_spin_lock_irqsave(&group->pool->lock, flags);
	result = outcome(group);
	raw_spin_unlock_irqrestore(&group->pool->lock, flags);
	return result;
}
EXPORT_SYMBOL_GPL(wqpool_group_error);

/**
 * wqpool_group_cancel() - wqpool_cancel() every task of a group
 * @group: the group, which refuses submits until wqpool_group_wait() returns
 *
 * A task that fails can call this to stop the rest, and then return its error.
 *
 * Context: Any but NMI.
 */
void wqpool_group_cancel(struct wqpool_group *group)
{
	struct wqpool *pool = group->pool;
	struct wqpool_group_task *member;
	struct wqpool_worker *worker;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	group->cancelled = true;
	wqpool_refuse_sleepers(group);
	/* Keeps the waiters, who reset and free the group, asleep while we unlock. */
	group->unfinished++;
	while ((member = list_first_entry_or_null(&group->queued, typeof(*member), node))) {
		wqpool_remove(pool, &member->task, atomic_long_read(&member->task.state),
			      PLACE_NONE);
		raw_spin_unlock_irqrestore(&pool->lock, flags);
		raw_spin_lock_irqsave(&pool->lock, flags);
	}
	list_for_each_entry(worker, &group->running, group_node)
		wqpool_interrupt(worker);
	wqpool_group_put(group);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}
EXPORT_SYMBOL_GPL(wqpool_group_cancel);
