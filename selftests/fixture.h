/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixture "dev", whose every case ends with a check that nothing is left, and sleepers. */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include <kselftest_harness.h>

#include "device.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT CASE_SECONDS
constexpr int LONG_CASE_SECONDS = 280;

FIXTURE(dev) {
	int fd;
};

FIXTURE_SETUP(dev)
{
	self->fd = set_up_device();
}

FIXTURE_TEARDOWN_PARENT(dev)
{
	tear_down_device();
}

/* A suite with a fixture of its own would otherwise be warned that these are unused. */
static inline void use_dev_fixture(void)
{
	(void)dev_setup;
	(void)dev_teardown;
}

/* A thread that makes one call: poll() if @events is set, and otherwise @io. */
struct sleeper {
	int fd;
	short events;
	struct wqpool_io io;
	struct wqpool_request request;
	struct wqpool_completion completions[4];
	pthread_t thread;
	atomic_int tid;
	int result;
};

static inline void *sleeper_main(void *arg)
{
	struct sleeper *sleeper = arg;

	sleeper->tid = gettid();
	sleeper->result = sleeper->events ? poll_for(sleeper->fd, sleeper->events, -1) :
					    do_io(sleeper->fd, &sleeper->io);
	return nullptr;
}

static inline void start_sleeper(struct sleeper *sleeper)
{
	REQUIRE(!pthread_create(&sleeper->thread, nullptr, sleeper_main, sleeper));
	WAIT_FOR(sleeper->tid && is_asleep(sleeper->tid));
}

static inline void sleep_in_submit(struct sleeper *sleeper, int fd)
{
	*sleeper = (struct sleeper){ .fd = fd, .request.type = types.nop };
	sleeper->io = io_of(&sleeper->request, 1, nullptr, 0);
	start_sleeper(sleeper);
}

static inline void sleep_in_collect(struct sleeper *sleeper, int fd, unsigned int count)
{
	*sleeper = (struct sleeper){ .fd = fd };
	sleeper->io = io_of(nullptr, 0, sleeper->completions, count);
	start_sleeper(sleeper);
}

static inline void sleep_in_poll(struct sleeper *sleeper, int fd, short events)
{
	*sleeper = (struct sleeper){ .fd = fd, .events = events };
	start_sleeper(sleeper);
}

static inline int result_of(struct sleeper *sleeper)
{
	REQUIRE(!pthread_join(sleeper->thread, nullptr));
	return sleeper->result;
}

constexpr int HOLDER_TAG = 1000000;

/* Let one request run at a time, and hold that place. The client has room for @queue_depth more. */
static inline void hold_pool(int fd, unsigned int queue_depth)
{
	set_room(1, queue_depth);
	submit(fd, HELD(.tag = HOLDER_TAG), 1);
	wait_until_busy(1);
}

static inline void release_pool(int fd)
{
	REQUIRE_EQ(cancel_tag(fd, HOLDER_TAG).signalled, 1);
}

#endif /* SELFTESTS_FIXTURE_H */
