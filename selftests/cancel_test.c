// SPDX-License-Identifier: GPL-2.0-only
/* Cancelling by tag, and by being killed. */
#include "fixture.h"

TEST_F(dev, queued_request_is_removed)
{
	struct wqpool_completion completion;
	struct wqpool_cancel cancel;

	hold_pool(self->fd, 8);
	submit(self->fd, REQUEST(types.nop, .tag = 1), 3);
	cancel = cancel_tag(self->fd, 2);
	EXPECT_EQ(1, cancel.removed);
	EXPECT_EQ(0, cancel.signalled);
	completion = collect(self->fd);
	EXPECT_EQ(2, completion.tag);
	EXPECT_EQ(-ECANCELED, completion.result);
	EXPECT_EQ(3, fdinfo(self->fd, "unfinished"));
}

TEST_F(dev, running_sleep_is_woken)
{
	hold_pool(self->fd, 0);
	release_pool(self->fd);
	EXPECT_EQ(-ECANCELED, collect(self->fd).result);
	EXPECT_EQ(0, run(self->fd, REQUEST(types.sleep, .args = { 1 })));
}

TEST_F(dev, running_task_may_ignore_it)
{
	submit(self->fd, REQUEST(faulty_type(self->fd, "stubborn")), 1);
	wait_until_busy(1);
	EXPECT_EQ(1, cancel_tag(self->fd, 0).signalled);
	EXPECT_EQ(1, cancel_tag(self->fd, 0).signalled);
	set_number(STUBBORN_HOLD, 0);
	EXPECT_EQ(0, collect(self->fd).result);
}

TEST_F(dev, finished_request_keeps_its_result)
{
	struct wqpool_cancel cancel;

	submit(self->fd, REQUEST(types.nop), 1);
	poll_for(self->fd, POLLIN, -1);
	cancel = cancel_tag(self->fd, 0);
	EXPECT_EQ(0, cancel.removed + cancel.signalled);
	EXPECT_EQ(0, collect(self->fd).result);
}

TEST_F(dev, every_request_with_the_tag_goes)
{
	const __u64 tags[] = { 0, 1ULL << 32, ~0ULL };

	hold_pool(self->fd, 100);
	for (int i = 0; i < 30; i++)
		submit(self->fd, HELD(.tag = tags[i % 3]), 1);
	for (int i = 0; i < 3; i++) {
		submit(self->fd, HELD(.tag = tags[i]), 1);
		EXPECT_EQ(11, cancel_tag(self->fd, tags[i]).removed);
	}
}

TEST_F(dev, request_that_starts_during_the_cancel_is_counted)
{
	for (int round = 0; round < 200; round++) {
		struct wqpool_cancel cancel;

		submit(self->fd, HELD(), 3);
		cancel = cancel_all(self->fd);
		ASSERT_EQ(3, cancel.removed + cancel.signalled);
		for (int i = 0; i < 3; i++)
			ASSERT_EQ(-ECANCELED, collect(self->fd).result);
	}
}

TEST_F(dev, all_means_all_of_one_client)
{
	int other = open_client(0);
	struct wqpool_cancel cancel;

	submit(self->fd, HELD(), 100);
	wait_until_busy(4);
	submit(other, HELD(), 1);
	cancel = cancel_all(self->fd);
	EXPECT_EQ(96, cancel.removed);
	EXPECT_EQ(4, cancel.signalled);
	EXPECT_EQ(100, collect_each_once(self->fd, 100, -ECANCELED));
	EXPECT_EQ(1, fdinfo(other, "unfinished"));
}

TEST_F(dev, removal_makes_room_for_a_sleeper)
{
	struct sleeper sleeper;

	hold_pool(self->fd, 1);
	submit(self->fd, HELD(.tag = 1), 1);
	sleep_in_submit(&sleeper, self->fd);
	cancel_tag(self->fd, 1);
	EXPECT_EQ(0, result_of(&sleeper));
}

TEST_F(dev, race_with_the_workers_counts_right)
{
	for (int round = 0; round < 30; round++) {
		__u32 removed;

		submit(self->fd, REQUEST(types.nop), 40);
		removed = cancel_all(self->fd).removed;
		ASSERT_EQ(removed, collect_each_once(self->fd, 40, -ECANCELED));
	}
}

static char input[64 * KIB], output[64 * KIB];

static void call_open(int fd)
{
	fd = open_client(0);
	submit(fd, HELD(), 8);
	close(fd);
}

static void call_submit(int fd)
{
	submit(fd, HELD(BUFFER(in, input)), 64);
}

static void call_submit_files(int fd)
{
	submit(fd, REQUEST(type_id(fd, "hash"), BUFFER(out, output), .flags = WQPOOL_REQUEST_FILE,
			   .fd = file_with("data")), 16);
}

static void call_collect(int fd)
{
	submit(fd, REQUEST(types.nop), 200);
	collect_each_once(fd, 200, 0);
}

static void call_both(int fd)
{
	run(fd, ECHO(input, output));
}

static void call_cancel(int fd)
{
	submit(fd, HELD(), 16);
	cancel_tag(fd, 9);
	cancel_all(fd);
}

static void call_poll(int fd)
{
	submit(fd, REQUEST(types.spin, .args = { 500 }), 1);
	poll_for(fd, POLLIN, -1);
	collect(fd);
}

static void call_queries(int fd)
{
	struct wqpool_type_info info = type_info(fd, "nop");

	command(fd, WQPOOL_IOC_LIST, &info);
	limits_of(fd);
}

static void call_autoload(int fd)
{
	struct wqpool_type_info info;

	lookup(fd, "absent", &info);
}

/* The victim's own timer kills it, which a busy parent could not do so evenly. */
static void be_killed_in(void (*call)(int fd), __u32 after_ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec when = { .it_value.tv_nsec = 1 + after_ns };
	int fd = open_client(0);
	timer_t timer;

	submit(fd, HELD(BUFFER(in, input)), 1);
	REQUIRE(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	REQUIRE(!timer_settime(timer, 0, &when, nullptr));
	for (;;)
		call(fd);
}

FIXTURE(killed) {
	int fd;
};

FIXTURE_VARIANT(killed) {
	void (*call)(int fd);
	unsigned int rounds;
};

FIXTURE_VARIANT_ADD(killed, in_open) { call_open, 12 };
FIXTURE_VARIANT_ADD(killed, in_submit) { call_submit, 12 };
FIXTURE_VARIANT_ADD(killed, in_submit_files) { call_submit_files, 12 };
FIXTURE_VARIANT_ADD(killed, in_collect) { call_collect, 12 };
FIXTURE_VARIANT_ADD(killed, in_both) { call_both, 12 };
FIXTURE_VARIANT_ADD(killed, in_cancel) { call_cancel, 12 };
FIXTURE_VARIANT_ADD(killed, in_poll) { call_poll, 8 };
FIXTURE_VARIANT_ADD(killed, in_queries) { call_queries, 8 };
FIXTURE_VARIANT_ADD(killed, in_autoload) { call_autoload, 3 };

FIXTURE_SETUP(killed)
{
	self->fd = set_up_device();
}

FIXTURE_TEARDOWN_PARENT(killed)
{
	tear_down_device();
}

TEST_F_TIMEOUT(killed, leaves_nothing, LONG_CASE_SECONDS)
{
	seed_random(0);
	type_id(self->fd, "hash");
	set_room(3, 30);
	for (unsigned int round = 0; round < variant->rounds; round++) {
		__u32 after_ns = below(MS << below(6));
		pid_t victim = fork();

		if (!victim)
			be_killed_in(variant->call, after_ns);
		ASSERT_EQ(SIGKILL, status_of(victim));
		WAIT_FOR(!fdinfo(self->fd, "user-requests"));
		ASSERT_EQ(0, fdinfo(self->fd, "user-bytes"));
	}
}

TEST_HARNESS_MAIN
