/* SPDX-License-Identifier: GPL-2.0-only */
/* Polling before a sleep. */
#ifndef WQPOOL_SPIN_H
#define WQPOOL_SPIN_H

#include <linux/types.h>

/* How polls have paid. A zeroed one is ready to use, and a lost update does no harm. */
struct wqpool_spin {
	u16 skip;	/* chances to pass up before the next try */
	u16 backoff;	/* what skip becomes after the next try that does not pay */
};

bool wqpool_cpu_is_spare(void);
bool wqpool_spin_worthwhile(struct wqpool_spin *spin);
void wqpool_spin_paid(struct wqpool_spin *spin);

/* Poll until @ready(@arg), for a few tens of microseconds and while the CPU is spare. */
bool wqpool_spin_until(bool (*ready)(void *arg), void *arg);

#endif /* WQPOOL_SPIN_H */
