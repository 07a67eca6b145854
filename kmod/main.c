// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "dev/init.h"
#include "features/features.h"
#include "observe/observe.h"

static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ .init = wqpool_manager_init, .exit = wqpool_manager_exit },
	{ .init = wqpool_hotplug_init, .exit = wqpool_hotplug_exit },
	{ .init = wqpool_invoke_init, .exit = wqpool_invoke_exit },
	{ .init = wqpool_sysfs_init, .exit = wqpool_sysfs_exit },
	{ .init = wqpool_proc_init, .exit = wqpool_proc_exit },
	{ .init = wqpool_default_init, .exit = wqpool_default_exit },
	{ .init = wqpool_dev_init, .exit = wqpool_dev_exit },
};

static void exit_parts(unsigned int count)
{
	while (count--)
		parts[count].exit();
}

static int __init wqpool_init(void)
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
module_init(wqpool_init);

static void __exit wqpool_exit(void)
{
	exit_parts(ARRAY_SIZE(parts));
	/* A delayed task's timer function may still be on its way out. */
	synchronize_rcu();
}
module_exit(wqpool_exit);

MODULE_DESCRIPTION("Capacity-limited thread pools for drivers, and /dev/wqpool");
MODULE_LICENSE("GPL");
