/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a front end with many clients needs beyond the public API. None of it
 * is exported.
 *
 * A lane is one client's backlog on one pool. Only its oldest task stands in
 * the pool's queue, and the next joins the tail when that one leaves, so lanes
 * take turns. All of them count as queued, and wqpool_cancel() works on each.
 * The pool does not touch a lane that has no queued task.
 */
#ifndef WQPOOL_LANE_H
#define WQPOOL_LANE_H

#include "pool/core.h"

/* Bounds the time for which one submit holds the pool's lock. */
#define WQPOOL_LANE_BATCH 64

struct wqpool_lane {
	struct wqpool *pool;
	struct wqpool_shard *shard;	/* the pool's only one */
	struct list_head tasks;		/* under that shard's lock */
};

struct wqpool_lane_task {
	struct wqpool_task task;
	struct wqpool_lane *lane;
	struct list_head node;
};

void wqpool_lane_init(struct wqpool_lane *lane, struct wqpool *pool);

/*
 * Queue a list of idle tasks, 1 to WQPOOL_LANE_BATCH, that nobody else
 * can reach yet, whatever the depth. Returns 0, or -ESHUTDOWN with none queued
 * or counted.
 */
int wqpool_lane_submit(struct wqpool_lane *lane, struct list_head *tasks);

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

#endif /* WQPOOL_LANE_H */
