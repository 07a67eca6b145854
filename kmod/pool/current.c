// SPDX-License-Identifier: GPL-2.0-only
/* What a task can ask about its own run. */
#include "internal.h"

/* Every worker's thread function, by which wqpool_current_worker() knows one. */
int wqpool_worker_entry(void *worker)
{
	return ((struct wqpool_worker *)worker)->main(worker);
}

struct wqpool_worker *wqpool_current_worker(void)
{
	if (!in_task() || !(current->flags & PF_KTHREAD) ||
	    kthread_func(current) != wqpool_worker_entry)
		return NULL;
	return kthread_data(current);
}

/**
 * wqpool_current() - the pool whose task is calling
 *
 * Context: Any.
 * Return: The pool, or %NULL outside a task or in an interrupt.
 */
struct wqpool *wqpool_current(void)
{
	struct wqpool_worker *worker = wqpool_current_worker();

	return worker ? worker->pool : NULL;
}
EXPORT_SYMBOL_GPL(wqpool_current);

/**
 * wqpool_current_task() - the task that is calling
 *
 * Context: Any.
 * Return: Its address, or %NULL outside a task or in an interrupt.
 */
struct wqpool_task *wqpool_current_task(void)
{
	struct wqpool_worker *worker = wqpool_current_worker();

	return worker ? READ_ONCE(worker->run.task) : NULL;
}
EXPORT_SYMBOL_GPL(wqpool_current_task);

/**
 * wqpool_worker_data() - the state of the worker that runs the calling task
 *
 * No other task uses it until this run ends, even if the run sleeps.
 *
 * Context: Any.
 * Return: What &wqpool_config.worker_init returned for this worker. %NULL without
 * that, outside a task or in an interrupt.
 */
void *wqpool_worker_data(void)
{
	struct wqpool_worker *worker = wqpool_current_worker();

	return worker ? worker->data : NULL;
}
EXPORT_SYMBOL_GPL(wqpool_worker_data);

/**
 * wqpool_cancelled() - has the calling task been cancelled since this run began?
 *
 * Context: Any.
 * Return: %true if so; %false outside a task.
 */
bool wqpool_cancelled(void)
{
	struct wqpool_worker *worker = wqpool_current_worker();

	return worker && READ_ONCE(worker->run.interrupted);
}
EXPORT_SYMBOL_GPL(wqpool_cancelled);

/**
 * wqpool_usleep() - sleep until the time is up or the calling task is cancelled
 * @usecs: microseconds
 *
 * The task keeps its share of the pool's capacity while it sleeps.
 *
 * Context: Process context. Outside a task it is a plain sleep.
 * Return: 0, or %-ECANCELED.
 */
int wqpool_usleep(u64 usecs)
{
	struct wqpool_worker *worker = wqpool_current_worker();
	ktime_t until = ktime_add_us(ktime_get(), min_t(u64, usecs, KTIME_MAX / 2 / NSEC_PER_USEC));
	bool cancelled;

	might_sleep();
	if (worker)
		WRITE_ONCE(worker->run.napping, true);
	do {
		/* Pairs with wqpool_interrupt(). */
		set_current_state(TASK_IDLE);
		cancelled = worker && READ_ONCE(worker->run.interrupted);
	} while (!cancelled &&
		 schedule_hrtimeout_range(&until, current->timer_slack_ns, HRTIMER_MODE_ABS));
	__set_current_state(TASK_RUNNING);
	if (worker)
		WRITE_ONCE(worker->run.napping, false);
	return cancelled ? -ECANCELED : 0;
}
EXPORT_SYMBOL_GPL(wqpool_usleep);

/**
 * wqpool_msleep() - wqpool_usleep() in milliseconds
 * @msecs: milliseconds
 *
 * Context: Process context.
 * Return: 0, or %-ECANCELED.
 */
int wqpool_msleep(unsigned int msecs)
{
	return wqpool_usleep((u64)msecs * USEC_PER_MSEC);
}
EXPORT_SYMBOL_GPL(wqpool_msleep);

struct wqpool_label *wqpool_label(const void *fn, const char *what, pid_t client)
{
	struct wqpool_worker *worker = kthread_data(current);
	struct wqpool_label *label = &worker->run.label;

	WRITE_ONCE(label->fn, fn);
	WRITE_ONCE(label->client, client);
	/* Pairs with whoever reads the label. */
	smp_store_release(&label->what, what);
	return label;
}

/* The function to name for @run. */
const void *wqpool_shown_fn(struct wqpool_run *run)
{
	return READ_ONCE(run->label.fn) ?: (const void *)READ_ONCE(run->fn);
}

/* Let a run that has started, and cannot end meanwhile, know that it is no longer wanted. */
void wqpool_interrupt(struct wqpool_run *run)
{
	/* Pairs with set_current_state() in wqpool_usleep(). */
	smp_store_mb(run->interrupted, true);
	if (READ_ONCE(run->napping))
		wake_up_process(run->thread);
}
