// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "wqpool.h"

static int command(struct wqpool_client *client, unsigned long number, void *argument)
{
	int fd = __atomic_load_n(&client->fd, __ATOMIC_RELAXED);

	return ioctl(fd, number, argument) < 0 ? -errno : 0;
}

int wqpool_open(struct wqpool_client *client, unsigned int flags)
{
	*client = (struct wqpool_client){ .fd = -1 };
	if (flags & ~WQPOOL_NONBLOCK)
		return -EINVAL;

	client->fd = open(WQPOOL_DEVICE, O_RDWR | O_CLOEXEC | (flags ? O_NONBLOCK : 0));
	return client->fd < 0 ? -errno : 0;
}

void wqpool_close(struct wqpool_client *client)
{
	/* First, so that another thread's next call cannot reach a reused descriptor. */
	int fd = __atomic_exchange_n(&client->fd, -1, __ATOMIC_SEQ_CST);

	if (fd >= 0)
		close(fd);
	__atomic_store_n(&client->outstanding, 0, __ATOMIC_RELAXED);
}

int wqpool_lookup(struct wqpool_client *client, const char *name, struct wqpool_type_info *info)
{
	struct wqpool_type_info found = { .size = sizeof(found) };
	int err;

	if (!memccpy(found.name, name, '\0', sizeof(found.name)))
		return -ENAMETOOLONG;

	err = command(client, WQPOOL_IOC_LOOKUP, &found);
	if (!err)
		*info = found;
	return err;
}

int wqpool_next_type(struct wqpool_client *client, struct wqpool_type_info *info)
{
	*info = (struct wqpool_type_info){ .size = sizeof(*info), .id = info->id };
	return command(client, WQPOOL_IOC_LIST, info);
}

int wqpool_get_limits(struct wqpool_client *client, struct wqpool_limits *limits)
{
	*limits = (struct wqpool_limits){ .size = sizeof(*limits) };
	return command(client, WQPOOL_IOC_LIMITS, limits);
}

void wqpool_io_set_timeout(struct wqpool_io *io, int timeout_ms)
{
	struct timespec now;

	io->flags &= ~WQPOOL_IO_DEADLINE;
	io->deadline_ns = 0;
	if (timeout_ms < 0)
		return;

	clock_gettime(CLOCK_MONOTONIC, &now);
	io->flags |= WQPOOL_IO_DEADLINE;
	io->deadline_ns = now.tv_sec * 1000000000ULL + now.tv_nsec + timeout_ms * 1000000ULL;
}

int wqpool_io(struct wqpool_client *client, struct wqpool_io *io)
{
	unsigned int before = io->submitted - io->collected;
	int err = command(client, WQPOOL_IOC_IO, io);

	__atomic_fetch_add(&client->outstanding, io->submitted - io->collected - before,
			   __ATOMIC_RELAXED);
	return err;
}

int wqpool_submit(struct wqpool_client *client, const struct wqpool_request *requests,
		  unsigned int count)
{
	struct wqpool_io io;
	int err;

	wqpool_io_init(&io, requests, count, nullptr, 0);
	err = wqpool_io(client, &io);
	return io.submitted ? (int)io.submitted : err;
}

int wqpool_collect(struct wqpool_client *client, struct wqpool_completion *completions,
		   unsigned int count, unsigned int min, int timeout_ms)
{
	struct wqpool_io io;
	int err;

	wqpool_io_init(&io, nullptr, 0, completions, count);
	io.min_completions = min;
	wqpool_io_set_timeout(&io, timeout_ms);
	err = wqpool_io(client, &io);
	return io.collected ? (int)io.collected : err;
}

static int cancel(struct wqpool_client *client, unsigned int flags, uint64_t tag)
{
	struct wqpool_cancel argument = { .size = sizeof(argument), .flags = flags, .tag = tag };
	int err = command(client, WQPOOL_IOC_CANCEL, &argument);

	return err ? err : (int)(argument.removed + argument.signalled);
}

int wqpool_cancel(struct wqpool_client *client, uint64_t tag)
{
	return cancel(client, 0, tag);
}

int wqpool_cancel_all(struct wqpool_client *client)
{
	return cancel(client, WQPOOL_CANCEL_ALL, 0);
}

int wqpool_call(struct wqpool_client *client, const struct wqpool_request *request)
{
	struct wqpool_completion completion;
	struct wqpool_io io;

	/* The completion collected below would otherwise be somebody else's. */
	if (__atomic_load_n(&client->outstanding, __ATOMIC_RELAXED))
		return -EBUSY;

	wqpool_io_init(&io, request, 1, &completion, 1);
	io.min_completions = 1;
	while (!io.collected) {
		int err = wqpool_io(client, &io);

		if (err && err != -EINTR)
			return err;
	}
	return completion.result ? completion.result : (int)completion.out_len;
}

int wqpool_run(const char *type, const struct wqpool_request *request)
{
	struct wqpool_request typed = *request;
	struct wqpool_client client;
	struct wqpool_type_info info;
	int ret = wqpool_open(&client, 0);

	if (!ret)
		ret = wqpool_lookup(&client, type, &info);
	if (!ret) {
		typed.type = info.id;
		ret = wqpool_call(&client, &typed);
	}
	wqpool_close(&client);
	return ret;
}

const char *wqpool_version(void)
{
	return WQPOOL_VERSION;
}
