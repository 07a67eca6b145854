// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "command.h"
#include "hasher.h"
#include "text.h"

struct tally {
	unsigned long long lines, checksums, malformed, unreadable, mismatched, matched;
	char first_problem[160];
};

struct check {
	const struct check_options *options;
	struct checksum_parser parser;
	struct hasher *hasher;
	bool terminal;
	const char *list_name;
	struct tally tally;
};

static void print_verdict(const struct check *check, const char *name, const char *code,
			  const char *verdict)
{
	bool escape = strchr(name, '\n');

	if (check->options->verbosity == CHECK_STATUS)
		return;
	keep_line_whole(name);
	if (escape)
		putchar('\\');
	put_checksum_name(name, escape, check->terminal, stdout);
	printf(": %s%s%s\n", colour(code), verdict, colour(PLAIN));
}

/* Such names are legal, but more often the list has been mangled. */
static void suspect_the_list(const char *name)
{
	if (strchr(name, '\r'))
		complain("that name holds a CR; if the list's lines end in CR, change them to LF");
	else if (*name && strchr(" \t", name[strlen(name) - 1]))
		complain("that name ends in a blank; if it should not, trim the list's lines");
}

static void verify(const struct hash_job *job, void *context)
{
	struct check *check = context;

	if (job->missing && check->options->ignore_missing)
		return;

	if (job->error) {
		check->tally.unreadable++;
		complain_of_job(job);
		if (job->missing)
			suspect_the_list(job->name);
		print_verdict(check, job->name, RED, "FAILED open or read");
	} else if (memcmp(job->digest, job->expected, check->parser.algorithm->digest_size)) {
		check->tally.mismatched++;
		print_verdict(check, job->name, RED, "FAILED");
	} else {
		check->tally.matched++;
		if (check->options->verbosity != CHECK_QUIET)
			print_verdict(check, job->name, GREEN, "OK");
	}
}

static void note_malformed(struct check *check, const char *problem)
{
	struct tally *tally = &check->tally;

	if (!tally->malformed++)
		snprintf(tally->first_problem, sizeof(tally->first_problem), " (line %llu: %s)",
			 tally->lines, problem);
	if (check->options->verbosity == CHECK_WARN) {
		hasher_flush(check->hasher);
		complain("%s: %llu: improperly formatted %s checksum line (%s)", check->list_name,
			 tally->lines, check->parser.algorithm->tag, problem);
	}
}

static void check_line(struct check *check, char *line, size_t length, bool from_stdin)
{
	struct checksum_parser *parser = &check->parser;
	enum line_kind kind = parse_checksum(parser, line, length);

	check->tally.lines++;
	if (kind == LINE_IGNORED)
		return;

	if (kind == LINE_MALFORMED) {
		note_malformed(check, parser->problem);
	} else if (from_stdin && !strcmp(parser->name, "-")) {
		note_malformed(check, "standard input is the list itself");
	} else {
		check->tally.checksums++;
		hasher_add(check->hasher, parser->name, parser->digest);
	}
}

/* Returns 0 or an errno. */
static int check_lines(struct check *check, FILE *list)
{
	bool typed = isatty(fileno(list));
	char *line = nullptr;
	size_t room = 0;
	ssize_t length;
	int err;

	while ((length = getline(&line, &room, list)) > 0) {
		check_line(check, line, length, list == stdin);
		if (typed)
			hasher_flush(check->hasher);
	}
	err = feof(list) ? 0 : errno;
	free(line);
	hasher_flush(check->hasher);
	return err;
}

static void print_warnings(const struct check *check)
{
	const struct tally *tally = &check->tally;

	if (tally->malformed)
		complain("WARNING: %llu %s improperly formatted%s", tally->malformed,
			 tally->malformed == 1 ? "line is" : "lines are", tally->first_problem);
	if (tally->unreadable)
		complain("WARNING: %llu listed file%s could not be read", tally->unreadable,
			 plural(tally->unreadable));
	if (tally->mismatched)
		complain("WARNING: %llu computed checksum%s did NOT match", tally->mismatched,
			 plural(tally->mismatched));
	if (check->options->ignore_missing && !tally->matched)
		complain("%s: no file was verified", check->list_name);
}

static bool check_list(struct check *check, const char *path)
{
	FILE *list = strcmp(path, "-") ? fopen(path, "r") : stdin;
	const struct tally *tally = &check->tally;
	int err;

	check->list_name = list == stdin ? "standard input" : path;
	check->tally = (struct tally){};
	err = list ? check_lines(check, list) : errno;
	if (list && list != stdin)
		fclose(list);

	if (err) {
		complain("%s: %s", check->list_name, strerror(err));
		return false;
	}
	if (!tally->checksums) {
		complain("%s: no properly formatted checksum lines found%s", check->list_name,
			 tally->first_problem);
		return false;
	}
	if (check->options->verbosity != CHECK_STATUS)
		print_warnings(check);
	return tally->matched && !tally->mismatched && !tally->unreadable &&
	       !(check->options->strict && tally->malformed);
}

bool check_lists(const struct algorithm *algorithm, const struct check_options *options,
		 const char *const *paths)
{
	struct check check = {
		.options = options,
		.parser.algorithm = algorithm,
		.terminal = isatty(STDOUT_FILENO),
	};
	bool good = true;

	check.hasher = hasher_create(algorithm, verify, &check);
	for (; *paths; paths++)
		good &= check_list(&check, *paths);
	hasher_destroy(check.hasher);
	return good;
}
