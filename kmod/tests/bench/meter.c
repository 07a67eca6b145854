// SPDX-License-Identifier: GPL-2.0-only
/* What a trial costs: time, CPU time, wake-ups and context switches. */
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>

#include "bench.h"

struct event {
	const char *name;
	void *probe;
	struct tracepoint *point;
	atomic64_t count;
};

static bool metering;

static void count(struct event *event)
{
	if (READ_ONCE(metering))
		atomic64_inc(&event->count);
}

static void on_waking(void *event, struct task_struct *task)
{
	count(event);
}

static void on_switch(void *event, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	count(event);
}

static struct event events[] = {
	{ "sched_waking", on_waking },
	{ "sched_switch", on_switch },
};

void meter_start(struct trial *trial)
{
	WRITE_ONCE(metering, true);
	trial->began_ns = ktime_get_ns();
}

void meter_stop(struct trial *trial)
{
	trial->elapsed_ns = ktime_get_ns() - trial->began_ns;
	WRITE_ONCE(metering, false);
}

/* Of every thread on the machine but the idle ones. */
u64 meter_cpu_ns(void)
{
	struct task_struct *process, *thread;
	u64 total = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		total += READ_ONCE(thread->se.sum_exec_runtime);
	rcu_read_unlock();
	return total;
}

static void attach(struct tracepoint *point, void *unused)
{
	struct event *event;

	for (event = events; event < events + ARRAY_SIZE(events); event++)
		if (!strcmp(point->name, event->name) &&
		    !tracepoint_probe_register(point, event->probe, event))
			event->point = point;
}

/* The probes cost time, so a trial that counts is not one that is timed. */
int meter_count_events(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(attach, NULL);
	return events[0].point && events[1].point ? 0 : -EOPNOTSUPP;
}

static u64 detach(struct event *event)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && event->point) {
		tracepoint_probe_unregister(event->point, event->probe, event);
		tracepoint_synchronize_unregister();
	}
	event->point = NULL;
	return atomic64_xchg(&event->count, 0);
}

void meter_read_events(u64 *wakeups, u64 *switches)
{
	*wakeups = detach(&events[0]);
	*switches = detach(&events[1]);
}
