/* SPDX-License-Identifier: GPL-2.0-only */
/* A shard's queue and its table of runs. All of it needs the shard's lock. */
#ifndef WQPOOL_QUEUE_H
#define WQPOOL_QUEUE_H

#include <linux/delay.h>

#include "internal.h"

/* A shorter task costs less than moving its cache lines and the lock's to another CPU. */
#define MOVABLE_TASK_NS	250
/* Several times what it takes to move a shard's cache lines. */
#define BACKOFF_NS	2000
#define BACKOFF_BACKLOG	8

/*
 * The lock is fair, so two CPUs that keep taking it would pass it, and the lines that
 * it guards, to and fro for each task. Behind a backlog of short tasks, a delay holds
 * nothing up, and lets each get through many in its turn. Called with interrupts off.
 */
static __always_inline void wqpool_lock_politely(struct wqpool_shard *shard)
	__acquires(&shard->lock)
{
	if (!shard->per_cpu) {
		if (likely(raw_spin_trylock(&shard->lock)))
			return;
		if (READ_ONCE(shard->queued) >= BACKOFF_BACKLOG &&
		    READ_ONCE(shard->task_ns) < MOVABLE_TASK_NS)
			ndelay(BACKOFF_NS);
	}
	raw_spin_lock(&shard->lock);
}

/* For a task that is pending on @shard already. */
static inline void set_phase(struct wqpool_shard *shard, struct wqpool_task *task,
			     enum wqpool_phase phase)
{
	atomic64_set(&task->state, shard->id | phase);
}

/* A task or a stand-in. The queue must not be empty. */
static inline struct wqpool_task *queue_first(struct wqpool_shard *shard)
{
	return list_first_entry(&shard->queue, struct wqpool_task, node);
}

static inline void queue_add_before(struct wqpool_shard *shard, struct wqpool_task *task,
				    struct list_head *next)
{
	list_add_tail(&task->node, next);
	WRITE_ONCE(shard->queued, shard->queued + 1);
}

static inline void queue_delete(struct wqpool_shard *shard, struct wqpool_task *task)
{
	__list_del_entry(&task->node);
	WRITE_ONCE(shard->queued, shard->queued - 1);
}

/* Take a task that is queued, parked or held off the list that it is on. */
static inline void queue_unlink(struct wqpool_shard *shard, struct wqpool_task *task)
{
	if (task_phase(task) == PHASE_QUEUED)
		queue_delete(shard, task);
	else
		list_del(&task->node);
}

/* Put @task back, ahead of every task that was accepted after it. */
static inline void queue_put_back(struct wqpool_shard *shard, struct wqpool_task *task)
{
	struct wqpool_task *next;

	list_for_each_entry(next, &shard->queue, node)
		if ((s32)(next->ticket - task->ticket) > 0)
			break;
	queue_add_before(shard, task, &next->node);
}

/* The worker that is running @task, by address and function. */
static inline struct wqpool_worker *wqpool_find_runner(struct wqpool_shard *shard,
						       struct wqpool_task *task)
{
	struct wqpool_worker *worker;

	lockdep_assert_held(&shard->lock);
	hash_for_each_possible(shard->runners, worker, runner_node, (unsigned long)task)
		if (READ_ONCE(worker->run.task) == task &&
		    READ_ONCE(worker->run.fn) == READ_ONCE(task->fn))
			return worker;
	return NULL;
}

static inline void wqpool_list_runner(struct wqpool_shard *shard, struct wqpool_worker *worker,
				      struct wqpool_task *task)
{
	hash_add(shard->runners, &worker->runner_node, (unsigned long)task);
	WRITE_ONCE(worker->listed_on, shard);
}

/* @count runs of @epoch have ended or been cancelled, and their places are free. */
static inline void wqpool_finish_runs(struct wqpool_shard *shard, u32 epoch, unsigned int count)
{
	WRITE_ONCE(shard->finished, shard->finished + count);
	if (unlikely(epoch != shard->epoch))
		wqpool_note_old_runs(shard, epoch, count);
	if (unlikely(!list_empty(&shard->pool->drainers)) && !wqpool_unfinished(shard))
		wqpool_wake_drainers(shard->pool);
}

#endif /* WQPOOL_QUEUE_H */
