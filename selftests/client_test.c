// SPDX-License-Identifier: GPL-2.0-only
/* A client among others: turns, sleeps, signals, threads, forks and suspend. */
#include <sched.h>
#include <spawn.h>

#include "fixture.h"

/* The one worker stops at our request, so the completions before it count our wait in turns. */
TEST_F(dev, backlog_delays_another_client_by_one_turn)
{
	int busy = open_client(0);
	__u64 start;

	hold_pool(busy, 10000);
	submit(busy, REQUEST(types.sleep, .args = { 10 }), 10000);
	submit(self->fd, HELD(), 1);
	release_pool(busy);
	WAIT_FOR(get_number(POOL "queued") < 10000);
	EXPECT_EQ(2, fdinfo(busy, "ready"));
	ASSERT_EQ(1, cancel_all(self->fd).signalled);
	collect(self->fd);

	start = now_ns();
	for (int i = 0; i < 10; i++)
		EXPECT_EQ(0, run(self->fd, REQUEST(types.nop)));
	TH_LOG("behind 10,000 sleeps of 10 ms: %llu us a request", (now_ns() - start) / 10 / 1000);
}

/* Each held request runs until it is cancelled, so the order of starts is plain to see. */
TEST_F(dev, clients_take_turns)
{
	int clients[] = { open_client(0), open_client(0), open_client(0) };

	hold_pool(self->fd, 8);
	for (int i = 0; i < 3; i++)
		submit(clients[i], HELD(), 3);
	release_pool(self->fd);
	for (int turn = 0; turn < 9; turn++) {
		WAIT_FOR(get_number(POOL "queued") == 8 - turn);
		ASSERT_EQ(1, cancel_tag(clients[turn % 3], turn / 3).signalled);
	}
}

TEST_F(dev, completions_go_to_their_own_client)
{
	int other = open_client(0);

	submit(other, REQUEST(types.nop, .tag = 1), 1);
	poll_for(other, POLLIN, -1);
	EXPECT_EQ(0, run(self->fd, REQUEST(types.nop, .tag = 2)));
	EXPECT_EQ(1, collect(other).tag);
}

TEST_F(dev, submit_sleeps_until_a_request_ends)
{
	struct sleeper sleeper;

	hold_pool(self->fd, 0);
	sleep_in_submit(&sleeper, self->fd);
	EXPECT_EQ(1, get_number(POOL "waiters"));
	release_pool(self->fd);
	EXPECT_EQ(0, result_of(&sleeper));
}

TEST_F(dev, submit_sleeps_until_the_pool_grows)
{
	static const char * const settings[] = { POOL "queue_depth", POOL "capacity" };
	struct sleeper sleeper;

	hold_pool(self->fd, 0);
	for (int i = 0; i < 2; i++) {
		sleep_in_submit(&sleeper, self->fd);
		set_number(settings[i], i + 1);
		EXPECT_EQ(0, result_of(&sleeper));
	}
}

TEST_F(dev, closing_the_pool_wakes_every_submitter)
{
	struct sleeper sleepers[8];

	hold_pool(self->fd, 0);
	for (int i = 0; i < 8; i++)
		sleep_in_submit(&sleepers[i], self->fd);
	set_number(POOL "closed", 1);
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(-ESHUTDOWN, result_of(&sleepers[i]));
	EXPECT_EQ(1, get_number(POOL "busy"));
}

TEST_F(dev, closed_pool_still_delivers_and_reopens)
{
	struct wqpool_completion completions[2];
	struct wqpool_io io = io_of(REQUEST(types.nop), 1, completions, 2);

	submit(self->fd, REQUEST(types.nop), 1);
	poll_for(self->fd, POLLIN, -1);
	set_number(POOL "closed", 1);
	EXPECT_EQ(-ESHUTDOWN, do_io(self->fd, &io));
	EXPECT_EQ(0, io.submitted);
	EXPECT_EQ(1, io.collected);
	set_number(POOL "closed", 0);
	EXPECT_EQ(0, do_io(self->fd, &io));
}

TEST_F(dev, nonblocking_submit_still_collects)
{
	struct wqpool_completion completions[2];
	struct wqpool_io io = io_of(copies_of(HELD(), 3), 3, completions, 2);

	set_room(1, 1);
	submit(self->fd, REQUEST(types.nop), 1);
	poll_for(self->fd, POLLIN, -1);
	fcntl(self->fd, F_SETFL, O_NONBLOCK);
	EXPECT_EQ(-EAGAIN, do_io(self->fd, &io));
	EXPECT_EQ(2, io.submitted);
	EXPECT_EQ(1, io.collected);
}

TEST_F(dev, uncollected_completions_take_no_room)
{
	set_room(1, 0);
	submit(self->fd, REQUEST(types.nop), 50);
	EXPECT_EQ(50, collect_each_once(self->fd, 50, 0));
}

TEST_F(dev, collectors_wake_each_at_their_own_minimum)
{
	struct sleeper one, three;

	sleep_in_collect(&one, self->fd, 1);
	sleep_in_collect(&three, self->fd, 3);
	submit(self->fd, REQUEST(types.nop), 1);
	EXPECT_EQ(0, result_of(&one));
	submit(self->fd, REQUEST(types.nop), 3);
	EXPECT_EQ(0, result_of(&three));
	EXPECT_EQ(3, three.io.collected);
}

TEST_F(dev, bad_request_wakes_a_collector)
{
	struct sleeper sleeper;

	sleep_in_collect(&sleeper, self->fd, 1);
	submit(self->fd, REQUEST(0), 1);
	EXPECT_EQ(0, result_of(&sleeper));
	EXPECT_EQ(-ENOENT, sleeper.completions[0].result);
}

static void require_timeout(int fd, struct wqpool_io *io)
{
	wqpool_io_set_timeout(io, 30);
	REQUIRE_EQ(do_io(fd, io), -ETIMEDOUT);
	REQUIRE(now_ns() >= io->deadline_ns);
}

TEST_F(dev, deadline_ends_a_submit)
{
	struct wqpool_io io = io_of(copies_of(HELD(), 2), 2, nullptr, 0);

	set_room(1, 0);
	require_timeout(self->fd, &io);
	EXPECT_EQ(1, io.submitted);
}

TEST_F(dev, deadline_ends_a_collect)
{
	struct wqpool_completion completions[2];
	struct wqpool_io io = io_of(REQUEST(0), 1, completions, 2);

	require_timeout(self->fd, &io);
	EXPECT_EQ(1, io.collected);
	io.deadline_ns = 0;
	EXPECT_EQ(-ETIMEDOUT, do_io(self->fd, &io));
}

TEST_F(dev, farthest_deadline_does_not_wrap)
{
	struct wqpool_completion completion;
	struct wqpool_io io = io_of(REQUEST(types.sleep, .args = { 30 }), 1, &completion, 1);

	io.flags = WQPOOL_IO_DEADLINE;
	io.deadline_ns = ~0ULL;
	EXPECT_EQ(0, do_io(self->fd, &io));
}

TEST_F(dev, deadline_is_in_the_callers_time_namespace)
{
	struct wqpool_completion completion;
	struct wqpool_io io = io_of(nullptr, 0, &completion, 1);
	pid_t child;

	if (unshare(CLONE_NEWTIME))
		SKIP(return, "no time namespaces");
	ASSERT_EQ(0, write_text("/proc/self/timens_offsets", "monotonic 86400 0"));
	child = fork();
	if (!child) {
		require_timeout(open_client(0), &io);
		_exit(0);
	}
	EXPECT_EQ(0, status_of(child));
}

TEST_F(dev, signal_interrupts_a_submit)
{
	struct sleeper sleeper = { .fd = self->fd,
				   .io = io_of(copies_of(HELD(), 3), 3, nullptr, 0) };

	set_room(1, 1);
	catch_signal(SIGUSR1, 0);
	start_sleeper(&sleeper);
	pthread_kill(sleeper.thread, SIGUSR1);
	EXPECT_EQ(-EINTR, result_of(&sleeper));
	EXPECT_EQ(2, sleeper.io.submitted);
	EXPECT_EQ(2, fdinfo(self->fd, "user-requests"));
}

TEST_F(dev, signal_interrupts_a_collect)
{
	struct sleeper sleeper;

	catch_signal(SIGUSR1, 0);
	submit(self->fd, REQUEST(0), 1);
	sleep_in_collect(&sleeper, self->fd, 2);
	pthread_kill(sleeper.thread, SIGUSR1);
	EXPECT_EQ(-EINTR, result_of(&sleeper));
	EXPECT_EQ(1, sleeper.io.collected);
}

TEST_F(dev, restarted_call_submits_nothing_twice)
{
	struct sleeper sleeper = { .fd = self->fd };
	char status[32];

	catch_signal(SIGUSR1, SA_RESTART);
	sleeper.io = io_of(copies_of(HELD(), 2), 2, sleeper.completions, 2);
	start_sleeper(&sleeper);
	pthread_kill(sleeper.thread, SIGUSR1);
	snprintf(status, sizeof(status), "/proc/%d/status", sleeper.tid);
	WAIT_FOR(!get_field(status, "SigPnd:") && is_asleep(sleeper.tid));
	cancel_all(self->fd);
	EXPECT_EQ(0, result_of(&sleeper));
	EXPECT_EQ(0, fdinfo(self->fd, "user-requests"));
}

constexpr int THREADS = 4;
constexpr int PER_THREAD = 50;

static atomic_int times_seen[THREADS * PER_THREAD], next_tag;

static void *submit_and_collect(void *fd)
{
	struct wqpool_completion completions[10];

	for (int i = 0; i < PER_THREAD; i += 10) {
		submit(*(int *)fd, REQUEST(types.nop, .tag = (next_tag += 10) - 10), 10);
		collect_into(*(int *)fd, completions, 10);
		for (int j = 0; j < 10; j++)
			times_seen[completions[j].tag]++;
	}
	return nullptr;
}

TEST_F_TIMEOUT(dev, threads_share_a_descriptor, LONG_CASE_SECONDS)
{
	pthread_t threads[THREADS];

	set_room(2, 3);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], nullptr, submit_and_collect, &self->fd));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
	for (int i = 0; i < THREADS * PER_THREAD; i++)
		ASSERT_EQ(1, (int)times_seen[i]);
}

TEST_F(dev, forked_child_is_refused_and_disturbs_nothing)
{
	struct wqpool_completion completion;
	struct wqpool_io io = io_of(nullptr, 0, &completion, 1);
	struct wqpool_cancel cancel = { sizeof(cancel), WQPOOL_CANCEL_ALL };
	pid_t child;

	submit(self->fd, REQUEST(0, .tag = 7), 1);
	submit(self->fd, HELD(), 1);
	child = fork();
	if (!child) {
		REQUIRE_EQ(do_io(self->fd, &io), -EPERM);
		REQUIRE_EQ(command(self->fd, WQPOOL_IOC_CANCEL, &cancel), -EPERM);
		_exit(run(open_client(0), REQUEST(types.nop)));
	}
	EXPECT_EQ(0, status_of(child));
	EXPECT_EQ(7, collect(self->fd).tag);
	EXPECT_EQ(1, fdinfo(self->fd, "unfinished"));
}

TEST_F(dev, only_the_last_close_cancels)
{
	int copy = dup(self->fd);
	long long cancelled = get_number(POOL "cancelled");

	hold_pool(self->fd, 5);
	submit(self->fd, HELD(), 5);
	close(self->fd);
	EXPECT_EQ(6, fdinfo(copy, "unfinished"));
	close(copy);
	WAIT_FOR(!get_number(POOL "unfinished"));
	EXPECT_EQ(cancelled + 5, get_number(POOL "cancelled"));
}

TEST_F(dev, close_ends_the_calls_of_other_threads)
{
	struct sleeper collector, submitter;

	hold_pool(self->fd, 0);
	sleep_in_collect(&collector, self->fd, 1);
	sleep_in_submit(&submitter, self->fd);
	close(self->fd);
	WAIT_FOR(!get_number(POOL "unfinished"));
	EXPECT_EQ(-EBADF, result_of(&collector));
	EXPECT_EQ(-EBADF, result_of(&submitter));
	EXPECT_EQ(0, collector.io.collected + submitter.io.submitted);
}

/* The close comes while a collector is part of the way through a large output. */
TEST_F(dev, nothing_is_written_after_a_close)
{
	constexpr int count = 16;
	struct wqpool_completion completions[count];
	struct wqpool_request *requests = copies_of(REQUEST(types.echo), count);
	struct sleeper collector = { .fd = self->fd, .io = io_of(nullptr, 0, completions, count) };
	char *in = memset(malloc(MIB), 1, MIB), *out = before_hole(count * MIB);

	for (int i = 0; i < count; i++) {
		requests[i].in = (uintptr_t)in;
		requests[i].out = (uintptr_t)out + i * MIB;
		requests[i].in_len = MIB;
		requests[i].out_len = MIB;
		submit(self->fd, &requests[i], 1);
		WAIT_FOR(fdinfo(self->fd, "ready") == i + 1);
	}
	ASSERT_EQ(0, pthread_create(&collector.thread, nullptr, sleeper_main, &collector));
	WAIT_FOR(__atomic_load_n(out, __ATOMIC_RELAXED));
	close(self->fd);
	out[count * MIB - 1] = 0;
	result_of(&collector);
	EXPECT_EQ(0, out[count * MIB - 1]);
}

/* A child that keeps every descriptor for as long as the pipe @lifeline has a writer. */
static void fork_helper(const int lifeline[2])
{
	char byte;

	if (fork())
		return;
	close(lifeline[1]);
	_exit(read(lifeline[0], &byte, 1));
}

TEST_F(dev, close_cancels_although_a_child_has_the_file)
{
	int lifeline[2], other = open_client(0);

	ASSERT_EQ(0, pipe(lifeline));
	submit(self->fd, REQUEST(0), 2);
	hold_pool(self->fd, 5);
	submit(self->fd, HELD(), 5);
	fork_helper(lifeline);
	close(self->fd);
	WAIT_FOR(!get_number(POOL "unfinished"));
	EXPECT_EQ(0, fdinfo(other, "user-requests"));
	close(lifeline[1]);
	wait(nullptr);
}

TEST_F(dev, kill_cancels_although_a_child_has_the_file)
{
	int lifeline[2];
	pid_t client;

	ASSERT_EQ(0, pipe(lifeline));
	client = fork();
	if (!client) {
		int fd = open_client(0);

		dup(fd);
		fork_helper(lifeline);
		submit(fd, HELD(), 2);
		pause();
	}
	wait_until_busy(2);
	kill(client, SIGKILL);
	EXPECT_EQ(SIGKILL, status_of(client));
	WAIT_FOR(!get_number(POOL "unfinished"));
	close(lifeline[1]);
}

static void *wait_for_input(void *fd)
{
	poll_for(*(int *)fd, POLLIN, -1);
	return nullptr;
}

/* The thread is the last user of the table in which the client was opened. */
TEST_F(dev, exit_of_a_thread_leaves_the_client_to_an_unshared_table)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, nullptr, wait_for_input, &self->fd));
	ASSERT_EQ(0, unshare(CLONE_FILES));
	submit(self->fd, REQUEST(types.nop), 1);
	pthread_join(thread, nullptr);
	WAIT_FOR(get_field("/proc/self/status", "Threads:") == 1);
	EXPECT_EQ(0, collect(self->fd).result);
}

/* posix_spawn() closes the descriptor in a child that has the opener's address space. */
TEST_F(dev, spawned_child_closes_only_its_copy)
{
	posix_spawn_file_actions_t actions;
	char name[] = "true", *argv[] = { name, nullptr };
	pid_t child;

	submit(self->fd, HELD(), 1);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addclose(&actions, self->fd);
	ASSERT_EQ(0, posix_spawnp(&child, name, &actions, nullptr, argv, environ));
	EXPECT_EQ(0, status_of(child));
	EXPECT_EQ(0, run(self->fd, REQUEST(types.nop)));
	EXPECT_EQ(1, fdinfo(self->fd, "unfinished"));
}

constexpr int UNCOLLECTED = 30000;

static void *close_client(void *fd)
{
	close(*(int *)fd);
	return nullptr;
}

/* Freeing so many completions keeps the close busy while its last request ends. */
TEST_F(dev, last_request_ends_during_the_close)
{
	int fd = open_client(0);
	pthread_t thread;

	submit(fd, REQUEST(0), UNCOLLECTED);
	submit(fd, REQUEST(faulty_type(fd, "stubborn")), 1);
	wait_until_busy(1);
	ASSERT_EQ(0, pthread_create(&thread, nullptr, close_client, &fd));
	WAIT_FOR(fdinfo(self->fd, "user-requests") <= UNCOLLECTED);
	ASSERT_EQ(0, write_text(STUBBORN_HOLD, "0"));
	pthread_join(thread, nullptr);
	WAIT_FOR(!get_number(POOL "unfinished"));
	EXPECT_EQ(0, fdinfo(self->fd, "user-requests"));
}

TEST_F(dev, fdinfo_counts_the_client_and_its_user)
{
	char in[10] = "", out[20];

	submit(open_client(0), REQUEST(0), 4);
	submit(self->fd, HELD(), 2);
	submit(self->fd, ECHO(in, out), 3);
	WAIT_FOR(fdinfo(self->fd, "ready") == 3);
	EXPECT_EQ(2, fdinfo(self->fd, "unfinished"));
	EXPECT_EQ(9, fdinfo(self->fd, "user-requests"));
	EXPECT_EQ(90, fdinfo(self->fd, "user-bytes"));
}

TEST_F(dev, statistics_count_requests)
{
	long long submitted = get_number(POOL "submitted"), failed = get_number(POOL "failed");
	long long completed = get_number(POOL "completed"), rejected = get_number(POOL "rejected");

	submit(self->fd, REQUEST(types.nop), 5);
	submit(self->fd, REQUEST(types.fail, .args = { EIO }), 3);
	submit(self->fd, REQUEST(0), 2);
	WAIT_FOR(get_number(POOL "completed") == completed + 8);
	EXPECT_EQ(submitted + 8, get_number(POOL "submitted"));
	EXPECT_EQ(failed + 3, get_number(POOL "failed"));
	EXPECT_EQ(rejected + 2, get_number(POOL "rejected"));
}

/* A client that sleeps in submit if @count is past its room, and otherwise in collect. */
static pid_t fork_sleeper(__u32 stubborn, __u32 count)
{
	pid_t child = fork();
	int fd;

	if (child)
		return child;
	fd = open_client(0);
	submit(fd, REQUEST(stubborn), count);
	_exit(collect_each_once(fd, count, 0) != count);
}

TEST_F(dev, suspend_with_sleepers_in_submit_and_collect)
{
	__u32 stubborn = faulty_type(self->fd, "stubborn");
	pid_t submitter, collector;

	if (access("/sys/power/pm_test", W_OK))
		SKIP(return, "no CONFIG_PM_DEBUG");
	set_room(2, 0);
	collector = fork_sleeper(stubborn, 1);
	submitter = fork_sleeper(stubborn, 3);
	WAIT_FOR(get_number(POOL "unfinished") == 3);
	WAIT_FOR(is_asleep(collector) && is_asleep(submitter));

	set_number("/sys/module/suspend/parameters/pm_test_delay", 0);
	ASSERT_EQ(0, write_text("/sys/power/pm_test", "freezer"));
	EXPECT_EQ(0, write_text("/sys/power/state", "freeze"));
	EXPECT_EQ(0, write_text("/sys/power/pm_test", "none"));

	set_number(STUBBORN_HOLD, 0);
	EXPECT_EQ(0, status_of(collector));
	EXPECT_EQ(0, status_of(submitter));
}

TEST_F(dev, task_that_never_ends)
{
	long long stalled = get_number(POOL "stalled");
	char row[64], *timeout = strdup(read_text(POOL "stall_timeout_ms"));
	pid_t client;

	set_number(POOL "stall_timeout_ms", 1);
	client = fork_sleeper(faulty_type(self->fd, "stubborn"), 1);
	WAIT_FOR(get_number(POOL "stalled") > stalled);
	EXPECT_EQ(0, write_text(POOL "stall_timeout_ms", timeout));
	snprintf(row, sizeof(row), "stubborn_run [wqpool_faulty]\tstubborn\t%d\n", client);
	WAIT_FOR(strstr(read_text("/proc/driver/wqpool"), row));

	kill(client, SIGKILL);
	EXPECT_EQ(SIGKILL, status_of(client));
	submit(self->fd, REQUEST(types.nop), 100);
	EXPECT_EQ(100, collect_each_once(self->fd, 100, 0));
	wait_until_busy(1);
}

TEST_HARNESS_MAIN
