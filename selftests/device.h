/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the tests of /dev/wqpool share. A helper that cannot do its job aborts,
 * which fails the case from any thread. Waits on the device have no timeout of
 * their own: one that looks again when it expires would hide a lost wake-up.
 */
#ifndef SELFTESTS_DEVICE_H
#define SELFTESTS_DEVICE_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "wqpool.h"

#define POOL		"/sys/kernel/wqpool/device/"
#define PARAMETERS	"/sys/module/wqpool/parameters/"
#define STUBBORN_HOLD	"/sys/module/wqpool_faulty/parameters/hold"
#define ACCEL_DRIVER	"/sys/bus/platform/drivers/wqpool_accel/"
#define FDINFO		"/proc/self/fdinfo/"
#define CGROUP		"/sys/fs/cgroup/wqpool-test/"

constexpr int NOBODY = 65534;
constexpr int KIB = 1024;
constexpr int MIB = 1024 * KIB;
constexpr unsigned long long MS = 1000000;
constexpr unsigned long long KERNEL_ADDRESS = 0xffff800000001000;

/* Both are shorter than a request that is held, so that its end cannot rescue a case. */
constexpr int WAIT_SECONDS = 40;
constexpr int CASE_SECONDS = 55;

#define REQUIRE(condition) require_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define REQUIRE_EQ(seen, wanted) require_equal(seen, wanted, #seen, __FILE__, __LINE__)

#define WAIT_FOR(condition) do {							\
	__u64 give_up = now_ns() + WAIT_SECONDS * 1000 * MS;				\
											\
	while (!(condition)) {								\
		require_equal(now_ns() < give_up, 1, #condition, __FILE__, __LINE__);	\
		usleep(1000);								\
	}										\
} while (0)

#define REQUEST(id, ...) (&(struct wqpool_request){ .type = (id), __VA_ARGS__ })
/* A request that runs until it is cancelled. */
#define HELD(...) REQUEST(types.sleep, .args = { WQPOOL_SLEEP_MAX_MS }, __VA_ARGS__)
/* The buffers are arrays. */
#define BUFFER(field, array) .field = (uintptr_t)(array), .field##_len = sizeof(array)
#define ECHO(input, output, ...) \
	REQUEST(types.echo, BUFFER(in, input), BUFFER(out, output), __VA_ARGS__)

static struct { __u32 nop, echo, sleep, spin, fail; } types;

static inline void require_equal(long long seen, long long wanted, const char *what,
				 const char *file, int line)
{
	if (seen == wanted)
		return;
	fprintf(stderr, "# %s:%d: %s is %lld, not %lld (errno: %m)\n", file, line, what, seen,
		wanted);
	abort();
}

static inline __u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static inline unsigned long from_environment(const char *name, unsigned long otherwise)
{
	return getenv(name) ? strtoul(getenv(name), nullptr, 0) : otherwise;
}

static thread_local unsigned short random_state[3];

/* Each stream of one SEED gives the calling thread a sequence of its own. */
static inline void seed_random(unsigned int stream)
{
	__u64 state = (from_environment("SEED", 1) * 1000003ULL + stream) * 0x9e3779b97f4a7c15ULL;

	state >>= 16;
	memcpy(random_state, &state, sizeof(random_state));
}

static inline __u32 below(__u32 limit)
{
	return erand48(random_state) * limit;
}

static inline bool one_in(__u32 count)
{
	return !below(count);
}

/* Files of the kernel */

static inline int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), err;

	if (fd < 0)
		return -errno;
	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

static inline void set_number(const char *path, long long value)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", value);
	require_equal(write_text(path, text), 0, path, __FILE__, __LINE__);
}

/* The whole file. The text lasts until the thread's next call. */
static inline char *read_text(const char *path)
{
	static thread_local char text[16 * KIB];
	int fd = open(path, O_RDONLY);
	ssize_t len, total = 0;

	require_equal(fd >= 0, 1, path, __FILE__, __LINE__);
	while ((len = read(fd, text + total, sizeof(text) - total)) > 0)
		total += len;
	require_equal(total < sizeof(text), 1, path, __FILE__, __LINE__);
	close(fd);
	text[total] = '\0';
	return text;
}

static inline long long get_field(const char *path, const char *key)
{
	const char *found = strstr(read_text(path), key);

	require_equal(!!found, 1, key, __FILE__, __LINE__);
	return atoll(found + strlen(key));
}

static inline long long get_number(const char *path)
{
	return get_field(path, "");
}

static inline long long fdinfo(int fd, const char *key)
{
	char path[40], field[40];

	snprintf(path, sizeof(path), FDINFO "%d", fd);
	snprintf(field, sizeof(field), "wqpool-%s:", key);
	return get_field(path, field);
}

static inline int file_with(const char *text)
{
	int fd = memfd_create("data", 0);

	REQUIRE_EQ(write(fd, text, strlen(text)), strlen(text));
	return fd;
}

/* Modules */

static inline int open_module(const char *name)
{
	struct utsname system;
	char path[200];

	uname(&system);
	snprintf(path, sizeof(path), "/lib/modules/%s/%s.ko", system.release, name);
	return open(path, O_RDONLY);
}

static inline int insert_module(int fd, const char *parameters)
{
	return syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
}

static inline bool is_loaded(const char *name)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/module/%s", name);
	return !access(path, F_OK);
}

static inline void load_module(const char *name)
{
	int fd = open_module(name);

	if (!is_loaded(name))
		REQUIRE_EQ(insert_module(fd, ""), 0);
	close(fd);
}

static inline int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

/* Whether our modules are used by nothing but each other. */
static inline bool modules_unused(void)
{
	char *rest = read_text("/proc/modules"), *line;
	int references;

	while ((line = strsep(&rest, "\n"))) {
		if (strncmp(line, "wqpool", 6) || sscanf(line, "%*s %*d %d", &references) != 1)
			continue;
		for (; *line; line++)
			references -= *line == ',';
		if (references)
			return false;
	}
	return true;
}

/* Memory and processes */

/* Zeroed memory, right before a page that cannot be touched. */
static inline void *before_hole(size_t size)
{
	size_t page = getpagesize(), len = (size + page - 1) / page * page;
	char *map = mmap(nullptr, len + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);

	REQUIRE(map != MAP_FAILED && !mprotect(map + len, page, PROT_NONE));
	return map + len - size;
}

static inline void *read_only_copy(const void *data, size_t size)
{
	void *page = memcpy(before_hole(getpagesize()), data, size);

	REQUIRE(!mprotect(page, getpagesize(), PROT_READ));
	return page;
}

static inline void create_cgroup(void)
{
	REQUIRE_EQ(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"), 0);
	write_text("/sys/fs/cgroup/cgroup.subtree_control", "+io");
	WAIT_FOR(!rmdir(CGROUP) || errno == ENOENT);
	REQUIRE(!mkdir(CGROUP, 0755));
}

static inline void join_cgroup(void)
{
	set_number(CGROUP "cgroup.procs", 0);
}

static inline int status_of(pid_t pid)
{
	int status;

	REQUIRE_EQ(waitpid(pid, &status, 0), pid);
	return status;
}

static inline bool is_asleep(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return strstr(read_text(path), ") S ");
}

static inline void ignore_signal(int number)
{
}

static inline void catch_signal(int number, int flags)
{
	struct sigaction action = { .sa_handler = ignore_signal, .sa_flags = flags };

	REQUIRE(!sigaction(number, &action, nullptr));
}

/* The device */

static inline int command(int fd, unsigned long number, void *argument)
{
	return ioctl(fd, number, argument) < 0 ? -errno : 0;
}

static inline int do_io(int fd, struct wqpool_io *io)
{
	return command(fd, WQPOOL_IOC_IO, io);
}

static inline int open_client(int flags)
{
	int fd = open(WQPOOL_DEVICE, O_RDWR | flags);

	REQUIRE(fd >= 0);
	return fd;
}

static inline int lookup(int fd, const char *name, struct wqpool_type_info *info)
{
	return wqpool_lookup(&(struct wqpool_client){ .fd = fd }, name, info);
}

static inline struct wqpool_type_info type_info(int fd, const char *name)
{
	struct wqpool_type_info info;

	REQUIRE_EQ(lookup(fd, name, &info), 0);
	return info;
}

static inline __u32 type_id(int fd, const char *name)
{
	return type_info(fd, name).id;
}

static inline __u32 faulty_type(int fd, const char *name)
{
	load_module("wqpool_faulty");
	return type_id(fd, name);
}

static inline struct wqpool_limits limits_of(int fd)
{
	struct wqpool_limits limits = { .size = sizeof(limits) };

	REQUIRE_EQ(command(fd, WQPOOL_IOC_LIMITS, &limits), 0);
	return limits;
}

/* A call that submits @nr_requests and waits for @nr_completions. */
static inline struct wqpool_io io_of(const struct wqpool_request *requests, __u32 nr_requests,
				     struct wqpool_completion *completions, __u32 nr_completions)
{
	struct wqpool_io io;

	wqpool_io_init(&io, requests, nr_requests, completions, nr_completions);
	io.min_completions = nr_completions;
	return io;
}

/* Their tags count up from the request's. */
static inline struct wqpool_request *copies_of(const struct wqpool_request *request, __u32 count)
{
	struct wqpool_request *copies = calloc(count, sizeof(*copies));

	for (__u32 i = 0; i < count; i++) {
		copies[i] = *request;
		copies[i].tag += i;
	}
	return copies;
}

static inline int try_submit(int fd, const struct wqpool_request *request)
{
	struct wqpool_io io = io_of(request, 1, nullptr, 0);
	int err = do_io(fd, &io);

	REQUIRE_EQ(io.submitted, !err);
	return err;
}

static inline void submit(int fd, const struct wqpool_request *request, __u32 count)
{
	struct wqpool_request *copies = copies_of(request, count);
	struct wqpool_io io = io_of(copies, count, nullptr, 0);

	REQUIRE_EQ(do_io(fd, &io), 0);
	REQUIRE_EQ(io.submitted, count);
	free(copies);
}

static inline void collect_into(int fd, struct wqpool_completion *completions, __u32 count)
{
	struct wqpool_io io = io_of(nullptr, 0, completions, count);

	REQUIRE_EQ(do_io(fd, &io), 0);
	REQUIRE_EQ(io.collected, count);
}

static inline struct wqpool_completion collect(int fd)
{
	struct wqpool_completion completion;

	collect_into(fd, &completion, 1);
	return completion;
}

/* Collect @count completions, whose tags all differ and are below it; count those with @result. */
static inline __u32 collect_each_once(int fd, __u32 count, int result)
{
	struct wqpool_completion *completions = calloc(count, sizeof(*completions));
	bool *seen = calloc(count, sizeof(*seen));
	__u32 matches = 0;

	collect_into(fd, completions, count);
	for (__u32 i = 0; i < count; i++) {
		REQUIRE(completions[i].tag < count && !seen[completions[i].tag]);
		seen[completions[i].tag] = true;
		matches += completions[i].result == result;
	}
	free(completions);
	free(seen);
	return matches;
}

/* Returns the request's error, or the length of its output. */
static inline int run(int fd, const struct wqpool_request *request)
{
	struct wqpool_completion completion;
	struct wqpool_io io = io_of(request, 1, &completion, 1);

	REQUIRE_EQ(do_io(fd, &io), 0);
	REQUIRE_EQ(completion.tag, request->tag);
	return completion.result ?: (int)completion.out_len;
}

static inline struct wqpool_cancel cancel_with(int fd, __u32 flags, __u64 tag)
{
	struct wqpool_cancel cancel = { .size = sizeof(cancel), .flags = flags, .tag = tag };

	REQUIRE_EQ(command(fd, WQPOOL_IOC_CANCEL, &cancel), 0);
	return cancel;
}

static inline struct wqpool_cancel cancel_tag(int fd, __u64 tag)
{
	return cancel_with(fd, 0, tag);
}

static inline struct wqpool_cancel cancel_all(int fd)
{
	return cancel_with(fd, WQPOOL_CANCEL_ALL, 0);
}

static inline int poll_for(int fd, short events, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = events };

	REQUIRE(poll(&entry, 1, timeout_ms) >= 0);
	return entry.revents;
}

static inline void set_room(unsigned int capacity, unsigned int queue_depth)
{
	set_number(POOL "capacity", capacity);
	set_number(POOL "queue_depth", queue_depth);
}

static inline void wait_until_busy(unsigned int count)
{
	WAIT_FOR(get_number(POOL "busy") == count);
}

static inline void reset_settings(void)
{
	set_number(POOL "closed", 0);
	set_number(POOL "min_workers", 0);
	set_number(POOL "max_waiters", 0);
	set_number(POOL "idle_timeout_ms", 1000);
	set_room(4, 1024);
	set_number(PARAMETERS "user_requests", 256 * KIB);
	set_number(PARAMETERS "user_bytes", 256 * MIB);
}

/* Returns a client, with the settings above and the basic types in @types. */
static inline int set_up_device(void)
{
	int fd = open_client(0);

	reset_settings();
	write_text(STUBBORN_HOLD, "1");
	types.nop = type_id(fd, "nop");
	types.echo = type_id(fd, "echo");
	types.sleep = type_id(fd, "sleep");
	types.spin = type_id(fd, "spin");
	types.fail = type_id(fd, "fail");
	return fd;
}

/* Once every client is closed, no request, sleeper or module reference may remain. */
static inline void tear_down_device(void)
{
	write_text(STUBBORN_HOLD, "0");
	WAIT_FOR(!get_number(POOL "unfinished"));
	WAIT_FOR(modules_unused());
	REQUIRE_EQ(get_number(POOL "waiters"), 0);
}

#endif /* SELFTESTS_DEVICE_H */
