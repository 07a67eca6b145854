// SPDX-License-Identifier: GPL-2.0-only
/* Pools and tasks that end when their driver is unbound. */
#include <linux/device.h>

#include "pool/core.h"

struct managed_task {
	struct wqpool *pool;
	struct wqpool_task *task;
};

static void destroy_pool(void *pool)
{
	wqpool_destroy(pool);
}

/**
 * devm_wqpool_create() - wqpool_create(), and destroy the pool at unbind
 * @dev: the device being probed
 * @config: the pool's settings; %NULL for the defaults
 * @namefmt: printf format of its name
 * @...: arguments for @namefmt
 *
 * Resources go in reverse order: create the pool after what its tasks use, and
 * before the interrupt that queues them.
 *
 * Context: Process context.
 * Return: As wqpool_create().
 */
struct wqpool *devm_wqpool_create(struct device *dev, const struct wqpool_config *config,
				  const char *namefmt, ...)
{
	struct wqpool *pool;
	va_list args;
	int err;

	va_start(args, namefmt);
	pool = wqpool_vcreate(config, namefmt, args);
	va_end(args);
	if (IS_ERR(pool))
		return pool;
	err = devm_add_action_or_reset(dev, destroy_pool, pool);
	return err ? ERR_PTR(err) : pool;
}
EXPORT_SYMBOL_GPL(devm_wqpool_create);

static void disable_task(struct device *dev, void *data)
{
	struct managed_task *managed = data;

	wqpool_disable_sync(managed->pool, managed->task);
}

static int manage_task(struct device *dev, struct wqpool *pool, struct wqpool_task *task)
{
	struct managed_task *managed = devres_alloc(disable_task, sizeof(*managed), GFP_KERNEL);

	if (!managed)
		return -ENOMEM;
	managed->pool = pool;
	managed->task = task;
	devres_add(dev, managed);
	return 0;
}

/**
 * devm_wqpool_task_init() - wqpool_task_init(), and stop the task at unbind
 * @dev: the device being probed
 * @pool: the pool that the task will run on; it must outlive this resource
 * @task: the task, which wqpool_disable_sync() is called on at unbind
 * @fn: what to run
 *
 * Context: Process context.
 * Return: 0 or %-ENOMEM.
 */
int devm_wqpool_task_init(struct device *dev, struct wqpool *pool, struct wqpool_task *task,
			  int (*fn)(struct wqpool_task *task))
{
	wqpool_task_init(task, fn);
	return manage_task(dev, pool, task);
}
EXPORT_SYMBOL_GPL(devm_wqpool_task_init);

/**
 * devm_wqpool_delayed_init() - devm_wqpool_task_init() for a delayed task
 * @dev: the device being probed
 * @pool: the pool that the task will run on; it must outlive this resource
 * @dtask: the task
 * @fn: what to run
 *
 * Context: Process context.
 * Return: 0 or %-ENOMEM.
 */
int devm_wqpool_delayed_init(struct device *dev, struct wqpool *pool,
			     struct wqpool_delayed_task *dtask, int (*fn)(struct wqpool_task *task))
{
	wqpool_delayed_init(dtask, fn);
	return manage_task(dev, pool, &dtask->task);
}
EXPORT_SYMBOL_GPL(devm_wqpool_delayed_init);
