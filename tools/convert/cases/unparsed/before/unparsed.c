// SPDX-License-Identifier: GPL-2.0-only
/* Where Coccinelle cannot parse a function, each use in it is tried by itself. */
#include <linux/workqueue.h>

#define WHEN(condition) if (condition)
#define OTHERWISE else

static inline void odd_macros(struct work_struct *work, int n)
{
	WHEN(n) cancel_work(work); OTHERWISE n = _Generic(n, int: 1);
	flush_work(work);
	n = flush_work(work) + queue_work(system_dfl_wq, work);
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

static inline void plain(struct work_struct *work)
{
	schedule_work(work);
}
