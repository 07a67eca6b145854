/* SPDX-License-Identifier: GPL-2.0-only */
/* One picture of the pools, for "top". */
#ifndef FRAME_H
#define FRAME_H

#include "pool.h"
#include "worker.h"

struct sample {
	double time;
	int error;
	struct pools pools;
	struct workers workers;
};

char *draw_frame(const struct sample *before, const struct sample *after, int columns, int rows);

#endif
