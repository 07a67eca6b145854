// SPDX-License-Identifier: GPL-2.0-only
/* Work functions come to return int, wherever their type is spelled out. */
#include <linux/printk.h>
#include <linux/wqpool.h>

struct job {
	struct wqpool_task work;
	int (*first)(struct wqpool_task *task);
	int (*second)(struct wqpool_task *work);
	int state;
};

static int leaves_early(struct wqpool_task *work);
static void job_init(struct job *, int (*)(struct wqpool_task *));

static void only_called(struct wqpool_task *work)
{
	wqpool_queue(wqpool_default(), work);
}

static int leaves_early(struct wqpool_task *work)
{
	struct job *job = container_of(work, struct job, work);

	if (!job->state)
		return 0;
	if (job->state < 0) {
		only_called(work);
		return 0;
	}
#ifdef NEVER_DEFINED
	return 0;
#endif
	return 0;
}

static int ends_in_return(struct wqpool_task *work)
{
	leaves_early(work);
	return 0;
}

static int empty(struct wqpool_task *work) { return 0; }

static void job_init(struct job *job, int (*fn)(struct wqpool_task *task))
{
	wqpool_task_init(&job->work, fn);
}

void job_setup(struct job *job)
{
	job->first = ends_in_return;
	job->second = empty;
	job_init(job, job->state ? job->first : leaves_early);
}
