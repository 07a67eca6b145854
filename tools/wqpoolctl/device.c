// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "device.h"
#include "pool.h"
#include "progress.h"

constexpr int QUOTA_POLL_MS = 20;
constexpr int QUOTA_NOTICE_POLLS = 50;

void device_open(struct device *device)
{
	int err;

	*device = (struct device){};
	err = wqpool_open(&device->client, 0);
	if (err == -ENOENT || err == -ENODEV || err == -ENXIO) {
		require_module();
		die("the module is loaded, but %s is missing or stale; %s", WQPOOL_DEVICE,
		    "mount devtmpfs, or pass the device into this container");
	}
	if (err == -EACCES || err == -EPERM)
		die("no permission to open %s; run as root, or join the group 'wqpool'",
		    WQPOOL_DEVICE);
	if (!err)
		err = wqpool_get_limits(&device->client, &device->limits);
	if (err)
		die("%s: %s", WQPOOL_DEVICE, strerror(-err));
}

void device_select_type(struct device *device, const char *name)
{
	int err = wqpool_lookup(&device->client, name, &device->type);

	if (err == -ENOENT || err == -EINVAL || err == -ENAMETOOLONG)
		die("unknown type '%s'; load its module, or see 'wqpoolctl types'", name);
	if (err)
		die("cannot look up the type '%s': %s", name, strerror(-err));
	if (device->type.features & WQPOOL_TYPE_BROKEN)
		die("the type '%s' has crashed; see dmesg, and reload its module", name);
}

/* How many requests to keep in flight, so that a submit seldom sleeps. */
unsigned int device_window(const struct device *device, unsigned int most)
{
	const struct wqpool_limits *limits = &device->limits;

	return MAX(MIN(most, MIN(limits->client_requests, limits->user_requests)), 1);
}

/* How many completions to wait for: few wake-ups, yet no worker runs dry. */
unsigned int device_refill_after(const struct device *device, unsigned int in_flight)
{
	unsigned int queued = in_flight - MIN(in_flight, device->limits.capacity);

	return MAX(queued / 2, 1);
}

static void wait_for(struct device *device, short events)
{
	poll(&(struct pollfd){ .fd = device->client.fd, .events = events }, 1, PROGRESS_TICK_MS);
}

/* Nothing tells one process that another has collected. */
static void wait_for_quota(struct device *device)
{
	if (++device->quota_waits == QUOTA_NOTICE_POLLS)
		complain("waiting: this user's other processes hold its whole quota of requests");
	usleep(QUOTA_POLL_MS * 1000);
}

/*
 * Does as much of @io as one tick allows; the caller reads its counts and comes
 * back with the rest. Returns 0, or an error after which to submit no more.
 */
int device_exchange(struct device *device, struct wqpool_io *io)
{
	int err;

	io->nr_requests = MIN(io->nr_requests, device->limits.max_batch);
	io->nr_completions = MIN(io->nr_completions, device->limits.max_batch);
	io->min_completions = MIN(io->min_completions, io->nr_completions);
	io->min_completions = MIN(io->min_completions, device->in_flight + io->nr_requests);
	wqpool_io_set_timeout(io, PROGRESS_TICK_MS);

	err = wqpool_io(&device->client, io);
	if (err == -ETIMEDOUT && io->submitted < io->nr_requests) {
		/* The tick went on waiting for room, so nothing has been collected. */
		io->nr_requests = io->submitted;
		io->min_completions = 0;
		wqpool_io(&device->client, io);
	}
	device->in_flight += io->submitted - io->collected;

	if (err != -EAGAIN && err != -EDQUOT)
		return err == -ETIMEDOUT || err == -EINTR ? 0 : err;
	if (io->collected)
		return 0;

	if (device->in_flight)
		wait_for(device, POLLIN);
	else if (err == -EAGAIN)
		wait_for(device, POLLOUT);
	else
		wait_for_quota(device);
	return 0;
}

void device_fail(int err)
{
	if (err == -ESHUTDOWN)
		die("the pool is closed; 'wqpoolctl reopen device' opens it");
	die("cannot submit to %s: %s", WQPOOL_DEVICE, strerror(-err));
}
