// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "progress.h"
#include "run.h"
#include "text.h"

constexpr unsigned int DEFAULT_OUTPUT_SIZE = 4096;

struct run_options {
	const char *type;
	const char *text;
	const char *input;
	const char *file;
	const char *output_size;
	bool quiet;
};

/* The kernel allocates the room that a request offers, which would slow these down. */
static const char *const silent_types[] = { "nop", "sleep", "spin", "fail" };

static const char *const remedies[] = {
	[EACCES] = "the type's driver does not let this user run it",
	[EPERM] = "the type's driver does not let this user run it",
	[ENODEV] = "the type or its device was removed; see 'wqpoolctl types'",
	[EOWNERDEAD] = "the type has crashed; see dmesg, and reload its module",
	[ESHUTDOWN] = "the type's own pool is closed; see 'wqpoolctl stats' and 'reopen'",
	[ENOPKG] = "the kernel lacks a module that the task needs",
	[EOVERFLOW] = "give the output more room with --output-size",
	[EOPNOTSUPP] = "--file needs an ordinary file; --input copies from any",
};

static void parse_options(struct run *run, struct run_options *options, int argc, char **argv)
{
	for (int option; (option = next_option(argc, argv)) != -1;) {
		switch (option) {
		case 'n':
			if (!parse_number(optarg, &run->count) || !run->count)
				usage_error("COUNT is a whole number from 1 up, not '%s'", optarg);
			break;
		case 's':
			options->text = optarg;
			break;
		case 'i':
			options->input = optarg;
			break;
		case 'f':
			options->file = optarg;
			break;
		case 'o':
			options->output_size = optarg;
			break;
		case 'x':
			run->hex = true;
			break;
		case 'q':
			options->quiet = true;
			break;
		}
	}
	if (optind == argc)
		usage_error("no TYPE given; 'wqpoolctl types' lists them");
	options->type = argv[optind++];
}

static char *join_words(char **words)
{
	char *text;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	for (; *words; words++)
		fprintf(out, "%s%c", *words, words[1] ? ' ' : '\n');
	fclose(out);
	return allocated(text);
}

static void parse_arguments(struct run *run, struct run_options *options, char **words)
{
	bool echo = !strcmp(options->type, "echo");

	if (!!options->text + !!options->input + (echo && *words) > 1)
		usage_error("give the input in one way only");
	if (echo && *words) {
		options->text = join_words(words);
		return;
	}

	for (int i = 0; words[i]; i++) {
		unsigned long long value;

		if (i == WQPOOL_NR_ARGS)
			usage_error("a task takes at most %d arguments", WQPOOL_NR_ARGS);
		if (!parse_number(words[i], &value) && !parse_errno_name(words[i], &value))
			usage_error("'%s' is not a whole number from 0 to 2^64 - 1; %s", words[i],
				    "text goes in --string");
		run->request.args[i] = value;
	}
}

static int open_or_die(const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY) : STDIN_FILENO;

	if (fd < 0)
		die("%s: %s", path, strerror(errno));
	return fd;
}

static char *read_input(const char *path, size_t most, size_t *length)
{
	FILE *in = fdopen(open_or_die(path), "r");
	char *input = allocated(malloc(most));

	if (in)
		*length = fread(input, 1, most, in);
	if (!in || ferror(in))
		die("%s: %s", path, strerror(errno));
	return input;
}

static void attach_input(struct run *run, const struct run_options *options)
{
	size_t limit = run->device.limits.max_buffer;
	const char *input = options->text;
	size_t length = input ? strlen(input) : 0;

	if (options->input)
		input = read_input(options->input, limit + 1, &length);
	if (length > limit)
		die("the input is over the limit of %zu bytes; some types take a --file", limit);
	run->request.in = (uintptr_t)input;
	run->request.in_len = length;

	if (!options->file)
		return;
	if (!(run->device.type.features & WQPOOL_TYPE_FILE))
		die("the type '%s' takes no file; --input copies one to its input", options->type);
	run->request.fd = open_or_die(options->file);
	run->request.flags = WQPOOL_REQUEST_FILE;
}

static unsigned int output_size(const struct run *run, const struct run_options *options)
{
	unsigned int limit = run->device.limits.max_buffer;
	unsigned long long size;

	if (options->output_size) {
		if (!parse_number(options->output_size, &size) || size > limit)
			usage_error("the output size is 0 to %u bytes, not '%s'", limit,
				    options->output_size);
		return size;
	}
	for (size_t i = 0; i < ARRAY_SIZE(silent_types); i++)
		if (!strcmp(options->type, silent_types[i]))
			return 0;
	return MIN(MAX(run->request.in_len, DEFAULT_OUTPUT_SIZE), limit);
}

static void report_failures(const struct run *run, unsigned int err)
{
	const struct wqpool_type_info *type = &run->device.type;
	const char *remedy = err < ARRAY_SIZE(remedies) ? remedies[err] : nullptr;

	complain("%llu task%s failed: %s (%s)", run->failures[err],
		 plural(run->failures[err]), strerror(err), strerrorname_np(err) ?: "no name");
	if (!strcmp(type->name, "fail") && err == run->request.args[0])
		return;
	if (err == EINVAL || err == ERANGE)
		complain("check the arguments of %s: %s", type->name, type->help);
	else if (remedy)
		complain("%s", remedy);
}

static void print_summary(const struct run *run, double seconds)
{
	put_escaped(run->device.type.name, stderr);
	fprintf(stderr, ": %llu succeeded, %llu failed", run->succeeded,
		run->submitted - run->succeeded);
	if (run->submitted < run->count)
		fprintf(stderr, ", %llu not submitted", run->count - run->submitted);
	fprintf(stderr, " in %s", duration(seconds).text);
	if (run->submitted > 1)
		fprintf(stderr, " (%s tasks/s)", abbreviated(run->submitted / seconds).text);
	fputc('\n', stderr);
}

static int run_main(int argc, char **argv)
{
	static struct run run = { .count = 1 };
	struct run_options options = {};
	double start;
	int err;

	parse_options(&run, &options, argc, argv);
	parse_arguments(&run, &options, argv + optind);

	device_open(&run.device);
	device_select_type(&run.device, options.type);
	run.request.type = run.device.type.id;
	attach_input(&run, &options);
	run.request.out_len = output_size(&run, &options);
	if (run.request.in_len + run.request.out_len > run.device.limits.user_bytes)
		die("the input and output are over this user's quota of %llu bytes; %s",
		    run.device.limits.user_bytes, "shorten the input, or lower --output-size");

	start = now();
	err = run_tasks(&run);
	if (!options.quiet && run.submitted && !(run.count == 1 && run.printed))
		print_summary(&run, now() - start);
	for (unsigned int number = 1; number <= MAX_ERRNO; number++)
		if (run.failures[number])
			report_failures(&run, number);
	if (err)
		device_fail(err);
	return run.succeeded == run.count ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command run_command = {
	.name = "run",
	.synopsis = "[OPTION...] TYPE [ARG...]",
	.summary = "Run tasks and wait for them",
	.help = "ARGs are up to four whole numbers or errno names; for echo, they are its text.\n"
		"What the tasks write goes to standard output, and a summary to standard error.\n\n"
		"  -n, --count COUNT        run the task COUNT times, in parallel\n"
		"  -s, --string TEXT        the task's input\n"
		"  -i, --input FILE         copy its input from FILE; - is standard input\n"
		"  -f, --file FILE          hand FILE to a type that takes one\n"
		"  -o, --output-size BYTES  room for its output (4096, or as much as the input)\n"
		"  -x, --hex                print the output in hexadecimal\n"
		"  -q, --quiet              print no summary\n\n"
		"  wqpoolctl run -n 100 sleep 50     100 sleeps of 50 ms\n"
		"  wqpoolctl run echo hello\n"
		"  wqpoolctl run fail EIO 500        fail with EIO after 500 ms\n",
	.short_options = "n:s:i:f:o:xq",
	.options = (const struct option[]){
		{ "count", required_argument, nullptr, 'n' },
		{ "string", required_argument, nullptr, 's' },
		{ "input", required_argument, nullptr, 'i' },
		{ "file", required_argument, nullptr, 'f' },
		{ "output-size", required_argument, nullptr, 'o' },
		{ "hex", no_argument, nullptr, 'x' },
		{ "quiet", no_argument, nullptr, 'q' },
		{}
	},
	.run = run_main,
};
