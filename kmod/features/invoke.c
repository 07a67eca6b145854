// SPDX-License-Identifier: GPL-2.0-only
/* Pools bound to one function, for callers that have no task to embed. */
#include <linux/slab.h>

#include "features.h"

struct wqpool_invocation {
	struct wqpool_task task;
	int (*fn)(void *arg);
	void *arg;
};

static struct kmem_cache *invocation_cache;

static struct wqpool_invocation *to_invocation(struct wqpool_task *task)
{
	return container_of(task, struct wqpool_invocation, task);
}

static int run_invocation(struct wqpool_task *task)
{
	struct wqpool_invocation *call = to_invocation(task);
	int result;

	wqpool_label(call->fn, NULL, 0);
	result = call->fn(call->arg);
	/* Not earlier: a new call at the same address would have to wait for this one. */
	kmem_cache_free(invocation_cache, call);
	return result;
}

static void free_invocation(struct wqpool_task *task)
{
	kmem_cache_free(invocation_cache, to_invocation(task));
}

static const struct wqpool_hooks invocation_hooks = { .oopsed = free_invocation };

/**
 * wqpool_invoke() - run a pool's function on an argument
 * @pool: a pool created with &wqpool_config.invoke_fn
 * @arg: its argument; may be %NULL
 *
 * It allocates a task, and submits it as wqpool_submit() does. Use
 * wqpool_flush() to wait.
 *
 * Context: Process context.
 * Return: As wqpool_submit(), or %-ENOMEM, or %-EINVAL if the pool has no function.
 */
int wqpool_invoke(struct wqpool *pool, void *arg)
{
	struct wqpool_offer offer = {
		.hooks = &invocation_hooks,
		.sleep_state = TASK_UNINTERRUPTIBLE,
		.timeout = MAX_SCHEDULE_TIMEOUT,
	};
	struct wqpool_invocation *call;
	int err;

	if (!pool->invoke_fn)
		return -EINVAL;
	/* Reclaim may be the caller: start no I/O, and fail rather than kill. */
	call = kmem_cache_alloc(invocation_cache, GFP_NOIO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	if (!call)
		return -ENOMEM;
	wqpool_task_init(&call->task, run_invocation);
	call->fn = pool->invoke_fn;
	call->arg = arg;
	offer.task = &call->task;
	err = wqpool_submit_offer(pool, WQPOOL_THIS_CPU, &offer);
	if (err)
		kmem_cache_free(invocation_cache, call);
	return err;
}
EXPORT_SYMBOL_GPL(wqpool_invoke);

int wqpool_invoke_init(void)
{
	invocation_cache = KMEM_CACHE(wqpool_invocation, 0);
	return invocation_cache ? 0 : -ENOMEM;
}

void wqpool_invoke_exit(void)
{
	kmem_cache_destroy(invocation_cache);
}
