// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "command.h"
#include "progress.h"
#include "text.h"

constexpr int MAX_OPTIONS = 16;

const struct command *current_command;

void flush_output(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return;

	progress_clear();
	fprintf(stderr, "wqpoolctl: cannot write the output: %s\n", strerror(errno));
	_exit(EXIT_FAILURE);
}

/*
 * Call this before printing a line about the file @name. Other processes may
 * share the pipe, and only a single write of up to PIPE_BUF bytes stays whole.
 */
void keep_line_whole(const char *name)
{
	/* The name with each byte escaped, and room for the longest digest and its tag. */
	size_t longest = 2 * strlen(name) + 160;

	if (__fpending(stdout) + longest > MIN(__fbufsize(stdout), PIPE_BUF))
		flush_output();
}

void finish(int status)
{
	progress_clear();
	flush_output();
	/* Some file systems report a failed write only now. */
	if (close(STDOUT_FILENO))
		die("cannot write the output: %s", strerror(errno));
	exit(status);
}

[[gnu::format(printf, 1, 0)]]
static void vcomplain(const char *format, va_list arguments)
{
	char *message;

	progress_clear();
	flush_output();
	fputs("wqpoolctl: ", stderr);
	if (vasprintf(&message, format, arguments) < 0) {
		fputs("out of memory", stderr);
	} else {
		put_escaped(message, stderr);
		free(message);
	}
	fputc('\n', stderr);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	if (current_command)
		fprintf(stderr, "Try 'wqpoolctl %s --help'.\n", current_command->name);
	else
		fputs("Try 'wqpoolctl --help'.\n", stderr);
	exit(EXIT_USAGE);
}

void *allocated(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

void print_help(const struct command *command)
{
	printf("usage: wqpoolctl %s%s%s\n\n%s.\n%s", command->name, *command->synopsis ? " " : "",
	       command->synopsis, command->summary, command->help);
}

void print_version(void)
{
	puts("wqpoolctl " WQPOOL_VERSION);
}

/* getopt_long() for the current command, with --help, --version and errors dealt with. */
int next_option(int argc, char **argv)
{
	struct option options[MAX_OPTIONS] = {
		{ "help", no_argument, nullptr, 'h' },
		{ "version", no_argument, nullptr, 'V' },
	};
	const struct option *own = current_command->options;
	char letters[3 * MAX_OPTIONS];
	int option, before = optind;

	for (int i = 2; own && own->name && i < MAX_OPTIONS - 1; i++)
		options[i] = *own++;
	snprintf(letters, sizeof(letters), ":hV%s", current_command->short_options ?: "");

	option = getopt_long(argc, argv, letters, options, nullptr);
	switch (option) {
	case 'h':
		print_help(current_command);
		finish(EXIT_SUCCESS);
	case 'V':
		print_version();
		finish(EXIT_SUCCESS);
	case ':':
		usage_error("option '%s' needs a value", argv[optind - 1]);
	case '?':
		if (optind > before && !strncmp(argv[optind - 1], "--", 2))
			usage_error("unknown option '%s'", argv[optind - 1]);
		usage_error("unknown option '-%c'", optopt);
	}
	return option;
}

void refuse_operands(int argc, char **argv)
{
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
}

/* The only operand, or NULL. */
const char *optional_operand(int argc, char **argv)
{
	const char *operand = optind < argc ? argv[optind++] : nullptr;

	refuse_operands(argc, argv);
	return operand;
}
