// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

static const struct command *const commands[] = {
	&types_command, &run_command, &hash_command, &stats_command, &tasks_command,
	&set_command, &close_command, &reopen_command, &drain_command, &top_command,
};

static void print_overview(FILE *out)
{
	fputs("usage: wqpoolctl COMMAND [ARG...]\n\n"
	      "Run tasks in the kernel's wqpool thread pools, and watch and tune the pools.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'wqpoolctl COMMAND --help' has the details; --version gives the version.\n"
	      "Exit status: 0 for success, 1 if a task or a call failed, 2 for bad usage.\n", out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	usage_error("unknown %s '%s'", *name == '-' ? "option" : "command", name);
}

/* A closed standard stream must keep failing, not turn into the next file opened. */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) < 0)
			die("/dev/null: %s", strerror(errno));
}

int main(int argc, char **argv)
{
	reserve_standard_streams();
	setvbuf(stderr, nullptr, _IOLBF, 0);

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		if (argc > 2)
			print_help(find_command(argv[2]));
		else
			print_overview(stdout);
		finish(EXIT_SUCCESS);
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		print_version();
		finish(EXIT_SUCCESS);
	}

	current_command = find_command(argv[1]);
	finish(current_command->run(argc - 1, argv + 1));
}
