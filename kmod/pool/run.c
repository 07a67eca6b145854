// SPDX-License-Identifier: GPL-2.0-only
/* One run: taking a task from a shard, calling it and counting its end. */
#include <linux/freezer.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>

#include "queue.h"
#include "trace.h"
#include "wake.h"

/* Runs between offers of the CPU that nobody has asked for; RCU needs a few. */
#define RESCHED_RUNS		256
/* Reading the clock twice is cheap beside a task this long. Of shorter ones, few are timed. */
#define ALWAYS_SAMPLE_NS	(4 * NSEC_PER_USEC)
#define SAMPLE_RUNS		128
/* How long a shard remembers that a task blocked. */
#define WARY_RUNS		128

/* What is measured of a run, or of a batch. */
struct measure {
	u64 start_ns, end_ns;	/* if the task is timed */
	u64 sample_ns;		/* of each task, if this is a sample */
	bool blocked;
};

/* Dequeue the first task that may start, parking those whose last run goes on. */
static struct wqpool_task *take_task(struct wqpool_shard *shard)
{
	struct wqpool_worker *runner;
	struct wqpool_task *task;

	while (shard->queued) {
		task = queue_first(shard);
		if (unlikely(task_phase(task) == PHASE_STAND_IN)) {
			raw_spin_unlock(&shard->lock);
			wqpool_admit_stand_in(shard);
			raw_spin_lock(&shard->lock);
			break;
		}
		queue_delete(shard, task);
		if (task_phase(task) == PHASE_POSTED)
			return task;
		runner = wqpool_find_runner(shard, task);
		if (likely(!runner))
			return task;
		list_add_tail(&task->node, &runner->parked);
		set_phase(shard, task, PHASE_PARKED);
	}
	return NULL;
}

/*
 * A task that was not posted must find its last run, which may be in a batch. And if a
 * worker of this shard has blocked in one, the next must not pass the rest of it.
 */
static void recall_before_take(struct wqpool_shard *shard, struct wqpool_worker *taker)
{
	bool all = shard->queued && task_phase(queue_first(shard)) != PHASE_POSTED;
	struct wqpool_worker *worker, *next;

	list_for_each_entry_safe(worker, next, &shard->batches, batch.node)
		if (all || (worker->shard == shard && taker->shard == shard))
			wqpool_recall_batch(worker);
}

static bool start_batch(struct wqpool_shard *shard, struct wqpool_worker *worker)
{
	unsigned int size;

	/* With one queue, tasks are promised a worker without waiting for a tick. */
	if (!shard->per_cpu || !shard->queued)
		return false;
	/* A sleeper must hear of each free place at once, and the freezer decide on each task. */
	if (worker->queued_ns || wqpool_room_is_awaited(shard->budget) || freezing(worker->thread))
		return false;
	size = wqpool_batch_size(shard);
	if (size == 1)
		return false;
	wqpool_take_batch(worker, size);
	wqpool_start_tick(shard);
	return true;
}

/* Returns the number of tasks that the worker has taken. */
static unsigned int start_run(struct wqpool_shard *shard, struct wqpool_worker *worker,
			      struct wqpool_task *task)
{
	struct wqpool_run *run = &worker->run;

	WRITE_ONCE(run->task, task);
	WRITE_ONCE(run->fn, task->fn);
	WRITE_ONCE(run->interrupted, false);
	run->hooks = task->hooks;
	worker->epoch = task->epoch;
	worker->queued_ns = task->queued_ns;
	worker->run_since = jiffies;
	shard->busy++;
	if (shard->per_cpu) {
		shard->taken = true;
		shard->taken_here |= shard == worker->shard;
	}

	if (task_phase(task) == PHASE_POSTED) {
		atomic64_set(&task->state, shard->id);
		if (start_batch(shard, worker))
			return worker->batch.count;
		wqpool_list_runner(shard, worker, task);
		return 1;
	}
	wqpool_list_runner(shard, worker, task);
	if (!hlist_empty(&task->waiters))
		hlist_move_list(&task->waiters, &worker->waiters);
	if (unlikely(run->hooks) && run->hooks->leave)
		run->hooks->leave(shard, task, run);
	/*
	 * The pool's last touch of the task. The run sees the stores of whoever still
	 * found it pending: pairs with still_pending() and wqpool_bring_home().
	 */
	atomic64_xchg(&task->state, shard->id);
	return 1;
}

static __always_inline int call_task(struct wqpool *pool, struct wqpool_task *task,
				     int (*fn)(struct wqpool_task *task))
{
	DEFINE_TASK_LOCKDEP_MAP(task_map, fn);
	int result;

	trace_wqpool_start(pool, task, fn);
	lock_map_acquire(&pool->lockdep_map);
	/* A try adds no order from pool to function, so that pools may share one and wait. */
	lock_map_acquire_try(&task_map);
	result = fn(task);
	lock_map_release(&task_map);
	lock_map_release(&pool->lockdep_map);
	WARN_ONCE(preempt_count() || lockdep_depth(current),
		  "wqpool: %s: %ps returned with a lock held\n", pool->name, fn);
	trace_wqpool_end(pool, task, fn, result);
	return result;
}

/*
 * Call the task that has been started, and the rest of its batch of *@count unless
 * that is recalled. Returns the last result, and in *@count how many were called.
 */
static int call_batch(struct wqpool_worker *worker, unsigned int *count)
{
	struct wqpool_batch *batch = &worker->batch;
	struct wqpool_run *run = &worker->run;
	int index = 0, result;

	for (;;) {
		result = call_task(worker->pool, READ_ONCE(run->task), READ_ONCE(run->fn));
		if (index + 1 == *count || result || test_tsk_need_resched(worker->thread))
			break;
		wqpool_race_window();
		/* Pairs with wqpool_recall_batch(). */
		if (atomic_cmpxchg(&batch->cursor, index, index + 1) != index)
			break;
		index++;
		wqpool_race_window();
		WRITE_ONCE(run->task, batch->entries[index].task);
		WRITE_ONCE(run->fn, batch->entries[index].fn);
		atomic64_set(&batch->entries[index].task->state, worker->source->id);
	}
	*count = index + 1;
	return result;
}

static int call_and_measure(struct wqpool_worker *worker, unsigned int count,
			    struct measure *measure)
{
	bool sample = (int)(worker->runs - worker->next_sample) >= 0;
	unsigned long switches = worker->thread->nvcsw;
	u64 sample_start = 0, clock_ns = 0;
	int result;

	if (unlikely(worker->queued_ns))
		measure->start_ns = ktime_get_ns();
	if (unlikely(sample)) {
		/* On some machines, reading the clock takes longer than a short task. */
		clock_ns = local_clock();
		sample_start = local_clock();
		clock_ns = sample_start - clock_ns;
	}
	result = call_batch(worker, &count);
	if (unlikely(sample)) {
		s64 elapsed = local_clock() - sample_start - clock_ns;

		measure->sample_ns = div_u64(max_t(s64, elapsed, 0), count) ?: 1;
		worker->next_sample = worker->runs +
				      (measure->sample_ns < ALWAYS_SAMPLE_NS ? SAMPLE_RUNS : 0);
	}
	if (unlikely(measure->start_ns))
		measure->end_ns = ktime_get_ns();
	measure->blocked = worker->thread->nvcsw != switches;

	worker->runs += count;
	if (unlikely(worker->runs % RESCHED_RUNS < count))
		cond_resched();
	return result;
}

static void record(struct wqpool_shard *shard, struct wqpool_worker *worker,
		   const struct measure *measure)
{
	if (unlikely(measure->start_ns)) {
		u64 wait_ns = measure->start_ns - worker->queued_ns;
		u64 run_ns = measure->end_ns - measure->start_ns;

		wqpool_add_times(&shard->totals, &(struct wqpool_stats){
			.timed = 1, .wait_ns = wait_ns, .wait_max_ns = wait_ns,
			.run_ns = run_ns, .run_max_ns = run_ns });
	}
	if (unlikely(measure->sample_ns))
		wqpool_record_sample(shard, measure->sample_ns);
	if (measure->blocked && shard->per_cpu)
		shard->wary_runs = WARY_RUNS;
	else if (shard->wary_runs)
		shard->wary_runs--;
}

/* Take the run out of the table of @home, and let go whoever waited for it. The caller kicks. */
static __always_inline void unlist_runner(struct wqpool_shard *home, struct wqpool_worker *worker)
{
	struct wqpool_task *task, *next;

	__hlist_del(&worker->runner_node);
	list_for_each_entry_safe(task, next, &worker->parked, node) {
		list_del(&task->node);
		set_phase(home, task, PHASE_QUEUED);
		queue_put_back(home, task);
	}
	if (!hlist_empty(&worker->waiters))
		wqpool_wake_all(&worker->waiters, 0);
}

/* Lock the shard to which *@pointer leads. It changes only under that shard's lock. */
static struct wqpool_shard *lock_shard_at(struct wqpool_shard **pointer)
	__acquires(&(*pointer)->lock)
{
	struct wqpool_shard *shard;

	for (;;) {
		shard = READ_ONCE(*pointer);
		wqpool_race_window();
		raw_spin_lock(&shard->lock);
		/* Pairs with switch_source(). */
		if (smp_load_acquire(pointer) == shard)
			return shard;
		raw_spin_unlock(&shard->lock);
	}
}

/* With interrupts off: lock the shard that guards worker->run, and make that exact. */
struct wqpool_shard *wqpool_lock_source(struct wqpool_worker *worker)
	__acquires(&worker->source->lock)
{
	struct wqpool_shard *shard = lock_shard_at(&worker->source);

	if (worker->batch.count)
		wqpool_recall_batch(worker);
	return shard;
}

/* This may drop and retake the lock. The caller must then look at the queue, or kick. */
static __always_inline void end_run(struct wqpool_shard *shard, struct wqpool_worker *worker,
				    int result)
{
	struct wqpool_run *run = &worker->run;
	struct wqpool_shard *home;

	shard->busy--;
	worker->stalled = false;
	wqpool_unlabel(&run->label);
	if (unlikely(result))
		shard->totals.failed++;
	/* The hook first: whoever flushed the pool may free its owner. */
	if (unlikely(run->hooks) && run->hooks->end)
		run->hooks->end(shard, run, result);
	wqpool_finish_runs(shard, worker->epoch, 1);

	if (likely(READ_ONCE(worker->listed_on) == shard)) {
		unlist_runner(shard, worker);
	} else {
		raw_spin_unlock(&shard->lock);
		home = lock_shard_at(&worker->listed_on);
		unlist_runner(home, worker);
		wqpool_kick_and_unlock(home);
		raw_spin_lock(&shard->lock);
	}
	WRITE_ONCE(run->task, NULL);

	if (unlikely(wqpool_room_is_awaited(shard->budget))) {
		raw_spin_unlock(&shard->lock);
		wqpool_settle(shard);
		raw_spin_lock(&shard->lock);
	}
}

/* For a worker with a slot: run the next task of its source, which is locked before and after. */
void wqpool_run_next(struct wqpool_worker *worker) __must_hold(&worker->source->lock)
{
	struct wqpool_shard *shard = worker->source;
	struct measure measure = {};
	struct wqpool_task *task;
	unsigned int count;
	int result;

	if (unlikely(!list_empty(&shard->batches)))
		recall_before_take(shard, worker);
	task = take_task(shard);
	if (!task)
		return;
	count = start_run(shard, worker, task);
	/* Turning interrupts on does not preempt. */
	preempt_disable();
	wqpool_kick_and_unlock(shard);
	local_irq_enable();
	preempt_enable();

	result = call_and_measure(worker, count, &measure);

	local_irq_disable();
	wqpool_lock_politely(shard);
	if (worker->batch.count)
		wqpool_recall_batch(worker);
	record(shard, worker, &measure);
	end_run(shard, worker, result);
}

/* For the watchdog, which has locked the worker's source, and kicks. */
void wqpool_end_oopsed_run(struct wqpool_worker *worker) __must_hold(&worker->source->lock)
{
	trace_wqpool_end(worker->pool, worker->run.task, worker->run.fn, -EOWNERDEAD);
	worker->source->totals.oopsed++;
	end_run(worker->source, worker, -EOWNERDEAD);
}
