// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: stress_device SECONDS
 *
 * Client processes, each with threads on one descriptor, check that every request
 * completes once and with its own data. Meanwhile they are signalled, stopped and
 * killed, the pool is resized and closed, and types come and go. Each burst of
 * that is followed by quiet, in which every client must finish: a lost wake-up
 * cannot hide behind a signal. Each thread's choices follow from SEED.
 */
#include "device.h"

constexpr int CLIENTS = 3;
constexpr int THREADS = 3;
constexpr int PER_THREAD = 150;
constexpr int MAX_BATCH = 40;
constexpr int UPSETS = 25;

enum kind { NOP, ECHO, SLEEP, FAIL, HASH, ACCEL, BAD, KINDS };

static const char * const type_names[BAD] = {
	"nop", "echo", "sleep", "fail", "hash", "accel@wqpool_accel.0",
};

static const char * const modules[] = { "wqpool_basic", "wqpool_hash", "wqpool_accel" };

/* Of one client process. A request's tag is its index. */
static struct entry {
	enum kind kind;
	__u64 in, out[4];
	atomic_int completions;
} entries[THREADS * PER_THREAD];
static int device, data_file;
static unsigned int stream;
static atomic_uint next_thread;

/* Of all processes. */
static atomic_ulong *completed;

/* 0, which no type has, if it is away. Listing never waits for a module to load. */
static void find_types(__u32 *ids)
{
	struct wqpool_type_info info = { .size = sizeof(info) };

	memset(ids, 0, KINDS * sizeof(*ids));
	while (!command(device, WQPOOL_IOC_LIST, &info)) {
		for (int kind = 0; kind < BAD; kind++) {
			if (!strcmp(info.name, type_names[kind]))
				ids[kind] = info.id;
		}
	}
}

static struct wqpool_request make_request(const __u32 *ids, __u32 tag)
{
	struct entry *entry = &entries[tag];
	enum kind kind = below(KINDS);
	struct wqpool_request request = { .tag = tag, .type = ids[kind], BUFFER(out, entry->out) };

	entry->kind = request.type ? kind : BAD;
	entry->in = tag * 0x0101010101ULL;
	if (kind == ECHO || kind == ACCEL) {
		request.in = (uintptr_t)&entry->in;
		request.in_len = sizeof(entry->in);
	} else if (kind == SLEEP || kind == FAIL) {
		request.args[0] = 1 + below(3);
	} else if (kind == HASH) {
		request.flags = WQPOOL_REQUEST_FILE;
		request.fd = data_file;
	}
	return request;
}

static void check(const struct wqpool_completion *completion)
{
	struct entry *entry = &entries[completion->tag];

	REQUIRE(completion->tag < THREADS * PER_THREAD);
	REQUIRE_EQ(entry->completions++, 0);
	++*completed;
	if (entry->kind == BAD) {
		REQUIRE_EQ(completion->result, -ENOENT);
	} else if (completion->result == -ECANCELED || completion->result == -ENODEV) {
		REQUIRE_EQ(completion->out_len, 0);
	} else if (entry->kind == FAIL) {
		REQUIRE(completion->result < 0 && completion->result >= -3);
	} else {
		REQUIRE_EQ(completion->result, 0);
		if (entry->kind == ECHO)
			REQUIRE_EQ(entry->out[0], entry->in);
		if (entry->kind == ACCEL)
			REQUIRE_EQ(entry->out[0], entry->in ^ 0x5a5a5a5a5a5a5a5aULL);
	}
}

static void finish_call(struct wqpool_io *io)
{
	int err;

	while ((err = do_io(device, io))) {
		REQUIRE(err == -EINTR || err == -EAGAIN || err == -ESHUTDOWN || err == -EDQUOT);
		if (err == -EAGAIN || err == -ESHUTDOWN)
			poll(&(struct pollfd){ .fd = device, .events = POLLOUT }, 1, -1);
	}
}

/* The child is refused, and its exit closes a copy of the descriptor. */
static void fork_bystander(void)
{
	struct wqpool_cancel cancel = { sizeof(cancel), WQPOOL_CANCEL_ALL };
	pid_t child = fork();
	int status;

	if (!child)
		_exit(command(device, WQPOOL_IOC_CANCEL, &cancel) != -EPERM);
	REQUIRE_EQ(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
	REQUIRE_EQ(status, 0);
}

/* A thread collects only as many as it has submitted, though not the same ones. */
static void run_batch(const __u32 *ids, __u32 first, __u32 count)
{
	struct wqpool_completion completions[MAX_BATCH];
	struct wqpool_request requests[MAX_BATCH];
	struct wqpool_io io = io_of(requests, count, completions, 0);

	for (__u32 i = 0; i < count; i++)
		requests[i] = make_request(ids, first + i);
	finish_call(&io);
	if (one_in(3))
		cancel_tag(device, first + below(count));
	if (one_in(20))
		cancel_all(device);
	if (one_in(30))
		fork_bystander();

	while (io.collected < count) {
		io.nr_completions = io.collected + 1 + below(count - io.collected);
		io.min_completions = io.nr_completions;
		finish_call(&io);
	}
	for (__u32 i = 0; i < count; i++)
		check(&completions[i]);
}

static void *client_thread(void *unused)
{
	unsigned int thread = next_thread++;
	__u32 ids[KINDS], left = PER_THREAD, count;

	seed_random(stream + thread);
	for (; left; left -= count) {
		count = 1 + below(left < MAX_BATCH ? left : MAX_BATCH);
		if (left == PER_THREAD || one_in(4))
			find_types(ids);
		run_batch(ids, (thread + 1) * PER_THREAD - left, count);
	}
	return nullptr;
}

static pid_t start_client(void)
{
	int flags = one_in(3) ? O_NONBLOCK : 0;
	pthread_t threads[THREADS];
	pid_t child;

	stream += THREADS;
	child = fork();
	REQUIRE(child >= 0);
	if (child)
		return child;

	device = open_client(flags);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(!pthread_create(&threads[i], nullptr, client_thread, nullptr));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
	REQUIRE_EQ(fdinfo(device, "unfinished") + fdinfo(device, "ready"), 0);
	_exit(0);
}

static void reap(pid_t client, bool killed)
{
	int status;

	WAIT_FOR(waitpid(client, &status, WNOHANG) == client);
	REQUIRE(!status || (killed && status == SIGKILL));
}

static void toggle_module(const char *name)
{
	int err = unload_module(name);

	REQUIRE(!err || err == -EWOULDBLOCK || err == -ENOENT);
	if (err == -ENOENT || one_in(2))
		load_module(name);
}

static void upset_pool(void)
{
	switch (below(5)) {
	case 0:
		set_number(POOL "closed", 1);
		usleep(below(3000));
		set_number(POOL "closed", 0);
		break;
	case 1:
		set_number(POOL "max_waiters", below(4));
		break;
	case 2:
		set_number(POOL "idle_timeout_ms", 1 << below(10));
		break;
	default:
		set_room(1 + below(8), below(1 << below(8)));
	}
}

static void upset(pid_t *client)
{
	switch (below(16)) {
	case 0:
		kill(*client, SIGKILL);
		reap(*client, true);
		*client = start_client();
		break;
	case 1:
		toggle_module(modules[below(3)]);
		break;
	case 2:
		write_text(ACCEL_DRIVER "unbind", "wqpool_accel.0");
		write_text(ACCEL_DRIVER "bind", "wqpool_accel.0");
		break;
	case 3 ... 4:
		kill(*client, SIGSTOP);
		usleep(below(3000));
		kill(*client, SIGCONT);
		break;
	case 5 ... 9:
		upset_pool();
		break;
	default:
		kill(*client, one_in(2) ? SIGUSR1 : SIGUSR2);
	}
}

static void run_burst(void)
{
	pid_t clients[CLIENTS];

	for (int i = 0; i < CLIENTS; i++)
		clients[i] = start_client();
	for (int i = 0; i < UPSETS; i++) {
		usleep(below(20000));
		upset(&clients[below(CLIENTS)]);
	}
	for (int i = 0; i < CLIENTS; i++)
		reap(clients[i], false);
	toggle_module(modules[below(3)]);
}

int main(int argc, char **argv)
{
	unsigned long seconds = argc == 2 ? strtoul(argv[1], nullptr, 0) : 0, bursts = 0;
	__u64 end = now_ns() + seconds * 1000 * MS;
	int fd;

	if (!seconds) {
		fprintf(stderr, "usage: stress_device SECONDS\n");
		return 2;
	}
	seed_random(0);
	completed = mmap(nullptr, sizeof(*completed), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	data_file = file_with("data");
	catch_signal(SIGUSR1, 0);
	catch_signal(SIGUSR2, SA_RESTART);
	fd = set_up_device();
	for (int i = 0; i < 3; i++)
		load_module(modules[i]);

	do {
		run_burst();
		bursts++;
		WAIT_FOR(!fdinfo(fd, "user-requests"));
		REQUIRE_EQ(fdinfo(fd, "user-bytes"), 0);
	} while (now_ns() < end);

	close(fd);
	tear_down_device();
	printf("# %lu bursts, %lu requests checked\n", bursts, *completed);
	return !*completed;
}
