// SPDX-License-Identifier: GPL-2.0-only
/* Types and their modules: loading, pinning, unloading, and types that break the rules. */
#include "fixture.h"

TEST_F(dev, lookup_loads_a_type_by_its_alias)
{
	unload_module("wqpool_hash");
	ASSERT_FALSE(is_loaded("wqpool_hash"));
	EXPECT_EQ(WQPOOL_TYPE_FILE, type_info(self->fd, "hash").features);
}

TEST_F(dev, lookup_loads_nothing_else)
{
	static const char * const names[] = { "wqpool_faulty", "faulty", "oops", "*", "oops@x" };
	struct wqpool_type_info info;

	unload_module("wqpool_faulty");
	for (int i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_EQ(-ENOENT, lookup(self->fd, names[i], &info));
	EXPECT_FALSE(is_loaded("wqpool_faulty"));
}

TEST_F(dev, ids_are_not_reused)
{
	ASSERT_EQ(0, unload_module("wqpool_basic"));
	EXPECT_EQ(-ENODEV, run(self->fd, REQUEST(types.fail)));
	EXPECT_GT(type_id(self->fd, "nop"), types.fail);
	EXPECT_EQ(-ENODEV, run(self->fd, REQUEST(types.nop)));
	EXPECT_EQ(-ENOENT, run(self->fd, REQUEST(type_id(self->fd, "fail") + 1)));
}

TEST_F(dev, running_request_pins_its_module)
{
	hold_pool(self->fd, 0);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("wqpool_basic"));
	release_pool(self->fd);
	collect(self->fd);
	EXPECT_EQ(0, unload_module("wqpool_basic"));
}

TEST_F(dev, queued_request_pins_its_module)
{
	__u32 report = faulty_type(self->fd, "report");

	hold_pool(self->fd, 2);
	submit(self->fd, REQUEST(report), 2);
	for (int tag = 0; tag < 2; tag++) {
		EXPECT_EQ(-EWOULDBLOCK, unload_module("wqpool_faulty"));
		cancel_tag(self->fd, tag);
	}
	EXPECT_EQ(0, unload_module("wqpool_faulty"));
}

TEST_F(dev, completion_outlives_its_module)
{
	char in[] = "kept", out[8];

	submit(self->fd, ECHO(in, out), 1);
	poll_for(self->fd, POLLIN, -1);
	EXPECT_EQ(0, unload_module("wqpool_basic"));
	EXPECT_EQ(0, collect(self->fd).result);
	EXPECT_STREQ("kept", out);
}

TEST_F(dev, request_of_a_closed_client_pins_its_module)
{
	submit(self->fd, REQUEST(faulty_type(self->fd, "stubborn")), 1);
	wait_until_busy(1);
	close(self->fd);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("wqpool_faulty"));
	EXPECT_EQ(-EWOULDBLOCK, unload_module("wqpool"));
}

TEST_F(dev, sleep_and_spin_take_their_time)
{
	__u64 start = now_ns();

	EXPECT_EQ(0, run(self->fd, REQUEST(types.sleep, .args = { 50 })));
	EXPECT_GE(now_ns() - start, 50 * MS);
	start = now_ns();
	EXPECT_EQ(0, run(self->fd, REQUEST(types.spin, .args = { 50000 })));
	EXPECT_GE(now_ns() - start, 25 * MS);
}

TEST_F(dev, output_begins_zeroed)
{
	__u32 report = faulty_type(self->fd, "report");
	char out[256], zero[256] = {};

	for (int round = 0; round < 20; round++) {
		memset(out, 0xaa, sizeof(out));
		ASSERT_EQ(256, run(self->fd, ECHO(out, out)));
		ASSERT_EQ(256, run(self->fd, REQUEST(report, .args = { 256 }, BUFFER(out, out))));
		ASSERT_EQ(0, memcmp(out, zero, sizeof(out)));
	}
}

TEST_F(dev, impossible_length_is_not_copied)
{
	char out[8] = "intact";

	EXPECT_EQ(-EIO, run(self->fd, REQUEST(faulty_type(self->fd, "overreport"),
					      BUFFER(out, out))));
	EXPECT_STREQ("intact", out);
}

TEST_F(dev, impossible_results)
{
	__u32 report = faulty_type(self->fd, "report");

	EXPECT_EQ(-EIO, run(self->fd, REQUEST(report, .args = { 0, 1 })));
	EXPECT_EQ(-EIO, run(self->fd, REQUEST(report, .args = { 0, -4096 })));
}

TEST_F(dev, refusal_by_the_types_check_pins_nothing)
{
	submit(self->fd, REQUEST(faulty_type(self->fd, "forbidden")), 3);
	EXPECT_EQ(0, unload_module("wqpool_faulty"));
	EXPECT_EQ(3, collect_each_once(self->fd, 3, -EACCES));
}

TEST_F(dev, closed_pool_of_a_type_fails_only_that_type)
{
	__u32 type = faulty_type(self->fd, "oops_own_pool");

	set_number(POOL "../oops_own_pool/closed", 1);
	EXPECT_EQ(-ESHUTDOWN, run(self->fd, REQUEST(type)));
	EXPECT_EQ(0, run(self->fd, REQUEST(types.nop)));
	EXPECT_EQ(0, unload_module("wqpool_faulty"));
}

/* Stop a submit of tag 1 after it has seen room and pinned its type. SIGUSR1 lets it go on. */
static void hesitate(struct sleeper *sleeper, int fd)
{
	load_module("wqpool_hesitant");
	catch_signal(SIGUSR1, 0);
	*sleeper = (struct sleeper){ .fd = fd };
	sleeper->request = *REQUEST(type_id(fd, "hesitant"), .args = { 1 }, .tag = 1);
	sleeper->io = io_of(&sleeper->request, 1, nullptr, 0);
	start_sleeper(sleeper);
}

TEST_F(dev, room_is_taken_during_the_types_check)
{
	int fd = open_client(O_NONBLOCK);
	struct sleeper sleeper;

	set_room(1, 0);
	hesitate(&sleeper, fd);
	submit(fd, HELD(), 1);
	pthread_kill(sleeper.thread, SIGUSR1);
	EXPECT_EQ(-EAGAIN, result_of(&sleeper));
	EXPECT_EQ(0, sleeper.io.submitted);
	EXPECT_EQ(1, fdinfo(fd, "user-requests"));
	EXPECT_EQ(0, unload_module("wqpool_hesitant"));
}

/* The pool is held, so a request that slipped into the queue would keep the type for good. */
TEST_F(dev, type_is_withdrawn_during_its_check)
{
	struct sleeper sleeper;
	pid_t child;

	load_module("wqpool_faulty");
	hold_pool(self->fd, 2);
	hesitate(&sleeper, self->fd);
	submit(self->fd, REQUEST(sleeper.request.type), 1);
	child = fork();
	if (!child)
		_exit(write_text("/sys/module/wqpool_hesitant/parameters/withdraw", "1"));
	EXPECT_EQ(-ENODEV, collect(self->fd).result);
	/* This takes several grace periods, so the child is past its own and waits for the pin. */
	ASSERT_EQ(0, unload_module("wqpool_faulty"));

	pthread_kill(sleeper.thread, SIGUSR1);
	EXPECT_EQ(0, result_of(&sleeper));
	ASSERT_EQ(1, fdinfo(self->fd, "ready"));
	EXPECT_EQ(-ENODEV, collect(self->fd).result);
	EXPECT_EQ(0, status_of(child));
	EXPECT_EQ(0, unload_module("wqpool_hesitant"));
}

TEST_HARNESS_MAIN
