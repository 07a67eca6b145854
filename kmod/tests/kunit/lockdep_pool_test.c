// SPDX-License-Identifier: GPL-2.0-only
/* Lockdep sees a flush, and tells pools apart. */
#include "lockdep.h"

static void flush_under_a_tasks_lock_is_reported(struct kunit *test)
{
	struct probe *innocent = new_probe(test, make_pool(test, NULL));

	wqpool_task_init(&innocent->task, succeed);
	expect_report(test, op_flush, new_probe(test, make_pool(test, NULL)), innocent);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(flush_under_a_tasks_lock_is_reported),
	{}
};

FIXTURE_SUITE("lockdep_pool", cases);
MODULE_DESCRIPTION("Test that lockdep sees flushes of a wqpool");
