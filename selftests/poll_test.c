// SPDX-License-Identifier: GPL-2.0-only
/* poll(), and level- and edge-triggered epoll. */
#include <sys/epoll.h>

#include "fixture.h"

static int watch(int fd, __u32 events)
{
	int epoll = epoll_create1(0);

	REQUIRE(!epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = events }));
	return epoll;
}

static __u32 next_events(int epoll, int timeout_ms)
{
	struct epoll_event event = {};

	REQUIRE(epoll_wait(epoll, &event, 1, timeout_ms) >= 0);
	return event.events;
}

TEST_F(dev, new_client_is_only_writable)
{
	EXPECT_EQ(POLLOUT, poll_for(self->fd, POLLIN | POLLOUT, 0));
}

TEST_F(dev, completion_wakes_a_reader)
{
	struct sleeper sleeper;

	hold_pool(self->fd, 0);
	sleep_in_poll(&sleeper, self->fd, POLLIN);
	release_pool(self->fd);
	EXPECT_EQ(POLLIN, result_of(&sleeper));
}

TEST_F(dev, room_wakes_a_writer)
{
	struct sleeper sleeper;

	hold_pool(self->fd, 0);
	sleep_in_poll(&sleeper, self->fd, POLLOUT);
	release_pool(self->fd);
	EXPECT_EQ(POLLOUT, result_of(&sleeper));
}

TEST_F(dev, reopening_the_pool_wakes_a_writer)
{
	struct sleeper sleeper;

	set_number(POOL "closed", 1);
	sleep_in_poll(&sleeper, self->fd, POLLOUT);
	set_number(POOL "closed", 0);
	EXPECT_EQ(POLLOUT, result_of(&sleeper));
}

TEST_F(dev, another_clients_collection_wakes_a_writer)
{
	int other = open_client(0);
	struct sleeper sleeper;

	set_number(PARAMETERS "user_requests", 1);
	submit(other, REQUEST(types.nop), 1);
	sleep_in_poll(&sleeper, self->fd, POLLOUT);
	collect(other);
	EXPECT_EQ(POLLOUT, result_of(&sleeper));
}

static void *await_room(void *arg)
{
	struct sleeper *sleeper = arg;

	sleeper->tid = gettid();
	sleeper->result = next_events(sleeper->fd, -1);
	return nullptr;
}

TEST_F(dev, refund_wakes_the_exclusive_waiter_of_each_client)
{
	struct sleeper sleepers[2] = {};

	set_number(PARAMETERS "user_requests", 1);
	submit(self->fd, REQUEST(types.nop), 1);
	for (int i = 0; i < 2; i++) {
		sleepers[i].fd = watch(open_client(0), EPOLLOUT | EPOLLEXCLUSIVE);
		ASSERT_EQ(0,
			  pthread_create(&sleepers[i].thread, nullptr, await_room, &sleepers[i]));
		WAIT_FOR(sleepers[i].tid && is_asleep(sleepers[i].tid));
	}
	collect(self->fd);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(EPOLLOUT, result_of(&sleepers[i]));
}

TEST_F(dev, raising_the_quota_wakes_a_writer)
{
	struct sleeper sleeper;

	set_number(PARAMETERS "user_requests", 1);
	submit(self->fd, REQUEST(0), 1);
	sleep_in_poll(&sleeper, self->fd, POLLOUT);
	set_number(PARAMETERS "user_requests", 2);
	EXPECT_EQ(POLLOUT, result_of(&sleeper));
}

TEST_F(dev, level_lasts_until_the_last_collection)
{
	int epoll = watch(self->fd, EPOLLIN);

	submit(self->fd, REQUEST(types.nop), 2);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(EPOLLIN, next_events(epoll, -1));
		EXPECT_EQ(EPOLLIN, next_events(epoll, 0));
		collect(self->fd);
	}
	EXPECT_EQ(0, next_events(epoll, 0));
}

TEST_F(dev, each_completion_is_an_edge)
{
	int epoll = watch(self->fd, EPOLLIN | EPOLLET);

	for (int i = 0; i < 4; i++) {
		submit(self->fd, REQUEST(i % 2 ? 0 : types.nop), 1);
		EXPECT_EQ(EPOLLIN, next_events(epoll, -1));
		EXPECT_EQ(0, next_events(epoll, 0));
	}
}

/* Another thread may have found nothing, and gone to sleep, while the completion was out. */
TEST_F(dev, completion_that_is_put_back_is_an_edge)
{
	struct wqpool_completion blank = {};
	struct wqpool_io io = io_of(nullptr, 0, read_only_copy(&blank, sizeof(blank)), 1);
	int epoll = watch(self->fd, EPOLLIN | EPOLLET);

	submit(self->fd, REQUEST(0), 1);
	EXPECT_EQ(EPOLLIN, next_events(epoll, -1));
	EXPECT_EQ(-EFAULT, do_io(self->fd, &io));
	EXPECT_EQ(EPOLLIN, next_events(epoll, 0));
}

TEST_F(dev, room_is_an_edge)
{
	int epoll;

	hold_pool(self->fd, 0);
	epoll = watch(self->fd, EPOLLOUT | EPOLLET);
	EXPECT_EQ(0, next_events(epoll, 0));
	release_pool(self->fd);
	EXPECT_EQ(EPOLLOUT, next_events(epoll, -1));
	EXPECT_EQ(0, next_events(epoll, 0));
}

TEST_F(dev, refund_after_a_refusal_is_an_edge)
{
	char in[8] = "", out[8];
	int other = open_client(0), epoll;

	set_number(PARAMETERS "user_bytes", 20);
	submit(other, ECHO(in, out), 1);
	epoll = watch(self->fd, EPOLLOUT | EPOLLET);
	next_events(epoll, 0);
	EXPECT_EQ(-EDQUOT, try_submit(self->fd, ECHO(in, out)));
	collect(other);
	EXPECT_EQ(EPOLLOUT, next_events(epoll, -1));
}

TEST_F(dev, edge_triggered_loop_never_stalls)
{
	static struct wqpool_completion completions[500];
	struct wqpool_io io = io_of(copies_of(REQUEST(types.nop), 500), 500, completions, 500);
	int fd = open_client(O_NONBLOCK), epoll = watch(fd, EPOLLIN | EPOLLOUT | EPOLLET), err;

	set_room(2, 1);
	io.min_completions = 0;
	while (io.collected < 500) {
		next_events(epoll, -1);
		err = do_io(fd, &io);
		ASSERT_EQ(io.submitted < 500 ? -EAGAIN : 0, err);
	}
}

TEST_HARNESS_MAIN
