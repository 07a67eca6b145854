// SPDX-License-Identifier: GPL-2.0-only
/* A type that stops a submitter just before its request is accepted, for a test to race it. */
#include <linux/sched/signal.h>
#include <linux/wqpool_type.h>

static struct wqpool_registration *registration;

static int hesitant_check(const struct wqpool_call *call)
{
	while (call->args[0] && !signal_pending(current))
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
	return 0;
}

static int hesitant_run(struct wqpool_call *call)
{
	return 0;
}

static const struct wqpool_type hesitant_type = {
	.name = "hesitant",
	.help = "WAIT: unless it is 0, keep the submitter until it gets a signal",
	.run = hesitant_run,
	.check = hesitant_check,
	.nr_args = 1,
};

static int withdraw(const char *value, const struct kernel_param *param)
{
	wqpool_type_unregister(registration);
	registration = NULL;
	return 0;
}

static const struct kernel_param_ops withdraw_ops = { .set = withdraw };
module_param_cb(withdraw, &withdraw_ops, NULL, 0200);
MODULE_PARM_DESC(withdraw, "Any write unregisters the type");

static int __init hesitant_init(void)
{
	registration = wqpool_type_register(&hesitant_type, NULL, NULL);
	return PTR_ERR_OR_ZERO(registration);
}
module_init(hesitant_init);

static void __exit hesitant_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	withdraw(NULL, NULL);
	kernel_param_unlock(THIS_MODULE);
}
module_exit(hesitant_exit);

MODULE_DESCRIPTION("A wqpool task type that keeps its submitter waiting, for the tests");
MODULE_LICENSE("GPL");
