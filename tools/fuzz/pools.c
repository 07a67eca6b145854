// SPDX-License-Identifier: GPL-2.0-only
/*
 * What sysfs and procfs say, through to a frame of "top". The input is a name
 * and values, one a line, then an empty line, and then the list of workers.
 */
#include "frame.h"
#include "fuzz.h"
#include "text.h"

static void fill_pool(struct pool *pool, const char *name, char **lines)
{
	snprintf(pool->name, sizeof(pool->name), "%s", name);
	for (enum key key = 0; key < NR_KEYS; key++) {
		const char *text = strsep(lines, "\n") ?: "1";

		assert(!is_integer(text) || !text[strspn(text, "-0123456789")]);
		pool_set_value(pool, key, text);
	}
}

static void check_frame(const struct sample *before, const struct sample *after, int columns,
			int rows)
{
	char *frame = draw_frame(before, after, columns, rows);
	size_t length = strlen(frame);

	assert(is_text(frame, length) && frame[length - 1] == '\n');
	free(frame);
}

int fuzz_one(const uint8_t *data, size_t size)
{
	char *input = string_of(data, size), *lines = input, *gap = strstr(input, "\n\n");
	size_t workers_at = gap ? gap + 2 - input : 0;
	FILE *in = fmemopen((void *)(data + workers_at), size - workers_at, "r");
	struct pool old, new;
	struct sample before = { .time = 1, .pools = { &old, 1 } };
	struct sample after = { .time = 2, .pools = { &new, 1 } };
	const char *name;

	setenv("NO_COLOR", "1", 0);
	if (gap)
		*gap = '\0';
	name = strsep(&lines, "\n");
	fill_pool(&new, name, &lines);
	fill_pool(&old, name, &lines);
	workers_parse(&after.workers, in);
	fclose(in);

	check_frame(&before, &after, size % 100, INT_MAX);
	check_frame(&before, &after, size % 100, 1);

	workers_free(&after.workers);
	pool_free(&old);
	pool_free(&new);
	free(input);
	return 0;
}
