// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fail each allocation, user copy and thread creation in turn. Loading a module
 * has hundreds of such points, so every FAULT_STRIDE-th is tried, from a seeded start.
 */
#include <glob.h>

#include "fixture.h"

#define DEBUGFS		"/sys/kernel/debug/"
#define KTHREADD	"/proc/2/fail-nth"
#define KMEMLEAK	DEBUGFS "kmemleak"
#define RCU_EXPEDITED	"/sys/kernel/rcu_expedited"
constexpr int NEVER = 1000000;
constexpr int SWEEP_SECONDS = 3600;

FIXTURE(faults) {
	int fd;
};

static int fail_nth;

FIXTURE_SETUP(faults)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	if (fail_nth < 0)
		SKIP(return, "no fault injection");
	set_number(DEBUGFS "failslab/ignore-gfp-wait", 0);
	set_number(DEBUGFS "failslab/verbose", 0);
	set_number(DEBUGFS "fail_usercopy/verbose", 0);
	seed_random(0);
	load_module("wqpool");
	self->fd = set_up_device();
}

FIXTURE_TEARDOWN_PARENT(faults)
{
	set_number(RCU_EXPEDITED, 0);
	load_module("wqpool");
	tear_down_device();
}

static void arm(unsigned int nth)
{
	char text[16];

	REQUIRE(pwrite(fail_nth, text, sprintf(text, "%u", nth), 0) > 0);
}

/* Returns how many points the fault was still away; 0 if it struck. */
static unsigned int disarm(void)
{
	char text[16] = "";
	/* These two calls copy, so the fault may strike them instead. */
	unsigned int left = pread(fail_nth, text, sizeof(text) - 1, 0) < 0 ? 1 : atoi(text);

	while (pwrite(fail_nth, "0", 1, 0) < 0)
		REQUIRE_EQ(errno, EFAULT);
	return left;
}

static bool is_injected(int err)
{
	return err == -ENOMEM || err == -EFAULT;
}

/* @attempt arms the fault that it is given, and returns what disarm() did. */
static void sweep(unsigned int (*attempt)(unsigned int nth))
{
	unsigned int nth = 1;

	while (!attempt(nth))
		nth++;
	REQUIRE(nth > 1);
	fprintf(stderr, "# %u points\n", nth - 1);
}

static unsigned int attempt_open(unsigned int nth)
{
	unsigned int left;
	int fd, err;

	arm(nth);
	fd = open(WQPOOL_DEVICE, O_RDWR);
	err = -errno;
	left = disarm();
	if (fd < 0)
		REQUIRE(!left && is_injected(err));
	else
		REQUIRE_EQ(run(fd, REQUEST(types.nop)), 0);
	close(fd);
	return left;
}

TEST_F(faults, open)
{
	close(self->fd);
	sweep(attempt_open);
}

static struct wqpool_request *requests;
static __u32 nr_requests, request_size, completion_size;

/* Repeating the call must finish the job, with each request completed once. */
static unsigned int attempt_io(unsigned int nth)
{
	struct wqpool_completion completions[16];
	struct wqpool_io io = io_of(requests, nr_requests, completions, nr_requests);
	unsigned int left, tags = 0, failures = 0;
	int fd = open_client(0), err;

	io.request_size = request_size ?: sizeof(*requests);
	io.completion_size = completion_size ?: sizeof(*completions);
	arm(nth);
	err = do_io(fd, &io);
	left = disarm();
	REQUIRE(!err || (!left && is_injected(err)));
	REQUIRE_EQ(do_io(fd, &io), 0);

	for (__u32 i = 0; i < nr_requests; i++) {
		struct wqpool_completion *done = (void *)completions + i * io.completion_size;

		REQUIRE(!done->result || is_injected(done->result));
		failures += !!done->result;
		tags |= 1 << done->tag;
	}
	REQUIRE_EQ(tags, (1 << nr_requests) - 1);
	REQUIRE(failures + !!err <= !left);
	REQUIRE_EQ(fdinfo(fd, "user-requests") + fdinfo(fd, "user-bytes"), 0);
	close(fd);
	return left;
}

static void sweep_io(const struct wqpool_request *request, __u32 count)
{
	requests = copies_of(request, count);
	nr_requests = count;
	sweep(attempt_io);
}

static char input[100], output[100];

TEST_F(faults, buffers)
{
	sweep_io(ECHO(input, output), 3);
}

TEST_F(faults, longer_structs)
{
	struct wqpool_request longer[4] = {
		*ECHO(input, output), {}, *ECHO(input, output, .tag = 1),
	};

	requests = longer;
	nr_requests = 2;
	request_size = 2 * sizeof(struct wqpool_request);
	completion_size = 2 * sizeof(struct wqpool_completion);
	sweep(attempt_io);
}

TEST_F(faults, files)
{
	sweep_io(REQUEST(type_id(self->fd, "hash"), BUFFER(out, output),
			 .flags = WQPOOL_REQUEST_FILE, .fd = file_with("data")), 2);
}

TEST_F(faults, own_pool)
{
	load_module("wqpool_accel");
	sweep_io(REQUEST(type_id(self->fd, "accel@wqpool_accel.0")), 2);
}

static unsigned int attempt_queries(unsigned int nth)
{
	struct wqpool_type_info info = { .size = sizeof(info), .name = "nop" };
	struct wqpool_cancel cancel = { sizeof(cancel), WQPOOL_CANCEL_ALL };
	struct wqpool_limits limits = { .size = sizeof(limits) };
	int fd = open_client(0), err;
	unsigned int left;

	submit(fd, HELD(), 1);
	arm(nth);
	err = command(fd, WQPOOL_IOC_LOOKUP, &info) ?: command(fd, WQPOOL_IOC_LIST, &info) ?:
	      command(fd, WQPOOL_IOC_LIMITS, &limits) ?: command(fd, WQPOOL_IOC_CANCEL, &cancel);
	left = disarm();
	REQUIRE_EQ(err, left ? 0 : -EFAULT);
	cancel_all(fd);
	REQUIRE_EQ(collect(fd).result, -ECANCELED);
	close(fd);
	return left;
}

TEST_F(faults, other_ioctls)
{
	sweep(attempt_queries);
}

TEST_F(faults, workers_read_buffer)
{
	struct wqpool_request request = *REQUEST(type_id(self->fd, "hash"), BUFFER(out, output),
						 .flags = WQPOOL_REQUEST_FILE,
						 .fd = file_with("data"));
	char path[32];

	set_room(1, 1);
	set_number(POOL "min_workers", 1);
	WAIT_FOR(get_number(POOL "workers") == 1);
	submit(self->fd, HELD(), 1);
	wait_until_busy(1);
	WAIT_FOR(!strstr(strstr(read_text("/proc/driver/wqpool"), "device\t") + 1, "device\t"));
	snprintf(path, sizeof(path), "/proc/%lld/fail-nth",
		 get_field("/proc/driver/wqpool", "device\t"));
	cancel_all(self->fd);
	collect(self->fd);
	set_number(path, 1);
	EXPECT_EQ(-ENOMEM, run(self->fd, &request));
	EXPECT_EQ(32, run(self->fd, &request));
}

/* The request needs a new worker, and must get one in the end. */
static void run_from_cold(void (*set_faults)(unsigned int nth), unsigned int nth)
{
	int fd = open_client(0);

	set_number(POOL "idle_timeout_ms", 1);
	WAIT_FOR(!get_number(POOL "workers"));
	set_faults(nth);
	REQUIRE_EQ(run(fd, REQUEST(types.nop)), 0);
	close(fd);
}

static void fail_in_kthreadd(unsigned int nth)
{
	set_number(KTHREADD, nth);
}

static unsigned int attempt_thread(unsigned int nth)
{
	unsigned int left;

	run_from_cold(fail_in_kthreadd, nth);
	left = get_number(KTHREADD);
	fail_in_kthreadd(0);
	return left;
}

TEST_F(faults, thread_creation)
{
	sweep(attempt_thread);
}

/* The pool's manager runs in whichever of the unbound kworkers is free. */
static void fail_in_kworkers(unsigned int nth)
{
	char path[32], text[16];
	glob_t names;

	snprintf(text, sizeof(text), "%u", nth);
	REQUIRE(!glob("/proc/[0-9]*", GLOB_NOSORT, nullptr, &names));
	for (size_t i = 0; i < names.gl_pathc; i++) {
		char name[10] = "";
		int fd;

		snprintf(path, sizeof(path), "%s/comm", names.gl_pathv[i]);
		fd = open(path, O_RDONLY);
		snprintf(path, sizeof(path), "%s/fail-nth", names.gl_pathv[i]);
		if (read(fd, name, sizeof(name) - 1) > 0 && !strcmp(name, "kworker/u"))
			write_text(path, text);
		close(fd);
	}
	globfree(&names);
}

TEST_F(faults, managers_allocations)
{
	for (unsigned int nth = 1; nth <= 6; nth++)
		run_from_cold(fail_in_kworkers, nth);
	fail_in_kworkers(0);
}

/* Returns the points that a load passes. */
static unsigned int points_of(int module, const char *parameters, int result)
{
	arm(NEVER);
	REQUIRE_EQ(insert_module(module, parameters), result);
	return NEVER - disarm();
}

/* A load either fails and leaves nothing, or gives a module that unloads. */
static void sweep_load(const char *name, const char *parameters, unsigned int first)
{
	unsigned int stride = from_environment("FAULT_STRIDE", 0), last, tried = 0, failed = 0;
	int module = open_module(name), err;

	/* Most of a load and unload would otherwise be spent waiting for grace periods. */
	set_number(RCU_EXPEDITED, 1);
	last = points_of(module, parameters, 0);
	REQUIRE_EQ(unload_module(name), 0);
	/* Odd, because kmemleak makes each second allocation, and survives its failure. */
	stride = stride ?: ((last - first) / 10 | 1);
	for (unsigned int nth = first + 1 + below(stride); nth <= last; nth += stride) {
		arm(nth);
		err = insert_module(module, parameters);
		disarm();
		REQUIRE_EQ(unload_module(name), err ? -ENOENT : 0);
		failed += !!err;
		tried++;
	}
	fprintf(stderr, "# %u of %u points, of which %u failed the load\n", tried, last - first,
		failed);
	REQUIRE_EQ(insert_module(module, parameters), 0);
}

static void unload_types(void)
{
	unload_module("wqpool_accel");
	unload_module("wqpool_basic");
	unload_module("wqpool_faulty");
	unload_module("wqpool_hash");
}

TEST_F_TIMEOUT(faults, load_of_types, SWEEP_SECONDS)
{
	unload_types();
	sweep_load("wqpool_faulty", "", 0);
	EXPECT_EQ(0, run(self->fd, REQUEST(type_id(self->fd, "report"))));
}

TEST_F_TIMEOUT(faults, load_of_a_driver, SWEEP_SECONDS)
{
	unload_types();
	sweep_load("wqpool_accel", "", 0);
	EXPECT_EQ(0, run(self->fd, REQUEST(type_id(self->fd, "accel@wqpool_accel.1"))));
}

/*
 * The kernel warns when its own share of loading tracepoints fails. That share
 * ends before the parameters are parsed, so a bad one measures it.
 */
TEST_F_TIMEOUT(faults, load_of_wqpool, SWEEP_SECONDS)
{
	close(self->fd);
	unload_types();
	ASSERT_EQ(0, unload_module("wqpool"));
	sweep_load("wqpool", "min_workers=1",
		   points_of(open_module("wqpool"), "capacity=x", -EINVAL));
	self->fd = set_up_device();
	EXPECT_EQ(0, run(self->fd, REQUEST(types.nop)));
}

/*
 * The kernel's sysfs_slab_add() leaks a cache's name when it fails. Those
 * reports are dismissed here, so that they do not fail the closing scan.
 */
TEST_F_TIMEOUT(faults, nothing_of_ours_has_leaked, LONG_CASE_SECONDS)
{
	/* kmemleak reports what is five seconds old and was unchanged in two scans. */
	__u64 old_enough = now_ns() + 5100 * MS;
	FILE *leaks = fopen(KMEMLEAK, "r");
	char *all = nullptr, *report, *next;
	size_t size = 0;

	if (!leaks)
		SKIP(return, "no kmemleak");
	ASSERT_EQ(0, write_text(KMEMLEAK, "scan"));
	WAIT_FOR(now_ns() > old_enough);
	ASSERT_EQ(0, write_text(KMEMLEAK, "scan"));
	report = getdelim(&all, &size, '\0', leaks) > 0 ? all : nullptr;
	ASSERT_TRUE(feof(leaks));
	for (; report; report = next) {
		next = strstr(report, "\nunreferenced");
		if (next)
			*next++ = '\0';
		EXPECT_TRUE(!!strstr(report, " sysfs_slab_add+"))
			TH_LOG("%s", report);
	}
	EXPECT_EQ(0, write_text(KMEMLEAK, "clear"));
}

TEST_HARNESS_MAIN
