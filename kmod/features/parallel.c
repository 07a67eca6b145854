// SPDX-License-Identifier: GPL-2.0-only
/*
 * wqpool_parallel_for(). The caller and its helpers take runs of indices from
 * one counter. Each helper that starts in time submits the next, so a short
 * loop costs one submit and a long one fills the pool. A helper gives way to
 * tasks that wait for its slot, by going to the back of the queue.
 */
#include <linux/freezer.h>
#include <linux/overflow.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "pool/core.h"

/* A step takes this part of a thread's share of what is left, so all end together. */
#define STEPS_PER_SHARE 2

/* Indices that one thread has taken, and not yet called the function for. */
struct indices {
	unsigned long next, end;
};

struct helper {
	struct wqpool_task task;
	struct loop *loop;
	struct indices left;	/* when it last gave way */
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
	bool caller_freezes;
	struct helper helpers[];
};

static bool take_step(struct loop *loop, struct indices *step)
{
	long next = atomic_long_read(&loop->next);
	unsigned long left, end;

	do {
		left = loop->count - next;
		if (!left)
			return false;
		end = next + (left / (STEPS_PER_SHARE * (loop->max_helpers + 1)) ?: 1);
	} while (!atomic_long_try_cmpxchg(&loop->next, &next, end));
	*step = (struct indices){ .next = next, .end = end };
	return true;
}

static bool should_give_way(struct loop *loop)
{
	/* If the freezer waits for the caller, it waits for the loop. */
	if (freezing(current))
		return !loop->caller_freezes;
	return wqpool_slot_is_wanted(wqpool_current_worker());
}

/*
 * Call the function for the indices in @step and then for more, until none is
 * left or one fails. A helper looks once in each tick whether to stop sooner.
 */
static int call_indices(struct loop *loop, struct indices *step, bool is_helper)
{
	unsigned long tick = jiffies;
	int err;

	while ((step->next != step->end || take_step(loop, step)) && !atomic_read(&loop->error)) {
		if (is_helper && time_after(jiffies, tick)) {
			if (should_give_way(loop))
				break;
			tick = jiffies;
		}
		err = loop->fn(step->next++, loop->arg);
		if (err) {
			atomic_cmpxchg(&loop->error, 0, err);
			return err;
		}
		if (need_resched())
			cond_resched();
	}
	return 0;
}

static int run_helper(struct wqpool_task *task);

/* A full or closed pool only means fewer hands, so a refusal is not counted. */
static bool try_helper(struct loop *loop, int cpu, struct wqpool_task *task)
{
	struct wqpool_offer offer = { .task = task, .optional = true };

	return !wqpool_submit_offer(loop->pool, cpu, &offer);
}

/* With a queue for each CPU, a helper goes to the next that the pool has and is not isolated. */
static int next_cpu(struct wqpool *pool)
{
	unsigned int cpu;

	for_each_cpu_wrap(cpu, cpu_online_mask, (raw_smp_processor_id() + 1) % nr_cpu_ids)
		if (!pool->cpu_mask || (READ_ONCE(pool->shards[cpu]->on_own_cpu) &&
					housekeeping_cpu(cpu, HK_TYPE_DOMAIN) &&
					!cpu_is_isolated(cpu)))
			return cpu;
	return WQPOOL_THIS_CPU;
}

static bool recruit(struct loop *loop, unsigned int index)
{
	struct helper *helper = &loop->helpers[index];

	if (index == loop->max_helpers || atomic_long_read(&loop->next) == loop->count)
		return false;
	*helper = (struct helper){ .task = WQPOOL_TASK_INIT(run_helper), .loop = loop };
	return try_helper(loop, next_cpu(loop->pool), &helper->task);
}

static int run_helper(struct wqpool_task *task)
{
	struct helper *helper = container_of(task, struct helper, task);
	/* A copy, because the helpers share cache lines. */
	struct indices step = helper->left;
	struct loop *loop = helper->loop;
	int err;

	helper->working = true;
	wqpool_label(loop->fn, NULL, 0);
	if (!helper->recruited)
		helper->recruited = recruit(loop, helper - loop->helpers + 1);
	err = call_indices(loop, &step, true);
	helper->left = step;
	helper->working = false;
	/* If this is refused, the caller does what is left. */
	if (step.next != step.end && !atomic_read(&loop->error))
		try_helper(loop, WQPOOL_THIS_CPU, task);
	return err;
}

/* In order: once a helper is stopped, it has submitted its successor or never will. */
static void dismiss_helpers(struct loop *loop)
{
	struct helper *helper = loop->helpers;
	struct wqpool *pool = loop->pool;
	unsigned long flags;

	do {
		/* Not wqpool_disable(), which would cut a running call's sleep short. */
		flags = wqpool_enter();
		wqpool_withdraw(pool, &helper->task, STATE_DISABLED);
		wqpool_leave(flags);
		wqpool_wait_for_runs(pool, &helper->task);
		if (helper->working)
			atomic_cmpxchg(&loop->error, 0, -EOWNERDEAD);
		call_indices(loop, &helper->left, false);
	} while (helper++->recruited);
}

/* Reclaim may be the caller, and helpers are not worth I/O, reserves or the OOM killer. */
static struct loop *alloc_loop(const struct loop *alone, unsigned int helpers)
{
	const gfp_t gfp = GFP_NOIO | __GFP_NORETRY | __GFP_NOMEMALLOC | __GFP_NOWARN;
	struct loop *loop;

	while (!(loop = kmalloc(struct_size(loop, helpers, helpers), gfp))) {
		/* A larger block can be missing because memory is merely fragmented. */
		if (struct_size(loop, helpers, helpers) <= PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)
			return NULL;
		helpers /= 2;
	}
	*loop = *alone;
	loop->max_helpers = helpers;
	loop->caller_freezes = !(current->flags & PF_NOFREEZE);
	return loop;
}

/* A pool with a worker for each CPU lends one fewer: the caller needs a CPU too. */
static unsigned int workers_to_borrow(struct wqpool *pool)
{
	unsigned int capacity = READ_ONCE(pool->limits.capacity);

	if (pool->flags & WQPOOL_PINNED)
		capacity = max(capacity, num_online_cpus());
	return capacity - (capacity > 1 && capacity == num_online_cpus());
}

/**
 * wqpool_parallel_for() - call a function for each index, on many threads
 * @pool: lends up to its capacity in workers, or if it is pinned and that is
 *	more, one for each other CPU; but only while it has room
 * @count: the indices are 0 to @count - 1
 * @fn: called once for each, in no set order; returns 0 or an errno
 * @arg: passed to @fn
 *
 * The caller works too, and waits only for workers that have begun. So the loop
 * ends even if the pool is full or closed or memory is short, and loops can be
 * nested. After an error no more calls start. A task that finds the pool full of
 * a loop's workers waits for one call and one tick, not for the loop. @fn cannot
 * count on wqpool_worker_data(), as the caller is none of the pool's workers.
 *
 * Context: Process context.
 * Return: 0, the first error from @fn, or %-EOWNERDEAD if it oopsed in a worker.
 */
int wqpool_parallel_for(struct wqpool *pool, unsigned long count,
			int (*fn)(unsigned long index, void *arg), void *arg)
{
	struct loop alone = { .pool = pool, .fn = fn, .arg = arg, .count = count };
	struct indices step = {};
	struct loop *loop = NULL;
	bool recruited;
	int err;

	might_sleep();
	if (count > 1)
		loop = alloc_loop(&alone, min_t(unsigned long, count - 1, workers_to_borrow(pool)));
	if (!loop)
		return call_indices(&alone, &step, false);

	recruited = recruit(loop, 0);
	call_indices(loop, &step, false);
	if (recruited)
		dismiss_helpers(loop);
	err = atomic_read(&loop->error);
	kfree(loop);
	return err;
}
EXPORT_SYMBOL_GPL(wqpool_parallel_for);
