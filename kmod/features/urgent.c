// SPDX-License-Identifier: GPL-2.0-only
/*
 * Urgent tasks. One gets a ticket far older than any ordinary task's, so it stays
 * ahead of those wherever the core puts tasks back in order.
 */
#include "pool/queue.h"

#define HEAD_START	((u32)BIT(30))
/* So that a stream of urgent tasks starves nothing, and a flush ends. */
#define MAX_PASSES	64

static void give_urgent_ticket(struct wqpool_shard *shard, struct wqpool_task *task)
{
	task->ticket = shard->next_ticket++ - HEAD_START;
}

static bool is_urgent(struct wqpool_shard *shard, struct wqpool_task *task)
{
	return shard->next_ticket - task->ticket >= HEAD_START;
}

/* The first entry of the queue that is not urgent, or its head. */
static struct list_head *first_ordinary(struct wqpool_shard *shard)
{
	struct wqpool_task *task = shard->last_urgent;

	if (!task || task_phase(task) != PHASE_QUEUED)
		task = queue_first(shard);
	list_for_each_entry_from(task, &shard->queue, node)
		if (!is_urgent(shard, task))
			break;
	return &task->node;
}

/* Count one more urgent task past @task, unless that has been passed too often. */
static bool may_pass(struct wqpool_shard *shard, struct wqpool_task *task)
{
	if (task->ticket != shard->passed_ticket) {
		shard->passed_ticket = task->ticket;
		shard->passes = 0;
	}
	return ++shard->passes <= MAX_PASSES;
}

/* Move a queued task behind the urgent ones. */
static void overtake(struct wqpool_shard *shard, struct wqpool_task *task, void *unused)
{
	struct wqpool_task *ordinary;
	struct list_head *next;

	/* Tasks that a worker has taken and not started are backlog too. */
	wqpool_recall_batches(shard);
	queue_delete(shard, task);
	for (next = first_ordinary(shard); next != &shard->queue; next = next->next) {
		ordinary = list_entry(next, struct wqpool_task, node);
		if (may_pass(shard, ordinary))
			break;
		give_urgent_ticket(shard, ordinary);
	}
	give_urgent_ticket(shard, task);
	queue_add_before(shard, task, next);
	shard->last_urgent = task;
}

static void forget(struct wqpool_shard *shard, struct wqpool_task *task, struct wqpool_run *run)
{
	if (shard->last_urgent == task)
		shard->last_urgent = NULL;
}

static const struct wqpool_hooks urgent_hooks = { .accept = overtake, .leave = forget };

/* A task that has hooks is another feature's to place. */
static void make_urgent(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_shard *shard = wqpool_lock_home(pool, task);
	s64 state;

	if (!wqpool_got_lock(shard))
		return;
	state = atomic64_read(&task->state);
	if ((state == (shard->id | PHASE_QUEUED) || state == (shard->id | PHASE_PARKED)) &&
	    !task->hooks && !is_urgent(shard, task)) {
		task->hooks = &urgent_hooks;
		if (state_phase(state) == PHASE_QUEUED)
			overtake(shard, task, NULL);
		else
			give_urgent_ticket(shard, task);
	}
	raw_spin_unlock(&shard->lock);
}

/**
 * wqpool_queue_urgent() - wqpool_queue() a task ahead of the backlog
 * @pool: the pool
 * @task: the task. If it is queued already, and in no group or lane, it moves ahead
 *
 * It starts after the urgent tasks that its queue has already, and before the rest,
 * in a %WQPOOL_ORDERED pool too. It waits for the capacity as any task does. Once 64
 * have passed the first ordinary task, that goes before the next.
 *
 * Context: Any but NMI.
 * Return: As wqpool_queue().
 */
bool wqpool_queue_urgent(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_offer offer = { .task = task, .hooks = &urgent_hooks };
	struct wqpool_shard *shard;
	unsigned long flags;
	int err;

	/* The pending run may end, and the pool be destroyed, before we have looked for it. */
	rcu_read_lock();
	flags = wqpool_enter();
	shard = wqpool_pick_shard(pool, WQPOOL_THIS_CPU);
	raw_spin_lock(&shard->lock);
	err = wqpool_submit_and_leave(shard, &offer, RULES_QUEUE, flags);
	if (err == -EALREADY) {
		flags = wqpool_enter();
		make_urgent(pool, task);
		wqpool_leave(flags);
	}
	rcu_read_unlock();
	return !err;
}
EXPORT_SYMBOL_GPL(wqpool_queue_urgent);
