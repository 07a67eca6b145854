/* SPDX-License-Identifier: GPL-2.0-only */
/* How the test modules wait. */
#ifndef WQPOOL_TEST_COMMON_H
#define WQPOOL_TEST_COMMON_H

#include <linux/delay.h>
#include <linux/jiffies.h>

/* Longer than any guest needs, and shorter than the default stall timeout. */
#define PATIENCE (20 * HZ)

/* Poll until @cond holds. False if it still does not after PATIENCE. */
#define eventually(cond) ({						\
	unsigned long __deadline = jiffies + PATIENCE;			\
	bool __late, __holds;						\
									\
	for (;;) {							\
		__late = time_after(jiffies, __deadline);		\
		__holds = (cond);					\
		if (__holds || __late)					\
			break;						\
		usleep_range(200, 400);					\
	}								\
	__holds;							\
})

#endif /* WQPOOL_TEST_COMMON_H */
