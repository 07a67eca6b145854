// SPDX-License-Identifier: GPL-2.0-only
/* Types for trying, testing and measuring the device. */
#include <linux/ktime.h>
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/wqpool_type.h>

#include "../../uapi/linux/wqpool.h"

#define SPIN_CHUNK_US 100

static int nop_run(struct wqpool_call *call)
{
	return 0;
}

static int echo_check(const struct wqpool_call *call)
{
	return call->in_len > call->out_size ? -EOVERFLOW : 0;
}

static int echo_run(struct wqpool_call *call)
{
	if (call->in_len)
		memcpy(call->out, call->in, call->in_len);
	call->out_len = call->in_len;
	return 0;
}

static int sleep_check(const struct wqpool_call *call)
{
	return call->args[0] > WQPOOL_SLEEP_MAX_MS ? -ERANGE : 0;
}

static int sleep_ms(u64 msecs)
{
	return msecs ? wqpool_usleep(msecs * USEC_PER_MSEC) : 0;
}

static int sleep_run(struct wqpool_call *call)
{
	return sleep_ms(call->args[0]);
}

static int spin_check(const struct wqpool_call *call)
{
	return call->args[0] > WQPOOL_SPIN_MAX_US ? -ERANGE : 0;
}

/* In chunks, so that time spent off the CPU hardly counts. */
static int spin_run(struct wqpool_call *call)
{
	unsigned int left, chunk;
	ktime_t until;

	for (left = call->args[0]; left; left -= chunk) {
		if (wqpool_cancelled())
			return -ECANCELED;
		chunk = min_t(unsigned int, left, SPIN_CHUNK_US);
		/* Not udelay(), whose calibration can be far off in a virtual machine. */
		until = ktime_add_us(ktime_get(), chunk);
		while (ktime_before(ktime_get(), until))
			cpu_relax();
		cond_resched();
	}
	return 0;
}

static int fail_check(const struct wqpool_call *call)
{
	if (!call->args[0] || call->args[0] > MAX_ERRNO)
		return -EINVAL;
	return call->args[1] > WQPOOL_SLEEP_MAX_MS ? -ERANGE : 0;
}

static int fail_run(struct wqpool_call *call)
{
	return sleep_ms(call->args[1]) ?: -(int)call->args[0];
}

static const struct wqpool_type basic_types[] = {
	{
		.name = "nop",
		.help = "do nothing",
		.run = nop_run,
	}, {
		.name = "echo",
		.help = "copy the input to the output",
		.run = echo_run,
		.check = echo_check,
	}, {
		.name = "sleep",
		.help = "MS: sleep for up to " __stringify(WQPOOL_SLEEP_MAX_MS) " milliseconds",
		.run = sleep_run,
		.check = sleep_check,
		.nr_args = 1,
	}, {
		.name = "spin",
		.help = "US: use a CPU for up to " __stringify(WQPOOL_SPIN_MAX_US) " microseconds",
		.run = spin_run,
		.check = spin_check,
		.nr_args = 1,
	}, {
		.name = "fail",
		.help = "ERRNO [MS]: fail with that errno, after sleeping MS milliseconds",
		.run = fail_run,
		.check = fail_check,
		.nr_args = 2,
	},
};
module_wqpool_types(basic_types);

MODULE_ALIAS_WQPOOL_TYPE("nop");
MODULE_ALIAS_WQPOOL_TYPE("echo");
MODULE_ALIAS_WQPOOL_TYPE("sleep");
MODULE_ALIAS_WQPOOL_TYPE("spin");
MODULE_ALIAS_WQPOOL_TYPE("fail");
MODULE_DESCRIPTION("wqpool task types: nop, echo, sleep, spin and fail");
MODULE_LICENSE("GPL");
