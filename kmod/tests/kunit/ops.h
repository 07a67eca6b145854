/* SPDX-License-Identifier: GPL-2.0-only */
/* The pool's calls as ops: see harness.h. */
#ifndef WQPOOL_TEST_OPS_H
#define WQPOOL_TEST_OPS_H

#include "harness.h"

#define FLOOD 1000

static inline long op_submit(struct probe *p)
{
	return wqpool_submit(p->pool, &p->task);
}

static inline long op_submit_timeout(struct probe *p)
{
	return wqpool_submit_timeout(p->pool, &p->task, HOUR);
}

static inline long op_try_submit(struct probe *p)
{
	return wqpool_try_submit(p->pool, &p->task);
}

static inline long op_queue(struct probe *p)
{
	return wqpool_queue(p->pool, &p->task);
}

static inline long op_cancel(struct probe *p)
{
	return wqpool_cancel(p->pool, &p->task);
}

static inline long op_cancel_sync(struct probe *p)
{
	return wqpool_cancel_sync(p->pool, &p->task);
}

static inline long op_disable(struct probe *p)
{
	return wqpool_disable(p->pool, &p->task);
}

static inline long op_disable_sync(struct probe *p)
{
	return wqpool_disable_sync(p->pool, &p->task);
}

static inline long op_enable(struct probe *p)
{
	return wqpool_enable(&p->task);
}

static inline long op_cancelled(struct probe *p)
{
	return wqpool_cancelled();
}

static inline long op_sleep(struct probe *p)
{
	return wqpool_msleep(jiffies_to_msecs(2 * PATIENCE));
}

/* The ops that wait return the runs that had ended when they did. */
static inline long op_wait(struct probe *p)
{
	wqpool_wait(p->pool, &p->task);
	return runs(p);
}

static inline long op_flush(struct probe *p)
{
	wqpool_flush(p->pool);
	return runs(p);
}

static inline long op_destroy(struct probe *p)
{
	destroy_pool(p->fixture, p->pool);
	return runs(p);
}

static inline long op_drain(struct probe *p)
{
	return wqpool_drain(p->pool, MAX_SCHEDULE_TIMEOUT);
}

static inline long op_close(struct probe *p)
{
	wqpool_close(p->pool);
	return 0;
}

/* A probe's group is its arg. */
static inline long op_group_submit(struct probe *p)
{
	return wqpool_group_submit(p->arg, &p->gtask);
}

static inline long op_group_wait(struct probe *p)
{
	return wqpool_group_wait(p->arg);
}

static inline struct wqpool_group *new_group(struct kunit *test, struct wqpool *pool)
{
	struct wqpool_group *group = zalloc(test, sizeof(*group));

	/* Initialising must not rely on zeroed memory. */
	memset(group, 0x5a, sizeof(*group));
	wqpool_group_init(group, pool);
	return group;
}

static inline struct probe *new_member(struct kunit *test, struct wqpool_group *group)
{
	return with_body(new_probe(test, group->pool), NULL, group);
}

/* Likewise its lane. */
static inline long op_lane_submit(struct probe *p)
{
	return wqpool_lane_submit(p->arg, &p->ltask);
}

static inline long op_lane_try_submit(struct probe *p)
{
	return wqpool_lane_try_submit(p->arg, &p->ltask);
}

static inline long op_lane_queue(struct probe *p)
{
	return wqpool_lane_queue(p->arg, &p->ltask);
}

static inline long op_lane_flush(struct probe *p)
{
	wqpool_lane_flush(p->arg);
	return runs(p);
}

static inline struct wqpool_lane *new_lane(struct kunit *test, struct wqpool *pool,
					   unsigned int width)
{
	struct wqpool_lane *lane = zalloc(test, sizeof(*lane));

	memset(lane, 0x5a, sizeof(*lane));
	wqpool_lane_init(lane, pool, width);
	return lane;
}

static inline struct probe *new_rider(struct kunit *test, struct wqpool_lane *lane)
{
	return with_body(new_probe(test, lane->pool), NULL, lane);
}

static inline struct probe *ride(struct kunit *test, struct probe *p)
{
	KUNIT_ASSERT_TRUE(test, op_lane_queue(p));
	return p;
}

/* Take one place of the lane's width until release(). */
static inline struct probe *occupy_lane(struct kunit *test, struct wqpool_lane *lane)
{
	struct probe *p = ride(test, hold(new_rider(test, lane)));

	AWAIT(test, starts(p));
	return p;
}

static inline int succeed(struct wqpool_task *task)
{
	return 0;
}

/* Show the pool that its tasks are short, so that it takes posted ones in batches. */
static inline void flood(struct kunit *test, struct wqpool *pool)
{
	struct wqpool_task *tasks = zalloc(test, FLOOD * sizeof(*tasks));

	for (int i = 0; i < FLOOD; i++)
		wqpool_post(pool, &tasks[i], succeed);
	wqpool_flush(pool);
}

/* Put a submitter of @p to sleep on a full pool, behind those already there. */
static inline struct call *sleeper(struct kunit *test, long (*op)(struct probe *p), struct probe *p)
{
	unsigned int before = STAT(p->pool, waiters);
	struct call *call = blocked(test, op, p);

	AWAIT_STAT(test, p->pool, waiters, before + 1);
	return call;
}

#endif /* WQPOOL_TEST_OPS_H */
