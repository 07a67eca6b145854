// SPDX-License-Identifier: GPL-2.0-only
#include <linux/percpu.h>
#include <linux/wqpool.h>

#include "kinds.h"

static DEFINE_PER_CPU(int, runs);

static void count(void)
{
	++*this_cpu_ptr(&runs);
}

static int counting(struct wqpool_task *work)
{
	count();
	return 0;
}

static int plain(struct wqpool_task *work)
{
	return 0;
}

void use(struct queues *q, int cpu)
{
	wqpool_task_init(&q->plain, plain);
	wqpool_task_init(&q->counting, counting);
	wqpool_queue(q->fast, &q->plain);
	wqpool_queue_on(q->named_cpu, cpu, &q->plain);
	wqpool_queue(q->cpu_data, &q->counting);
}
