/* SPDX-License-Identifier: GPL-2.0-only */
/* For cases that use two CPUs: the first, and the last, which may be of another node. */
#ifndef WQPOOL_CPUS_H
#define WQPOOL_CPUS_H

#include "ops.h"

#define FIRST	0
#define LAST	((int)cpumask_last(cpu_online_mask))

static inline void move_to(struct kunit *test, int cpu)
{
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
}

/* The case starts on the first. */
static inline void need_two_cpus(struct kunit *test)
{
	if (num_online_cpus() == 1)
		kunit_skip(test, "needs two CPUs");
	move_to(test, FIRST);
}

static inline struct probe *enqueue_on(struct kunit *test, int cpu, struct probe *p)
{
	KUNIT_ASSERT_TRUE(test, wqpool_queue_on(p->pool, cpu, &p->task));
	return p;
}

static inline struct probe *occupy_on(struct kunit *test, int cpu, struct wqpool *pool)
{
	struct probe *p = enqueue_on(test, cpu, hold(new_probe(test, pool)));

	AWAIT(test, starts(p));
	return p;
}

static inline long op_submit_on_last(struct probe *p)
{
	set_cpus_allowed_ptr(current, cpumask_of(LAST));
	return op_submit(p);
}

/* Queue itself for as long as the probe in its arg has not run. */
static inline long op_queue_until(struct probe *p)
{
	return runs(p->arg) || op_queue(p);
}

/* Keep the CPU until the probe in its arg has run. */
static inline long op_spin_until(struct probe *p)
{
	while (!runs(p->arg) && !READ_ONCE(p->fixture->ending))
		cond_resched();
	return 0;
}

#endif /* WQPOOL_CPUS_H */
