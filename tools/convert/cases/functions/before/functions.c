// SPDX-License-Identifier: GPL-2.0-only
/* Work functions come to return int, wherever their type is spelled out. */
#include <linux/printk.h>
#include <linux/workqueue.h>

struct job {
	struct work_struct work;
	work_func_t first;
	void (*second)(struct work_struct *work);
	int state;
};

static void leaves_early(struct work_struct *work);
static void job_init(struct job *, work_func_t);

static void only_called(struct work_struct *work)
{
	schedule_work(work);
}

static void leaves_early(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	if (!job->state)
		return;
	if (job->state < 0)
		return only_called(work);
#ifdef NEVER_DEFINED
	return;
#endif
}

static void ends_in_return(struct work_struct *work)
{
	leaves_early(work);
	return;
}

static void empty(struct work_struct *work) {}

static void job_init(struct job *job, work_func_t fn)
{
	INIT_WORK(&job->work, fn);
}

void job_setup(struct job *job)
{
	job->first = ends_in_return;
	job->second = empty;
	job_init(job, job->state ? job->first : leaves_early);
}
