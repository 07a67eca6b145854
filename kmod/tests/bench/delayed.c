// SPDX-License-Identifier: GPL-2.0-only
/* Delayed tasks beside delayed work. */
#include <linux/slab.h>

#include "bench.h"

#define FAR_OFF (600 * HZ)

struct timed_job {
	union {
		struct wqpool_delayed_task dtask;
		struct delayed_work dwork;
	};
	struct job *job;
};

static atomic_t unexpired;
static DECLARE_COMPLETION(all_expired);

static void expired(struct timed_job *timed)
{
	job_run(timed->job);
	if (atomic_dec_and_test(&unexpired))
		complete(&all_expired);
}

static int task_fn(struct wqpool_task *task)
{
	expired(container_of(task, struct timed_job, dtask.task));
	return 0;
}

static void work_fn(struct work_struct *work)
{
	expired(container_of(work, struct timed_job, dwork.work));
}

static void arm(struct trial *trial, struct timed_job *timed, unsigned long delay)
{
	if (trial->pool)
		wqpool_queue_delayed(trial->pool, &timed->dtask, delay);
	else
		queue_delayed_work(trial->wq, &timed->dwork, delay);
}

static void arm_and_cancel(struct trial *trial, struct timed_job *timed)
{
	unsigned int i;

	for (i = 0; i < trial->tasks; i++)
		arm(trial, &timed[i], FAR_OFF);
	for (i = 0; i < trial->tasks; i++)
		timed[i].job->runs += trial->pool ?
				      wqpool_cancel_delayed(trial->pool, &timed[i].dtask) :
				      cancel_delayed_work(&timed[i].dwork);
}

/* One task, pushed back again and again as a watchdog would be. */
static void modify(struct trial *trial, struct timed_job *timed)
{
	unsigned int i;

	arm(trial, timed, FAR_OFF);
	for (i = 0; i < trial->tasks; i++)
		timed[i].job->runs += trial->pool ?
				      wqpool_mod_delayed(trial->pool, &timed->dtask, FAR_OFF + i) :
				      mod_delayed_work(trial->wq, &timed->dwork, FAR_OFF + i);
	if (trial->pool)
		wqpool_cancel_delayed(trial->pool, &timed->dtask);
	else
		cancel_delayed_work(&timed->dwork);
}

static void arm_and_run(struct trial *trial, struct timed_job *timed)
{
	unsigned int i;

	atomic_set(&unexpired, trial->tasks);
	for (i = 0; i < trial->tasks; i++)
		arm(trial, &timed[i], 1);
	wait_for_completion(&all_expired);
	peer_flush(trial);
}

static int measure(struct trial *trial, void (*scenario)(struct trial *, struct timed_job *))
{
	struct timed_job *timed = kvcalloc(trial->tasks, sizeof(*timed), GFP_KERNEL);
	unsigned int i;

	if (!timed)
		return -ENOMEM;
	for (i = 0; i < trial->tasks; i++) {
		timed[i].job = &trial->jobs[i];
		if (trial->pool)
			wqpool_delayed_init(&timed[i].dtask, task_fn);
		else
			INIT_DELAYED_WORK(&timed[i].dwork, work_fn);
	}
	meter_start(trial);
	scenario(trial, timed);
	meter_stop(trial);
	kvfree(timed);
	return 0;
}

int bench_delayed_cancel(struct trial *trial)
{
	return measure(trial, arm_and_cancel);
}

int bench_delayed_modify(struct trial *trial)
{
	return measure(trial, modify);
}

int bench_delayed_expire(struct trial *trial)
{
	return measure(trial, arm_and_run);
}
