// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polling before a sleep. A poll that finds nothing doubles the number of
 * chances passed up before the next, so slow traffic pays for one in 64.
 */
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>

#include "pool.h"

#define MAX_BACKOFF	63
#define POLLS_PER_CHECK	4

bool wqpool_cpu_is_spare(void)
{
	return !need_resched() && single_task_running();
}

/* Assumes that the poll will fail; wqpool_spin_paid() says otherwise. */
bool wqpool_spin_worthwhile(struct wqpool_spin *spin)
{
	if (num_online_cpus() == 1 || !wqpool_cpu_is_spare())
		return false;
	if (spin->skip) {
		spin->skip--;
		return false;
	}
	spin->skip = spin->backoff;
	spin->backoff = min(2 * spin->backoff + 1, MAX_BACKOFF);
	return true;
}

void wqpool_spin_paid(struct wqpool_spin *spin)
{
	spin->skip = 0;
	spin->backoff = 0;
}

bool wqpool_spin_until(bool (*ready)(void *arg), void *arg)
{
	unsigned int polls = 0;
	u64 deadline = 0;
	bool found;

	/* local_clock() is only monotonic on one CPU. */
	preempt_disable();
	while (!(found = ready(arg))) {
		cpu_relax();
		if (++polls % POLLS_PER_CHECK)
			continue;
		if (!deadline)
			deadline = local_clock() + WQPOOL_SPIN_NS;
		else if (local_clock() > deadline)
			break;
		if (!wqpool_cpu_is_spare())
			break;
	}
	preempt_enable();
	return found;
}
