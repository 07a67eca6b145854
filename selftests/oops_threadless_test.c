// SPDX-License-Identifier: GPL-2.0-only
/* A machine on which no thread can be created, from just after the load. */
#include <kselftest_harness.h>

#include "device.h"

#define THREADS_MAX	"/proc/sys/kernel/threads-max"
#define DEFAULT_POOL	POOL "../default/"
#define PUPPET		"/sys/module/wqpool_puppet/parameters/"

FIXTURE(threadless) {
	long long threads_max;
};

/* A new load, because the kworkers of an earlier one would be there to help. */
FIXTURE_SETUP(threadless)
{
	self->threads_max = get_number(THREADS_MAX);
	unload_module("wqpool_puppet");
	unload_module("wqpool_faulty");
	ASSERT_EQ(0, unload_module("wqpool"));
	ASSERT_EQ(0, insert_module(open_module("wqpool"), "capacity=2 min_workers=2"));
}

FIXTURE_TEARDOWN_PARENT(threadless)
{
	set_number(THREADS_MAX, self->threads_max);
	tear_down_device();
}

static void forbid_threads(void)
{
	set_number(THREADS_MAX, 1);
	REQUIRE(fork() < 0);
}

TEST_F_TIMEOUT(threadless, idle_workers_are_reaped, CASE_SECONDS)
{
	forbid_threads();
	set_number(POOL "idle_timeout_ms", 10);
	set_number(POOL "min_workers", 0);
	WAIT_FOR(!get_number(POOL "workers"));
}

TEST_F_TIMEOUT(threadless, used_default_pool_runs_tasks, CASE_SECONDS)
{
	__u64 idle_long_enough;

	load_module("wqpool_puppet");
	ASSERT_EQ(0, write_text(PUPPET "command", "default"));
	WAIT_FOR(get_number(DEFAULT_POOL "completed") == 1);
	idle_long_enough = now_ns() + 2 * get_number(DEFAULT_POOL "idle_timeout_ms") * MS;
	WAIT_FOR(now_ns() > idle_long_enough);

	forbid_threads();
	ASSERT_EQ(0, write_text(PUPPET "command", "default"));
	WAIT_FOR(get_number(DEFAULT_POOL "completed") == 2);
}

TEST_F_TIMEOUT(threadless, oops_is_handled, CASE_SECONDS)
{
	int fd = open_client(0);
	__u32 oops = faulty_type(fd, "oops");

	forbid_threads();
	ASSERT_EQ(0, write_text("/dev/kmsg", "wqpool-test: expect splat: oops_run\n"));
	EXPECT_EQ(-EOWNERDEAD, run(fd, REQUEST(oops)));
	EXPECT_EQ(0, run(fd, REQUEST(type_id(fd, "report"))));

	set_number(THREADS_MAX, self->threads_max);
	WAIT_FOR(get_number(POOL "spawned") == 3);
	close(fd);
}

TEST_HARNESS_MAIN
