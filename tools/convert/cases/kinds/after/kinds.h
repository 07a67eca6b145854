/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KINDS_H
#define KINDS_H

#include <linux/wqpool.h>

struct device;

struct queues {
	struct wqpool *fast, *named_cpu, *cpu_data, *limited, *any, *single, *ordered;
	struct wqpool *legacy, *managed, *urgent;
	struct wqpool_task plain, counting;
};

#endif
