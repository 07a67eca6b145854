// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lanes. The pool accepts a lane's tasks at once, and the lane holds them back.
 * Only its front task stands in the pool's queue, and only while the width allows
 * another run. The next joins the tail when that one starts, so lanes take turns.
 *
 * A lane has no lock. While it is in use it belongs to one shard, whose lock guards
 * it, and an idle one goes to the shard of whoever uses it next.
 *
 * ->front:	the oldest pending task: queued, parked, or set aside for a pause
 * ->waiting:	the other pending tasks, or all of them while ->room is 0
 * ->room:	the width, less the runs in ->running
 * ->pins:	callers who have dropped the lock and count on the same shard
 */
#include "pool/accept.h"

#define NO_SHARD (-1)

static_assert(sizeof(struct wqpool_lane) <= 64 && WQPOOL_MAX_WORKERS <= U16_MAX);

struct flush {
	struct wqpool_waiter waiter;
	struct wqpool_lane *lane;
	u64 last;		/* it waits for the tasks up to this number */
	unsigned int left;
};

static struct wqpool_lane_task *to_lane_task(struct wqpool_task *task)
{
	return container_of(task, struct wqpool_lane_task, task);
}

/* Between wqpool_enter() and wqpool_leave(). */
static struct wqpool_shard *lock_lane(struct wqpool_lane *lane) __acquires(&shard->lock)
{
	struct wqpool_shard *shard;
	int index;

	for (;;) {
		index = READ_ONCE(lane->shard);
		shard = index == NO_SHARD ? wqpool_pick_shard(lane->pool, WQPOOL_THIS_CPU) :
					    lane->pool->shards[index];
		wqpool_race_window();
		wqpool_lock_politely(shard);
		/* Pairs with let_go_if_idle(). */
		if (READ_ONCE(lane->shard) == shard->cpu ||
		    cmpxchg_acquire(&lane->shard, NO_SHARD, shard->cpu) == NO_SHARD)
			return shard;
		raw_spin_unlock(&shard->lock);
	}
}

/* The lane may be freed as soon as this is done. */
static void let_go_if_idle(struct wqpool_lane *lane)
{
	if (!lane->nr_pending && hlist_empty(&lane->running) && !lane->pins)
		/* Pairs with lock_lane() and wqpool_lane_destroy(). */
		smp_store_release(&lane->shard, NO_SHARD);
}

static void unlock_lane(struct wqpool_shard *shard, struct wqpool_lane *lane)
	__releases(&shard->lock)
{
	let_go_if_idle(lane);
	wqpool_unlock_shard(shard);
}

/* Tasks that wait only for the front to start. A local pool calls for help by them. */
static __always_inline unsigned int behind_front(const struct wqpool_lane *lane)
{
	return lane->front && !lane->pauses ? min_t(u32, lane->nr_pending, lane->room) - 1 : 0;
}

/* Each change to the pending tasks, the room or the pauses lies between these two. */
static __always_inline void begin_change(struct wqpool_shard *shard, struct wqpool_lane *lane)
{
	WRITE_ONCE(shard->behind, shard->behind - behind_front(lane));
}

static __always_inline void end_change(struct wqpool_shard *shard, struct wqpool_lane *lane)
{
	if (!lane->front && lane->room && !list_empty(&lane->waiting)) {
		lane->front = list_first_entry(&lane->waiting, struct wqpool_lane_task, task.node);
		if (lane->pauses)
			wqpool_set_aside(shard, &lane->front->task);
		else
			wqpool_queue_held(shard, &lane->front->task);
	}
	WRITE_ONCE(shard->behind, shard->behind + behind_front(lane));
}

static void unpin(void *owner)
{
	struct wqpool_lane *lane = owner;

	lane->pins--;
	let_go_if_idle(lane);
}

static __always_inline void append(struct wqpool_shard *shard, struct wqpool_lane *lane,
				   struct wqpool_lane_task *ltask)
{
	ltask->lane = lane;
	ltask->number = shard->accepted;
	begin_change(shard, lane);
	list_add_tail(&ltask->task.node, &lane->waiting);
	lane->nr_pending++;
	end_change(shard, lane);
}

static void join_lane(struct wqpool_shard *shard, struct wqpool_task *task, void *lane)
{
	append(shard, lane, to_lane_task(task));
	unpin(lane);
}

/* The task may free itself, so its run stands for it from here. */
static void leave_lane(struct wqpool_shard *shard, struct wqpool_task *task, struct wqpool_run *run)
{
	struct wqpool_lane_task *ltask = to_lane_task(task);
	struct wqpool_lane *lane = ltask->lane;

	run->owner = lane;
	run->number = ltask->number;
	begin_change(shard, lane);
	if (lane->front == ltask)
		lane->front = NULL;
	lane->nr_pending--;
	if (run->thread) {
		lane->room--;
		hlist_add_head(&run->owner_node, &lane->running);
	}
	end_change(shard, lane);
}

static void end_run(struct wqpool_shard *shard, struct wqpool_run *run, int result)
{
	struct wqpool_lane *lane = run->owner;
	struct hlist_node *next;
	struct flush *flush;
	HLIST_HEAD(flushed);

	/* The lane has been destroyed. */
	if (!lane)
		return;
	if (run->thread) {
		begin_change(shard, lane);
		lane->room++;
		hlist_del(&run->owner_node);
		end_change(shard, lane);
	}
	hlist_for_each_entry_safe(flush, next, &lane->flushes, waiter.node) {
		if (run->number <= flush->last && !--flush->left) {
			hlist_del(&flush->waiter.node);
			hlist_add_head(&flush->waiter.node, &flushed);
		}
	}
	let_go_if_idle(lane);
	if (!hlist_empty(&flushed))
		wqpool_wake_all(&flushed, 0);
}

static const struct wqpool_hooks lane_hooks = {
	.holds = true,
	.accept = join_lane,
	.refuse = unpin,
	.leave = leave_lane,
	.end = end_run,
};

/**
 * wqpool_lane_init() - prepare an empty lane
 * @lane: the lane
 * @pool: where its tasks run
 * @width: the most that run at once, or %WQPOOL_UNLIMITED. 0 gets a warning, and is 1
 *
 * A lane starts its tasks in order, one for each turn that it gets in the pool's
 * queue. With a queue for each CPU, it uses that of the CPU which found it empty.
 * Its tasks count as queued, for the depth and for the pool's flush and drain.
 *
 * Context: Any.
 */
void wqpool_lane_init(struct wqpool_lane *lane, struct wqpool *pool, unsigned int width)
{
	WARN(!width, "wqpool: %s: a lane of width 0\n", pool->name);
	*lane = (struct wqpool_lane){
		.pool = pool,
		.waiting = LIST_HEAD_INIT(lane->waiting),
		.shard = NO_SHARD,
		.room = clamp(width, 1U, WQPOOL_MAX_WORKERS),
	};
}
EXPORT_SYMBOL_GPL(wqpool_lane_init);

static int submit(struct wqpool_lane *lane, struct wqpool_lane_task *ltask, enum wqpool_rules rules,
		  int sleep_state)
{
	struct wqpool_offer offer = {
		.task = &ltask->task,
		.hooks = &lane_hooks,
		.owner = lane,
		.sleep_state = sleep_state,
		.timeout = MAX_SCHEDULE_TIMEOUT,
	};
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = lock_lane(lane);

	lane->pins++;
	return wqpool_submit_and_leave(shard, &offer, rules, flags);
}

/**
 * wqpool_lane_submit() - wqpool_submit() a task, behind the others of a lane
 * @lane: the lane
 * @ltask: the task
 *
 * Context: As wqpool_submit().
 * Return: As wqpool_submit().
 */
int wqpool_lane_submit(struct wqpool_lane *lane, struct wqpool_lane_task *ltask)
{
	might_sleep_if(!(lane->pool->flags & WQPOOL_NONBLOCKING));
	return submit(lane, ltask, RULES_SUBMIT, TASK_UNINTERRUPTIBLE);
}
EXPORT_SYMBOL_GPL(wqpool_lane_submit);

/**
 * wqpool_lane_try_submit() - wqpool_try_submit() a task, behind the others of a lane
 * @lane: the lane
 * @ltask: the task
 *
 * Context: Any but NMI.
 * Return: As wqpool_try_submit().
 */
int wqpool_lane_try_submit(struct wqpool_lane *lane, struct wqpool_lane_task *ltask)
{
	return submit(lane, ltask, RULES_SUBMIT, TASK_RUNNING);
}
EXPORT_SYMBOL_GPL(wqpool_lane_try_submit);

/**
 * wqpool_lane_queue() - wqpool_queue() a task, behind the others of a lane
 * @lane: the lane
 * @ltask: the task, which goes ahead of any for which a submitter still sleeps
 *
 * Context: Any but NMI.
 * Return: As wqpool_queue().
 */
bool wqpool_lane_queue(struct wqpool_lane *lane, struct wqpool_lane_task *ltask)
{
	return !submit(lane, ltask, RULES_QUEUE, TASK_RUNNING);
}
EXPORT_SYMBOL_GPL(wqpool_lane_queue);

/**
 * wqpool_lane_queue_batch() - queue several tasks in one step, whatever the depth
 * @lane: the lane
 * @ltasks: the tasks, in order
 * @count: how many. Only the first %WQPOOL_LANE_BATCH are looked at
 *
 * It stops at a task that is pending or disabled. A pool that its driver or root
 * has closed accepts none, and does not warn. A close does not split a batch whose
 * tasks have all just been initialised.
 *
 * Context: Any but NMI.
 * Return: How many were accepted, from the start of @ltasks.
 */
unsigned int wqpool_lane_queue_batch(struct wqpool_lane *lane,
				     struct wqpool_lane_task *const *ltasks, unsigned int count)
{
	struct wqpool_offer offer = { .hooks = &lane_hooks };
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = lock_lane(lane);
	unsigned int done;

	lane->pins++;
	for (done = 0; done < min(count, WQPOOL_LANE_BATCH); done++) {
		offer.task = &ltasks[done]->task;
		if (claim(shard, &offer, done ? RULES_SEEN_OPEN : RULES_ADMITTED, PHASE_HELD))
			break;
		count_in(shard, offer.task);
		append(shard, lane, ltasks[done]);
	}
	lane->pins--;
	unlock_lane(shard, lane);
	wqpool_leave(flags);
	return done;
}
EXPORT_SYMBOL_GPL(wqpool_lane_queue_batch);

static void pause(struct wqpool_shard *shard, struct wqpool_lane *lane)
{
	if (WARN(lane->pauses == U16_MAX, "wqpool: %s: too many pauses\n", lane->pool->name))
		return;
	begin_change(shard, lane);
	if (!lane->pauses++ && lane->front)
		wqpool_set_aside(shard, &lane->front->task);
	end_change(shard, lane);
}

static void resume(struct wqpool_shard *shard, struct wqpool_lane *lane)
{
	if (WARN(!lane->pauses, "wqpool: %s: a lane is not paused\n", lane->pool->name))
		return;
	begin_change(shard, lane);
	/* Destroy may have queued it already. */
	if (!--lane->pauses && lane->front && task_phase(&lane->front->task) == PHASE_HELD)
		wqpool_queue_held(shard, &lane->front->task);
	end_change(shard, lane);
}

static void call_locked(struct wqpool_lane *lane,
			void (*fn)(struct wqpool_shard *shard, struct wqpool_lane *lane))
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = lock_lane(lane);

	fn(shard, lane);
	unlock_lane(shard, lane);
	wqpool_leave(flags);
}

/**
 * wqpool_lane_pause() - start no more of a lane's tasks until wqpool_lane_resume()
 * @lane: the lane, which goes on accepting tasks
 *
 * Calls nest. Running tasks carry on. Whoever waits for a pending one, by a flush
 * or a drain too, waits for the resume; but wqpool_destroy() lets them all run.
 *
 * Context: Any but NMI.
 */
void wqpool_lane_pause(struct wqpool_lane *lane)
{
	call_locked(lane, pause);
}
EXPORT_SYMBOL_GPL(wqpool_lane_pause);

/**
 * wqpool_lane_resume() - undo one wqpool_lane_pause()
 * @lane: the lane
 *
 * Context: Any but NMI.
 */
void wqpool_lane_resume(struct wqpool_lane *lane)
{
	call_locked(lane, resume);
}
EXPORT_SYMBOL_GPL(wqpool_lane_resume);

static struct wqpool_lane_task *oldest_pending(struct wqpool_lane *lane)
{
	return lane->front ?:
	       list_first_entry_or_null(&lane->waiting, struct wqpool_lane_task, task.node);
}

static struct wqpool_task *awaited_front(void *arg, struct wqpool_shard *shard)
{
	struct flush *flush = arg;
	struct wqpool_lane *lane = flush->lane;

	if (READ_ONCE(lane->shard) != shard->cpu || !lane->front ||
	    lane->front->number > flush->last || task_phase(&lane->front->task) != PHASE_QUEUED)
		return NULL;
	return &lane->front->task;
}

static void wait_for_tasks(struct wqpool_lane *lane, bool pending_too)
{
	struct wqpool_worker *self = wqpool_current_worker();
	int (*fn)(struct wqpool_task *task) = NULL;
	struct flush flush = { .lane = lane };
	struct wqpool_shard *shard;
	struct wqpool_run *run;
	unsigned long flags;
	bool wait;

	might_sleep();
	if (WARN(self && self->run.hooks == &lane_hooks && READ_ONCE(self->run.owner) == lane,
		 "wqpool: %s: a task waits for its own lane\n", lane->pool->name))
		return;
	wqpool_check_reclaim(lane->pool, true);

	flags = wqpool_enter();
	shard = lock_lane(lane);
	hlist_for_each_entry(run, &lane->running, owner_node) {
		fn = READ_ONCE(run->fn);
		flush.last = max(flush.last, run->number);
		flush.left++;
	}
	if (pending_too && lane->nr_pending) {
		fn = oldest_pending(lane)->task.fn;
		flush.last = shard->accepted;
		flush.left += lane->nr_pending;
	}
	wait = flush.left;
	if (wait) {
		wqpool_waiter_init(&flush.waiter, lane->pool);
		flush.waiter.awaited = awaited_front;
		flush.waiter.awaited_arg = &flush;
		hlist_add_head(&flush.waiter.node, &lane->flushes);
	}
	unlock_lane(shard, lane);
	wqpool_leave(flags);

	wqpool_may_wait_for_fn(fn);
	if (wait)
		wqpool_waiter_sleep(&flush.waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
}

/**
 * wqpool_lane_flush() - wait for every run that a lane has accepted so far
 * @lane: the lane, which can be freed afterwards if nobody else uses it
 *
 * One of its own tasks gets a warning, and the call returns.
 *
 * Context: Process context.
 */
void wqpool_lane_flush(struct wqpool_lane *lane)
{
	wait_for_tasks(lane, true);
}
EXPORT_SYMBOL_GPL(wqpool_lane_flush);

/**
 * wqpool_lane_pause_sync() - wqpool_lane_pause(), then wait for its running tasks to end
 * @lane: the lane; if the caller is one of those, it gets a warning and none is waited for
 *
 * Context: Process context.
 */
void wqpool_lane_pause_sync(struct wqpool_lane *lane)
{
	wqpool_lane_pause(lane);
	wait_for_tasks(lane, false);
}
EXPORT_SYMBOL_GPL(wqpool_lane_pause_sync);

/**
 * wqpool_lane_cancel() - wqpool_cancel() every task that a lane has accepted so far
 * @lane: the lane, which goes on accepting tasks
 * @removed: if not %NULL, called for each task that will now never start, oldest
 *	first, in the caller's context and with no lock held. It must not sleep. It
 *	may free the task, unless an earlier run of that is still going on
 *
 * The lane is paused meanwhile, so no task runs after an earlier one was removed.
 * Running ones are asked to stop, and are not waited for.
 *
 * Context: Any but NMI.
 * Return: How many were removed.
 */
unsigned int wqpool_lane_cancel(struct wqpool_lane *lane,
				void (*removed)(struct wqpool_lane_task *ltask))
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = lock_lane(lane);
	struct wqpool_lane_task *ltask;
	u64 last = shard->accepted;
	unsigned int count = 0;
	struct wqpool_run *run;

	/* The pool may be destroyed as soon as the lane's last task is gone. */
	rcu_read_lock();
	lane->pins++;
	pause(shard, lane);
	hlist_for_each_entry(run, &lane->running, owner_node)
		wqpool_interrupt(run);
	while ((ltask = oldest_pending(lane)) && ltask->number <= last) {
		wqpool_remove(shard, &ltask->task, 0);
		count++;
		wqpool_unlock_shard(shard);
		wqpool_leave(flags);
		if (removed)
			removed(ltask);
		flags = wqpool_enter();
		raw_spin_lock(&shard->lock);
	}
	resume(shard, lane);
	lane->pins--;
	unlock_lane(shard, lane);
	wqpool_leave(flags);
	rcu_read_unlock();
	return count;
}
EXPORT_SYMBOL_GPL(wqpool_lane_cancel);

/* Returns false if a task is pending. */
static bool disown_runs(struct wqpool_lane *lane)
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard;
	struct wqpool_run *run;
	bool pending = false;

	/* The pool of an idle lane may be gone. Pairs with let_go_if_idle(). */
	if (smp_load_acquire(&lane->shard) != NO_SHARD) {
		shard = lock_lane(lane);
		pending = lane->nr_pending;
		if (!pending) {
			hlist_for_each_entry(run, &lane->running, owner_node)
				WRITE_ONCE(run->owner, NULL);
			INIT_HLIST_HEAD(&lane->running);
		}
		unlock_lane(shard, lane);
	}
	wqpool_leave(flags);
	return !pending;
}

/**
 * wqpool_lane_destroy() - make a lane safe to free while its last tasks still run
 * @lane: a lane that nobody will use again. A pending task gets a warning, and is cancelled
 *
 * The pool touches a lane after each task's function returns. So a task that drops
 * the last reference to the lane's owner needs this. After a flush, nobody does.
 *
 * Context: Any but NMI.
 */
void wqpool_lane_destroy(struct wqpool_lane *lane)
{
	while (WARN(!disown_runs(lane), "wqpool: a lane is destroyed with tasks pending\n"))
		wqpool_lane_cancel(lane, NULL);
}
EXPORT_SYMBOL_GPL(wqpool_lane_destroy);
