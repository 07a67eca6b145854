// SPDX-License-Identifier: GPL-2.0-only
/* Types that fail with EHOSTDOWN if they start while the system is frozen. */
#include <linux/freezer.h>
#include <linux/suspend.h>
#include <linux/wqpool_type.h>

#include "common.h"

static bool is_frozen(void)
{
#ifdef CONFIG_FREEZER
	return static_key_enabled(&freezer_active);
#else
	return false;
#endif
}

static int awake_run(struct wqpool_call *call)
{
	return is_frozen() ? -EHOSTDOWN : wqpool_msleep(call->args[0]);
}

static const struct wqpool_config narrow = { .capacity = 1 };

enum { SHARED, OWN, DRAINED, NR_TYPES };

static const struct wqpool_type types[NR_TYPES] = {
	[SHARED] = { .name = "awake", .run = awake_run, .nr_args = 1 },
	[OWN] = { .name = "awake_own", .run = awake_run, .nr_args = 1, .pool = &narrow },
	[DRAINED] = { .name = "awake_drained", .run = awake_run, .nr_args = 1, .pool = &narrow },
};

static struct wqpool_registration *regs[NR_TYPES];

/* As a driver's suspend callback might. It comes after the device's own notifier. */
static int drain_at_suspend(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_SUSPEND_PREPARE)
		WARN_ON(wqpool_drain(wqpool_type_pool(regs[DRAINED]), PATIENCE));
	return NOTIFY_DONE;
}

static struct notifier_block drainer = { .notifier_call = drain_at_suspend, .priority = -1 };

static int __init awake_init(void)
{
	int err = __wqpool_types_register(types, regs, NR_TYPES, THIS_MODULE);

	if (!err)
		register_pm_notifier(&drainer);
	return err;
}
module_init(awake_init);

static void __exit awake_exit(void)
{
	unregister_pm_notifier(&drainer);
	__wqpool_types_unregister(regs, NR_TYPES);
}
module_exit(awake_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("wqpool task types that notice a suspend, for the tests");
