// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "command.h"
#include "explain.h"
#include "text.h"

enum { POOL, PID, STATE, TIME, TYPE, FUNCTION, NR_COLUMNS };

static const char *const headings[NR_COLUMNS] = {
	"POOL", "PID", "STATE", "TIME", "TYPE", "FUNCTION"
};

static void fill_row(const char **row, const struct worker *worker, struct quantity *time)
{
	*time = duration(worker->ms / 1e3);
	row[POOL] = worker->pool;
	row[PID] = worker->pid;
	row[STATE] = worker->state;
	row[TIME] = worker->busy ? time->text : "-";
	row[TYPE] = worker->type;
	row[FUNCTION] = worker->function;
}

static void print_row(const char *const *row, const size_t *widths)
{
	for (int column = 0; column < NR_COLUMNS; column++)
		put_padded(row[column], widths[column], stdout);
}

static bool selected(const struct worker *worker, const char *only)
{
	return !only || !strcmp(worker->pool, only);
}

static void print_table(const struct workers *workers, const char *only)
{
	size_t widths[NR_COLUMNS];
	const char *row[NR_COLUMNS];
	struct quantity time;

	for (int column = 0; column < NR_COLUMNS; column++)
		widths[column] = strlen(headings[column]);
	for (size_t i = 0; i < workers->count; i++) {
		fill_row(row, &workers->worker[i], &time);
		for (int column = 0; column < NR_COLUMNS; column++)
			if (selected(&workers->worker[i], only))
				widths[column] = MAX(widths[column], strlen(row[column]));
	}

	fputs(colour(BOLD), stdout);
	print_row(headings, widths);
	printf("CLIENT%s\n", colour(PLAIN));
	for (size_t i = 0; i < workers->count; i++) {
		const struct worker *worker = &workers->worker[i];

		if (!selected(worker, only))
			continue;
		fill_row(row, worker, &time);
		fputs(colour(worker->stalled ? RED : ""), stdout);
		print_row(row, widths);
		put_client(worker, stdout);
		printf("%s\n", colour(PLAIN));
	}
}

static void print_findings(const struct pool *pool, const struct workers *workers)
{
	char *findings;
	size_t length;
	FILE *out = allocated(open_memstream(&findings, &length));

	explain_pool(pool, workers, out);
	fclose(out);
	if (length) {
		putchar('\n');
		put_escaped(pool->name, stdout);
		printf(":\n%s", findings);
	}
	free(findings);
}

static int longest_first(const void *left, const void *right)
{
	const struct worker *a = left, *b = right;

	return strverscmp(a->pool, b->pool) ?: b->busy - a->busy ?:
	       (b->ms > a->ms) - (b->ms < a->ms) ?: strverscmp(a->pid, b->pid);
}

static int tasks_main(int argc, char **argv)
{
	struct workers workers;
	struct pools pools;
	const char *only;

	next_option(argc, argv);
	only = optional_operand(argc, argv);

	pools_read_or_die(&pools, only);
	workers_read(&workers);
	if (workers.error == -EACCES || workers.error == -EPERM)
		die("no permission to read %s; run as root", WORKER_FILE);
	if (workers.error)
		die("cannot read %s: %s", WORKER_FILE, strerror(-workers.error));

	if (workers.count)
		qsort(workers.worker, workers.count, sizeof(*workers.worker), longest_first);
	print_table(&workers, only);
	for (size_t i = 0; i < pools.count; i++)
		print_findings(&pools.pool[i], &workers);
	workers_free(&workers);
	pools_free(&pools);
	return EXIT_SUCCESS;
}

const struct command tasks_command = {
	.name = "tasks",
	.synopsis = "[POOL]",
	.summary = "Show what each worker runs, for whom, and for how long",
	.help = "The longest runs come first. A run past the pool's stall_timeout_ms is\n"
		"'stalled'. Needs root.\n",
	.run = tasks_main,
};
