/* SPDX-License-Identifier: GPL-2.0-only */
/* A task's state, and how a layer above the core hears what becomes of a task. */
#ifndef WQPOOL_TASK_H
#define WQPOOL_TASK_H

#include <linux/wqpool.h>

struct wqpool_shard;

/*
 * task->state holds, from the lowest bit:
 *
 *  - the phase;
 *  - the disable depth, which only an idle task has;
 *  - the home: the id of the shard that it was last queued on, or 0.
 *
 * A pending task's state and other fields change under its home's lock only.
 * "Running" is not a phase, because a task may free itself.
 */
enum wqpool_phase {
	PHASE_IDLE,	/* not pending, though it may be running */
	PHASE_QUEUED,
	PHASE_POSTED,	/* in the queue or in a batch; nobody waits for it or cancels it */
	PHASE_PARKED,	/* on the worker on which its last run goes on */
	PHASE_HELD,	/* accepted, and kept by a layer above on a list other than the queue */
	PHASE_RESERVED,	/* pending, and a layer above will have it accepted */
	PHASE_STAND_IN,	/* not a task: it marks a sleeping submitter's position in the queue */
};

#define STATE_PHASE	GENMASK_ULL(2, 0)
#define STATE_DEPTH	GENMASK_ULL(23, 3)
#define STATE_SHARD	GENMASK_ULL(39, 24)
#define STATE_POOL	GENMASK_ULL(62, 40)
#define STATE_DISABLED	BIT_ULL(3)	/* one level of the depth */

static inline enum wqpool_phase state_phase(s64 state)
{
	return state & STATE_PHASE;
}

static inline enum wqpool_phase task_phase(const struct wqpool_task *task)
{
	return state_phase(atomic64_read(&task->state));
}

static inline s64 state_home(s64 state)
{
	return state & (STATE_POOL | STATE_SHARD);
}

/* What a run really does and for which process, for the stall report and procfs. */
struct wqpool_label {
	const void *fn;
	const char *what;
	pid_t client;
};

static inline void wqpool_unlabel(struct wqpool_label *label)
{
	WRITE_ONCE(label->fn, NULL);
	WRITE_ONCE(label->what, NULL);
}

/* One run of a task. Once it has started the task may be freed, and is only an address. */
struct wqpool_run {
	struct wqpool_task *task;
	int (*fn)(struct wqpool_task *task);
	const struct wqpool_hooks *hooks;
	struct task_struct *thread;	/* NULL if the run was cancelled before it started */
	bool interrupted;		/* see wqpool_cancelled() */
	bool napping;			/* in wqpool_usleep() */
	struct wqpool_label label;
	/* For the hooks, from ->leave() to ->end(). */
	void *owner;
	struct hlist_node owner_node;
	u64 number;
};

/**
 * struct wqpool_hooks - what a layer above hears of a run that it submitted
 * @holds: the run is accepted in %PHASE_HELD, and @accept must put its node on a list
 * @accept: the run has been accepted
 * @refuse: the submit has failed instead
 * @leave: it is about to start or to be cancelled. The last chance to touch the task
 * @end: it has ended with @result, which is %-EOWNERDEAD for an oops and
 *	%-ECANCELED if it never started. Nobody has been woken for it yet
 * @oopsed: it has ended in an oops. Called in process context, with no lock held
 * @unreserve: give up a task in %PHASE_RESERVED. Returns false if the task is
 *	being accepted on another CPU
 *
 * Each is optional. All but @oopsed run under the shard's lock.
 */
struct wqpool_hooks {
	bool holds;
	void (*accept)(struct wqpool_shard *shard, struct wqpool_task *task, void *owner);
	void (*refuse)(void *owner);
	void (*leave)(struct wqpool_shard *shard, struct wqpool_task *task, struct wqpool_run *run);
	void (*end)(struct wqpool_shard *shard, struct wqpool_run *run, int result);
	void (*oopsed)(struct wqpool_task *task);
	bool (*unreserve)(struct wqpool_task *task);
};

#endif /* WQPOOL_TASK_H */
