// SPDX-License-Identifier: GPL-2.0-only
/*
 * wqpool_parallel_for(). The caller and its helpers take runs of indices from
 * one counter. Each helper that starts in time submits the next, so a short
 * loop costs one submit and a long one fills the pool.
 */
#include <linux/overflow.h>
#include <linux/slab.h>

#include "pool.h"

/* A step takes this part of a thread's share of what is left, so all end together. */
#define STEPS_PER_SHARE 2

struct helper {
	struct wqpool_task task;
	struct loop *loop;
	bool recruited;		/* it submitted the next helper */
	bool working;		/* still set afterwards if it oopsed */
};

/* Not on the caller's stack, which would vanish under the helpers if it oopsed. */
struct loop {
	struct wqpool *pool;
	int (*fn)(unsigned long index, void *arg);
	void *arg;
	unsigned long count;
	atomic_long_t next;
	atomic_t error;
	unsigned int max_helpers;
	struct helper helpers[];
};

static bool take_step(struct loop *loop, unsigned long *begin, unsigned long *end)
{
	long next = atomic_long_read(&loop->next);
	unsigned long left;

	do {
		*begin = next;
		left = loop->count - *begin;
		if (!left)
			return false;
		*end = *begin + (left / (STEPS_PER_SHARE * (loop->max_helpers + 1)) ?: 1);
	} while (!atomic_long_try_cmpxchg(&loop->next, &next, *end));
	return true;
}

static int work(struct loop *loop)
{
	unsigned long index, end;
	int err;

	while (take_step(loop, &index, &end)) {
		for (; index < end; index++) {
			if (atomic_read(&loop->error))
				return 0;
			err = loop->fn(index, loop->arg);
			if (err) {
				atomic_cmpxchg(&loop->error, 0, err);
				return err;
			}
			if (need_resched())
				cond_resched();
		}
	}
	return 0;
}

static int help(struct wqpool_task *task);

/* A full or closed pool only means fewer hands. */
static bool recruit(struct loop *loop, unsigned int index)
{
	struct helper *helper = &loop->helpers[index];

	if (index == loop->max_helpers || atomic_long_read(&loop->next) == loop->count)
		return false;
	*helper = (struct helper){ .task = WQPOOL_TASK_INIT(help), .loop = loop };
	return wqpool_offer(loop->pool, &helper->task);
}

static int help(struct wqpool_task *task)
{
	struct helper *helper = container_of(task, struct helper, task);
	struct loop *loop = helper->loop;
	int err;

	helper->working = true;
	wqpool_label(loop->fn, NULL, 0);
	helper->recruited = recruit(loop, helper - loop->helpers + 1);
	err = work(loop);
	helper->working = false;
	return err;
}

/* In order: once a helper is idle, it has submitted its successor or never will. */
static void dismiss_helpers(struct loop *loop)
{
	struct helper *helper = loop->helpers;

	do {
		/* Not wqpool_cancel(): a running helper has indices to finish. */
		if (!wqpool_unqueue(loop->pool, &helper->task))
			wqpool_wait_for_runs(loop->pool, &helper->task);
		if (helper->working)
			atomic_cmpxchg(&loop->error, 0, -EOWNERDEAD);
	} while (helper++->recruited);
}

/* A pool with a worker for each CPU lends one fewer: the caller needs a CPU too. */
static unsigned int workers_to_borrow(struct wqpool *pool)
{
	unsigned int capacity = READ_ONCE(pool->limits.capacity);

	return capacity - (capacity > 1 && capacity == num_online_cpus());
}

/**
 * wqpool_parallel_for() - call a function for each index, on many threads
 * @pool: lends up to its capacity in workers, if it has room
 * @count: the indices are 0 to @count - 1
 * @fn: called once for each, in no set order; returns 0 or an errno
 * @arg: passed to @fn
 *
 * The caller works too, and waits only for workers that have begun. So the loop
 * ends even if the pool is full or closed or memory is short, and loops can be
 * nested. After an error no more calls start.
 *
 * Context: Process context.
 * Return: 0, the first error from @fn, or %-EOWNERDEAD if it oopsed in a worker.
 */
int wqpool_parallel_for(struct wqpool *pool, unsigned long count,
			int (*fn)(unsigned long index, void *arg), void *arg)
{
	struct loop alone = { .pool = pool, .fn = fn, .arg = arg, .count = count };
	unsigned int helpers;
	struct loop *loop;
	bool recruited;
	int err;

	might_sleep();
	if (count <= 1)
		return work(&alone);
	helpers = min_t(unsigned long, count - 1, workers_to_borrow(pool));
	loop = kvmalloc(struct_size(loop, helpers, helpers), GFP_KERNEL | __GFP_NOWARN);
	if (!loop)
		return work(&alone);
	*loop = alone;
	loop->max_helpers = helpers;

	recruited = recruit(loop, 0);
	work(loop);
	if (recruited)
		dismiss_helpers(loop);
	err = atomic_read(&loop->error);
	kvfree(loop);
	return err;
}
EXPORT_SYMBOL_GPL(wqpool_parallel_for);
