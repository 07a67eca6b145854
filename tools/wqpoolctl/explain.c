// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "command.h"
#include "explain.h"
#include "text.h"

[[gnu::format(printf, 2, 3)]]
static void note(FILE *out, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	fprintf(out, "  %s!%s ", out == stderr ? "" : colour(YELLOW),
		out == stderr ? "" : colour(PLAIN));
	put_escaped(text, out);
	fputc('\n', out);
}

static void describe_run(const struct worker *worker, FILE *out)
{
	fprintf(out, "    longest run: %s in ", duration(worker->ms / 1e3).text);
	put_escaped(strcmp(worker->type, "-") ? worker->type : worker->function, out);
	fputs(", worker ", out);
	put_escaped(worker->pid, out);
	if (strcmp(worker->client, "-")) {
		fputs(", for process ", out);
		put_client(worker, out);
	}
	fputc('\n', out);
}

static void explain_workers(const struct pool *pool, const struct workers *workers, FILE *out)
{
	unsigned long long busy = pool->value[KEY_BUSY], queued = pool->value[KEY_QUEUED];
	bool saturated = busy >= pool->value[KEY_CAPACITY] && (queued || pool->value[KEY_WAITERS]);
	const struct worker *longest = nullptr;
	unsigned int stalled = 0;

	for (size_t i = 0; i < workers->count; i++) {
		const struct worker *worker = &workers->worker[i];

		if (!worker->busy || strcmp(worker->pool, pool->name))
			continue;
		stalled += worker->stalled;
		if (!longest || worker->ms > longest->ms)
			longest = worker;
	}

	if (saturated)
		note(out, "every worker is busy, with %llu queued; more capacity would run more",
		     queued);
	if (stalled)
		note(out, "%u task%s stalled, running for over %s; dmesg has the details", stalled,
		     plural(stalled), duration(pool->value[KEY_STALL_TIMEOUT_MS] / 1e3).text);
	if (longest && (saturated || stalled))
		describe_run(longest, out);
	else if (saturated && workers->error == -EACCES)
		fputs("    run as root to see what the workers do\n", out);
}

/* Writes an indented line for each finding, and nothing for a healthy pool. */
void explain_pool(const struct pool *pool, const struct workers *workers, FILE *out)
{
	const unsigned long long *value = pool->value;

	if (value[KEY_CLOSED])
		note(out, "closed: it refuses new tasks until 'wqpoolctl reopen %s'", pool->name);
	explain_workers(pool, workers, out);
	if (value[KEY_QUEUED] && !value[KEY_WORKERS])
		note(out, "tasks are queued and no worker exists; if this lasts, see dmesg");
	if (value[KEY_WAITERS])
		note(out, "%llu submitter%s asleep, waiting for room (queue_depth is %s)",
		     value[KEY_WAITERS], plural(value[KEY_WAITERS]), pool->text[KEY_QUEUE_DEPTH]);
	if (value[KEY_OOPSED])
		note(out, "%llu task%s crashed; dmesg has the details", value[KEY_OOPSED],
		     plural(value[KEY_OOPSED]));
}
