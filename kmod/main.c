// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "dev/init.h"
#include "pool/init.h"

static int __init wqpool_init(void)
{
	int err;

	err = wqpool_core_init();
	if (err)
		return err;
	err = wqpool_dev_init();
	if (err)
		wqpool_core_exit();
	return err;
}
module_init(wqpool_init);

static void __exit wqpool_exit(void)
{
	wqpool_dev_exit();
	wqpool_core_exit();
}
module_exit(wqpool_exit);

MODULE_DESCRIPTION("Capacity-limited thread pools for drivers, and /dev/wqpool");
MODULE_LICENSE("GPL");
