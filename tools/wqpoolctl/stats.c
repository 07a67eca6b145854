// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "command.h"
#include "explain.h"
#include "text.h"

constexpr int LINE_WIDTH = 80;
constexpr int LABEL_WIDTH = 11;

/* The keys from @first to @last, folded to fit the line. */
static void print_group(const struct pool *pool, const char *label, enum key first, enum key last)
{
	int column = printf("  %-*s", LABEL_WIDTH - 3, label);

	for (enum key key = first; key <= last; key++) {
		if (column + strlen(keys[key].name) + strlen(pool->text[key]) + 3 > LINE_WIDTH)
			column = printf("\n%*s", LABEL_WIDTH - 1, "") - 1;
		column += printf("  %s ", keys[key].name);
		column += put_escaped(pool->text[key], stdout);
	}
	putchar('\n');
}

static void print_times(const struct pool *pool, const char *label, enum key total, enum key most)
{
	printf("  %-*smean %s  max %s\n", LABEL_WIDTH - 1, label,
	       duration(pool->value[total] / 1e9 / pool->value[KEY_TIMED]).text,
	       duration(pool->value[most] / 1e9).text);
}

static void print_text(const struct pools *pools)
{
	struct workers workers;

	workers_read(&workers);
	for (size_t i = 0; i < pools->count; i++) {
		const struct pool *pool = &pools->pool[i];

		printf("%s%s", i ? "\n" : "", colour(BOLD));
		put_escaped(pool->name, stdout);
		printf("%s\n", colour(PLAIN));
		print_group(pool, "now", KEY_WORKERS, KEY_WAITERS);
		print_group(pool, "totals", KEY_SUBMITTED, KEY_OOPSED);
		print_group(pool, "settings", 0, NR_SETTINGS - 1);
		if (pool->value[KEY_TIMED]) {
			print_times(pool, "wait", KEY_WAIT_NS, KEY_WAIT_MAX_NS);
			print_times(pool, "run", KEY_RUN_NS, KEY_RUN_MAX_NS);
		}
		explain_pool(pool, &workers, stdout);
	}
	workers_free(&workers);
}

static void print_json_pool(const struct pool *pool)
{
	put_json_string(pool->name, stdout);
	fputs(": {", stdout);
	for (enum key key = 0; key < NR_KEYS; key++) {
		printf("%s\n    \"%s\": ", key ? "," : "", keys[key].name);
		if (key != KEY_CPUS && is_integer(pool->text[key]))
			fputs(pool->text[key], stdout);
		else
			put_json_string(pool->text[key], stdout);
	}
	fputs("\n  }", stdout);
}

static void print_json(const struct pools *pools)
{
	putchar('{');
	for (size_t i = 0; i < pools->count; i++) {
		printf("%s\n  ", i ? "," : "");
		print_json_pool(&pools->pool[i]);
	}
	puts("\n}");
}

static int stats_main(int argc, char **argv)
{
	struct pools pools;
	bool json = false;

	while (next_option(argc, argv) == 'j')
		json = true;

	pools_read_or_die(&pools, optional_operand(argc, argv));
	if (json)
		print_json(&pools);
	else
		print_text(&pools);
	pools_free(&pools);
	return EXIT_SUCCESS;
}

const struct command stats_command = {
	.name = "stats",
	.synopsis = "[--json] [POOL]",
	.summary = "Show the pools' state, totals and settings",
	.help = "Lines that start with '!' say what holds a pool up.\n\n"
		"  -j, --json  print {\"POOL\": {\"KEY\": VALUE, ...}, ...}. Values are numbers,\n"
		"              except for cpus and \"unlimited\"\n",
	.short_options = "j",
	.options = (const struct option[]){ { "json", no_argument, nullptr, 'j' }, {} },
	.run = stats_main,
};
