/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a pool is not getting through its work. */
#ifndef EXPLAIN_H
#define EXPLAIN_H

#include "pool.h"
#include "worker.h"

void explain_pool(const struct pool *pool, const struct workers *workers, FILE *out);

#endif
