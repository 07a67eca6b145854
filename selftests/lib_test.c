// SPDX-License-Identifier: GPL-2.0-only
/* libwqpool, against the real device. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <wqpool.h>

#include "kselftest_harness.h"

constexpr int NR_THREADS = 4;
constexpr int PER_THREAD = 50;

FIXTURE(lib)
{
	struct wqpool_client client;
	struct wqpool_request nop, sleep;
};

FIXTURE_SETUP(lib)
{
	struct wqpool_type_info type;

	ASSERT_EQ(0, wqpool_open(&self->client, 0));
	ASSERT_EQ(0, wqpool_lookup(&self->client, "nop", &type));
	self->nop = (struct wqpool_request){ .type = type.id };
	ASSERT_EQ(0, wqpool_lookup(&self->client, "sleep", &type));
	self->sleep = (struct wqpool_request){ .type = type.id, .args = { WQPOOL_SLEEP_MAX_MS } };
}

FIXTURE_TEARDOWN(lib)
{
	wqpool_close(&self->client);
}

TEST(open_refuses_unknown_flags)
{
	struct wqpool_client client;

	EXPECT_EQ(-EINVAL, wqpool_open(&client, WQPOOL_NONBLOCK << 1));
	EXPECT_EQ(-1, client.fd);
}

TEST(version_has_three_parts)
{
	unsigned int part[3];
	int parts = sscanf(wqpool_version(), "%u.%u.%u", &part[0], &part[1], &part[2]);

	EXPECT_EQ(3, parts);
}

TEST(run_is_one_call)
{
	char out[8] = "";
	struct wqpool_request echo = {
		.in = (uintptr_t)"hello", .in_len = 5,
		.out = (uintptr_t)out, .out_len = sizeof(out),
	};

	EXPECT_EQ(5, wqpool_run("echo", &echo));
	EXPECT_STREQ("hello", out);
	EXPECT_EQ(-ENOENT, wqpool_run("absent", &echo));
	EXPECT_EQ(-EXDEV, wqpool_run("fail", &(struct wqpool_request){ .args = { EXDEV } }));
	/* A task's own EINTR is a result, not a reason to call again. */
	EXPECT_EQ(-EINTR, wqpool_run("fail", &(struct wqpool_request){ .args = { EINTR } }));
}

TEST_F(lib, close_is_final)
{
	int fd = self->client.fd;

	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	wqpool_close(&self->client);
	EXPECT_EQ(-1, fcntl(fd, F_GETFD));
	EXPECT_EQ(-EBADF, wqpool_call(&self->client, &self->nop));
}

TEST_F(lib, lookup_checks_the_length)
{
	char name[WQPOOL_TYPE_NAME_LEN + 1] = "";
	struct wqpool_type_info type;

	memset(name, 'x', WQPOOL_TYPE_NAME_LEN);
	EXPECT_EQ(-ENAMETOOLONG, wqpool_lookup(&self->client, name, &type));
	EXPECT_EQ(-ENOENT, wqpool_lookup(&self->client, name + 1, &type));
}

TEST_F(lib, types_are_listed_once)
{
	struct wqpool_type_info type = {};
	int ret, nops = 0;

	while (!(ret = wqpool_next_type(&self->client, &type)))
		nops += type.id == self->nop.type && !strcmp(type.name, "nop");
	EXPECT_EQ(-ENOENT, ret);
	EXPECT_EQ(1, nops);
}

TEST_F(lib, io_submits_and_collects)
{
	struct wqpool_request requests[] = { self->nop, { .tag = 1 } };
	struct wqpool_completion completions[2];
	struct wqpool_io io;

	wqpool_io_init(&io, requests, 2, completions, 2);
	io.min_completions = 2;
	wqpool_io_set_timeout(&io, 0);
	wqpool_io_set_timeout(&io, WQPOOL_FOREVER);
	ASSERT_EQ(0, wqpool_io(&self->client, &io));
	ASSERT_EQ(2, io.collected);
	EXPECT_EQ(1, completions[0].tag + completions[1].tag);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(completions[i].tag, !!completions[i].result);
}

TEST_F(lib, a_timeout_keeps_what_was_collected)
{
	struct wqpool_request requests[] = { { .tag = 7 }, self->sleep };
	struct wqpool_completion completions[2];

	ASSERT_EQ(2, wqpool_submit(&self->client, requests, 2));
	ASSERT_EQ(1, wqpool_collect(&self->client, completions, 2, 2, 20));
	EXPECT_EQ(7, completions[0].tag);
	EXPECT_EQ(-ETIMEDOUT, wqpool_collect(&self->client, completions, 2, 1, 20));
	EXPECT_EQ(0, wqpool_collect(&self->client, completions, 2, 0, WQPOOL_FOREVER));
}

TEST_F(lib, cancel_by_tag_and_all)
{
	struct wqpool_request requests[] = { self->sleep, self->sleep, self->sleep };
	struct wqpool_completion completions[3];

	requests[1].tag = 9;
	ASSERT_EQ(3, wqpool_submit(&self->client, requests, 3));
	EXPECT_EQ(0, wqpool_cancel(&self->client, 8));
	EXPECT_EQ(1, wqpool_cancel(&self->client, 9));
	ASSERT_EQ(1, wqpool_collect(&self->client, completions, 3, 1, WQPOOL_FOREVER));
	EXPECT_EQ(9, completions[0].tag);
	EXPECT_EQ(-ECANCELED, completions[0].result);
	EXPECT_EQ(2, wqpool_cancel_all(&self->client));
	EXPECT_EQ(2, wqpool_collect(&self->client, completions, 3, 2, WQPOOL_FOREVER));
}

TEST_F(lib, a_full_client_takes_part_of_a_batch)
{
	struct wqpool_request requests[] = { self->sleep, self->sleep };
	struct wqpool_limits limits;

	wqpool_close(&self->client);
	ASSERT_EQ(0, wqpool_open(&self->client, WQPOOL_NONBLOCK));
	ASSERT_EQ(0, wqpool_get_limits(&self->client, &limits));
	for (unsigned int i = 1; i < limits.client_requests; i++)
		ASSERT_EQ(1, wqpool_submit(&self->client, requests, 1));
	EXPECT_EQ(1, wqpool_submit(&self->client, requests, 2));
	EXPECT_EQ(-EAGAIN, wqpool_submit(&self->client, requests, 2));
}

TEST_F(lib, call_takes_nobody_elses_completion)
{
	struct wqpool_completion completion;

	ASSERT_EQ(1, wqpool_submit(&self->client, &self->nop, 1));
	EXPECT_EQ(-EBUSY, wqpool_call(&self->client, &self->nop));
	ASSERT_EQ(1, wqpool_collect(&self->client, &completion, 1, 1, WQPOOL_FOREVER));
	EXPECT_EQ(0, wqpool_call(&self->client, &self->nop));
}

static void interrupt(int signal)
{
}

TEST_F(lib, call_outlasts_signals)
{
	struct itimerval often = { .it_interval.tv_usec = 10000, .it_value.tv_usec = 10000 };
	struct wqpool_completion completion;

	ASSERT_EQ(0, sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, nullptr));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, nullptr));
	self->sleep.args[0] = 200;
	EXPECT_EQ(0, wqpool_call(&self->client, &self->sleep));
	EXPECT_EQ(-EINTR, wqpool_collect(&self->client, &completion, 1, 1, WQPOOL_FOREVER));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &(struct itimerval){}, nullptr));
}

static void *submit_and_collect(void *fixture)
{
	FIXTURE_DATA(lib) * self = fixture;
	struct wqpool_completion completion;
	uintptr_t good = 0;

	for (int i = 0; i < PER_THREAD; i++)
		good += wqpool_submit(&self->client, &self->nop, 1) == 1 &&
			wqpool_collect(&self->client, &completion, 1, 1, WQPOOL_FOREVER) == 1;
	return (void *)good;
}

TEST_F(lib, threads_share_a_client)
{
	pthread_t threads[NR_THREADS];
	void *good;

	for (int i = 0; i < NR_THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], nullptr, submit_and_collect, self));
	for (int i = 0; i < NR_THREADS; i++) {
		ASSERT_EQ(0, pthread_join(threads[i], &good));
		EXPECT_EQ(PER_THREAD, (uintptr_t)good);
	}
	EXPECT_EQ(0, wqpool_call(&self->client, &self->nop));
}

TEST_HARNESS_MAIN
