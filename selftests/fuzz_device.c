// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: fuzz_device CALLS
 *
 * Builds good arguments for wqpool's ioctls and settings, spoils a few of their
 * fields, and makes the call. Besides the kernel's own checks: each errno is a
 * documented one, the device's count of requests agrees with ours, and a refused
 * setting stays as it was. The arguments follow from SEED.
 */
#include <stddef.h>
#include <sys/time.h>

#include "device.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define PICK(...) pick((const __u64[]){ __VA_ARGS__ }, sizeof((__u64[]){ __VA_ARGS__ }) / 8)

constexpr int CALLS_PER_ROUND = 1000;
constexpr int CLIENTS = 3;
constexpr int MAX_ELEMENTS = 40;
constexpr int AREA = 8 * KIB;

static struct {
	int fd;
	long long held;
} clients[CLIENTS];

/* The kernel may write anywhere in these areas, and is given no other good address. */
static char *argument_area, *request_area, *completion_area, *buffer_area, *read_only;
static __u32 hash, accel;
static int data_file;
static unsigned long accepted;

static __u64 pick(const __u64 *values, size_t count)
{
	return values[below(count)];
}

static __u64 odd_number(__u64 good)
{
	return PICK(0, 1, good - 1, good + 1, good * 2, good ^ 1ULL << below(64), 1ULL << below(64),
		    (1ULL << below(64)) - 1, -1ULL, 4096, 4097, MIB + 1, 65536, 65537);
}

static __u64 odd_address(const char *area)
{
	return PICK(0, 1, -1ULL, KERNEL_ADDRESS, 1ULL << 63, (uintptr_t)read_only,
		    (uintptr_t)area + 1, (uintptr_t)area + AREA - below(200));
}

static void spoil_word(void *object, size_t size)
{
	__u32 *word = (__u32 *)object + below(size / sizeof(*word));

	*word = odd_number(*word);
}

static void spoil_request(struct wqpool_request *request)
{
	switch (below(6)) {
	case 0:
		request->in = odd_address(buffer_area);
		break;
	case 1:
		request->out = odd_address(buffer_area);
		break;
	case 2:
		request->flags ^= WQPOOL_REQUEST_FILE;
		request->fd = PICK(0, -1, 1000, data_file, clients[below(CLIENTS)].fd);
		break;
	case 3:
		spoil_word(&request->in_len, sizeof(*request) - offsetof(typeof(*request), in_len));
		break;
	default:
		spoil_word(request, offsetof(struct wqpool_request, in));
	}
}

static void make_request(struct wqpool_request *request)
{
	__u32 type = PICK(types.nop, types.nop, types.nop, types.echo, types.sleep, types.spin,
			  types.fail, hash, accel);

	*request = *REQUEST(type, .tag = below(8), .in = (uintptr_t)buffer_area,
			    .out = (uintptr_t)buffer_area);
	if (type == types.echo || type == accel) {
		request->in_len = below(1 << below(12));
		request->out_len = request->in_len + below(4);
	}
	if (type == hash) {
		request->out_len = WQPOOL_HASH_MAX_DIGEST;
		request->flags = below(2);
		request->fd = request->flags ? data_file : 0;
	}
	if (type != types.nop && type != types.echo)
		request->args[0] = below(3);
	if (one_in(4))
		spoil_request(request);
}

static void spoil_io(struct wqpool_io *io)
{
	switch (below(5)) {
	case 0:
		io->requests = odd_address(request_area);
		break;
	case 1:
		io->completions = odd_address(completion_area);
		break;
	case 2:
		io->flags = below(2);
		io->deadline_ns = odd_number(0);
		break;
	default:
		spoil_word(&io->request_size, sizeof(*io) - offsetof(typeof(*io), request_size));
	}
}

static void make_io(struct wqpool_io *io)
{
	static size_t written;
	__u32 stride;

	wqpool_io_init(io, (void *)request_area, below(one_in(50) ? MAX_ELEMENTS : 3),
		       (void *)completion_area, below(MAX_ELEMENTS));
	io->request_size += one_in(8) ? 8 * below(4) : 0;
	io->completion_size += one_in(8) ? below(20) : 0;
	io->min_completions = io->nr_completions && one_in(16);
	io->flags = WQPOOL_IO_DEADLINE;
	io->deadline_ns = now_ns() + below(MS / 2);

	memset(request_area, 0, written);
	stride = io->request_size;
	written = io->nr_requests * stride;
	for (__u32 i = 0; i < io->nr_requests; i++)
		make_request((void *)request_area + i * stride);
	if (one_in(4))
		spoil_io(io);
	/* Read askew, requests could give a good address outside the areas. Zeroes cannot. */
	if (io->requests != (uintptr_t)request_area || io->request_size != stride)
		memset(request_area, 0, written);
}

static void make_name(char *name)
{
	static const char * const known[] = { "nop", "echo", "hash", "accel@wqpool_accel.1" };

	strcpy(name, known[below(ARRAY_SIZE(known))]);
	if (one_in(2))
		return;
	for (int i = below(WQPOOL_TYPE_NAME_LEN + 8); i >= 0; i--)
		name[i] = 1 + below(255);
	/* A name that could be a type's runs modprobe, which costs thousands of calls. */
	if (!one_in(5000))
		name[0] = PICK('/', '%', '.', '@', ' ', 0x80);
}

union argument {
	struct wqpool_io io;
	struct wqpool_type_info info;
	struct wqpool_cancel cancel;
	struct wqpool_limits limits;
};

static void make_argument(unsigned long number, union argument *arg)
{
	memset(arg, 0, sizeof(*arg));
	if (number == WQPOOL_IOC_IO) {
		make_io(&arg->io);
	} else if (number == WQPOOL_IOC_CANCEL) {
		arg->cancel = (struct wqpool_cancel){ sizeof(arg->cancel), .flags = one_in(4) };
		arg->cancel.tag = arg->cancel.flags && !one_in(8) ? 0 : below(10);
	} else if (number == WQPOOL_IOC_LIMITS) {
		arg->limits.size = sizeof(arg->limits);
	} else {
		arg->info = (struct wqpool_type_info){ sizeof(arg->info), .id = odd_number(hash) };
		make_name(arg->info.name);
	}
	if (one_in(8))
		spoil_word(arg, 2 * sizeof(__u32));
}

static void require_documented(unsigned long number, int err)
{
	bool io = number == WQPOOL_IOC_IO;

	switch (-err) {
	case 0: case EINVAL: case E2BIG: case EFAULT:
		break;
	case EAGAIN: case EDQUOT: case ESHUTDOWN: case ETIMEDOUT: case EINTR:
		REQUIRE(io);
		break;
	case ENOENT:
		REQUIRE(number == WQPOOL_IOC_LOOKUP || number == WQPOOL_IOC_LIST);
		break;
	default:
		REQUIRE_EQ(err, -ENOTTY);
		REQUIRE(number > WQPOOL_IOC_LIMITS);
	}
}

static void fuzz_ioctl(void)
{
	unsigned long number = WQPOOL_IOC_IO + PICK(0, 0, 0, 0, 1, 2, 3, 4, below(256));
	/* Mostly so near the end of the area that a longer size reaches the hole. */
	union argument *arg = (void *)argument_area + (one_in(4) ? 0 : AREA - sizeof(*arg));
	unsigned int client = below(CLIENTS);
	struct wqpool_io before;

	make_argument(number, arg);
	before = arg->io;
	require_documented(number, command(clients[client].fd, number,
					   one_in(50) ? (void *)PICK(0, KERNEL_ADDRESS) : arg));
	if (number != WQPOOL_IOC_IO)
		return;
	accepted += arg->io.submitted - before.submitted;
	clients[client].held += arg->io.submitted - before.submitted;
	clients[client].held -= arg->io.collected - before.collected;
}

static void fuzz_setting(void)
{
	static const char * const files[] = {
		POOL "capacity", POOL "queue_depth", POOL "min_workers", POOL "max_waiters",
		POOL "idle_timeout_ms", POOL "nice", POOL "fifo_priority", POOL "cpus",
		POOL "closed", POOL "timing", POOL "stall_timeout_ms",
		PARAMETERS "user_requests", PARAMETERS "user_bytes",
	};
	static const char * const texts[] = {
		"0", "0", "1", "2\n", "7", "0x10", "010", "-1", "-20", "-21", "100", "4096", "4097",
		"2147483648", "4294967295", "4294967296", "18446744073709551616", "unlimited",
		"unlimited\n", "unlimite", "\n", " 1", "1 2", "0-1", "1-0", "0,", "0-9999", "all",
		"0-7:1/2", "%s%n", "\xff",
	};
	const char *file = files[below(ARRAY_SIZE(files))], *text = texts[below(ARRAY_SIZE(texts))];
	char *before;
	int err;

	/* That is a valid way to ask for thousands of threads, and a slow one. */
	if (strstr(file, "min_workers") && (atoll(text) == 4096 || text[0] == 'u'))
		return;
	before = strdup(read_text(file));
	err = write_text(file, text);
	if (err) {
		require_equal(err, -EINVAL, file, __FILE__, __LINE__);
		REQUIRE(!strcmp(before, read_text(file)));
	}
	free(before);
}

/* Every request that is still held must yield its completion, and no other may come. */
static void settle(unsigned int client)
{
	long long held = clients[client].held;
	int fd = clients[client].fd;

	cancel_all(fd);
	WAIT_FOR(!fdinfo(fd, "unfinished"));
	REQUIRE_EQ(fdinfo(fd, "ready"), held);
}

static void fuzz_round(unsigned long calls)
{
	for (int i = 0; i < CLIENTS; i++) {
		clients[i].fd = open_client(i ? O_NONBLOCK : 0);
		clients[i].held = 0;
	}
	while (calls--) {
		if (one_in(200))
			fuzz_setting();
		else
			fuzz_ioctl();
	}
	for (int i = 0; i < CLIENTS; i++) {
		if (!one_in(4))
			settle(i);
		close(clients[i].fd);
	}
	reset_settings();
	set_number(POOL "nice", 0);
}

int main(int argc, char **argv)
{
	/* Ends the calls that a spoilt deadline would let sleep for ever. */
	struct itimerval tick = { .it_interval.tv_usec = 50000, .it_value.tv_usec = 50000 };
	unsigned long calls = argc == 2 ? strtoul(argv[1], nullptr, 0) : 0;
	int fd;

	if (!calls) {
		fprintf(stderr, "usage: fuzz_device CALLS\n");
		return 2;
	}
	/* A spoilt id must not reach the types that oops or never end. */
	REQUIRE(!is_loaded("wqpool_faulty"));
	seed_random(0);
	fd = set_up_device();
	load_module("wqpool_accel");
	hash = type_id(fd, "hash");
	accel = type_id(fd, "accel@wqpool_accel.0");
	data_file = file_with("data");
	argument_area = before_hole(AREA);
	request_area = before_hole(AREA);
	completion_area = before_hole(AREA);
	buffer_area = before_hole(AREA);
	read_only = read_only_copy("", 1);

	catch_signal(SIGALRM, 0);
	setitimer(ITIMER_REAL, &tick, nullptr);
	for (unsigned long done = 0; done < calls; done += CALLS_PER_ROUND)
		fuzz_round(calls - done < CALLS_PER_ROUND ? calls - done : CALLS_PER_ROUND);

	WAIT_FOR(!fdinfo(fd, "user-requests"));
	REQUIRE_EQ(fdinfo(fd, "user-bytes"), 0);
	close(fd);
	tear_down_device();
	printf("# %lu calls, %lu requests accepted\n", calls, accepted);
	return !accepted;
}
