// SPDX-License-Identifier: GPL-2.0-only
/* Scenarios that time many plain tasks. */
#include <linux/delay.h>
#include <linux/irq_work.h>

#include "bench.h"

#define TRICKLE_GAP_US	1000

static int submit_all(struct producer *producer)
{
	peer_submit(producer->trial, producer->jobs, producer->count);
	peer_flush(producer->trial);
	return 0;
}

/* Everything at once. */
int bench_burst(struct trial *trial)
{
	int err = run_producers(trial, submit_all);

	if (trial->peer == PEER_IDEAL)
		trial->elapsed_ns = div_u64(trial->elapsed_ns,
					    min(trial->capacity, num_online_cpus()));
	return err;
}

static void sleep(struct job *job)
{
	usleep_range(job->trial->sleep_us, job->trial->sleep_us + 50);
}

int bench_sleep(struct trial *trial)
{
	trial->body = sleep;
	return run_producers(trial, submit_all);
}

static void sleep_if_tenth(struct job *job)
{
	if ((job - job->trial->jobs) % 10 == 0)
		sleep(job);
}

/* One task in ten sleeps for size microseconds. */
int bench_tenth_sleeps(struct trial *trial)
{
	trial->sleep_us = trial->size;
	trial->body = sleep_if_tenth;
	return run_producers(trial, submit_all);
}

struct interrupter {
	struct trial *trial;
	unsigned int first, count;
	struct irq_work irq_work;
};

static void interrupt(struct irq_work *irq_work)
{
	struct interrupter *source = container_of(irq_work, struct interrupter, irq_work);

	peer_submit(source->trial, source->trial->jobs + source->first, source->count);
}

static int submit_from_interrupts(struct producer *producer)
{
	struct trial *trial = producer->trial;
	struct interrupter source = { .trial = trial, .irq_work = IRQ_WORK_INIT_HARD(interrupt) };

	for (; source.first < trial->tasks; source.first += source.count) {
		source.count = min(trial->size, trial->tasks - source.first);
		irq_work_queue(&source.irq_work);
		irq_work_sync(&source.irq_work);
	}
	peer_flush(trial);
	return 0;
}

/* From hard interrupts, back to back, with size tasks in each. */
int bench_irq_burst(struct trial *trial)
{
	return trial->producers == 1 ? run_producers(trial, submit_from_interrupts) : -EINVAL;
}

static int submit_and_wait_for_each(struct producer *producer)
{
	for (struct job *job = producer->jobs; job < producer->jobs + producer->count; job++) {
		peer_submit(producer->trial, job, 1);
		peer_wait(producer->trial, job);
	}
	return 0;
}

/* Submit one and wait for it. */
int bench_round_trip(struct trial *trial)
{
	return run_producers(trial, submit_and_wait_for_each);
}

static int submit_some_and_flush(struct producer *producer)
{
	struct trial *trial = producer->trial;

	for (unsigned int i = 0; i < producer->count; i += trial->size) {
		peer_submit(trial, producer->jobs + i, min(trial->size, producer->count - i));
		peer_flush(trial);
	}
	return 0;
}

/* Submit size tasks and flush. */
int bench_fan_out(struct trial *trial)
{
	return run_producers(trial, submit_some_and_flush);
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
