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

#include <linux/wqpool.h>

/* Bounds the time for which one submit holds the pool's lock. */
#define WQPOOL_LANE_BATCH 64

struct wqpool_lane {
	struct wqpool *pool;
	struct list_head tasks;		/* under the pool's lock */
};

struct wqpool_lane_task {
	struct wqpool_task task;
	struct wqpool_lane *lane;
	struct list_head node;
};

void wqpool_lane_init(struct wqpool_lane *lane, struct wqpool *pool);

/*
 * Queue a list of @count idle tasks, 1 to WQPOOL_LANE_BATCH, that nobody else
 * can reach yet, whatever the depth. Returns 0, or -ESHUTDOWN with none queued
 * or counted.
 */
int wqpool_lane_submit(struct wqpool_lane *lane, struct list_head *tasks, unsigned int count);

/* As wqpool_cancel(), but a run that has started is left alone. Process context. */
bool wqpool_unqueue(struct wqpool *pool, struct wqpool_task *task);

/* The front end does its own admission, by the pool's settings. These take no lock. */
unsigned int wqpool_limit(const struct wqpool *pool);	/* capacity + depth, saturating */
bool wqpool_is_closed(const struct wqpool *pool);
bool wqpool_is_draining(const struct wqpool *pool);	/* or being flushed or destroyed */

/* Count a sleeping submitter in and out. Entering fails at max_waiters. */
bool wqpool_waiter_enter(struct wqpool *pool);
void wqpool_waiter_leave(struct wqpool *pool);
void wqpool_count_rejected(struct wqpool *pool, unsigned int count);

/*
 * Have @notify called, in process context, after each close, reopen and change
 * of limits. Set it before the first submit.
 */
void wqpool_on_change(struct wqpool *pool, void (*notify)(struct wqpool *pool));

/*
 * From a task: say what it really runs and for which process, for the stall
 * report and /proc/driver/wqpool. The label lasts until the run ends or
 * wqpool_unlabel(), and @what must stay readable for an RCU grace period after.
 */
struct wqpool_label {
	const void *fn;
	const char *what;
	pid_t client;
};

struct wqpool_label *wqpool_label(const void *fn, const char *what, pid_t client);

static inline void wqpool_unlabel(struct wqpool_label *label)
{
	WRITE_ONCE(label->fn, NULL);
	WRITE_ONCE(label->what, NULL);
}

/*
 * Poll until @ready(@arg), for at most a few tens of microseconds and only
 * while this CPU has nothing else to run. The caller serialises the two
 * wqpool_spin_*() calls on one history; a zeroed one is ready to use.
 */
struct wqpool_spin {
	u16 skip;	/* chances to pass up before the next try */
	u16 backoff;	/* what skip becomes after the next try that does not pay */
};

bool wqpool_spin_worthwhile(struct wqpool_spin *spin);
void wqpool_spin_paid(struct wqpool_spin *spin);
bool wqpool_spin_until(bool (*ready)(void *arg), void *arg);

#endif /* WQPOOL_LANE_H */
