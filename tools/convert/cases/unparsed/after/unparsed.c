// SPDX-License-Identifier: GPL-2.0-only
/* Where Coccinelle cannot parse a function, each use in it is tried by itself. */
#include <linux/workqueue.h>
#include <linux/wqpool.h>

#define WHEN(condition) if (condition)
#define OTHERWISE else

static inline void odd_macros(struct wqpool_task *work, int n)
{
	WHEN(n) wqpool_cancel(NULL, work); OTHERWISE n = _Generic(n, int: 1);
	wqpool_wait(NULL, work);
	n = flush_work(work) + wqpool_queue(wqpool_default(), work);
	schedule_delayed_work(to_delayed_work(work), _Generic(n, int: 1));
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
