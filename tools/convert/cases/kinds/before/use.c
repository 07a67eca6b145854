// SPDX-License-Identifier: GPL-2.0-only
#include <linux/percpu.h>
#include <linux/workqueue.h>

#include "kinds.h"

static DEFINE_PER_CPU(int, runs);

static void count(void)
{
	++*this_cpu_ptr(&runs);
}

static void counting(struct work_struct *work)
{
	count();
}

static void plain(struct work_struct *work)
{
}

void use(struct queues *q, int cpu)
{
	INIT_WORK(&q->plain, plain);
	INIT_WORK(&q->counting, counting);
	queue_work(q->fast, &q->plain);
	queue_work_on(cpu, q->named_cpu, &q->plain);
	queue_work(q->cpu_data, &q->counting);
}
