/* SPDX-License-Identifier: GPL-2.0-only */
/* Running one request many times. */
#ifndef RUN_H
#define RUN_H

#include "device.h"
#include "parse.h"

struct run {
	struct device device;
	struct wqpool_request request;
	uint64_t count;
	bool hex;

	uint64_t submitted;
	uint64_t succeeded;
	uint64_t failures[MAX_ERRNO + 1];	/* by errno */
	bool printed;
};

int run_tasks(struct run *run);

#endif
