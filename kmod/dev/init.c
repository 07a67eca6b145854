// SPDX-License-Identifier: GPL-2.0-only
/* The module parameters, the pool "device" and the device node. */
#include <linux/cpumask.h>
#include <linux/miscdevice.h>
#include <linux/moduleparam.h>

#include "dev.h"
#include "init.h"

struct wqpool *wqpool_device_pool;
unsigned long wqpool_user_requests = SZ_256K;
unsigned long wqpool_user_bytes = SZ_256M;

static struct wqpool_config config = {
	.flags = WQPOOL_SYSFS,
	.on_oops = wqpool_job_oopsed,
};

static int set_or_unlimited(const char *text, const struct kernel_param *param)
{
	if (!sysfs_streq(text, "unlimited"))
		return param_set_uint(text, param);
	*(unsigned int *)param->arg = WQPOOL_UNLIMITED;
	return 0;
}

static const struct kernel_param_ops or_unlimited_ops = {
	.set = set_or_unlimited,
	.get = param_get_uint,
};

static int set_user_limit(const char *text, const struct kernel_param *param)
{
	unsigned long limit;

	if (kstrtoul(text, 0, &limit) || !limit)
		return -EINVAL;
	WRITE_ONCE(*(unsigned long *)param->arg, limit);
	wqpool_clients_limits_changed();
	return 0;
}

static const struct kernel_param_ops user_limit_ops = {
	.set = set_user_limit,
	.get = param_get_ulong,
};

module_param_cb(capacity, &or_unlimited_ops, &config.capacity, 0444);
MODULE_PARM_DESC(capacity, "Most requests running at once, or unlimited (0: the online CPUs)");
module_param_cb(queue_depth, &or_unlimited_ops, &config.queue_depth, 0444);
MODULE_PARM_DESC(queue_depth, "Requests for each client beyond capacity, or unlimited (0: 1024)");
module_param_named(min_workers, config.min_workers, uint, 0444);
MODULE_PARM_DESC(min_workers, "Workers that are never reaped (0)");
module_param_named(max_waiters, config.max_waiters, uint, 0444);
MODULE_PARM_DESC(max_waiters, "Submitters allowed to sleep (0: any number)");
module_param_cb(idle_timeout_ms, &or_unlimited_ops, &config.idle_timeout_ms, 0444);
MODULE_PARM_DESC(idle_timeout_ms, "Idle time that retires a worker, or unlimited (0: 1000)");
module_param_cb(user_requests, &user_limit_ops, &wqpool_user_requests, 0644);
MODULE_PARM_DESC(user_requests, "Most uncollected requests for each user (262144)");
module_param_cb(user_bytes, &user_limit_ops, &wqpool_user_bytes, 0644);
MODULE_PARM_DESC(user_bytes, "Most buffer bytes in those requests (268435456)");

static struct miscdevice miscdev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "wqpool",
	.fops = &wqpool_fops,
	.mode = 0600,
};

/* wqpool_create() would refuse the same, but could not name the parameter. */
static int check_parameters(void)
{
	unsigned int capacity = min(config.capacity ?: num_online_cpus(), WQPOOL_MAX_WORKERS);

	if (config.capacity > WQPOOL_MAX_WORKERS && config.capacity != WQPOOL_UNLIMITED) {
		pr_err("wqpool: capacity=%u is above the maximum, %u\n", config.capacity,
		       WQPOOL_MAX_WORKERS);
		return -EINVAL;
	}
	if (config.min_workers > capacity) {
		pr_err("wqpool: min_workers=%u is above the capacity, %u\n", config.min_workers,
		       capacity);
		return -EINVAL;
	}
	return 0;
}

static void pool_changed(struct wqpool *pool)
{
	wqpool_clients_limits_changed();
}

int wqpool_dev_init(void)
{
	int err = check_parameters() ?: wqpool_jobs_init();

	if (err)
		return err;

	wqpool_device_pool = wqpool_create(&config, "device");
	err = PTR_ERR_OR_ZERO(wqpool_device_pool);
	if (err)
		goto exit_jobs;
	wqpool_on_change(wqpool_device_pool, pool_changed);

	err = wqpool_suspend_init();
	if (err)
		goto destroy_pool;
	err = misc_register(&miscdev);
	if (err)
		goto exit_suspend;
	return 0;

exit_suspend:
	wqpool_suspend_exit();
destroy_pool:
	wqpool_destroy(wqpool_device_pool);
exit_jobs:
	wqpool_jobs_exit();
	return err;
}

/* No client is open and no type is left, but a worker may still be freeing its last job. */
void wqpool_dev_exit(void)
{
	misc_deregister(&miscdev);
	wqpool_suspend_exit();
	wqpool_destroy(wqpool_device_pool);
	wqpool_registry_exit();
	wqpool_jobs_exit();
}
