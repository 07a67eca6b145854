/* SPDX-License-Identifier: GPL-2.0-only */
/* What an administrator sees. Documentation/ABI describes it. */
#ifndef WQPOOL_OBSERVE_H
#define WQPOOL_OBSERVE_H

#include "pool/core.h"

/* sysfs.c. Before the first pool is created, and after the last is destroyed. */
int wqpool_sysfs_init(void);
void wqpool_sysfs_exit(void);

/* proc.c */
int wqpool_proc_init(void);
void wqpool_proc_exit(void);

/* names.c */
struct wqpool_name_claim {
	struct wqpool_namesakes *namesakes;
	int suffix;
};

int wqpool_claim_name(struct wqpool_name_claim *claim, char *name, size_t size,
		      bool (*is_taken)(const char *name));
void wqpool_release_name(struct wqpool_name_claim *claim);

#endif /* WQPOOL_OBSERVE_H */
