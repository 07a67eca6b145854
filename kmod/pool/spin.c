// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polling before a sleep. A poll that finds nothing doubles the number of
 * chances passed up before the next, so slow traffic pays for one in 64.
 */
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>
#include <linux/time64.h>

#include "spin.h"

/* The longest poll: about the cost of sleeping and being woken from a deep idle state. */
#define SPIN_NS		(30 * NSEC_PER_USEC)
#define MAX_BACKOFF	63
#define POLLS_PER_CHECK	4

bool wqpool_cpu_is_spare(void)
{
	return !need_resched() && single_task_running();
}

/* Assumes that the poll will fail; wqpool_spin_paid() says otherwise. */
bool wqpool_spin_worthwhile(struct wqpool_spin *spin)
{
	u16 skip, backoff;

	if (num_online_cpus() == 1 || !wqpool_cpu_is_spare())
		return false;
	skip = READ_ONCE(spin->skip);
	backoff = READ_ONCE(spin->backoff);
	WRITE_ONCE(spin->skip, skip ? skip - 1 : backoff);
	if (!skip)
		WRITE_ONCE(spin->backoff, min(2 * backoff + 1, MAX_BACKOFF));
	return !skip;
}

void wqpool_spin_paid(struct wqpool_spin *spin)
{
	WRITE_ONCE(spin->skip, 0);
	WRITE_ONCE(spin->backoff, 0);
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
			deadline = local_clock() + SPIN_NS;
		else if (local_clock() > deadline)
			break;
		if (!wqpool_cpu_is_spare())
			break;
	}
	preempt_enable();
	return found;
}
