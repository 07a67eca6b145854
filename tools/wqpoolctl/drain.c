// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "explain.h"
#include "parse.h"
#include "progress.h"
#include "text.h"

constexpr int POLL_MS = 20;

static unsigned long long count_unfinished(const char *name)
{
	char text[MAX_VALUE_SIZE];
	int err = pool_read_key(name, KEY_UNFINISHED, text);
	unsigned long long count;

	/* A pool drains before it is destroyed. */
	if (err == -ENOENT)
		return 0;
	if (err || !parse_number(text, &count))
		die("cannot read the pool '%s': %s", name, strerror(err ? -err : EBADMSG));
	return count;
}

static void explain_timeout(const char *name, unsigned long long left)
{
	struct workers workers;
	struct pools pools;

	complain("timed out with %llu task%s unfinished in '%s'; see 'wqpoolctl tasks'", left,
		 plural(left), name);
	workers_read(&workers);
	if (!pools_read(&pools, name) && pools.count)
		explain_pool(pools.pool, &workers, stderr);
	pools_free(&pools);
	workers_free(&workers);
}

static int drain_main(int argc, char **argv)
{
	double timeout = INFINITY, deadline;
	unsigned long long left;
	const char *name;

	while (next_option(argc, argv) == 't')
		if (!parse_seconds(optarg, &timeout))
			usage_error("SECONDS is a number such as 30 or 0.5, not '%s'", optarg);
	name = pool_operand(argc, argv);

	deadline = now() + timeout;
	progress_start();
	while ((left = count_unfinished(name))) {
		if (now() >= deadline) {
			explain_timeout(name, left);
			return EXIT_FAILURE;
		}
		if (progress_due())
			progress_show("%llu task%s left in %s", left, plural(left), name);
		usleep(POLL_MS * 1000);
	}
	return EXIT_SUCCESS;
}

const struct command drain_command = {
	.name = "drain",
	.synopsis = "[--timeout SECONDS] POOL",
	.summary = "Wait until a pool has no task queued or running",
	.help = "It refuses no task: for that, use 'wqpoolctl close' first.\n\n"
		"  -t, --timeout SECONDS  then give up, with status 1; 0 looks once\n",
	.short_options = "t:",
	.options = (const struct option[]){ { "timeout", required_argument, nullptr, 't' }, {} },
	.run = drain_main,
};
