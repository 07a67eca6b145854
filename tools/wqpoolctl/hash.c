// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "check.h"
#include "command.h"
#include "hasher.h"

enum { OPTION_TAG = 256, OPTION_QUIET, OPTION_STATUS, OPTION_STRICT, OPTION_IGNORE_MISSING };

struct hash {
	const struct algorithm *algorithm;
	struct checksum_format format;
	struct check_options check_options;
	bool check;
	bool mode_given;
	bool failed;
};

static void take_option(struct hash *hash, int option)
{
	switch (option) {
	case 'a':
		hash->algorithm = find_algorithm(optarg);
		if (!hash->algorithm)
			usage_error("unknown algorithm '%s'; choose from %s", optarg,
				    ALGORITHM_NAMES);
		break;
	case OPTION_TAG:
		hash->format.tagged = true;
		hash->format.binary = true;
		break;
	case 'b':
	case 't':
		hash->format.binary = option == 'b';
		hash->mode_given = true;
		break;
	case 'z':
		hash->format.zero = true;
		break;
	case 'c':
		hash->check = true;
		break;
	case 'w':
		hash->check_options.verbosity = CHECK_WARN;
		break;
	case OPTION_QUIET:
		hash->check_options.verbosity = CHECK_QUIET;
		break;
	case OPTION_STATUS:
		hash->check_options.verbosity = CHECK_STATUS;
		break;
	case OPTION_STRICT:
		hash->check_options.strict = true;
		break;
	case OPTION_IGNORE_MISSING:
		hash->check_options.ignore_missing = true;
		break;
	}
}

static void refuse_conflicts(const struct hash *hash)
{
	const struct check_options *check = &hash->check_options;

	if (hash->format.tagged && !hash->format.binary)
		usage_error("--tag has no --text mode");
	if (hash->check && (hash->format.tagged || hash->format.zero || hash->mode_given))
		usage_error("--tag, --zero, --binary and --text do not go with --check");
	if (!hash->check && (check->verbosity || check->strict || check->ignore_missing))
		usage_error("--quiet, --status, --warn, --strict and --ignore-missing need -c");
}

static void print_job(const struct hash_job *job, void *context)
{
	struct hash *hash = context;

	if (job->error) {
		complain_of_job(job);
		hash->failed = true;
	} else {
		keep_line_whole(job->name);
		put_checksum(hash->algorithm, &hash->format, job->digest, job->name, stdout);
	}
}

static bool hash_files(struct hash *hash, const char *const *paths)
{
	struct hasher *hasher = hasher_create(hash->algorithm, print_job, hash);

	hash->format.terminal = isatty(STDOUT_FILENO);
	for (; *paths; paths++)
		hasher_add(hasher, *paths, nullptr);
	hasher_destroy(hasher);
	return !hash->failed;
}

static int hash_main(int argc, char **argv)
{
	static const char *const standard_input[] = { "-", nullptr };
	struct hash hash = { .algorithm = find_algorithm("sha256") };
	const char *const *paths;
	bool good;

	for (int option; (option = next_option(argc, argv)) != -1;)
		take_option(&hash, option);
	refuse_conflicts(&hash);

	paths = optind < argc ? (const char *const *)argv + optind : standard_input;
	if (hash.check)
		good = check_lists(hash.algorithm, &hash.check_options, paths);
	else
		good = hash_files(&hash, paths);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command hash_command = {
	.name = "hash",
	.synopsis = "[OPTION...] [FILE...]",
	.summary = "Print or check checksums, as sha256sum does",
	.help = "The kernel hashes the files in parallel. No FILE, or -, is standard input.\n\n"
		"  -a, --algorithm ALG   md5, sha1, sha224, sha256 (the default), sha384,\n"
		"                        sha512, sha3-256, sha3-512 or blake2b\n"
		"  -b, --binary          put '*' before each name\n"
		"  -t, --text            put ' ' before each name (the default)\n"
		"      --tag             print BSD-style lines\n"
		"  -z, --zero            end lines with NUL, and do not escape names\n"
		"  -c, --check           verify the files that each FILE lists\n\n"
		"With --check:\n"
		"      --ignore-missing  skip files that do not exist\n"
		"      --quiet           print nothing for a good file\n"
		"      --status          print no results; the exit status tells\n"
		"      --strict          fail on a malformed line\n"
		"  -w, --warn            report each malformed line\n\n"
		"A pipe is copied first: past 16 MiB, to a nameless file in TMPDIR or /var/tmp.\n",
	.short_options = "a:btzcw",
	.options = (const struct option[]){
		{ "algorithm", required_argument, nullptr, 'a' },
		{ "binary", no_argument, nullptr, 'b' },
		{ "text", no_argument, nullptr, 't' },
		{ "tag", no_argument, nullptr, OPTION_TAG },
		{ "zero", no_argument, nullptr, 'z' },
		{ "check", no_argument, nullptr, 'c' },
		{ "ignore-missing", no_argument, nullptr, OPTION_IGNORE_MISSING },
		{ "quiet", no_argument, nullptr, OPTION_QUIET },
		{ "status", no_argument, nullptr, OPTION_STATUS },
		{ "strict", no_argument, nullptr, OPTION_STRICT },
		{ "warn", no_argument, nullptr, 'w' },
		{}
	},
	.run = hash_main,
};
