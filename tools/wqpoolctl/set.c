// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "command.h"
#include "pool.h"

static void parse_setting(const char *values[NR_SETTINGS], const char *word)
{
	int length = strcspn(word, "=");
	enum key key = find_key(word, length);

	if (!word[length])
		usage_error("'%s' is not KEY=VALUE", word);
	if (key == NR_KEYS)
		usage_error("there is no setting called '%.*s'", length, word);
	if (key >= NR_SETTINGS)
		usage_error("'%s' is a statistic, not a setting", keys[key].name);
	if (values[key])
		usage_error("'%s' is given twice", keys[key].name);
	values[key] = word + length + 1;
}

static bool is_nonzero(const char *text)
{
	return text && strcmp(text, "0");
}

/* Stops at the first failure, which it leaves in @failed. */
static int apply(const char *name, const char *const values[NR_SETTINGS], enum key *failed)
{
	/* Capacity cannot fall below min_workers, nor min_workers rise past capacity. */
	if (values[KEY_CAPACITY] && values[KEY_MIN_WORKERS])
		pool_write_key(name, KEY_MIN_WORKERS, values[KEY_MIN_WORKERS]);

	for (enum key key = 0; key < NR_SETTINGS; key++) {
		int err;

		/* A write of the priority resets the nice value, which is written first. */
		if (!values[key] || (key == KEY_FIFO_PRIORITY && is_nonzero(values[KEY_NICE])))
			continue;
		err = pool_write_key(name, key, values[key]);
		if (err) {
			*failed = key;
			return err;
		}
	}
	return 0;
}

static void restore(const struct pool *before)
{
	const char *values[NR_SETTINGS] = {};
	char text[MAX_VALUE_SIZE];
	enum key failed;
	int err;

	for (enum key key = 0; key < NR_SETTINGS; key++)
		if (!pool_read_key(before->name, key, text) && strcmp(text, before->text[key]))
			values[key] = before->text[key];

	err = apply(before->name, values, &failed);
	if (err)
		complain("cannot put %s back to %s: %s", keys[failed].name, values[failed],
			 strerror(-err));
}

static int set_main(int argc, char **argv)
{
	const char *values[NR_SETTINGS] = {};
	struct pools before;
	const char *name;
	enum key failed;
	int err;

	next_option(argc, argv);
	if (argc - optind < 2)
		usage_error("give a POOL and at least one KEY=VALUE");
	name = argv[optind++];
	while (optind < argc)
		parse_setting(values, argv[optind++]);
	if (is_nonzero(values[KEY_NICE]) && is_nonzero(values[KEY_FIFO_PRIORITY]))
		usage_error("workers have a nice value or a fifo_priority, not both");

	pools_read_or_die(&before, name);
	err = apply(name, values, &failed);
	if (err) {
		restore(before.pool);
		pool_complain_of_write(name, failed, values[failed], err);
	}
	pools_free(&before);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command set_command = {
	.name = "set",
	.synopsis = "POOL KEY=VALUE...",
	.summary = "Change a pool's settings",
	.help = "If one is refused, the others are put back. Needs root.\n\n"
		"  capacity          most tasks running at once: 1 to 4096, or unlimited\n"
		"  min_workers       workers that are never reaped\n"
		"  queue_depth       tasks accepted beyond capacity: a count, or unlimited\n"
		"  max_waiters       submitters allowed to sleep; 0 is any number\n"
		"  idle_timeout_ms   idle time that retires a worker, or unlimited\n"
		"  stall_timeout_ms  run time after which a task is reported, or unlimited\n"
		"  nice              the workers' nice value, -20 to 19\n"
		"  fifo_priority     or their real-time priority, 1 to 99\n"
		"  cpus              their CPUs, such as 0-3,8\n"
		"  closed            1 refuses new tasks\n"
		"  timing            1 measures queue waits and run times\n\n"
		"  wqpoolctl set device capacity=8 timing=1\n",
	.run = set_main,
};
