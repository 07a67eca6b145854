/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KINDS_H
#define KINDS_H

struct device;

struct queues {
	struct workqueue_struct *fast, *named_cpu, *cpu_data, *limited, *any, *single, *ordered;
	struct workqueue_struct *legacy, *managed, *urgent;
	struct work_struct plain, counting;
};

#endif
