// SPDX-License-Identifier: GPL-2.0-only
/* No ERR_PTR() may reach a test for NULL, such as the one in teardown(). */
#include <linux/errno.h>
#include <linux/workqueue.h>

static struct workqueue_struct *first, *second;

void teardown(void)
{
	if (first)
		flush_workqueue(first);
}

int tested_at_once(void)
{
	first = alloc_ordered_workqueue("first", 0);
	if (unlikely(!first)) /* out of memory */
		return -ENOMEM;
	second = alloc_ordered_workqueue("second", 0);
	if (second == NULL) {
		destroy_workqueue(first);
		return -ENOMEM;
	}
	return 0;
}

int tested_together(void)
{
	first = alloc_ordered_workqueue("first", 0);
	second = alloc_ordered_workqueue("second", 0);
	return first && second ? 0 : -ENOMEM;
}

int tested_after_a_branch(bool wanted)
{
	if (wanted)
		first = alloc_ordered_workqueue("first", 0);
	if (!first)
		return -ENODEV;
	if (wanted)
		second = alloc_ordered_workqueue("second", 0);
	return 0;
}

int local(void)
{
	struct workqueue_struct *wq = alloc_ordered_workqueue("local", 0);

	if (!wq)
		return -ENOMEM;
	destroy_workqueue(wq);
	return 0;
}
