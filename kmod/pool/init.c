// SPDX-License-Identifier: GPL-2.0-only
/* What all pools share, set up at load and torn down at unload. */
#include "init.h"
#include "pool.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ .init = wqpool_manager_init, .exit = wqpool_manager_exit },
	{ .init = wqpool_invoke_init, .exit = wqpool_invoke_exit },
	{ .init = wqpool_sysfs_init, .exit = wqpool_sysfs_exit },
	{ .init = wqpool_sched_init, .exit = wqpool_sched_exit },
	{ .init = wqpool_proc_init, .exit = wqpool_proc_exit },
	{ .init = wqpool_default_init, .exit = wqpool_default_exit },
};

static void exit_parts(unsigned int count)
{
	while (count--)
		parts[count].exit();
}

int wqpool_core_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init();
		if (err) {
			exit_parts(i);
			return err;
		}
	}
	return 0;
}

void wqpool_core_exit(void)
{
	exit_parts(ARRAY_SIZE(parts));
	/* A delayed task's timer function may still be on its way out. */
	synchronize_rcu();
}
