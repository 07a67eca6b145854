// SPDX-License-Identifier: GPL-2.0-only
/* The idle stack, and the parts of wake.h that are not inline. */
#include "wake.h"

/* Of 32 wake-ups. One submitter, and the workers that it sets off, cause a few. */
#define SOME_CHANGES 8

/* Move the worker to the count that goes with @wait. */
void wqpool_set_cpu_wait(struct wqpool_worker *worker, enum wqpool_cpu_wait wait)
{
	enum wqpool_cpu_wait old = worker->cpu_wait;
	struct wqpool_shard *shard = worker->shard;

	wqpool_add_searching(shard, (wait == CPU_WAIT_WOKEN) - (old == CPU_WAIT_WOKEN));
	shard->nr_paused += (wait == CPU_WAIT_PAUSED) - (old == CPU_WAIT_PAUSED);
	shard->nr_stranded += (wait == CPU_WAIT_STRANDED) - (old == CPU_WAIT_STRANDED);
	worker->cpu_wait = wait;
	worker->since = jiffies;
}

/* Have the last wake-ups come now from one CPU and now from another? */
static bool several_cpus_wake(struct wqpool_shard *shard)
{
	unsigned int cpu = smp_processor_id();

	shard->waker_changes = shard->waker_changes << 1 | (cpu != shard->waking_cpu);
	shard->waking_cpu = cpu;
	return hweight32(shard->waker_changes) > SOME_CHANGES;
}

static struct wqpool_worker *choose_idle(struct wqpool_shard *shard)
{
	unsigned int tries = num_online_cpus();
	struct wqpool_worker *worker;

	if (shard->pool->flags & WQPOOL_IDLE_FIFO)
		return list_last_entry(&shard->idle, struct wqpool_worker, idle_node);
	/* If other CPUs are as busy as this one, a worker that last ran here wakes fastest. */
	if (!shard->per_cpu && several_cpus_wake(shard)) {
		list_for_each_entry(worker, &shard->idle, idle_node) {
			if (task_cpu(worker->thread) == smp_processor_id())
				return worker;
			if (!--tries)
				break;
		}
	}
	return list_first_entry(&shard->idle, struct wqpool_worker, idle_node);
}

/* Count an idle worker as searching, and return its thread to be woken. Or ask for a spawn. */
struct task_struct *wqpool_pop_idle(struct wqpool_shard *shard)
{
	struct wqpool_worker *worker;

	shard->wake_owed = !shard->nr_idle;
	if (shard->wake_owed) {
		wqpool_request_spawn(shard);
		return NULL;
	}
	worker = choose_idle(shard);
	list_del(&worker->idle_node);
	worker->idle = false;
	WRITE_ONCE(shard->nr_idle, shard->nr_idle - 1);
	wqpool_set_cpu_wait(worker, CPU_WAIT_WOKEN);
	/* A local shard's tick starts the watchdog, which saves arming two timers. */
	if (shard->local)
		wqpool_start_tick(shard);
	else
		wqpool_start_watching(shard);
	return worker->thread;
}

/* Have a worker search, however many are busy. */
void wqpool_wake_one(struct wqpool_shard *shard)
{
	struct task_struct *thread = shard->searching ? NULL : wqpool_pop_idle(shard);

	if (thread)
		wake_up_process(thread);
}

void wqpool_kick(struct wqpool_shard *shard)
{
	struct task_struct *thread = wqpool_appoint_searcher(shard);

	if (thread)
		wake_up_process(thread);
}

void wqpool_push_idle(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;

	worker->since = jiffies;
	worker->idle = true;
	list_add(&worker->idle_node, &shard->idle);
	WRITE_ONCE(shard->nr_idle, shard->nr_idle + 1);
	wqpool_request_reap(shard);
}

/* The limits have changed, or a worker can no longer be counted on. */
void wqpool_review_workers(struct wqpool_shard *shard)
{
	wqpool_kick(shard);
	wqpool_request_spawn(shard);
	if (shard->reaping)
		cancel_delayed_work(&shard->reap_work);
	wqpool_schedule_reap(shard);
}
