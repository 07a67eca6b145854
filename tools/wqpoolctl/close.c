// SPDX-License-Identifier: GPL-2.0-only
#include "command.h"
#include "pool.h"

static int write_closed(int argc, char **argv, const char *value)
{
	const char *name;
	int err;

	next_option(argc, argv);
	name = pool_operand(argc, argv);
	err = pool_write_key(name, KEY_CLOSED, value);
	if (err)
		pool_complain_of_write(name, KEY_CLOSED, value, err);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int close_main(int argc, char **argv)
{
	return write_closed(argc, argv, "1");
}

static int reopen_main(int argc, char **argv)
{
	return write_closed(argc, argv, "0");
}

const struct command close_command = {
	.name = "close",
	.synopsis = "POOL",
	.summary = "Make a pool refuse new tasks",
	.help = "Accepted tasks still run; 'wqpoolctl drain' waits for them. Needs root.\n",
	.run = close_main,
};

const struct command reopen_command = {
	.name = "reopen",
	.synopsis = "POOL",
	.summary = "Make a closed pool accept tasks again",
	.help = "Needs root.\n",
	.run = reopen_main,
};
