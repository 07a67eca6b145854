/* SPDX-License-Identifier: GPL-2.0-only */
/* The workers, as /proc/driver/wqpool shows them. */
#ifndef WORKER_H
#define WORKER_H

#include <stdio.h>

#define WORKER_FILE	"/proc/driver/wqpool"

/* The strings point into @line, and are "-" where they do not apply. */
struct worker {
	char *line;
	const char *pool, *pid, *state, *function, *type, *client;
	unsigned long long ms;
	bool busy, stalled;
};

struct workers {
	struct worker *worker;
	size_t count;
	int error;	/* a negative errno if they could not be read */
};

void workers_parse(struct workers *workers, FILE *in);
void workers_read(struct workers *workers);
void workers_free(struct workers *workers);
void put_client(const struct worker *worker, FILE *out);

#endif
