// SPDX-License-Identifier: GPL-2.0-only
/* The smallest user of wqpool: make a pool, run one task on it, and clean up. */
#include <linux/module.h>
#include <linux/wqpool.h>

static struct wqpool *pool;

static int greet(struct wqpool_task *task)
{
	pr_info("hello from pool %s\n", wqpool_name(wqpool_current()));
	return 0;
}

static DEFINE_WQPOOL_TASK(greeting, greet);

static int __init minimal_init(void)
{
	pool = wqpool_create(NULL, "minimal");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	wqpool_queue(pool, &greeting);
	return 0;
}
module_init(minimal_init);

static void __exit minimal_exit(void)
{
	/* Waits for the task, so none of this module's code runs afterwards. */
	wqpool_destroy(pool);
}
module_exit(minimal_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("The smallest user of wqpool");
