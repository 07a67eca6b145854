// SPDX-License-Identifier: GPL-2.0-only
/* What the driver shares with the rest of the kernel must not be converted. */
#include <linux/blkdev.h>
#include <linux/dim.h>
#include <linux/export.h>
#include <linux/pm_runtime.h>
#include <linux/workqueue.h>

struct nic {
	struct work_struct work;
	struct workqueue_struct *wq;
	struct dim dim;
};

static void tune(struct work_struct *work);

static void everywhere(struct work_struct *work)
{
}

static void kick(struct work_struct *work)
{
	schedule_work(work);
}

void nic_start(struct nic *nic)
{
	INIT_WORK(&nic->dim.work, tune);
	queue_work(system_percpu_wq, &nic->dim.work);
	kick(&nic->dim.work);
	queue_work(pm_wq, &nic->work);
	kblockd_schedule_work(&nic->work);
	schedule_on_each_cpu(everywhere);
	queue_work_on(current->on_cpu, nic->wq, &nic->work);
	nic->wq = pm_wq;
	cancel_work_sync(&nic->work);
}

static void tune(struct work_struct *work)
{
	struct dim *dim = container_of(work, struct dim, work);

	if (!dim->state)
		return;
	dim->state = 0;
}

struct workqueue_struct *nic_wq;
EXPORT_SYMBOL_GPL(nic_wq);
