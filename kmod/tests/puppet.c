// SPDX-License-Identifier: GPL-2.0-only
/* A pool named "puppet" that shell suites drive through this module's parameters. */
#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/wqpool.h>

#include "compat.h"

#define NR_TASKS 1024

static unsigned int flags = WQPOOL_SYSFS;
module_param(flags, uint, 0444);
MODULE_PARM_DESC(flags, "The pool's flags");

static bool hold;
module_param(hold, bool, 0644);
MODULE_PARM_DESC(hold, "Keep tasks from ending");

static bool linger;
module_param(linger, bool, 0644);
MODULE_PARM_DESC(linger, "Go on holding tasks during unload");

static bool stream;
module_param(stream, bool, 0644);
MODULE_PARM_DESC(stream, "Have a timer submit tasks on every tick");

static int result;
module_param(result, int, 0644);
MODULE_PARM_DESC(result, "What tasks return");

static unsigned int fail_nth;
module_param(fail_nth, uint, 0644);
MODULE_PARM_DESC(fail_nth, "The allocation of the next allocate command to fail; 0 once it has");

static struct wqpool *pool;
static struct wqpool_task tasks[NR_TASKS];
static struct timer_list ticker;
static struct task_struct *witness;	/* freezes when a freezable worker should */
static atomic_t accepted, ran, ran_frozen;

static int count_get(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%d\n", atomic_read(param->arg));
}

static int count_set(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops count_ops = { .get = count_get, .set = count_set };
module_param_cb(accepted, &count_ops, &accepted, 0444);
module_param_cb(ran, &count_ops, &ran, 0444);
module_param_cb(ran_frozen, &count_ops, &ran_frozen, 0444);

static int puppet_task(struct wqpool_task *task)
{
	if (freezing(witness))
		atomic_inc(&ran_frozen);
	do {
		wqpool_msleep(2);
	} while (READ_ONCE(hold) && !wqpool_cancelled());
	atomic_inc(&ran);
	return READ_ONCE(result);
}

static int submit_next(void)
{
	int err = wqpool_try_submit(pool, &tasks[atomic_read(&accepted) % NR_TASKS]);

	if (!err)
		atomic_inc(&accepted);
	return err;
}

static void tick(struct timer_list *timer)
{
	for (int i = 0; i < 8 && READ_ONCE(stream); i++)
		submit_next();
	mod_timer(timer, jiffies + 1);
}

static int cancel_last(void)
{
	return wqpool_cancel(pool, &tasks[(atomic_read(&accepted) + NR_TASKS - 1) % NR_TASKS]) ?
	       0 : -ESRCH;
}

static struct wqpool_delayed_task late = WQPOOL_DELAYED_TASK_INIT(puppet_task);
static DEFINE_WQPOOL_TASK(on_default, puppet_task);

/* Both calls that take no refusal. */
static int queue_two(void)
{
	bool queued = wqpool_queue(pool, &tasks[atomic_fetch_inc(&accepted) % NR_TASKS]);

	atomic_inc(&accepted);
	return wqpool_queue_delayed(pool, &late, 1) && queued ? 0 : -ECANCELED;
}

static int count_call(void *arg)
{
	atomic_inc(arg);
	return 0;
}

static int count_index(unsigned long index, void *arg)
{
	return count_call(arg);
}

/* Every call that allocates in its caller. */
static int allocate(void)
{
	static const struct wqpool_config config = { .min_workers = 1, .invoke_fn = count_call };
	struct wqpool *scratch = wqpool_create(&config, "scratch");
	atomic_t calls = ATOMIC_INIT(0);
	int err;

	if (IS_ERR(scratch))
		return PTR_ERR(scratch);
	err = wqpool_parallel_for(scratch, 9, count_index, &calls) ? -EIO :
	      wqpool_invoke(scratch, &calls);
	wqpool_destroy(scratch);
	return atomic_read(&calls) == 9 + !err ? err : -EIO;
}

static void swap_fail_nth(void)
{
#ifdef CONFIG_FAULT_INJECTION
	swap(current->fail_nth, fail_nth);
#endif
}

static int allocate_with_fault(void)
{
	int err;

	swap_fail_nth();
	err = allocate();
	swap_fail_nth();
	return err;
}

static int command_set(const char *command, const struct kernel_param *param)
{
	if (!pool)
		return -ENODEV;
	if (sysfs_streq(command, "submit"))
		return submit_next();
	if (sysfs_streq(command, "cancel"))
		return cancel_last();
	if (sysfs_streq(command, "allocate"))
		return allocate_with_fault();
	if (sysfs_streq(command, "queue"))
		return queue_two();
	if (sysfs_streq(command, "default"))
		return wqpool_submit(wqpool_default(), &on_default);
	if (sysfs_streq(command, "anywhere"))
		return wqpool_set_cpus(pool, NULL);

	if (sysfs_streq(command, "close"))
		wqpool_close(pool);
	else if (sysfs_streq(command, "reopen"))
		wqpool_reopen(pool);
	else
		return -EINVAL;
	return 0;
}

static const struct kernel_param_ops command_ops = { .set = command_set };
module_param_cb(command, &command_ops, NULL, 0200);
MODULE_PARM_DESC(command, "One of the words in command_set(); the write gets the errno");

/* As a suspend callback might, once a worker has met the freeze. */
static void destroy_while_freezing(void)
{
	static const struct wqpool_config config = { .min_workers = 1, .flags = WQPOOL_FREEZABLE };
	struct wqpool_task task = WQPOOL_TASK_INIT(puppet_task);
	struct wqpool *scratch = wqpool_create(&config, "scratch");

	if (WARN_ON(IS_ERR(scratch)))
		return;
	wqpool_queue(scratch, &task);
	msleep(50);
	WARN_ON(!wqpool_cancel_sync(scratch, &task));
	wqpool_destroy(scratch);
}

static int watch_freezer(void *unused)
{
	static DECLARE_WAIT_QUEUE_HEAD(never);

	set_freezable();
	for (;;) {
		wait_event_idle(never, freezing(current) || kthread_should_stop());
		if (kthread_should_stop())
			break;
		destroy_while_freezing();
		try_to_freeze();
	}
	return 0;
}

static int __init puppet_init(void)
{
	struct wqpool_config config = {
		.capacity = flags & WQPOOL_ORDERED ? 0 : 2,
		.queue_depth = 100,
		.flags = flags,
	};

	for (int i = 0; i < NR_TASKS; i++)
		wqpool_task_init(&tasks[i], puppet_task);
	witness = kthread_run(watch_freezer, NULL, "witness");
	if (IS_ERR(witness))
		return PTR_ERR(witness);
	get_task_struct(witness);
	pool = wqpool_create(&config, "puppet");
	if (IS_ERR(pool)) {
		kthread_stop_put(witness);
		return PTR_ERR(pool);
	}
	timer_setup(&ticker, tick, 0);
	mod_timer(&ticker, jiffies + 1);
	return 0;
}
module_init(puppet_init);

static void __exit puppet_exit(void)
{
	timer_delete_sync(&ticker);
	if (!READ_ONCE(linger))
		WRITE_ONCE(hold, false);
	wqpool_cancel_sync(wqpool_default(), &on_default);
	wqpool_destroy(pool);
	kthread_stop_put(witness);
}
module_exit(puppet_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A wqpool for shell suites to drive");
