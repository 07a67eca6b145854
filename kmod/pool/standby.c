// SPDX-License-Identifier: GPL-2.0-only
/*
 * Standing by. Tasks can be so short that two workers, passing the lock to and
 * fro, get through them more slowly than one. So a worker measures the pool's
 * pace while it takes part, and steps aside for as long as the others keep that
 * pace without it. It stays awake and searching: if they slow down or block, it
 * is back within one window.
 */
#include <linux/math64.h>
#include <linux/sched/clock.h>

#include "pool.h"

#define SAMPLE_TASKS	32
#define WINDOW_TASKS	16
/* A verdict is only trusted for so many windows. */
#define MAX_WINDOWS	256

static void measure_pace(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;
	u64 tasks = pool->completed - worker->sample_completed;
	u64 now, window_ns;

	if (worker->sample_ns && tasks < SAMPLE_TASKS)
		return;
	now = local_clock();
	if (worker->sample_ns) {
		window_ns = div64_u64((now - worker->sample_ns) * WINDOW_TASKS, tasks);
		window_ns /= WQPOOL_SLOWDOWN;
		if (window_ns < WQPOOL_SPIN_NS && wqpool_spin_worthwhile(&pool->standby_spin)) {
			worker->standby_ns = window_ns;
			worker->standby_windows = MAX_WINDOWS;
		}
	}
	worker->sample_ns = now;
	worker->sample_completed = pool->completed;
}

static bool time_is_up(void *deadline)
{
	return local_clock() >= *(u64 *)deadline;
}

/* There is a backlog, and others are at work. Returns true if it dropped the lock. */
bool wqpool_stand_by(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;
	u64 before = pool->completed, deadline;

	if (!worker->standby_windows) {
		measure_pace(worker);
		return false;
	}
	worker->sample_ns = 0;
	if (!wqpool_cpu_is_spare()) {
		worker->standby_windows = 0;
		return false;
	}

	worker->standby_windows--;
	deadline = local_clock() + worker->standby_ns;
	wqpool_search(pool, time_is_up, &deadline);
	if (pool->completed - before >= WINDOW_TASKS)
		wqpool_spin_paid(&pool->standby_spin);
	else
		worker->standby_windows = 0;
	return true;
}
