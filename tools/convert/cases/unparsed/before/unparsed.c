// SPDX-License-Identifier: GPL-2.0-only
/* Code that cannot be parsed is listed, and the rest of its file is converted. */
#include <linux/workqueue.h>

#define WHEN(condition) if (condition)
#define OTHERWISE else

static inline void odd_macros(struct work_struct *work, int n)
{
	WHEN(n) cancel_work(work); OTHERWISE n = _Generic(n, int: 1);
	schedule_work(work);
}

static inline void odd_braces(struct work_struct *work, int n)
{
#ifdef SOMETHING
	if (n) {
#else
	if (!n) {
#endif
		schedule_work(work);
	}
}

static inline void plain(struct work_struct *work)
{
	schedule_work(work);
}
