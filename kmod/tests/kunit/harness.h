/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the pool's suites share.
 *
 * A probe is a task that records its runs and can be held inside its function.
 * An op is one call on a probe or its pool, which a case can make from a thread
 * of its own, from a hard interrupt, or from inside a run. However a case ends,
 * the fixture releases the probes, joins the threads and destroys the pools.
 *
 * The parameter "kind" picks the kind of the pools that a case asks for. With a queue
 * for each CPU, the case and its threads stay on one, so that they meet one queue.
 */
#ifndef WQPOOL_TEST_HARNESS_H
#define WQPOOL_TEST_HARNESS_H

#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/wait.h>
#include <linux/wqpool.h>

#include "compat.h"
#include "../common.h"

#define HOUR_MS		(3600 * MSEC_PER_SEC)
#define HOUR		(3600 * HZ)
#define MAX_POOLS	4

#define AWAIT(test, cond) KUNIT_ASSERT_TRUE(test, eventually(cond))

#define STAT(pool, field) ({			\
	struct wqpool_stats __stats;		\
						\
	wqpool_get_stats(pool, &__stats);	\
	(u64)__stats.field;			\
})

#define EXPECT_STAT(test, pool, field, value) KUNIT_EXPECT_EQ(test, STAT(pool, field), value)
#define AWAIT_STAT(test, pool, field, value) AWAIT(test, STAT(pool, field) == (value))

static char *kind = "single";
module_param(kind, charp, 0444);
MODULE_PARM_DESC(kind, "single, ordered, local or pinned");

#define POOL_KINDS (WQPOOL_ORDERED | WQPOOL_LOCAL | WQPOOL_PINNED)

static inline unsigned int kind_flag(void)
{
	return !strcmp(kind, "ordered") ? WQPOOL_ORDERED : !strcmp(kind, "local") ? WQPOOL_LOCAL :
	       !strcmp(kind, "pinned") ? WQPOOL_PINNED : 0;
}

static inline bool kind_is_per_cpu(void)
{
	return kind_flag() & (WQPOOL_LOCAL | WQPOOL_PINNED);
}

/* How many times over a pool has its min_workers. */
static inline unsigned int nr_reserves(void)
{
	return kind_flag() == WQPOOL_PINNED ? num_online_cpus() : 1;
}

static inline void stay_on_one_queue(struct task_struct *thread)
{
	if (kind_is_per_cpu())
		set_cpus_allowed_ptr(thread, cpumask_of(0));
}

struct fixture {
	struct wqpool *pools[MAX_POOLS];
	struct list_head probes;
	struct list_head calls;
	wait_queue_head_t released;
	atomic_t starts;
	atomic_t running;
	atomic_t peak;
	bool ending;
};

struct probe {
	union {
		struct wqpool_task task;
		struct wqpool_delayed_task dtask;
		struct wqpool_group_task gtask;
		struct wqpool_lane_task ltask;
		struct wqpool_sequence_task stask;
	};
	struct fixture *fixture;
	struct list_head node;
	struct wqpool *pool;

	int permits;			/* runs that may pass the hold */
	long (*body)(struct probe *p);	/* called after the hold */
	void *arg;
	int error;			/* what the task returns */

	atomic_t started;
	atomic_t ended;
	bool reentered;
	/* Of the last run: */
	int order;			/* its place among the case's starts, from 1 */
	long result;			/* of body */
	int cpu;
	struct task_struct *worker;
};

struct call {
	struct list_head node;
	long (*op)(struct probe *p);
	struct probe *probe;
	struct task_struct *thread;
	struct irq_work irq_work;
	struct completion entered;
	struct completion done;
	long result;
};

/* Give something that must not happen the time to happen. */
static inline void settle(void)
{
	msleep(20);
}

static inline void expect_splat(const char *regex)
{
	pr_info("wqpool-test: expect splat: %s\n", regex);
}

/* Pools */

static inline struct wqpool *adopt_pool(struct kunit *test, struct wqpool *pool)
{
	struct fixture *f = test->priv;
	int i = 0;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	while (i < MAX_POOLS && f->pools[i])
		i++;
	KUNIT_ASSERT_LT(test, i, MAX_POOLS);
	f->pools[i] = pool;
	return pool;
}

/* Only a pool of capacity 1 is made ordered. */
static inline struct wqpool *make_pool(struct kunit *test, const struct wqpool_config *config)
{
	struct wqpool_config of_kind = config ? *config : (struct wqpool_config){};

	if (!(of_kind.flags & POOL_KINDS) && (kind_is_per_cpu() || of_kind.capacity == 1))
		of_kind.flags |= kind_flag();
	/* Or else other CPUs would help, and add workers, whenever the host holds this one up. */
	if (kind_flag() == WQPOOL_LOCAL && !(config && (config->flags & POOL_KINDS)))
		of_kind.cpus = of_kind.cpus ?: cpumask_of(0);
	return adopt_pool(test, wqpool_create(config || kind_flag() ? &of_kind : NULL, "kunit"));
}

/* For a case that is about one queue, or one that can be resized, whatever the kind. */
#define new_single_pool(test, ...) \
	adopt_pool(test, wqpool_create(&(struct wqpool_config){ __VA_ARGS__ }, "kunit"))

#define new_pool(test, ...) make_pool(test, &(struct wqpool_config){ __VA_ARGS__ })

static inline void destroy_pool(struct fixture *f, struct wqpool *pool)
{
	for (int i = 0; i < MAX_POOLS; i++)
		if (f->pools[i] == pool)
			f->pools[i] = NULL;
	wqpool_destroy(pool);
}

static inline void drain(struct kunit *test, struct wqpool *pool)
{
	KUNIT_ASSERT_EQ(test, wqpool_drain(pool, PATIENCE), 0);
}

/* Probes */

static inline int starts(struct probe *p)
{
	return atomic_read_acquire(&p->started);
}

static inline int runs(struct probe *p)
{
	return atomic_read_acquire(&p->ended);
}

static inline int peak(struct kunit *test)
{
	struct fixture *f = test->priv;

	return atomic_read(&f->peak);
}

static inline void probe_note_start(struct probe *p)
{
	struct fixture *f = p->fixture;
	int running = atomic_inc_return(&f->running);
	int highest = atomic_read(&f->peak);
	struct task_struct *last = xchg(&p->worker, get_task_struct(current));

	while (running > highest && !atomic_try_cmpxchg(&f->peak, &highest, running))
		;
	if (last)
		put_task_struct(last);
	if (starts(p) != runs(p))
		p->reentered = true;
	p->cpu = raw_smp_processor_id();
	p->order = atomic_inc_return(&f->starts);
}

static inline int probe_run(struct wqpool_task *task)
{
	struct probe *p = container_of(task, struct probe, task);
	struct fixture *f = p->fixture;
	int run;

	probe_note_start(p);
	run = atomic_inc_return(&p->started);
	wait_event_idle(f->released, run <= READ_ONCE(p->permits) || READ_ONCE(f->ending));
	if (p->body && !READ_ONCE(f->ending))
		p->result = p->body(p);
	atomic_dec(&f->running);
	atomic_inc_return_release(&p->ended);
	return p->error;
}

static inline void *zalloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

static inline struct probe *new_probe(struct kunit *test, struct wqpool *pool)
{
	struct probe *p = zalloc(test, sizeof(*p));

	wqpool_task_init(&p->task, probe_run);
	p->fixture = test->priv;
	p->pool = pool;
	p->permits = INT_MAX;
	list_add(&p->node, &p->fixture->probes);
	return p;
}

static inline struct probe *new_delayed(struct kunit *test, struct wqpool *pool)
{
	struct probe *p = new_probe(test, pool);

	wqpool_delayed_init(&p->dtask, probe_run);
	return p;
}

static inline struct probe *permit(struct probe *p, int nr_runs)
{
	WRITE_ONCE(p->permits, nr_runs);
	wake_up_all(&p->fixture->released);
	return p;
}

static inline struct probe *hold(struct probe *p)
{
	return permit(p, 0);
}

static inline void release(struct probe *p)
{
	permit(p, INT_MAX);
}

static inline struct probe *with_body(struct probe *p, long (*body)(struct probe *p), void *arg)
{
	p->body = body;
	p->arg = arg;
	return p;
}

static inline struct probe *enqueue(struct kunit *test, struct probe *p)
{
	KUNIT_ASSERT_TRUE(test, wqpool_queue(p->pool, &p->task));
	return p;
}

static inline struct probe *new_queued(struct kunit *test, struct wqpool *pool)
{
	return enqueue(test, new_probe(test, pool));
}

/* Queue @p and wait until that run has begun. */
static inline struct probe *start(struct kunit *test, struct probe *p)
{
	int before = starts(p);

	enqueue(test, p);
	AWAIT(test, starts(p) > before);
	return p;
}

/* Take one place of the pool's capacity until release(). */
static inline struct probe *occupy(struct kunit *test, struct wqpool *pool)
{
	return start(test, hold(new_probe(test, pool)));
}

/* Let @p go, wait until the pool has done with it, and return its body's result. */
static inline long finish(struct kunit *test, struct probe *p)
{
	release(p);
	AWAIT(test, !wqpool_pending(&p->task) && starts(p) && runs(p) == starts(p));
	wqpool_wait(p->pool, &p->task);
	return p->result;
}

static inline void release_all(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct probe *p;

	list_for_each_entry(p, &f->probes, node)
		release(p);
}

static inline long in_run(struct kunit *test, long (*op)(struct probe *p), struct probe *p)
{
	p->body = op;
	return finish(test, start(test, p));
}

static inline bool has_exited(struct task_struct *thread)
{
	/* The thread changes its flags with plain stores. */
	return data_race(thread->flags) & PF_EXITING;
}

/* Calls from other contexts */

static inline struct call *new_call(struct kunit *test, long (*op)(struct probe *p),
				    struct probe *p)
{
	struct call *call = zalloc(test, sizeof(*call));

	call->op = op;
	call->probe = p;
	init_completion(&call->entered);
	init_completion(&call->done);
	return call;
}

static inline int call_thread(void *data)
{
	struct call *call = data;

	stay_on_one_queue(current);
	allow_signal(SIGUSR1);
	complete_all(&call->entered);
	call->result = call->op(call->probe);
	complete_all(&call->done);
	return 0;
}

static inline struct call *in_thread(struct kunit *test, long (*op)(struct probe *p),
				     struct probe *p)
{
	struct call *call = new_call(test, op, p);
	struct task_struct *thread = kthread_create(call_thread, call, "kunit-call");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	call->thread = get_task_struct(thread);
	list_add(&call->node, &p->fixture->calls);
	wake_up_process(thread);
	wait_for_completion(&call->entered);
	return call;
}

/* Make a call that has to sleep, and wait until it does. */
static inline struct call *blocked(struct kunit *test, long (*op)(struct probe *p), struct probe *p)
{
	struct call *call = in_thread(test, op, p);

	AWAIT(test, !task_is_running(call->thread));
	KUNIT_ASSERT_FALSE(test, completion_done(&call->done));
	return call;
}

static inline bool still_blocked(struct call *call)
{
	settle();
	return !completion_done(&call->done);
}

static inline void interrupt_call(struct call *call)
{
	send_sig(SIGUSR1, call->thread, 1);
}

static inline long result_of(struct kunit *test, struct call *call)
{
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&call->done, PATIENCE), 0);
	return call->result;
}

static inline void call_irq(struct irq_work *work)
{
	struct call *call = container_of(work, struct call, irq_work);

	WARN_ON(!in_hardirq());
	call->result = call->op(call->probe);
	complete(&call->done);
}

static inline long from_irq(struct kunit *test, long (*op)(struct probe *p), struct probe *p)
{
	struct call *call = new_call(test, op, p);

	call->irq_work = IRQ_WORK_INIT_HARD(call_irq);
	irq_work_queue(&call->irq_work);
	irq_work_sync(&call->irq_work);
	return result_of(test, call);
}

/* The fixture */

static inline int fixture_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	INIT_LIST_HEAD(&f->probes);
	INIT_LIST_HEAD(&f->calls);
	init_waitqueue_head(&f->released);
	test->priv = f;
	stay_on_one_queue(current);
	return 0;
}

static inline void fixture_end_pool(struct kunit *test, struct wqpool *pool)
{
	struct wqpool_stats stats;

	KUNIT_EXPECT_EQ(test, wqpool_drain(pool, PATIENCE), 0);
	wqpool_get_stats(pool, &stats);
	KUNIT_EXPECT_EQ(test, stats.busy + stats.queued + stats.waiters, 0);
	KUNIT_EXPECT_EQ(test, stats.submitted, stats.completed + stats.cancelled);
	wqpool_destroy(pool);
}

static inline void fixture_exit(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct call *call;
	struct probe *p;

	if (!f)
		return;
	WRITE_ONCE(f->ending, true);
	wake_up_all(&f->released);
	list_for_each_entry(call, &f->calls, node)
		kthread_stop_put(call->thread);
	for (int i = 0; i < MAX_POOLS; i++)
		if (f->pools[i])
			fixture_end_pool(test, f->pools[i]);
	list_for_each_entry(p, &f->probes, node) {
		KUNIT_EXPECT_FALSE(test, p->reentered);
		if (p->worker)
			put_task_struct(p->worker);
	}
}

/* The runner repeats a suite that is declared with this on each kind of pool. */
#define POOL_SUITE(_name, _cases) FIXTURE_SUITE(_name, _cases)

#define FIXTURE_SUITE(_name, _cases)			\
	static struct kunit_suite pool_suite = {	\
		.name = "wqpool_" _name,		\
		.init = fixture_init,			\
		.exit = fixture_exit,			\
		.test_cases = _cases,			\
	};						\
	MODULE_LICENSE("GPL");				\
	kunit_test_suite(pool_suite)

#endif /* WQPOOL_TEST_HARNESS_H */
