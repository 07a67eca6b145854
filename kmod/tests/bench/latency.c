// SPDX-License-Identifier: GPL-2.0-only
/* The time from a submit to the start of its task. */
#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"

#define HOGS		8
#define PERIOD_US	500

struct source {
	struct trial *trial;
	unsigned int next;
	struct hrtimer timer;
	struct completion done;
};

static void note_start(struct job *job)
{
	job->ns = ktime_get_ns() - job->ns;
}

static int hog(void *unused)
{
	while (!kthread_should_stop()) {
		bench_compute(1000);
		cond_resched();
	}
	return 0;
}

static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	struct source *source = container_of(timer, struct source, timer);
	struct job *job = source->trial->jobs + source->next;

	job->ns = ktime_get_ns();
	peer_submit(source->trial, job, 1);
	if (++source->next == source->trial->tasks) {
		complete(&source->done);
		return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(timer, PERIOD_US * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static int compare_u64(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static int take_percentile(struct trial *trial)
{
	u64 *waits = kvmalloc_array(trial->tasks, sizeof(*waits), GFP_KERNEL);
	unsigned int i;

	if (!waits)
		return -ENOMEM;
	for (i = 0; i < trial->tasks; i++)
		waits[i] = trial->jobs[i].ns;
	sort(waits, trial->tasks, sizeof(*waits), compare_u64, NULL);
	/* The caller divides by the number of tasks. */
	trial->elapsed_ns = waits[(trial->tasks - 1) * min(trial->size, 100U) / 100] * trial->tasks;
	kvfree(waits);
	return 0;
}

/* From a hard interrupt, on a busy machine. The result is the percentile that size names. */
int bench_latency(struct trial *trial)
{
	struct source source = { .trial = trial };
	struct task_struct *hogs[HOGS];
	unsigned int count;
	int err = 0;

	for (count = 0; count < HOGS; count++) {
		hogs[count] = kthread_run(hog, NULL, "bench-hog");
		err = PTR_ERR_OR_ZERO(hogs[count]);
		if (err)
			goto stop_hogs;
	}
	trial->body = note_start;
	init_completion(&source.done);
	hrtimer_setup_on_stack(&source.timer, interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	meter_start(trial);
	hrtimer_start(&source.timer, PERIOD_US * NSEC_PER_USEC, HRTIMER_MODE_REL_HARD);
	wait_for_completion(&source.done);
	peer_flush(trial);
	meter_stop(trial);
	hrtimer_cancel(&source.timer);
	destroy_hrtimer_on_stack(&source.timer);
	err = take_percentile(trial);
stop_hogs:
	while (count--)
		kthread_stop(hogs[count]);
	return err;
}

static int submit_after_rests(struct producer *producer)
{
	for (struct job *job = producer->jobs; job < producer->jobs + producer->count; job++) {
		/* The first only makes sure that the contestant has been used before. */
		if (job != producer->jobs)
			msleep(producer->trial->size);
		job->ns = ktime_get_ns();
		peer_submit(producer->trial, job, 1);
		peer_wait(producer->trial, job);
	}
	return 0;
}

/* The second of two tasks, with size milliseconds of rest between them. */
int bench_first_task(struct trial *trial)
{
	int err;

	if (trial->tasks != 2 || trial->producers != 1)
		return -EINVAL;
	trial->body = note_start;
	err = run_producers(trial, submit_after_rests);
	trial->elapsed_ns = trial->jobs[1].ns * trial->tasks;
	return err;
}
