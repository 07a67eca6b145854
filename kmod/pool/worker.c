// SPDX-License-Identifier: GPL-2.0-only
/* What a worker does between runs. It holds its shard's lock, except where it waits. */
#include <linux/freezer.h>

#include "slots.h"

static bool work_appeared(void *arg)
{
	struct wqpool_worker *worker = arg;

	return READ_ONCE(worker->shard->queued) || READ_ONCE(worker->retired) ||
	       (worker->shard->local && atomic_read(&worker->pool->nr_needy));
}

/* Stay awake for a moment, if nobody else is and it has paid lately. Returns true if it did. */
static bool poll_for_work(struct wqpool_worker *worker) __must_hold(&worker->shard->lock)
{
	struct wqpool_shard *shard = worker->shard;

	if ((worker->pool->flags & WQPOOL_NO_SPIN) || shard->searching ||
	    !wqpool_has_free_slot(shard) || work_appeared(worker) ||
	    !wqpool_spin_worthwhile(&shard->worker_spin))
		return false;
	wqpool_add_searching(shard, 1);
	/* Submitters count on a searcher, so it must not be left waiting for a CPU. */
	preempt_disable();
	raw_spin_unlock_irq(&shard->lock);
	if (wqpool_spin_until(work_appeared, worker))
		wqpool_spin_paid(&shard->worker_spin);
	raw_spin_lock_irq(&shard->lock);
	preempt_enable();
	wqpool_add_searching(shard, -1);
	return true;
}

/* A cpuset may have changed the mask of a pinned worker while it slept. */
static void return_to_own_cpu(struct wqpool_worker *worker) __must_hold(&worker->shard->lock)
{
	struct wqpool_shard *shard = worker->shard;

	/* The scheduler guards the thread's mask with locks of its own. */
	if (likely(data_race(current->nr_cpus_allowed) == 1 && smp_processor_id() == shard->cpu) ||
	    !READ_ONCE(shard->on_own_cpu))
		return;
	raw_spin_unlock_irq(&shard->lock);
	/*
	 * Not under the pool's mutex, as a real-time task may keep us off that CPU. If
	 * the pool's mask changes meanwhile, the watchdog undoes this.
	 */
	set_cpus_allowed_ptr(current, cpumask_of(shard->cpu));
	raw_spin_lock_irq(&shard->lock);
}

/* Whoever takes the worker off the stack has counted it as searching, or retired it. */
static void sleep_while_idle(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	if (worker->pool->flags & WQPOOL_FREEZABLE)
		wqpool_ignore_freezer();
	while (worker->idle) {
		__set_current_state(TASK_IDLE);
		raw_spin_unlock_irq(&shard->lock);
		schedule();
		raw_spin_lock_irq(&shard->lock);
	}
	if (worker->retired)
		return;
	if (worker->pool->flags & WQPOOL_PINNED)
		return_to_own_cpu(worker);
	wqpool_heed_freezer(worker->pool);
	wqpool_set_cpu_wait(worker, CPU_WAIT_NONE);
	wqpool_begin_turn(worker);
}

static void go_idle(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	if (shard->invited && !shard->wants_slot)
		WRITE_ONCE(shard->invited, false);
	/* It has no use for a slot that was granted, so let that be called in. */
	if (!shard->searching)
		shard->slot_granted = false;
	/* What is still queued is left to the lead worker, or waits for a slot. */
	if (shard->queued && shard->per_cpu)
		wqpool_start_tick(shard);
	wqpool_push_idle(worker);
	sleep_while_idle(worker);
}

/*
 * Let another thread have the CPU, without using a slot. That can take long, so the
 * backlog goes to another worker, unless that would wait for the same CPU.
 */
static void pause_between_runs(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	if (wqpool_owes_slot(shard))
		wqpool_worker_trade_slots(shard, false);
	wqpool_set_cpu_wait(worker, shard->per_cpu ? CPU_WAIT_WOKEN : CPU_WAIT_PAUSED);
	wqpool_kick(shard);
	raw_spin_unlock_irq(&shard->lock);
	cond_resched();
	raw_spin_lock_irq(&shard->lock);
	wqpool_set_cpu_wait(worker, CPU_WAIT_NONE);
}

/* Returns true if it has dropped the lock, and false if there is nothing to do. */
static bool try_to_work(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	if (wqpool_lead_suffices(shard))
		return false;
	if (!shard->queued)
		return shard->local && wqpool_help_others(worker);
	if (!wqpool_may_start(shard))
		return false;
	if (!wqpool_has_free_slot(shard)) {
		wqpool_worker_trade_slots(shard, true);
		return true;
	}
	wqpool_take_slot(worker);
	wqpool_run_next(worker);
	wqpool_release_slot(worker);
	return true;
}

int wqpool_worker_main(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;
	bool frozen, polled = false;

	/* The spawner now puts us on the idle stack. */
	if (worker->started)
		complete(worker->started);
	raw_spin_lock_irq(&shard->lock);
	sleep_while_idle(worker);
	while (!worker->retired) {
		frozen = unlikely(freezing(worker->thread)) && !wqpool_advance_awaited_task(shard);
		if (!frozen && try_to_work(worker)) {
			polled = false;
			if (shard->local &&
			    wqpool_turn_is_over(worker, worker->turn_runs, worker->turn_since))
				wqpool_give_others_a_turn(worker);
			if (test_tsk_need_resched(worker->thread) && work_appeared(worker))
				pause_between_runs(worker);
		} else if (wqpool_owes_slot(shard)) {
			wqpool_worker_trade_slots(shard, false);
		} else if (frozen) {
			wqpool_wait_for_thaw(shard);
		} else {
			polled = !polled && poll_for_work(worker);
			if (!polled)
				go_idle(worker);
		}
	}
	raw_spin_unlock_irq(&shard->lock);
	return 0;
}
