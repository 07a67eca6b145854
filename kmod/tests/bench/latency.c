// SPDX-License-Identifier: GPL-2.0-only
/* The time from a submit in a hard interrupt to the start of its task, on a busy machine. */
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

	job->submit_ns = ktime_get_ns();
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
		waits[i] = trial->jobs[i].start_ns - trial->jobs[i].submit_ns;
	sort(waits, trial->tasks, sizeof(*waits), compare_u64, NULL);
	/* The caller divides by the number of tasks. */
	trial->elapsed_ns = waits[(trial->tasks - 1) * min(trial->size, 100U) / 100] * trial->tasks;
	kvfree(waits);
	return 0;
}

/* The result is the percentile that size names. */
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
