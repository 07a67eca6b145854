// SPDX-License-Identifier: GPL-2.0-only
/* The kind of each pool follows from its flags, and from its uses in use.c. */
#include <linux/workqueue.h>

#include "kinds.h"

#define RECLAIM (WQ_MEM_RECLAIM | WQ_UNBOUND)

void create(struct device *dev, struct queues *q, const char *name, int limit)
{
	q->fast = alloc_workqueue("fast", WQ_PERCPU | WQ_CPU_INTENSIVE, 0);
	q->named_cpu = alloc_workqueue("named_cpu", WQ_PERCPU, 0);
	q->cpu_data = alloc_workqueue("cpu_data", WQ_PERCPU, 0);
	q->limited = alloc_workqueue("limited", WQ_PERCPU | WQ_FREEZABLE, 4 /* for each CPU */);
	q->any = alloc_workqueue("any-%s", RECLAIM, limit, name);
	q->single = alloc_workqueue("single", WQ_UNBOUND, 1);
	q->ordered = alloc_ordered_workqueue("ordered", WQ_HIGHPRI);
	q->legacy = create_singlethread_workqueue(name);
	q->managed = devm_alloc_workqueue(dev, "managed", WQ_UNBOUND | WQ_SYSFS, WQ_MAX_ACTIVE);
}

void create_urgent(struct queues *q, bool urgent)
{
	unsigned int flags = WQ_UNBOUND | WQ_SYSFS;

	if (urgent)
		flags |= WQ_HIGHPRI;
	else
		flags |= WQ_FREEZABLE;
	q->urgent = alloc_workqueue("urgent", flags, 2);
}
