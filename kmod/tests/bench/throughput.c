// SPDX-License-Identifier: GPL-2.0-only
/* Scenarios that time many plain tasks. */
#include <linux/delay.h>
#include <linux/irq_work.h>

#include "bench.h"

#define TRICKLE_GAP_US	1000

struct producer {
	struct trial *trial;
	unsigned int first, count;
	struct completion go, done;
	struct irq_work irq_work;
};

static int produce(void *arg)
{
	struct producer *producer = arg;

	wait_for_completion(&producer->go);
	peer_submit(producer->trial, producer->trial->jobs + producer->first, producer->count);
	complete(&producer->done);
	return 0;
}

/* Everything at once, from this thread or, if size is 2, from two. */
int bench_burst(struct trial *trial)
{
	struct producer second = { .trial = trial, .first = trial->tasks };
	struct task_struct *thread = NULL;

	init_completion(&second.go);
	init_completion(&second.done);
	if (trial->size == 2) {
		second.count = trial->tasks / 2;
		second.first -= second.count;
		thread = kthread_run(produce, &second, "bench-producer");
		if (IS_ERR(thread))
			return PTR_ERR(thread);
		get_task_struct(thread);
	}

	meter_start(trial);
	complete(&second.go);
	peer_submit(trial, trial->jobs, second.first);
	if (thread)
		wait_for_completion(&second.done);
	peer_flush(trial);
	meter_stop(trial);

	if (thread)
		kthread_stop_put(thread);
	if (trial->peer == PEER_IDEAL)
		trial->elapsed_ns = div_u64(trial->elapsed_ns,
					    min(trial->capacity, num_online_cpus()));
	return 0;
}

static void interrupt(struct irq_work *irq_work)
{
	struct producer *producer = container_of(irq_work, struct producer, irq_work);

	peer_submit(producer->trial, producer->trial->jobs + producer->first, producer->count);
}

/* From hard interrupts, back to back, with size tasks in each. */
int bench_irq_burst(struct trial *trial)
{
	struct producer producer = { .trial = trial, .irq_work = IRQ_WORK_INIT_HARD(interrupt) };

	meter_start(trial);
	for (; producer.first < trial->tasks; producer.first += producer.count) {
		producer.count = min(trial->size, trial->tasks - producer.first);
		irq_work_queue(&producer.irq_work);
		irq_work_sync(&producer.irq_work);
	}
	peer_flush(trial);
	meter_stop(trial);
	return 0;
}

/* Submit one and wait for it. */
int bench_round_trip(struct trial *trial)
{
	struct job *job;

	meter_start(trial);
	for (job = trial->jobs; job < trial->jobs + trial->tasks; job++) {
		peer_submit(trial, job, 1);
		peer_wait(trial, job);
	}
	meter_stop(trial);
	return 0;
}

/* Submit size tasks and flush. */
int bench_fan_out(struct trial *trial)
{
	unsigned int i;

	meter_start(trial);
	for (i = 0; i < trial->tasks; i += trial->size) {
		peer_submit(trial, trial->jobs + i, min(trial->size, trial->tasks - i));
		peer_flush(trial);
	}
	meter_stop(trial);
	return 0;
}

/* One task each millisecond. The result is CPU time, the submitter's included. */
int bench_trickle(struct trial *trial)
{
	u64 before = meter_cpu_ns();
	unsigned int i;

	meter_start(trial);
	for (i = 0; i < trial->tasks; i++) {
		peer_submit(trial, trial->jobs + i, 1);
		usleep_range(TRICKLE_GAP_US, TRICKLE_GAP_US + 1);
	}
	peer_flush(trial);
	meter_stop(trial);
	trial->elapsed_ns = meter_cpu_ns() - before;
	return 0;
}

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

/* Create a contestant and destroy it. */
int bench_create(struct trial *trial)
{
	unsigned int i;
	int err = 0;

	meter_start(trial);
	for (i = 0; i < trial->tasks && !err; i++) {
		job_run(trial->jobs + i);
		peer_destroy(trial);
		err = peer_create(trial);
	}
	meter_stop(trial);
	return err;
}
