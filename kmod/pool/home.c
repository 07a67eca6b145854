// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's home is the shard that it was last queued on. Its pending run is there,
 * and its running one is in that shard's table of runners. So one lock is enough
 * to wait for it, to cancel it, or to keep two runs of it apart.
 *
 * A state names the home by an id and not by a pointer, because an idle task
 * outlives its pool. An id that has since been reused leads to a shard that knows
 * nothing of the task, which does no harm.
 */
#include <linux/bitfield.h>
#include <linux/xarray.h>

#include "queue.h"

static DEFINE_XARRAY_ALLOC1(pools);

int wqpool_assign_ids(struct wqpool *pool)
{
	struct wqpool_shard *shard;
	int err;

	/* Reserve the id, and publish the pool only when its shards know it. */
	err = xa_alloc(&pools, &pool->id, NULL, XA_LIMIT(1, FIELD_MAX(STATE_POOL)), GFP_KERNEL);
	if (err)
		return err;
	wqpool_for_each_shard(shard, pool)
		shard->id = FIELD_PREP(STATE_POOL, pool->id) | FIELD_PREP(STATE_SHARD, shard->cpu);
	return xa_err(xa_store(&pools, pool->id, pool, GFP_KERNEL));
}

void wqpool_forget_ids(struct wqpool *pool)
{
	if (pool->id)
		xa_erase(&pools, pool->id);
}

/* The shard that @state names, or NULL. It must be of @pool, unless that is NULL. */
struct wqpool_shard *wqpool_home(struct wqpool *pool, s64 state)
{
	unsigned int id = FIELD_GET(STATE_POOL, (u64)state);
	unsigned int index = FIELD_GET(STATE_SHARD, (u64)state);

	/* That is what keeps a pool from being freed. */
	lockdep_assert_irqs_disabled();
	if (!pool)
		pool = xa_load(&pools, id);
	return pool && pool->id == id && index < pool->nr_shards ? pool->shards[index] : NULL;
}

/* For a task that has since been initialised again, or queued on another pool. */
static struct wqpool_shard *search_and_lock(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_shard *shard;

	wqpool_for_each_shard(shard, pool) {
		raw_spin_lock(&shard->lock);
		wqpool_recall_batches(shard);
		if (wqpool_find_runner(shard, task))
			return wqpool_still_locked(shard);
		raw_spin_unlock(&shard->lock);
	}
	return NULL;
}

/*
 * Lock the shard of @pool that has whatever runs of @task are left, or return NULL
 * if there are none. A @pool of NULL is the one that it was last queued on.
 */
struct wqpool_shard *wqpool_lock_home(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_shard *shard;
	s64 home;

	do {
		home = state_home(atomic64_read(&task->state));
		shard = wqpool_home(pool, home);
		if (shard) {
			wqpool_race_window();
			raw_spin_lock(&shard->lock);
			wqpool_recall_batches(shard);
			if (state_home(atomic64_read(&task->state)) == home)
				return wqpool_still_locked(shard);
			raw_spin_unlock(&shard->lock);
			home = -1;
		} else if (pool) {
			shard = search_and_lock(pool, task);
			if (shard)
				return shard;
		}
	} while (state_home(atomic64_read(&task->state)) != home);
	return NULL;
}

/* If @task is still idle in @state, move its running run, if any, from one table to another. */
static void move_home(struct wqpool_task *task, s64 state, struct wqpool_shard *from,
		      struct wqpool_shard *to)
{
	struct wqpool_worker *runner;

	raw_spin_lock(from->cpu < to->cpu ? &from->lock : &to->lock);
	raw_spin_lock_nested(from->cpu < to->cpu ? &to->lock : &from->lock, SINGLE_DEPTH_NESTING);
	wqpool_recall_batches(from);
	runner = wqpool_find_runner(from, task);
	if (atomic64_try_cmpxchg(&task->state, &state, to->id) && runner) {
		__hlist_del(&runner->runner_node);
		wqpool_list_runner(to, runner, task);
	}
	raw_spin_unlock(&from->lock);
	raw_spin_unlock(&to->lock);
}

/* The other shard of @shard's pool on which an earlier run of @task may go on, or NULL. */
static struct wqpool_shard *last_shard(struct wqpool_shard *shard, struct wqpool_task *task,
				       s64 state)
{
	struct wqpool_shard *last = wqpool_home(shard->pool, state);

	if (last)
		return last;
	last = search_and_lock(shard->pool, task);
	if (!wqpool_got_lock(last))
		return NULL;
	raw_spin_unlock(&last->lock);
	return last == shard ? NULL : last;
}

/*
 * Prepare to queue @task on @shard, whose lock this may drop and retake. Returns 0
 * with the idle state to replace in *@state, or -EALREADY or -ECANCELED.
 */
int wqpool_bring_home(struct wqpool_shard *shard, struct wqpool_task *task, s64 *state)
	__must_hold(&shard->lock)
{
	struct wqpool_shard *last;

	do {
		/*
		 * A run that is still pending must see the caller's stores.
		 * Pairs with the xchg in start_run().
		 */
		smp_mb();
		*state = atomic64_read(&task->state);
		if (state_phase(*state) != PHASE_IDLE)
			return -EALREADY;
		if (*state & STATE_DEPTH)
			return -ECANCELED;
		if (!*state || *state == shard->id || !shard->per_cpu)
			return 0;

		raw_spin_unlock(&shard->lock);
		last = last_shard(shard, task, *state);
		wqpool_race_window();
		if (last)
			move_home(task, *state, last, shard);
		raw_spin_lock(&shard->lock);
	} while (last);
	return 0;
}
