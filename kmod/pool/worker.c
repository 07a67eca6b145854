// SPDX-License-Identifier: GPL-2.0-only
/* A worker takes, runs, polls and sleeps. It holds pool->lock except during the last three. */
#include <linux/freezer.h>
#include <linux/math64.h>

#include "pool.h"
#include "trace.h"

/* Runs between offers of the CPU that nobody has asked for; RCU needs a few. */
#define RESCHED_INTERVAL 64

/* Move the worker to the count that goes with @wait. */
static void set_cpu_wait(struct wqpool_worker *worker, enum wqpool_cpu_wait wait)
{
	enum wqpool_cpu_wait old = worker->cpu_wait;
	struct wqpool *pool = worker->pool;

	wqpool_add_searching(pool, (wait == CPU_WAIT_WOKEN) - (old == CPU_WAIT_WOKEN));
	pool->nr_paused += (wait == CPU_WAIT_PAUSED) - (old == CPU_WAIT_PAUSED);
	pool->nr_stranded += (wait == CPU_WAIT_STRANDED) - (old == CPU_WAIT_STRANDED);
	worker->cpu_wait = wait;
	worker->since = jiffies;
}

/* Case 4 of the wake-up rule. */
void wqpool_strand(struct wqpool_worker *worker)
{
	set_cpu_wait(worker, CPU_WAIT_STRANDED);
	wqpool_review_workers(worker->pool);
}

/* Restore the wake-up rule, but for waking the thread that this returns, if any. */
static struct task_struct *appoint_searcher(struct wqpool *pool)
{
	struct wqpool_worker *worker;

	lockdep_assert_held(&pool->lock);
	if (!wqpool_unattended(pool) || fifo_empty(&pool->fifo))
		return NULL;
	if (!pool->nr_idle) {
		wqpool_request_spawn(pool);
		return NULL;
	}
	if (pool->flags & WQPOOL_IDLE_FIFO)
		worker = list_last_entry(&pool->idle, struct wqpool_worker, idle_node);
	else
		worker = list_first_entry(&pool->idle, struct wqpool_worker, idle_node);
	list_del(&worker->idle_node);
	worker->idle = false;
	pool->nr_idle--;
	set_cpu_wait(worker, CPU_WAIT_WOKEN);
	wqpool_start_watching(pool);
	return worker->thread;
}

void wqpool_kick(struct wqpool *pool)
{
	struct task_struct *thread = appoint_searcher(pool);

	if (thread)
		wake_up_process(thread);
}

/* A wake-up takes longer than many tasks. Interrupts stay off, so RCU keeps the thread. */
void wqpool_kick_and_unlock(struct wqpool *pool) __releases(&pool->lock)
{
	struct task_struct *thread = appoint_searcher(pool);

	raw_spin_unlock(&pool->lock);
	if (thread)
		wake_up_process(thread);
}

void wqpool_push_idle(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	worker->since = jiffies;
	worker->idle = true;
	list_add(&worker->idle_node, &pool->idle);
	pool->nr_idle++;
	wqpool_request_reap(pool);
}

/* Dequeue the first task that may start, parking those whose last run goes on. */
static struct wqpool_task *take_task(struct wqpool *pool)
{
	struct wqpool_worker *runner;
	struct wqpool_task *task;
	long state;

	while ((task = fifo_follow(&pool->fifo, &pool->fifo.head))) {
		state = atomic_long_read(&task->state);
		if (unlikely(state == PLACE_STAND_IN)) {
			wqpool_reach_stand_in(pool);
			continue;
		}
		if (state & STATE_IN_LANE)
			wqpool_lane_leave(task, state);
		fifo_remove(&pool->fifo, &pool->fifo.head, task);

		runner = wqpool_find_runner(pool, task);
		if (likely(!runner))
			break;
		runner->rerun = task;
		pool->nr_parked++;
		atomic_long_set(&task->state,
				make_state(pool, PLACE_PARKED | (state & STATE_IN_GROUP)));
	}
	return task;
}

static void unpark(struct wqpool_worker *worker)
{
	struct wqpool_task *task = worker->rerun;
	long flags = atomic_long_read(&task->state) & STATE_IN_GROUP;

	worker->rerun = NULL;
	worker->pool->nr_parked--;
	fifo_insert(&worker->pool->fifo, task);
	atomic_long_set(&task->state, make_state(worker->pool, PLACE_FIFO | flags));
}

static void start_run(struct wqpool_worker *worker, struct wqpool_task *task)
{
	struct wqpool *pool = worker->pool;

	worker->task = task;
	worker->fn = task->fn;
	worker->ticket = task->ticket;
	worker->queued_ns = task->queued_ns;
	worker->since = jiffies;
	WRITE_ONCE(worker->cancelled, false);
	hash_add(pool->busy, &worker->busy_node, (unsigned long)task);
	if (!hlist_empty(&task->waiters))
		hlist_move_list(&task->waiters, &worker->waiters);
	if (unlikely(atomic_long_read(&task->state) & STATE_IN_GROUP))
		wqpool_group_started(worker, task);
	WRITE_ONCE(pool->running, pool->running + 1);

	/*
	 * The pool's last touch of the task. The run sees the stores of whoever
	 * still found it pending: pairs with wqpool_claim().
	 */
	atomic_long_xchg(&task->state, PLACE_NONE);
}

/* The caller must then look at the queue, or kick. */
static __always_inline void end_run(struct wqpool_worker *worker, int result)
{
	struct wqpool *pool = worker->pool;

	trace_wqpool_end(pool, worker->task, worker->fn, result);
	__hlist_del(&worker->busy_node);
	worker->task = NULL;
	worker->stalled = false;
	wqpool_unlabel(&worker->label);
	WRITE_ONCE(pool->running, pool->running - 1);
	pool->completed++;
	if (unlikely(result))
		pool->totals.failed++;

	if (unlikely(worker->rerun))
		unpark(worker);
	/* The group first: whoever flushed the pool may free it. */
	if (unlikely(worker->group))
		wqpool_group_ended(worker, result);
	wqpool_release_place(pool, worker->ticket);
	if (!hlist_empty(&worker->waiters))
		wqpool_wake_all(pool, &worker->waiters, 0);
}

void wqpool_end_run(struct wqpool_worker *worker, int result)
{
	end_run(worker, result);
}

static int call_task(struct wqpool_worker *worker)
{
	DEFINE_TASK_LOCKDEP_MAP(task_map, worker->fn);
	int result;

	trace_wqpool_start(worker->pool, worker->task, worker->fn);
	lock_map_acquire(&worker->pool->lockdep_map);
	/* A try adds no order from pool to function, so that pools may share one and wait. */
	lock_map_acquire_try(&task_map);
	result = worker->fn(worker->task);
	lock_map_release(&task_map);
	lock_map_release(&worker->pool->lockdep_map);
	WARN_ONCE(preempt_count() || lockdep_depth(current),
		  "wqpool: %s: %ps returned with a lock held\n", worker->pool->name, worker->fn);
	return result;
}

/* Keep the totals from wrapping, and their averages as they are. */
static void halve_times(struct wqpool_stats *totals)
{
	u64 runs = totals->timed;

	totals->timed /= 2;
	totals->wait_ns = div64_u64(totals->wait_ns, runs) * totals->timed;
	totals->run_ns = div64_u64(totals->run_ns, runs) * totals->timed;
}

static void record_times(struct wqpool_stats *totals, u64 wait_ns, u64 run_ns)
{
	totals->timed++;
	totals->wait_ns += wait_ns;
	totals->wait_max_ns = max(totals->wait_max_ns, wait_ns);
	totals->run_ns += run_ns;
	totals->run_max_ns = max(totals->run_max_ns, run_ns);
	if (unlikely(max(totals->wait_ns, totals->run_ns) > S64_MAX))
		halve_times(totals);
}

static void run_task(struct wqpool *pool, struct wqpool_worker *worker, struct wqpool_task *task)
	__must_hold(&pool->lock)
{
	u64 start_ns = 0, end_ns = 0;
	int result;

	start_run(worker, task);
	/* Case 2 of the wake-up rule. An append that has not ended yet does its own kick. */
	if (READ_ONCE(pool->fifo.head) && wqpool_unattended(pool)) {
		/* Turning interrupts on does not preempt. */
		preempt_disable();
		wqpool_kick_and_unlock(pool);
		local_irq_enable();
		preempt_enable();
	} else {
		raw_spin_unlock_irq(&pool->lock);
	}

	if (unlikely(!(++worker->runs % RESCHED_INTERVAL)))
		cond_resched();
	if (unlikely(worker->queued_ns))
		start_ns = ktime_get_ns();
	result = call_task(worker);
	if (unlikely(start_ns))
		end_ns = ktime_get_ns();

	raw_spin_lock_irq(&pool->lock);
	if (unlikely(start_ns))
		record_times(&pool->totals, start_ns - worker->queued_ns, end_ns - start_ns);
	end_run(worker, result);
}

static bool work_appeared(void *arg)
{
	struct wqpool_worker *worker = arg;

	return READ_ONCE(worker->pool->fifo.head) || READ_ONCE(worker->retired);
}

/* Poll until @ready(@arg), as a searcher and without the lock. */
bool wqpool_search(struct wqpool *pool, bool (*ready)(void *arg), void *arg)
{
	bool found;

	wqpool_add_searching(pool, 1);
	/* Submitters count on a searcher, so it must not be left waiting for a CPU. */
	preempt_disable();
	raw_spin_unlock_irq(&pool->lock);
	found = wqpool_spin_until(ready, arg);
	raw_spin_lock_irq(&pool->lock);
	preempt_enable();
	wqpool_add_searching(pool, -1);
	return found;
}

/* Stay awake for a moment, if nobody else is and it has paid lately. Returns true if it paid. */
static bool poll_for_work(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	if (!wqpool_unattended(pool) || !wqpool_spin_worthwhile(&pool->worker_spin) ||
	    !wqpool_search(pool, work_appeared, worker))
		return false;
	wqpool_spin_paid(&pool->worker_spin);
	return true;
}

/* Whoever takes the worker off the stack has counted it as searching, or retired it. */
static void sleep_while_idle(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	/* An idle worker is as good as frozen. */
	current->flags |= PF_NOFREEZE;
	while (worker->idle) {
		__set_current_state(TASK_IDLE);
		raw_spin_unlock_irq(&pool->lock);
		schedule();
		raw_spin_lock_irq(&pool->lock);
	}
	if (worker->retired)
		return;
	wqpool_heed_freezer(pool);
	set_cpu_wait(worker, CPU_WAIT_NONE);
}

static void go_idle(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	wqpool_race_window();
	/*
	 * Either we see the task, or its submitter sees that we are neither
	 * running nor searching. Pairs with fifo_append_begin().
	 */
	smp_mb();
	if (worker->retired || (wqpool_has_free_slot(pool) && !fifo_empty(&pool->fifo)))
		return;
	wqpool_push_idle(worker);
	sleep_while_idle(worker);
}

/*
 * Let another thread have the CPU, without holding a slot. That can take long,
 * so the backlog goes to another worker: case 2 of the wake-up rule.
 */
static void pause_between_runs(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	set_cpu_wait(worker, CPU_WAIT_PAUSED);
	wqpool_kick(pool);
	raw_spin_unlock_irq(&pool->lock);
	cond_resched();
	raw_spin_lock_irq(&pool->lock);
	set_cpu_wait(worker, CPU_WAIT_NONE);
}

int wqpool_worker_main(void *arg)
{
	struct wqpool_worker *worker = arg;
	struct wqpool *pool = worker->pool;
	bool may_spin = !(pool->flags & WQPOOL_NO_SPIN);
	struct wqpool_task *task;

	/* The spawner now puts us on the idle stack. */
	complete(worker->started);
	raw_spin_lock_irq(&pool->lock);
	sleep_while_idle(worker);
	while (!worker->retired) {
		if (unlikely(freezing(current)) && !wqpool_advance_awaited_task(pool)) {
			wqpool_wait_for_thaw(pool);
			continue;
		}
		if (may_spin && pool->running && READ_ONCE(pool->fifo.head) &&
		    wqpool_stand_by(worker))
			continue;
		task = wqpool_has_free_slot(pool) ? take_task(pool) : NULL;
		if (!task) {
			worker->sample_ns = 0;
			worker->standby_windows = 0;
			if (!may_spin || !poll_for_work(worker))
				go_idle(worker);
			continue;
		}
		run_task(pool, worker, task);
		if (unlikely(need_resched()) && READ_ONCE(pool->fifo.head))
			pause_between_runs(worker);
	}
	raw_spin_unlock_irq(&pool->lock);
	return 0;
}
