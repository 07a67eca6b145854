// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "command.h"
#include "explain.h"
#include "frame.h"
#include "text.h"

constexpr int MAX_BAR_WIDTH = 60;
constexpr int NARROW_COLUMNS = 74;
constexpr int NAME_WIDTH = 16;

struct view {
	const struct sample *before, *after;
	const struct pool *pool, *earlier;
	int columns;
	FILE *out;
};

static void select_pool(struct view *view, size_t index)
{
	const struct pools *earlier = &view->before->pools;

	view->pool = &view->after->pools.pool[index];
	view->earlier = view->pool;
	for (size_t i = 0; i < earlier->count; i++)
		if (!strcmp(earlier->pool[i].name, view->pool->name))
			view->earlier = &earlier->pool[i];
}

/* A total that fell belongs to a new pool with the old name. */
static double growth(const struct view *view, enum key key)
{
	return view->pool->value[key] - MIN(view->pool->value[key], view->earlier->value[key]);
}

static double rate(const struct view *view, enum key key)
{
	return growth(view, key) / (view->after->time - view->before->time);
}

/*
 * The mean time that a task spends in the stage that @population counts:
 * measured if timing is on, and otherwise by Little's law, marked with '~'.
 */
static struct quantity mean_time(const struct view *view, enum key total, enum key population)
{
	double tasks = (view->pool->value[population] + view->earlier->value[population]) / 2.0;
	struct quantity time = { "-" };

	/* The kernel halves these totals before they wrap, so only their own mean is left. */
	if (growth(view, KEY_TIMED) && view->pool->value[total] < view->earlier->value[total])
		return duration(view->pool->value[total] / 1e9 / view->pool->value[KEY_TIMED]);
	if (growth(view, KEY_TIMED))
		return duration(growth(view, total) / 1e9 / growth(view, KEY_TIMED));
	if (growth(view, KEY_COMPLETED))
		snprintf(time.text, sizeof(time.text), "~%.30s",
			 duration(tasks / rate(view, KEY_COMPLETED)).text);
	else if (view->pool->value[population] && view->earlier->value[population])
		snprintf(time.text, sizeof(time.text), ">%.30s",
			 duration(view->after->time - view->before->time).text);
	return time;
}

static void draw_bar(const struct view *view, enum key key, double full, int width)
{
	unsigned long long value = view->pool->value[key];
	const char *code = key == KEY_BUSY ? GREEN : key == KEY_IDLE ? CYAN : YELLOW;
	int filled = value ? MAX(width * (value / MAX(full, value)), 1) : 0;

	fprintf(view->out, "[%s", colour(code));
	for (int i = 0; i < width; i++)
		fputc(i < filled ? '|' : ' ', view->out);
	fprintf(view->out, "%s]", colour(PLAIN));
}

/* With no limit on the queue, its bar is half full at 16 tasks for each worker. */
static double queue_scale(const struct pool *pool)
{
	return pool->value[KEY_QUEUE_DEPTH] ?:
	       pool->value[KEY_QUEUED] + 16 * pool->value[KEY_CAPACITY];
}

static void draw_gauge(const struct view *view, enum key key, enum key limit, double full)
{
	fprintf(view->out, "  %-7s", keys[key].name);
	draw_bar(view, key, full, MAX(MIN(view->columns - 28, MAX_BAR_WIDTH), 4));
	fprintf(view->out, " %llu/", view->pool->value[key]);
	put_escaped(view->pool->text[limit], view->out);
	fputc('\n', view->out);
}

static void draw_rates(const struct view *view)
{
	const char *gap = view->columns < NARROW_COLUMNS ? "\n         " : "  ";

	fprintf(view->out, "  per s  %s in  %s done%s%s failed  %s rejected\n",
		abbreviated(rate(view, KEY_SUBMITTED)).text,
		abbreviated(rate(view, KEY_COMPLETED)).text, gap,
		abbreviated(rate(view, KEY_FAILED)).text,
		abbreviated(rate(view, KEY_REJECTED)).text);
	fprintf(view->out, "  mean   wait %s  run %s",
		mean_time(view, KEY_WAIT_NS, KEY_QUEUED).text,
		mean_time(view, KEY_RUN_NS, KEY_BUSY).text);
	if (growth(view, KEY_TIMED))
		fprintf(view->out, "%s(measured)", gap);
	else if (growth(view, KEY_COMPLETED))
		fprintf(view->out, "%s(estimated; timing=1 measures)", gap);
	fputc('\n', view->out);
}

static void draw_pool(const struct view *view)
{
	const struct pool *pool = view->pool;

	fprintf(view->out, "\n%s", colour(BOLD));
	put_padded(pool->name, 0, view->out);
	fprintf(view->out, "%s%llu worker%s\n", colour(PLAIN), pool->value[KEY_WORKERS],
		plural(pool->value[KEY_WORKERS]));
	draw_gauge(view, KEY_BUSY, KEY_CAPACITY, pool->value[KEY_CAPACITY]);
	draw_gauge(view, KEY_IDLE, KEY_CAPACITY, pool->value[KEY_CAPACITY]);
	draw_gauge(view, KEY_QUEUED, KEY_QUEUE_DEPTH, queue_scale(pool));
	draw_rates(view);
	explain_pool(pool, &view->after->workers, view->out);
}

static const char *trouble(const struct view *view)
{
	const struct workers *workers = &view->after->workers;
	const struct pool *pool = view->pool;

	for (size_t i = 0; i < workers->count; i++)
		if (workers->worker[i].stalled && !strcmp(workers->worker[i].pool, pool->name))
			return "stalled";
	if (pool->value[KEY_CLOSED])
		return "closed";
	return pool->value[KEY_WAITERS] ? "full" : "";
}

static void draw_row(const struct view *view)
{
	const struct pool *pool = view->pool;

	put_padded(pool->name, NAME_WIDTH, view->out);
	if (view->columns >= NARROW_COLUMNS)
		draw_bar(view, KEY_BUSY, pool->value[KEY_CAPACITY], 10);
	fprintf(view->out, "%5llu %4llu %6llu %6s %9s %s%s%s\n", pool->value[KEY_BUSY],
		pool->value[KEY_IDLE], pool->value[KEY_QUEUED],
		abbreviated(rate(view, KEY_COMPLETED)).text,
		mean_time(view, KEY_WAIT_NS, KEY_QUEUED).text, colour(RED), trouble(view),
		colour(PLAIN));
}

static bool is_active(const struct view *view)
{
	return view->pool->value[KEY_UNFINISHED] || growth(view, KEY_COMPLETED) || *trouble(view);
}

/* A line for each pool, with the active ones first in case the rest do not fit. */
static void draw_table(struct view *view)
{
	fprintf(view->out, "%s%-*s BUSY IDLE QUEUED DONE/S      WAIT%s\n", colour(BOLD),
		NAME_WIDTH + (view->columns >= NARROW_COLUMNS ? 14 : 2), "POOL", colour(PLAIN));
	for (int active = 1; active >= 0; active--) {
		for (size_t i = 0; i < view->after->pools.count; i++) {
			select_pool(view, i);
			if (is_active(view) == active)
				draw_row(view);
		}
	}
}

static void draw_pools(struct view *view)
{
	for (size_t i = 0; i < view->after->pools.count; i++) {
		select_pool(view, i);
		draw_pool(view);
	}
}

static char *draw(struct view *view, void (*body)(struct view *view))
{
	const struct sample *sample = view->after;
	char *frame;
	size_t length;

	view->out = allocated(open_memstream(&frame, &length));
	if (sample->error == -ENOENT)
		fputs("wqpool: the module is not loaded\n", view->out);
	else if (sample->error)
		fprintf(view->out, "wqpool: %s: %s\n", POOL_DIRECTORY, strerror(-sample->error));
	else
		fprintf(view->out, "wqpool: %zu pool%s, over the last %s\n", sample->pools.count,
			plural(sample->pools.count),
			duration(sample->time - view->before->time).text);
	body(view);
	fclose(view->out);
	return allocated(frame);
}

/* Returns lines for the caller to clip and free: a table, if the full view is over @rows. */
char *draw_frame(const struct sample *before, const struct sample *after, int columns, int rows)
{
	struct view view = { .before = before, .after = after, .columns = columns };
	char *frame = draw(&view, draw_pools);

	for (const char *at = frame; *at; at++)
		rows -= *at == '\n';
	if (rows >= 0)
		return frame;

	free(frame);
	return draw(&view, draw_table);
}
