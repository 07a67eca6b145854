// SPDX-License-Identifier: GPL-2.0-only
/* Warnings of waits that could last for ever. */
#include "internal.h"

#define RECLAIM_WARNING "%s: lacks WQPOOL_MEM_RECLAIM, yet %s waits for it on behalf of reclaim\n"

#ifdef CONFIG_LOCKDEP
/* Lockdep compares the names of a class by their address. */
const char *const wqpool_task_class_name = "wqpool_task";
#endif

/* Tell lockdep that the caller may wait for a run of @fn, whether or not it will. */
void wqpool_may_wait_for_fn(int (*fn)(struct wqpool_task *task))
{
	DEFINE_TASK_LOCKDEP_MAP(task_map, fn);
	struct wqpool_worker *self;

	if (!IS_ENABLED(CONFIG_LOCKDEP) || !fn)
		return;
	/* Tasks that share a function share a class, yet may wait for each other. */
	self = wqpool_current_worker();
	if (self && READ_ONCE(self->run.fn) == fn)
		return;
	lock_map_acquire(&task_map);
	lock_map_release(&task_map);
}

/* Likewise, for any task of @pool. */
void wqpool_may_wait_for_pool(struct wqpool *pool)
{
	lock_map_acquire(&pool->lockdep_map);
	lock_map_release(&pool->lockdep_map);
}

/* Warn, once for each pool, if reclaim would wait for one that may need memory to get a worker. */
void wqpool_check_reclaim(struct wqpool *pool, bool backtrace)
{
	struct wqpool_worker *self = wqpool_current_worker();

	if (!(current->flags & PF_MEMALLOC) && !(self && (self->pool->flags & WQPOOL_MEM_RECLAIM)))
		return;
	if ((pool->flags & WQPOOL_MEM_RECLAIM) || atomic_xchg(&pool->warned_reclaim, 1))
		return;
	if (!WARN(backtrace, "wqpool: " RECLAIM_WARNING, pool->name, current->comm))
		pr_warn(RECLAIM_WARNING, pool->name, current->comm);
}

/* Warns if the caller is a run of @task, which cannot wait for itself. @pool may be NULL. */
bool wqpool_is_own_task(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_worker *self = wqpool_current_worker();

	return WARN(self && (!pool || self->pool == pool) && READ_ONCE(self->run.task) == task &&
		    READ_ONCE(self->run.fn) == task->fn,
		    "wqpool: %s: task %ps waits for itself\n", self->pool->name, task->fn);
}
