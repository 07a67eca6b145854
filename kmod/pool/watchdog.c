// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding tasks that have killed their worker or stalled, workers that get no
 * CPU, and CPU masks that a cpuset has wiped. The kernel tells a module of none
 * of these, so we look, for as long as any worker of a shard is awake.
 */
#include "slots.h"

/* Longer than fair scheduling keeps a thread waiting. */
#define STRANDED_AFTER (HZ / 2)

static void check_for_stall(struct wqpool_worker *worker)
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = wqpool_lock_source(worker);
	unsigned int ms = jiffies_to_msecs(jiffies - worker->run_since);
	struct wqpool *pool = worker->pool;
	const void *fn = NULL;

	if (READ_ONCE(worker->run.task) && !worker->stalled &&
	    ms > READ_ONCE(pool->limits.stall_timeout_ms)) {
		worker->stalled = true;
		shard->totals.stalled++;
		fn = wqpool_shown_fn(&worker->run);
	}
	raw_spin_unlock(&shard->lock);
	wqpool_leave(flags);
	if (fn)
		pr_warn_ratelimited("%s: task %ps has stalled: %u ms so far on worker %d\n",
				    pool->name, fn, ms, task_pid_nr(worker->thread));
}

/* Replace a worker that gets no CPU, unless its replacement would be bound to the same one. */
static void check_for_stranding(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	raw_spin_lock_irq(&shard->lock);
	if ((worker->cpu_wait == CPU_WAIT_WOKEN || worker->cpu_wait == CPU_WAIT_PAUSED) &&
	    time_after(jiffies, worker->since + STRANDED_AFTER) && !shard->on_own_cpu) {
		wqpool_set_cpu_wait(worker, CPU_WAIT_STRANDED);
		wqpool_review_workers(shard);
	}
	raw_spin_unlock_irq(&shard->lock);
}

/* End the run that killed @worker. Until then it holds its slot and its waiters wait. */
static void recover_from_oops(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard, *source;
	struct wqpool_task *task = worker->run.task;
	const void *fn = wqpool_shown_fn(&worker->run);
	struct wqpool *pool = worker->pool;
	unsigned long flags = wqpool_enter();

	/* on_oops may free the name that the label points to. */
	source = wqpool_lock_source(worker);
	wqpool_unlabel(&worker->run.label);
	raw_spin_unlock(&source->lock);
	wqpool_leave(flags);

	pr_err("%s: task %ps killed worker %d\n", pool->name, fn, task_pid_nr(worker->thread));
	if (pool->on_oops)
		pool->on_oops(pool, task);

	flags = wqpool_enter();
	source = wqpool_lock_source(worker);
	wqpool_end_oopsed_run(worker);
	if (source != shard) {
		wqpool_kick_and_unlock(source);
		raw_spin_lock(&shard->lock);
	}
	wqpool_release_slot(worker);
	wqpool_review_workers(shard);
	raw_spin_unlock(&shard->lock);
	if (shard->local)
		wqpool_trade_slots(shard, false);
	wqpool_leave(flags);

	if (unlikely(worker->run.hooks) && worker->run.hooks->oopsed)
		worker->run.hooks->oopsed(task);
	wqpool_join(worker);
}

/* Only a retired worker exits of its own accord. */
static bool has_died(struct wqpool_worker *worker)
{
	/* Acquire, to see the task that it died in. */
	return smp_load_acquire(&worker->thread->exit_state) && READ_ONCE(worker->run.task);
}

void wqpool_watch_workers(struct work_struct *work)
{
	struct wqpool_shard *shard = container_of(work, struct wqpool_shard, watch_work.work);
	struct wqpool_worker *worker, *next;
	LIST_HEAD(dead);

	mutex_lock(&shard->pool->mutex);
	wqpool_confine_workers(shard);
	list_for_each_entry(worker, &shard->workers, node) {
		if (has_died(worker)) {
			list_add_tail(&worker->manager_node, &dead);
		} else {
			check_for_stall(worker);
			check_for_stranding(worker);
		}
	}
	mutex_unlock(&shard->pool->mutex);

	list_for_each_entry_safe(worker, next, &dead, manager_node)
		recover_from_oops(worker);

	raw_spin_lock_irq(&shard->lock);
	shard->watching = false;
	if (wqpool_nr_workers(shard) > shard->nr_idle)
		wqpool_start_watching(shard);
	raw_spin_unlock_irq(&shard->lock);
}
