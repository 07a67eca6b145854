// SPDX-License-Identifier: GPL-2.0-only
/* Scenarios that time what goes on around the tasks: cancels, flushers, creation. */
#include <linux/slab.h>

#include "bench.h"

struct blocker {
	struct wqpool_task task;
	struct work_struct work;
	struct completion started, release;
};

static void block(struct blocker *blocker)
{
	complete(&blocker->started);
	wait_for_completion(&blocker->release);
}

static int block_task(struct wqpool_task *task)
{
	block(container_of(task, struct blocker, task));
	return 0;
}

static void block_work(struct work_struct *work)
{
	block(container_of(work, struct blocker, work));
}

/* Cancel from the middle of a backlog of size tasks. Capacity 1 keeps them from starting. */
int bench_cancel(struct trial *trial)
{
	struct blocker blocker = { .task = WQPOOL_TASK_INIT(block_task) };
	unsigned int first, count, i;
	u64 total = 0;

	init_completion(&blocker.started);
	init_completion(&blocker.release);
	INIT_WORK_ONSTACK(&blocker.work, block_work);
	if (trial->pool)
		wqpool_queue(trial->pool, &blocker.task);
	else
		queue_work(trial->wq, &blocker.work);
	wait_for_completion(&blocker.started);

	for (first = 0; first < trial->tasks; first += count) {
		struct job *jobs = trial->jobs + first;

		count = min(trial->size, trial->tasks - first);
		peer_submit(trial, jobs, count);
		meter_start(trial);
		for (i = count / 2; i < count; i++)
			jobs[i].runs += peer_cancel(trial, &jobs[i]);
		for (i = count / 2; i--;)
			jobs[i].runs += peer_cancel(trial, &jobs[i]);
		meter_stop(trial);
		total += trial->elapsed_ns;
	}
	trial->elapsed_ns = total;

	complete(&blocker.release);
	peer_flush(trial);
	destroy_work_on_stack(&blocker.work);
	return 0;
}

static atomic_t not_flushing;

static int flush_once(void *trial)
{
	atomic_dec(&not_flushing);
	peer_flush(trial);
	return 0;
}

static int submit_and_wait_for_last(struct producer *producer)
{
	peer_submit(producer->trial, producer->jobs, producer->count);
	peer_wait(producer->trial, &producer->jobs[producer->count - 1]);
	return 0;
}

/* A burst, while size - 1 threads wait in a flush for a task that is blocked. */
int bench_flushers(struct trial *trial)
{
	struct task_struct **threads = kvcalloc(trial->size, sizeof(*threads), GFP_KERNEL);
	struct blocker blocker = { .task = WQPOOL_TASK_INIT(block_task) };
	unsigned int count;
	int err = 0;

	if (!threads)
		return -ENOMEM;
	init_completion(&blocker.started);
	init_completion(&blocker.release);
	wqpool_queue(trial->pool, &blocker.task);
	wait_for_completion(&blocker.started);
	for (count = 0; count < trial->size - 1; count++) {
		threads[count] = kthread_create(flush_once, trial, "bench-flusher");
		err = PTR_ERR_OR_ZERO(threads[count]);
		if (err)
			break;
		atomic_inc(&not_flushing);
		wake_up_process(get_task_struct(threads[count]));
	}
	for (unsigned int i = 0; i < count; i++)
		while (atomic_read(&not_flushing) || task_is_running(threads[i]))
			schedule_timeout_uninterruptible(1);

	/* Creating the threads has pushed the jobs out of the cache. */
	for (unsigned int i = 0; i < trial->tasks; i++)
		job_init(trial, &trial->jobs[i]);
	err = err ?: run_producers(trial, submit_and_wait_for_last);
	complete(&blocker.release);
	peer_flush(trial);
	while (count--)
		kthread_stop_put(threads[count]);
	kvfree(threads);
	return err;
}

/* Create a contestant and destroy it, beside size - 1 others. Pools all ask for one name. */
int bench_create(struct trial *trial)
{
	struct trial *others = kvcalloc(trial->size, sizeof(*others), GFP_KERNEL);
	unsigned int i;
	int err = 0;

	if (!others)
		return -ENOMEM;
	for (i = 0; i < trial->size - 1 && !err; i++) {
		others[i].peer = trial->peer;
		others[i].capacity = trial->capacity;
		err = peer_create(&others[i]);
	}
	peer_destroy(trial);
	meter_start(trial);
	for (i = 0; i < trial->tasks && !err; i++) {
		job_run(trial->jobs + i);
		err = peer_create(trial);
		peer_destroy(trial);
	}
	meter_stop(trial);
	for (i = 0; i < trial->size; i++)
		peer_destroy(&others[i]);
	kvfree(others);
	return err;
}
