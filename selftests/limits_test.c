// SPDX-License-Identifier: GPL-2.0-only
/* Each limit, at it and one past it, and what requests cost in memory. */
#include "fixture.h"

/* A cgroup is charged ahead, by up to 256 KiB on each CPU. */
constexpr int CGROUP_SLACK = 3 * MIB;

static char input[MIB + 1], output[MIB + 1];

static struct wqpool_request sized(__u32 type, __u32 in_len, __u32 out_len)
{
	return *REQUEST(type, .in = (uintptr_t)input, .in_len = in_len,
			.out = (uintptr_t)output, .out_len = out_len);
}

static int run_sized(int fd, __u32 type, __u32 in_len, __u32 out_len)
{
	struct wqpool_request request = sized(type, in_len, out_len);

	return run(fd, &request);
}

TEST_F(dev, capacity)
{
	set_room(3, 8);
	submit(self->fd, HELD(), 2);
	submit(open_client(0), HELD(), 2);
	wait_until_busy(3);
	EXPECT_EQ(1, get_number(POOL "queued"));
}

TEST_F(dev, requests_of_a_client)
{
	set_room(2, 40);
	for (int client = 0; client < 2; client++) {
		int fd = open_client(O_NONBLOCK);

		submit(fd, HELD(), 42);
		EXPECT_EQ(-EAGAIN, try_submit(fd, HELD()));
	}
}

TEST_F(dev, shrinking_below_what_a_client_has)
{
	int fd = open_client(O_NONBLOCK);

	submit(fd, HELD(), 10);
	set_room(1, 1);
	EXPECT_EQ(-EAGAIN, try_submit(fd, HELD()));
}

TEST_F(dev, unlimited_depth_does_not_wrap)
{
	ASSERT_EQ(0, write_text(POOL "queue_depth", "unlimited"));
	EXPECT_GE(limits_of(self->fd).client_requests, 1U << 20);
	EXPECT_EQ(0, run(self->fd, REQUEST(types.nop)));
}

TEST_F(dev, max_waiters)
{
	struct sleeper sleepers[2];

	set_number(POOL "max_waiters", 2);
	hold_pool(self->fd, 0);
	for (int i = 0; i < 2; i++)
		sleep_in_submit(&sleepers[i], self->fd);
	EXPECT_EQ(-EAGAIN, try_submit(self->fd, REQUEST(types.nop)));
	release_pool(self->fd);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(0, result_of(&sleepers[i]));
}

/* The calls start at their last element, so that they cost no more than one request. */
TEST_F(dev, requests_in_a_call)
{
	__u32 max = limits_of(self->fd).max_batch;
	struct wqpool_request *requests = calloc(max + 1, sizeof(*requests));
	struct wqpool_io io = io_of(requests, max + 1, nullptr, 0);

	requests[max - 1] = *REQUEST(types.nop, .tag = 7);
	io.submitted = max - 1;
	EXPECT_EQ(-EINVAL, do_io(self->fd, &io));
	io.nr_requests = max;
	ASSERT_EQ(0, do_io(self->fd, &io));
	EXPECT_EQ(7, collect(self->fd).tag);
}

TEST_F(dev, completions_in_a_call)
{
	__u32 max = limits_of(self->fd).max_batch;
	struct wqpool_completion *completions = calloc(max + 1, sizeof(*completions));
	struct wqpool_io io = io_of(REQUEST(types.nop, .tag = 7), 1, completions, max);

	io.collected = max - 1;
	io.nr_completions = max + 1;
	EXPECT_EQ(-EINVAL, do_io(self->fd, &io));
	io.nr_completions = max;
	ASSERT_EQ(0, do_io(self->fd, &io));
	EXPECT_EQ(7, completions[max - 1].tag);
}

TEST_F(dev, buffer_sizes)
{
	ASSERT_EQ(MIB, limits_of(self->fd).max_buffer);
	for (int i = 0; i < MIB; i++)
		input[i] = i % 251;
	EXPECT_EQ(MIB, run_sized(self->fd, types.echo, MIB, MIB));
	EXPECT_EQ(0, memcmp(input, output, MIB));
	EXPECT_EQ(-EMSGSIZE, run_sized(self->fd, types.nop, MIB + 1, 0));
	EXPECT_EQ(-EMSGSIZE, run_sized(self->fd, types.nop, 0, MIB + 1));
}

/* A request at the maximum is accepted if there is one to remove. */
static void require_maximum(int fd, __u32 type, int index, __u64 max, int err)
{
	struct wqpool_request request = { .type = type, .args = { EIO } };

	hold_pool(fd, 1);
	request.args[index] = max + 1;
	REQUIRE_EQ(run(fd, &request), err);
	request.args[index] = (1ULL << 32) + 1;
	REQUIRE_EQ(run(fd, &request), err);
	request.args[index] = max;
	submit(fd, &request, 1);
	REQUIRE_EQ(cancel_tag(fd, 0).removed, 1);
}

TEST_F(dev, longest_sleep)
{
	require_maximum(self->fd, types.sleep, 0, WQPOOL_SLEEP_MAX_MS, -ERANGE);
}

TEST_F(dev, longest_spin)
{
	require_maximum(self->fd, types.spin, 0, WQPOOL_SPIN_MAX_US, -ERANGE);
}

TEST_F(dev, longest_failure)
{
	require_maximum(self->fd, types.fail, 1, WQPOOL_SLEEP_MAX_MS, -ERANGE);
}

TEST_F(dev, range_of_errnos)
{
	EXPECT_EQ(-EINVAL, run(self->fd, REQUEST(types.fail)));
	EXPECT_EQ(-1, run(self->fd, REQUEST(types.fail, .args = { 1 })));
	EXPECT_EQ(-4095, run(self->fd, REQUEST(types.fail, .args = { 4095, 1 })));
	require_maximum(self->fd, types.fail, 0, 4095, -EINVAL);
}

TEST_F(dev, requests_of_a_user_over_all_clients)
{
	struct wqpool_io io = io_of(copies_of(REQUEST(types.nop), 41), 41, nullptr, 0);
	int other = open_client(0);

	set_number(PARAMETERS "user_requests", 50);
	submit(other, REQUEST(types.nop), 10);
	EXPECT_EQ(-EDQUOT, do_io(self->fd, &io));
	EXPECT_EQ(40, io.submitted);
	collect(other);
	EXPECT_EQ(0, do_io(self->fd, &io));
}

TEST_F(dev, bad_requests_count_for_the_user)
{
	set_number(PARAMETERS "user_requests", 3);
	submit(self->fd, REQUEST(0), 3);
	EXPECT_EQ(-EDQUOT, try_submit(self->fd, REQUEST(0)));
}

TEST_F(dev, bytes_of_a_user)
{
	struct wqpool_request most = sized(types.nop, 400, 599), one = sized(types.nop, 0, 1);

	set_number(PARAMETERS "user_bytes", 1000);
	submit(open_client(0), &most, 1);
	EXPECT_EQ(0, try_submit(self->fd, &one));
	EXPECT_EQ(-EDQUOT, try_submit(self->fd, &one));
	EXPECT_EQ(0, try_submit(self->fd, REQUEST(types.nop)));
}

TEST_F(dev, request_larger_than_the_quota_fails_alone)
{
	set_number(PARAMETERS "user_bytes", 1000);
	EXPECT_EQ(-EMSGSIZE, run_sized(self->fd, types.nop, 400, 601));
	EXPECT_EQ(0, run_sized(self->fd, types.nop, 400, 600));
}

TEST_F(dev, call_over_quota_collects_instead_of_sleeping)
{
	struct wqpool_completion completions[20];
	struct wqpool_io io = io_of(copies_of(REQUEST(types.nop), 20), 20, completions, 20);
	int err;

	set_number(PARAMETERS "user_requests", 3);
	WAIT_FOR((err = do_io(self->fd, &io)) != -EDQUOT);
	EXPECT_EQ(0, err);
	EXPECT_EQ(20, io.collected);
}

TEST_F(dev, users_have_quotas_of_their_own)
{
	int theirs;

	set_number(PARAMETERS "user_requests", 2);
	submit(self->fd, HELD(), 2);
	ASSERT_EQ(0, setresuid(NOBODY, 0, 0));
	theirs = open_client(0);
	submit(theirs, HELD(), 2);
	EXPECT_EQ(-EDQUOT, try_submit(theirs, HELD()));
}

TEST_F(dev, closing_does_not_free_a_running_request_from_the_quota)
{
	int other = open_client(0);

	set_number(PARAMETERS "user_requests", 1);
	submit(other, REQUEST(faulty_type(other, "stubborn")), 1);
	wait_until_busy(1);
	close(other);
	EXPECT_EQ(-EDQUOT, try_submit(self->fd, REQUEST(types.nop)));
	set_number(STUBBORN_HOLD, 0);
	EXPECT_EQ(POLLOUT, poll_for(self->fd, POLLOUT, -1));
}

static long long charged(void)
{
	return get_number(CGROUP "memory.current");
}

/* Returns the charge, with the test's own buffers already touched outside the cgroup. */
static long long enter_cgroup(void)
{
	memset(input, 1, sizeof(input));
	memset(output, 1, sizeof(output));
	create_cgroup();
	join_cgroup();
	return charged();
}

TEST_F(dev, buffers_are_charged_to_the_cgroup_until_collected)
{
	struct wqpool_request request = sized(types.nop, MIB, MIB);
	long long before = enter_cgroup();

	submit(self->fd, &request, 8);
	WAIT_FOR(fdinfo(self->fd, "ready") == 8);
	EXPECT_GE(charged() - before, 16 * MIB - CGROUP_SLACK);
	collect_each_once(self->fd, 8, 0);
	WAIT_FOR(charged() - before < CGROUP_SLACK);
}

/* The victim is killed by its cgroup, or is told ENOMEM; it must not get what it asks for. */
TEST_F(dev, cgroup_limit_holds)
{
	struct wqpool_request request = sized(types.nop, 0, MIB);
	struct wqpool_io io = io_of(copies_of(&request, 64), 64, nullptr, 0);
	pid_t victim;
	int status;

	create_cgroup();
	set_number(CGROUP "memory.max", 8 * MIB);
	victim = fork();
	if (!victim) {
		join_cgroup();
		_exit(do_io(open_client(0), &io) != -ENOMEM);
	}
	status = status_of(victim);
	EXPECT_TRUE(status == 0 || status == SIGKILL);
	WAIT_FOR(charged() < CGROUP_SLACK);
}

TEST_F_TIMEOUT(dev, memory_stays_flat, LONG_CASE_SECONDS)
{
	long long before = enter_cgroup();

	for (int round = 0; round < 2000; round++)
		ASSERT_EQ(32 * KIB, run_sized(self->fd, types.echo, 32 * KIB, 32 * KIB));
	WAIT_FOR(charged() - before < CGROUP_SLACK);
}

/* Returns the memory that @count queued requests hold. */
static long long cost_of(int holder, __u32 count)
{
	struct wqpool_request request = sized(types.nop, 2 * KIB, 0);
	long long before = charged(), bytes;
	int fd = open_client(0);
	__u64 start = now_ns();

	hold_pool(holder, count);
	submit(fd, &request, count);
	bytes = charged() - before;
	release_pool(holder);
	REQUIRE_EQ(collect_each_once(fd, count, 0), count);
	close(fd);
	fprintf(stderr, "# %u requests: %lld KiB, %llu ms\n", count, bytes / KIB,
		(now_ns() - start) / MS);
	return bytes;
}

TEST_F_TIMEOUT(dev, memory_grows_in_proportion, LONG_CASE_SECONDS)
{
	enter_cgroup();
	for (long long count = 1000; count <= 10000; count *= 10) {
		long long bytes = cost_of(self->fd, count);

		/* Debug kernels pad what they allocate, to as much as twice the size. */
		EXPECT_GT(bytes, count * 2 * KIB - CGROUP_SLACK);
		EXPECT_LT(bytes, count * 6 * KIB + CGROUP_SLACK);
	}
}

TEST_HARNESS_MAIN
