/* SPDX-License-Identifier: GPL-2.0-only */
/* What every subcommand shares: its table entry, options and error messages. */
#ifndef COMMAND_H
#define COMMAND_H

#include <getopt.h>
#include <stddef.h>
#include <stdlib.h>

constexpr int EXIT_USAGE = 2;

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	const char *help;
	const char *short_options;
	const struct option *options;
	int (*run)(int argc, char **argv);
};

extern const struct command types_command, run_command, hash_command, stats_command,
	tasks_command, set_command, close_command, reopen_command, drain_command, top_command;
extern const struct command *current_command;

int next_option(int argc, char **argv);
const char *optional_operand(int argc, char **argv);
void refuse_operands(int argc, char **argv);
void print_help(const struct command *command);
void print_version(void);

/* These escape the whole message, so their arguments may be anybody's text. */
[[gnu::format(printf, 1, 2)]]
void complain(const char *format, ...);
[[noreturn, gnu::format(printf, 1, 2)]]
void die(const char *format, ...);
[[noreturn, gnu::format(printf, 1, 2)]]
void usage_error(const char *format, ...);

void flush_output(void);
void keep_line_whole(const char *name);
[[noreturn]] void finish(int status);
[[nodiscard]] void *allocated(void *memory);

#endif
