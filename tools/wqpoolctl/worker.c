// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>

#include "command.h"
#include "parse.h"
#include "text.h"
#include "worker.h"

static bool parse_worker(struct worker *worker, char *line)
{
	const char *ms;

	line[strcspn(line, "\n")] = '\0';
	worker->line = line;
	worker->pool = strsep(&line, "\t");
	worker->pid = strsep(&line, "\t");
	worker->state = strsep(&line, "\t");
	ms = strsep(&line, "\t");
	worker->function = strsep(&line, "\t");
	worker->type = strsep(&line, "\t");
	worker->client = strsep(&line, "\t");
	if (!worker->client)
		return false;

	worker->ms = 0;
	worker->stalled = !strcmp(worker->state, "stalled");
	worker->busy = worker->stalled || !strcmp(worker->state, "busy");
	return !strcmp(ms, "-") || parse_number(ms, &worker->ms);
}

void workers_parse(struct workers *workers, FILE *in)
{
	size_t room = 0, line_room = 0;
	char *line = nullptr;

	*workers = (struct workers){};
	while (getline(&line, &line_room, in) > 0) {
		if (workers->count == room) {
			room = 2 * room + 16;
			workers->worker = allocated(reallocarray(workers->worker, room,
								 sizeof(*workers->worker)));
		}
		if (!parse_worker(&workers->worker[workers->count], line)) {
			workers->error = -EBADMSG;
			continue;
		}
		workers->count++;
		line = nullptr;
	}
	if (!feof(in))
		workers->error = -errno;
	free(line);
}

void workers_read(struct workers *workers)
{
	FILE *in = fopen(WORKER_FILE, "r");

	if (!in) {
		*workers = (struct workers){ .error = -errno };
		return;
	}
	workers_parse(workers, in);
	fclose(in);
}

void workers_free(struct workers *workers)
{
	for (size_t i = 0; i < workers->count; i++)
		free(workers->worker[i].line);
	free(workers->worker);
	*workers = (struct workers){};
}

/* The client's pid and, while it lives, its name. */
void put_client(const struct worker *worker, FILE *out)
{
	char path[48], name[64];
	unsigned long long pid;
	FILE *in;

	put_escaped(worker->client, out);
	if (!parse_number(worker->client, &pid))
		return;

	snprintf(path, sizeof(path), "/proc/%llu/comm", pid);
	in = fopen(path, "r");
	if (!in)
		return;
	if (fgets(name, sizeof(name), in)) {
		name[strcspn(name, "\n")] = '\0';
		fputs(" (", out);
		put_escaped(name, out);
		fputc(')', out);
	}
	fclose(in);
}
