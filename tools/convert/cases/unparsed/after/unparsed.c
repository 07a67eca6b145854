// SPDX-License-Identifier: GPL-2.0-only
/* Code that cannot be parsed is listed, and the rest of its file is converted. */
#include <linux/workqueue.h>
#include <linux/wqpool.h>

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

static inline int plain(struct wqpool_task *work)
{
	wqpool_queue(wqpool_default(), work);
	return 0;
}
