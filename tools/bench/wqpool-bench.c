// SPDX-License-Identifier: GPL-2.0-only
/*
 * The userspace side of run.sh. Each form prints nanoseconds for each of COUNT items.
 *
 *	wqpool-bench device COUNT BATCH CLIENTS
 *	wqpool-bench io_uring[-coop|-defer] COUNT BATCH
 *	wqpool-bench command COUNT SHELL-COMMAND
 */
#include <err.h>
#include <errno.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <wqpool.h>

constexpr int MAX_BATCH = 256;
constexpr int MAX_CLIENTS = 256;
constexpr int WARM_UP = 1024;

struct ring {
	int fd;
	struct io_uring_params params;
	char *queues;
	struct io_uring_sqe *sqes;
};

static unsigned long count, batch, clients;
static pthread_barrier_t start_line;

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void check(int result, const char *what)
{
	if (result)
		errx(1, "%s: %s", what, strerror(abs(result)));
}

static void device_nops(struct wqpool_client *client, const struct wqpool_request *requests,
			unsigned long total)
{
	struct wqpool_completion completions[MAX_BATCH];
	struct wqpool_io io;

	for (unsigned long done = 0; done < total; done += batch) {
		wqpool_io_init(&io, requests, batch, completions, batch);
		io.min_completions = batch;
		check(wqpool_io(client, &io), "submit and collect");
		for (unsigned int i = 0; i < batch; i++)
			check(completions[i].result, "nop");
	}
}

static void *device_client(void *began)
{
	struct wqpool_request requests[MAX_BATCH] = {};
	struct wqpool_type_info nop;
	struct wqpool_client client;

	check(wqpool_open(&client, 0), WQPOOL_DEVICE);
	check(wqpool_lookup(&client, "nop", &nop), "nop");
	for (unsigned int i = 0; i < batch; i++)
		requests[i].type = nop.id;
	device_nops(&client, requests, WARM_UP / clients);
	if (pthread_barrier_wait(&start_line))
		*(double *)began = now_ns();
	pthread_barrier_wait(&start_line);
	device_nops(&client, requests, count / clients);
	wqpool_close(&client);
	return nullptr;
}

static double time_device(void)
{
	pthread_t threads[MAX_CLIENTS];
	double began;

	pthread_barrier_init(&start_line, nullptr, clients);
	for (unsigned int i = 0; i < clients; i++)
		check(pthread_create(&threads[i], nullptr, device_client, &began),
		      "pthread_create");
	for (unsigned int i = 0; i < clients; i++)
		pthread_join(threads[i], nullptr);
	return now_ns() - began;
}

static void *map_ring(struct ring *ring, size_t size, off_t offset)
{
	void *map = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, ring->fd,
			 offset);

	if (map == MAP_FAILED)
		err(1, "mmap");
	return map;
}

static unsigned int *ring_word(struct ring *ring, unsigned int offset)
{
	return (unsigned int *)(ring->queues + offset);
}

/* The entries never change, so each batch only moves the tail. */
static void open_ring(struct ring *ring, unsigned int flags)
{
	struct io_uring_params *params = &ring->params;

	params->flags = flags;
	ring->fd = syscall(SYS_io_uring_setup, MAX_BATCH, params);
	if (ring->fd < 0)
		err(1, "io_uring_setup");
	ring->queues = map_ring(ring, params->sq_off.array + MAX_BATCH * sizeof(unsigned int),
				IORING_OFF_SQ_RING);
	ring->sqes = map_ring(ring, MAX_BATCH * sizeof(*ring->sqes), IORING_OFF_SQES);
	for (unsigned int i = 0; i < MAX_BATCH; i++) {
		ring_word(ring, params->sq_off.array)[i] = i;
		ring->sqes[i].opcode = IORING_OP_NOP;
		ring->sqes[i].flags = IOSQE_ASYNC;
	}
}

static void ring_nops(struct ring *ring, unsigned long total)
{
	struct io_uring_cqe *cqes = (void *)(ring->queues + ring->params.cq_off.cqes);
	unsigned int *sq_tail = ring_word(ring, ring->params.sq_off.tail);
	unsigned int *cq_head = ring_word(ring, ring->params.cq_off.head);
	unsigned int *cq_tail = ring_word(ring, ring->params.cq_off.tail);

	for (unsigned long done = 0; done < total; done += batch) {
		__atomic_store_n(sq_tail, *sq_tail + batch, __ATOMIC_RELEASE);
		if (syscall(SYS_io_uring_enter, ring->fd, batch, batch, IORING_ENTER_GETEVENTS,
			    nullptr, 0) < 0)
			err(1, "io_uring_enter");
		if (__atomic_load_n(cq_tail, __ATOMIC_ACQUIRE) - *cq_head != batch)
			errx(1, "io_uring_enter returned early");
		for (unsigned int i = 0; i < batch; i++)
			check(cqes[(*cq_head + i) & (ring->params.cq_entries - 1)].res, "nop");
		__atomic_store_n(cq_head, *cq_head + batch, __ATOMIC_RELEASE);
	}
}

static double time_ring(unsigned int flags)
{
	struct ring ring = {};
	double began;

	open_ring(&ring, flags);
	ring_nops(&ring, WARM_UP);
	began = now_ns();
	ring_nops(&ring, count);
	return now_ns() - began;
}

static double time_command(const char *command)
{
	double began = now_ns();

	if (system(command))
		errx(1, "failed: %s", command);
	return now_ns() - began;
}

static double time_nops(const char *how)
{
	if (!batch || batch > MAX_BATCH || !clients || clients > MAX_CLIENTS ||
	    count % (batch * clients))
		errx(2, "BATCH and CLIENTS are 1 to 256, and their product must divide COUNT");
	if (!strcmp(how, "device"))
		return time_device();
	if (!strcmp(how, "io_uring"))
		return time_ring(0);
	if (!strcmp(how, "io_uring-coop"))
		return time_ring(IORING_SETUP_COOP_TASKRUN | IORING_SETUP_SINGLE_ISSUER);
	if (!strcmp(how, "io_uring-defer"))
		return time_ring(IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SINGLE_ISSUER);
	errx(2, "unknown contestant %s", how);
}

int main(int argc, char **argv)
{
	count = argc >= 4 ? strtoul(argv[2], nullptr, 10) : 0;
	if (!count)
		errx(2, "usage: wqpool-bench CONTESTANT COUNT BATCH|COMMAND [CLIENTS]");
	batch = strtoul(argv[3], nullptr, 10);
	clients = argc > 4 ? strtoul(argv[4], nullptr, 10) : 1;
	printf("%.0f\n", (strcmp(argv[1], "command") ? time_nops(argv[1]) : time_command(argv[3])) /
			 count);
	return 0;
}
