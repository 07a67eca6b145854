// SPDX-License-Identifier: GPL-2.0-only
/* Types that misbehave. The module has no alias, so no lookup loads it. */
#include <linux/sched.h>
#include <linux/wqpool_type.h>

static bool hold = true;
module_param(hold, bool, 0644);
MODULE_PARM_DESC(hold, "Requests of the type \"stubborn\" run for as long as this is set");

/* Reads first, so that it dies holding all that a request can hold. */
static int oops_run(struct wqpool_call *call)
{
	int *null = call->priv;
	const void *data;

	if (call->has_file)
		wqpool_call_read(call, 0, 1, &data);
	return READ_ONCE(*null);
}

static int stubborn_run(struct wqpool_call *call)
{
	while (READ_ONCE(hold))
		schedule_timeout_idle(1);
	return 0;
}

static int report_run(struct wqpool_call *call)
{
	call->out_len = call->args[0];
	return call->args[1];
}

static int overreport_run(struct wqpool_call *call)
{
	call->out_len = call->out_size + 1;
	return 0;
}

static int forbidden_check(const struct wqpool_call *call)
{
	return -EACCES;
}

static const struct wqpool_type faulty_types[] = {
	{
		.name = "oops",
		.help = "dereference NULL, after reading from the file if there is one",
		.run = oops_run,
		.takes_file = true,
	}, {
		.name = "oops_own_pool",
		.help = "dereference NULL in a pool of its own",
		.run = oops_run,
		.pool = &(const struct wqpool_config){ .capacity = 1, .flags = WQPOOL_SYSFS },
	}, {
		.name = "stubborn",
		.help = "ignore cancellation, and run until the parameter hold is cleared",
		.run = stubborn_run,
		.takes_file = true,
	}, {
		.name = "report",
		.help = "LENGTH RESULT: write nothing, claim LENGTH bytes and return RESULT",
		.run = report_run,
		.nr_args = 2,
	}, {
		.name = "overreport",
		.help = "claim one byte more than the output holds",
		.run = overreport_run,
	}, {
		.name = "forbidden",
		.help = "be refused with EACCES",
		.run = report_run,
		.check = forbidden_check,
	},
};
module_wqpool_types(faulty_types);

MODULE_DESCRIPTION("wqpool task types that misbehave, for the tests");
MODULE_LICENSE("GPL");
