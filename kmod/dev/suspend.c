// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping jobs from starting during suspend and hibernation, and pausing the file
 * reads of types that allow it. WQPOOL_FREEZABLE would not do: it waits for
 * every running task, and any user can start one that runs for ever.
 */
#include <linux/delay.h>
#include <linux/suspend.h>

#include "dev.h"

/* How long a suspend waits for running jobs. */
#define GRACE_PERIOD	HZ
#define POLL_MS		20

bool wqpool_suspending;
static atomic_t paused_jobs;

/* Polls, so that a cancel ends the wait too. */
int wqpool_wait_for_resume(void)
{
	int err = 0;

	/* A type that has asked for a freezable pool has the freezer wait for this run. */
	if (!(current->flags & PF_NOFREEZE))
		return 0;
	atomic_inc(&paused_jobs);
	/* A driver that drains its type's pool, as in its suspend callback, wants the jobs run. */
	while (!err && READ_ONCE(wqpool_suspending) && !wqpool_is_draining(wqpool_current()))
		err = wqpool_msleep(POLL_MS);
	atomic_dec(&paused_jobs);
	return err;
}

static bool all_jobs_paused(void)
{
	struct wqpool_stats stats;

	/* By its shard's lock, a job either is counted here or sees wqpool_suspending. */
	wqpool_get_stats(wqpool_device_pool, &stats);
	return stats.busy + wqpool_own_pools_busy() <= atomic_read(&paused_jobs);
}

static int power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	unsigned long give_up = jiffies + GRACE_PERIOD;

	switch (event) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		WRITE_ONCE(wqpool_suspending, true);
		while (!all_jobs_paused() && time_before(jiffies, give_up))
			msleep(POLL_MS);
		break;
	case PM_POST_SUSPEND:
	case PM_POST_HIBERNATION:
	case PM_POST_RESTORE:
		WRITE_ONCE(wqpool_suspending, false);
		break;
	}
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = power_event };

int wqpool_suspend_init(void)
{
	return register_pm_notifier(&power_notifier);
}

void wqpool_suspend_exit(void)
{
	unregister_pm_notifier(&power_notifier);
}
