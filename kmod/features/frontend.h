/* SPDX-License-Identifier: GPL-2.0-only */
/* What a front end with many clients needs beyond the public API. None of it is exported. */
#ifndef WQPOOL_FRONTEND_H
#define WQPOOL_FRONTEND_H

#include "pool/core.h"

/* As wqpool_cancel(), but a run that has started is left alone. Process context. */
bool wqpool_unqueue(struct wqpool *pool, struct wqpool_task *task);

/* The front end does its own admission, by the pool's settings. These take no lock. */
unsigned int wqpool_limit(const struct wqpool *pool);	/* capacity + depth, saturating */
bool wqpool_is_draining(const struct wqpool *pool);	/* or being flushed or destroyed */

void wqpool_count_rejected(struct wqpool *pool, unsigned int count);

/*
 * Have @notify called, in process context, after each close, reopen and change
 * of limits. Set it before the first submit.
 */
void wqpool_on_change(struct wqpool *pool, void (*notify)(struct wqpool *pool));

#endif /* WQPOOL_FRONTEND_H */
