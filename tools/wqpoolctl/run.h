/* SPDX-License-Identifier: GPL-2.0-only */
/* Running one request many times. */
#ifndef RUN_H
#define RUN_H

#include "device.h"
#include "parse.h"

struct run {
	struct device device;
	struct wqpool_request request;
	unsigned long long count;
	bool hex;

	unsigned long long submitted;
	unsigned long long succeeded;
	unsigned long long failures[MAX_ERRNO + 1];	/* by errno */
	bool printed;
};

int run_tasks(struct run *run);

#endif
