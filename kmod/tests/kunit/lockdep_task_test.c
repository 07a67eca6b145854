// SPDX-License-Identifier: GPL-2.0-only
/* Lockdep sees a wait for a task, and tells task functions apart. */
#include "lockdep.h"

static void cancel_sync_under_the_tasks_lock_is_reported(struct kunit *test)
{
	struct wqpool *pool = make_pool(test, NULL);
	struct probe *innocent = new_probe(test, pool);

	wqpool_task_init(&innocent->task, succeed);
	expect_report(test, op_cancel_sync, new_probe(test, pool), innocent);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(cancel_sync_under_the_tasks_lock_is_reported),
	{}
};

FIXTURE_SUITE("lockdep_task", cases);
MODULE_DESCRIPTION("Test that lockdep sees waits for a wqpool task");
