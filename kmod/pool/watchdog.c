// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding tasks that have killed their worker or stalled, workers that get no
 * CPU, and CPU masks that a cpuset has wiped. The kernel tells a module of none
 * of these, so we look, for as long as any worker is awake.
 */
#include "pool.h"

#define WATCH_PERIOD (HZ / 4)
/* Longer than fair scheduling keeps a thread waiting. */
#define STRANDED_AFTER (HZ / 2)

void wqpool_start_watching(struct wqpool *pool)
{
	lockdep_assert_held(&pool->lock);
	if (pool->watching)
		return;
	pool->watching = true;
	queue_delayed_work(wqpool_manager_wq, &pool->watch_work, WATCH_PERIOD);
}

static void check_for_stall(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;
	const void *fn = NULL;
	unsigned int ms;

	raw_spin_lock_irq(&pool->lock);
	ms = jiffies_to_msecs(jiffies - worker->since);
	if (worker->task && !worker->stalled && ms > pool->limits.stall_timeout_ms) {
		worker->stalled = true;
		pool->totals.stalled++;
		fn = wqpool_shown_fn(worker);
	}
	if ((worker->cpu_wait == CPU_WAIT_WOKEN || worker->cpu_wait == CPU_WAIT_PAUSED) &&
	    time_after(jiffies, worker->since + STRANDED_AFTER))
		wqpool_strand(worker);
	raw_spin_unlock_irq(&pool->lock);
	if (fn)
		pr_warn_ratelimited("%s: task %ps has stalled: %u ms so far on worker %d\n",
				    pool->name, fn, ms, task_pid_nr(worker->thread));
}

/* End the run that killed @worker. Until then it holds its slot and its waiters wait. */
static void end_oopsed_run(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;
	struct wqpool_task *task;
	const void *fn;

	raw_spin_lock_irq(&pool->lock);
	task = worker->task;
	fn = wqpool_shown_fn(worker);
	/* on_oops may free the name that the label points to. */
	wqpool_unlabel(&worker->label);
	raw_spin_unlock_irq(&pool->lock);

	pr_err("%s: task %ps killed worker %d\n", pool->name, fn, task_pid_nr(worker->thread));
	if (pool->on_oops)
		pool->on_oops(pool, task);

	raw_spin_lock_irq(&pool->lock);
	pool->totals.oopsed++;
	wqpool_end_run(worker, -EOWNERDEAD);
	wqpool_review_workers(pool);
	raw_spin_unlock_irq(&pool->lock);

	wqpool_invoke_oopsed(worker->fn, task);
	wqpool_join(worker);
}

/* Only a retired worker exits of its own accord. */
static bool has_died(struct wqpool_worker *worker)
{
	bool died;

	if (!READ_ONCE(worker->thread->exit_state))
		return false;
	raw_spin_lock_irq(&worker->pool->lock);
	died = worker->task;
	raw_spin_unlock_irq(&worker->pool->lock);
	return died;
}

static void watch_workers(struct work_struct *work)
{
	struct wqpool *pool = container_of(work, struct wqpool, watch_work.work);
	struct wqpool_worker *worker, *next;
	LIST_HEAD(dead);

	mutex_lock(&pool->mutex);
	wqpool_restore_cpus(pool);
	list_for_each_entry(worker, &pool->workers, node) {
		if (has_died(worker))
			list_add_tail(&worker->batch_node, &dead);
		else
			check_for_stall(worker);
	}
	mutex_unlock(&pool->mutex);

	list_for_each_entry_safe(worker, next, &dead, batch_node)
		end_oopsed_run(worker);

	raw_spin_lock_irq(&pool->lock);
	pool->watching = false;
	if (wqpool_nr_workers(pool) > pool->nr_idle)
		wqpool_start_watching(pool);
	raw_spin_unlock_irq(&pool->lock);
}

void wqpool_watchdog_setup(struct wqpool *pool)
{
	INIT_DELAYED_WORK(&pool->watch_work, watch_workers);
}
