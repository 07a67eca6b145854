// SPDX-License-Identifier: GPL-2.0-only
/*
 * Groups: a set of runs with one wait, one error and one cancel. A group's lock is
 * taken under a shard's, by the hooks.
 */
#include "pool/core.h"

static struct wqpool_group_task *to_member(struct wqpool_task *task)
{
	return container_of(task, struct wqpool_group_task, task);
}

static int outcome(struct wqpool_group *group)
{
	return group->error ?: group->cancelled ? -ECANCELED : 0;
}

static int take_outcome(struct wqpool_group *group)
{
	int result = outcome(group);

	group->error = 0;
	WRITE_ONCE(group->cancelled, false);
	return result;
}

/* The group may be freed as soon as it is unlocked. */
static void put_and_unlock(struct wqpool_group *group) __releases(&group->lock)
{
	HLIST_HEAD(waiters);
	int result = 0;

	if (!--group->unfinished && !hlist_empty(&group->waiters)) {
		result = take_outcome(group);
		hlist_move_list(&group->waiters, &waiters);
	}
	raw_spin_unlock(&group->lock);
	wqpool_wake_all(&waiters, result);
}

static void add_member(struct wqpool_shard *shard, struct wqpool_task *task, void *owner)
{
	struct wqpool_group *group = owner;

	raw_spin_lock(&group->lock);
	to_member(task)->group = group;
	list_add_tail(&to_member(task)->node, &group->queued);
	group->last_fn = task->fn;
	group->unfinished++;
	raw_spin_unlock(&group->lock);
}

/* The task may free itself, so its run stands for it from here. */
static void unlink_member(struct wqpool_shard *shard, struct wqpool_task *task,
			  struct wqpool_run *run)
{
	struct wqpool_group *group = to_member(task)->group;

	run->owner = group;
	raw_spin_lock(&group->lock);
	list_del(&to_member(task)->node);
	hlist_add_head(&run->owner_node, &group->running);
	raw_spin_unlock(&group->lock);
}

static void end_member(struct wqpool_shard *shard, struct wqpool_run *run, int result)
{
	struct wqpool_group *group = run->owner;

	raw_spin_lock(&group->lock);
	hlist_del(&run->owner_node);
	/* Tasks that obey a cancel must not hide the failure that led to it. */
	if (run->thread && !group->error && !(group->cancelled && result == -ECANCELED))
		group->error = result;
	put_and_unlock(group);
}

static const struct wqpool_hooks member_hooks = {
	.accept = add_member,
	.leave = unlink_member,
	.end = end_member,
};

/* The oldest task of a group that is in the queue of @shard, and not parked. */
static struct wqpool_task *queued_member(void *arg, struct wqpool_shard *shard)
{
	struct wqpool_group_task *member;
	struct wqpool_group *group = arg;
	struct wqpool_task *task = NULL;

	raw_spin_lock(&group->lock);
	list_for_each_entry(member, &group->queued, node) {
		if (atomic64_read(&member->task.state) == (shard->id | PHASE_QUEUED)) {
			task = &member->task;
			break;
		}
	}
	raw_spin_unlock(&group->lock);
	return task;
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
	raw_spin_lock_init(&group->lock);
	INIT_LIST_HEAD(&group->queued);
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
	struct wqpool_offer offer = {
		.task = &gtask->task,
		.hooks = &member_hooks,
		.owner = group,
		.cancelled = &group->cancelled,
		.sleep_state = TASK_UNINTERRUPTIBLE,
		.timeout = MAX_SCHEDULE_TIMEOUT,
	};

	return wqpool_submit_offer(group->pool, WQPOOL_THIS_CPU, &offer);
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
	if (WARN(self && self->run.hooks == &member_hooks && self->run.owner == group,
		 "wqpool: %s: a task waits for its own group\n", pool->name))
		return -EDEADLK;
	wqpool_check_reclaim(pool, true);

	raw_spin_lock_irq(&group->lock);
	fn = group->last_fn;
	wait = group->unfinished;
	if (wait) {
		wqpool_waiter_init(&waiter, pool);
		waiter.awaited = queued_member;
		waiter.awaited_arg = group;
		hlist_add_head(&waiter.node, &group->waiters);
	} else {
		result = take_outcome(group);
	}
	raw_spin_unlock_irq(&group->lock);

	wqpool_may_wait_for_fn(fn);
	if (!wait)
		return result;
	return wqpool_waiter_sleep(&waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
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

	raw_spin_lock_irqsave(&group->lock, flags);
	result = outcome(group);
	raw_spin_unlock_irqrestore(&group->lock, flags);
	return result;
}
EXPORT_SYMBOL_GPL(wqpool_group_error);

/* The oldest pending task of @group and its shard. It may start unless that is locked. */
static struct wqpool_shard *oldest_member(struct wqpool_group *group, struct wqpool_task **task)
{
	struct wqpool_group_task *member;
	struct wqpool_shard *shard = NULL;

	raw_spin_lock(&group->lock);
	member = list_first_entry_or_null(&group->queued, typeof(*member), node);
	if (member) {
		*task = &member->task;
		shard = wqpool_home(group->pool, atomic64_read(&member->task.state));
	}
	raw_spin_unlock(&group->lock);
	return shard;
}

/* Returns false if the group has no pending task. */
static bool try_to_remove_oldest(struct wqpool_group *group)
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard;
	struct wqpool_task *task;

	shard = oldest_member(group, &task);
	if (shard) {
		raw_spin_lock(&shard->lock);
		if (oldest_member(group, &task) == shard)
			wqpool_remove(shard, task, 0);
		wqpool_unlock_shard(shard);
	}
	wqpool_leave(flags);
	return shard;
}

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
	struct wqpool_run *run;
	unsigned long flags;

	/* The pool may be destroyed as soon as the group's last task is gone. */
	rcu_read_lock();
	flags = wqpool_enter();
	raw_spin_lock(&group->lock);
	WRITE_ONCE(group->cancelled, true);
	/* Keeps the waiters, who reset and free the group, asleep until we are done. */
	group->unfinished++;
	raw_spin_unlock(&group->lock);
	wqpool_refuse_sleepers(group->pool, group);
	wqpool_leave(flags);

	while (try_to_remove_oldest(group))
		;

	flags = wqpool_enter();
	raw_spin_lock(&group->lock);
	hlist_for_each_entry(run, &group->running, owner_node)
		wqpool_interrupt(run);
	put_and_unlock(group);
	wqpool_leave(flags);
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(wqpool_group_cancel);
