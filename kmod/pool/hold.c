// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tasks that are pending outside the queue: reserved by a layer above, or accepted
 * and held. All of it needs the shard's lock, except where destroy calls.
 */
#include "accept.h"
#include "wake.h"

/* Make an idle task pending, to be accepted later. This may drop and retake the lock. */
int wqpool_reserve(struct wqpool_shard *shard, struct wqpool_task *task,
		   const struct wqpool_hooks *hooks, enum wqpool_rules rules)
{
	struct wqpool_offer offer = { .task = task, .hooks = hooks };
	int err = claim(shard, &offer, rules, PHASE_RESERVED);

	if (!err)
		list_add(&task->node, &shard->reserved);
	return err;
}

/* Accept a task that nobody else can claim, whether the pool is full or closed. */
void wqpool_accept_held(struct wqpool_shard *shard, struct wqpool_task *task)
{
	task->hooks = NULL;
	INIT_LIST_HEAD(&task->node);
	set_phase(shard, task, PHASE_HELD);
	count_in(shard, task);
}

/* Whether the pool is full or closed. */
void wqpool_accept_reserved(struct wqpool_shard *shard, struct wqpool_task *task)
{
	list_del(&task->node);
	wqpool_accept_held(shard, task);
	wqpool_queue_held(shard, task);
}

/*
 * At the tail, but ahead of sleepers who came later. Behind one, it would have that
 * admitted whatever the depth.
 */
void wqpool_queue_held(struct wqpool_shard *shard, struct wqpool_task *task)
{
	u32 ticket = shard->next_ticket++;
	struct wqpool_task *before;

	list_del(&task->node);
	set_phase(shard, task, PHASE_QUEUED);
	list_for_each_entry_reverse(before, &shard->queue, node) {
		if (task_phase(before) != PHASE_STAND_IN ||
		    (s32)(before->ticket - task->ticket) < 0)
			break;
		ticket = before->ticket;
	}
	/* So that the queue stays in the order of its tickets. */
	task->ticket = ticket;
	queue_add_before(shard, task, before->node.next);
}

/* Hold a task that is queued, parked or held, until wqpool_queue_held() or the pool's destroy. */
void wqpool_set_aside(struct wqpool_shard *shard, struct wqpool_task *task)
{
	if (READ_ONCE(shard->pool->dying)) {
		if (task_phase(task) == PHASE_HELD)
			wqpool_queue_held(shard, task);
		return;
	}
	queue_unlink(shard, task);
	set_phase(shard, task, PHASE_HELD);
	list_add_tail(&task->node, &shard->aside);
}

/* pool->dying keeps any more from being set aside. */
void wqpool_queue_set_aside(struct wqpool *pool)
{
	struct wqpool_shard *shard;
	struct wqpool_task *task;

	wqpool_for_each_shard(shard, pool) {
		do {
			raw_spin_lock_irq(&shard->lock);
			task = list_first_entry_or_null(&shard->aside, struct wqpool_task, node);
			if (task) {
				wqpool_queue_held(shard, task);
				wqpool_kick(shard);
			}
			raw_spin_unlock_irq(&shard->lock);
			cond_resched();
		} while (task);
	}
}
