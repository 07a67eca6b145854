/* SPDX-License-Identifier: GPL-2.0-only */
/* Lockdep reports once in a boot, so each kind of wait has a suite of its own. */
#ifndef WQPOOL_TEST_LOCKDEP_H
#define WQPOOL_TEST_LOCKDEP_H

#include <linux/debug_locks.h>
#include <linux/mutex.h>

#include "ops.h"

static DEFINE_MUTEX(driver_lock);

static inline long op_take_lock(struct probe *p)
{
	mutex_lock(&driver_lock);
	mutex_unlock(&driver_lock);
	return 0;
}

static inline void under_lock(long (*op)(struct probe *p), struct probe *p)
{
	mutex_lock(&driver_lock);
	op(p);
	mutex_unlock(&driver_lock);
}

/*
 * Once @guilty has run and taken the lock, @op under that lock must be reported
 * for it, though nothing deadlocks, and must not be for @innocent.
 */
static inline void expect_report(struct kunit *test, long (*op)(struct probe *p),
				 struct probe *guilty, struct probe *innocent)
{
	if (!IS_ENABLED(CONFIG_PROVE_LOCKING))
		kunit_skip(test, "needs CONFIG_PROVE_LOCKING");

	in_run(test, op_take_lock, guilty);
	op_wait(enqueue(test, innocent));
	under_lock(op, innocent);
	KUNIT_ASSERT_TRUE(test, debug_locks);

	expect_splat("possible circular locking dependency");
	under_lock(op, guilty);
	KUNIT_EXPECT_FALSE(test, debug_locks);
}

#endif /* WQPOOL_TEST_LOCKDEP_H */
