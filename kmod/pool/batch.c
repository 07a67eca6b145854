// SPDX-License-Identifier: GPL-2.0-only
/*
 * Batches. A worker takes several posted tasks in one hold of the lock, and moves
 * from one to the next with a single atomic operation on its cursor.
 *
 * Whoever holds the shard's lock and needs the exact state recalls the batch.
 * The tasks that have run are then counted, those that have not go back to the
 * queue, and the one that is running becomes an ordinary run. The tick does that
 * too, so a task that blocks does not strand the rest.
 */
#include "queue.h"

static bool fits_batch(struct wqpool_task *task, u32 epoch)
{
	return task_phase(task) == PHASE_POSTED && task->epoch == epoch && !task->queued_ns;
}

/* The worker has just started a posted task. Give it those behind, up to @most in all. */
void wqpool_take_batch(struct wqpool_worker *worker, unsigned int most)
{
	struct wqpool_shard *shard = worker->source;
	struct wqpool_batch *batch = &worker->batch;
	unsigned int count = 1;
	struct wqpool_task *task;

	batch->entries[0].task = worker->run.task;
	batch->entries[0].fn = worker->run.fn;
	list_for_each_entry(task, &shard->queue, node) {
		if (count == most || !fits_batch(task, worker->epoch))
			break;
		batch->entries[count].task = task;
		batch->entries[count++].fn = task->fn;
	}
	__list_del(&shard->queue, &task->node);
	WRITE_ONCE(shard->queued, shard->queued - (count - 1));
	batch->count = count;
	atomic_set(&batch->cursor, 0);
	list_add(&batch->node, &shard->batches);
}

void wqpool_recall_batch(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->source;
	struct wqpool_batch *batch = &worker->batch;
	unsigned int index;

	lockdep_assert_held(&shard->lock);
	/* Pairs with the cmpxchg in call_batch(), which follows each task. */
	index = atomic_xchg(&batch->cursor, BATCH_RECALLED);
	list_del(&batch->node);
	while (--batch->count > index)
		queue_put_back(shard, batch->entries[batch->count].task);
	batch->count = 0;

	/* The worker stores the same, but may not have yet. */
	WRITE_ONCE(worker->run.task, batch->entries[index].task);
	WRITE_ONCE(worker->run.fn, batch->entries[index].fn);
	wqpool_list_runner(shard, worker, batch->entries[index].task);
	if (index)
		wqpool_finish_runs(shard, worker->epoch, index);
}

/* The caller need not kick: the tick runs while a batch's other tasks could start. */
void wqpool_recall_batches(struct wqpool_shard *shard)
{
	struct wqpool_worker *worker, *next;

	list_for_each_entry_safe(worker, next, &shard->batches, batch.node)
		wqpool_recall_batch(worker);
}
