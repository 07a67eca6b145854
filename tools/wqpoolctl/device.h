/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/wqpool for a command: failures are explained, and back-pressure is waited out. */
#ifndef DEVICE_H
#define DEVICE_H

#include <wqpool.h>

#include "command.h"

struct device {
	struct wqpool_client client;
	struct wqpool_limits limits;
	struct wqpool_type_info type;
	unsigned int in_flight;		/* submitted and not yet collected */
	unsigned int quota_waits;
};

void device_open(struct device *device);
void device_select_type(struct device *device, const char *name);
unsigned int device_window(const struct device *device, unsigned int most);
unsigned int device_refill_after(const struct device *device, unsigned int in_flight);
int device_exchange(struct device *device, struct wqpool_io *io);
[[noreturn]] void device_fail(int err);

#endif
