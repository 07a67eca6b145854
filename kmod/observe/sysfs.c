// SPDX-License-Identifier: GPL-2.0-only
/* /sys/kernel/wqpool/, as Documentation/ABI/sysfs-kernel-wqpool describes it. */
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "observe.h"

/* Apart from the pool, as the last reference to a kobject can go at any time. */
struct pool_dir {
	struct kobject kobj;
	struct wqpool *pool;
	struct wqpool_name_claim name;
};

struct pool_file {
	struct attribute attr;
	ssize_t (*show)(struct wqpool *pool, size_t offset, char *buf);
	int (*store)(struct wqpool *pool, size_t offset, const char *buf);
	size_t offset;
};

static struct kobject *root;

static ssize_t limit_show(struct wqpool *pool, size_t offset, char *buf)
{
	unsigned int value = READ_ONCE(*wqpool_limit_at(&pool->limits, offset));

	if (value == WQPOOL_UNLIMITED)
		return sysfs_emit(buf, "unlimited\n");
	return sysfs_emit(buf, "%u\n", value);
}

static int limit_store(struct wqpool *pool, size_t offset, const char *buf)
{
	unsigned int value = WQPOOL_UNLIMITED;

	if (!sysfs_streq(buf, "unlimited") && kstrtouint(buf, 10, &value))
		return -EINVAL;
	return wqpool_set_limit(pool, offset, value);
}

static ssize_t gauge_show(struct wqpool *pool, size_t offset, char *buf)
{
	struct wqpool_stats stats;

	wqpool_get_stats(pool, &stats);
	return sysfs_emit(buf, "%u\n", *(unsigned int *)((void *)&stats + offset));
}

static ssize_t total_show(struct wqpool *pool, size_t offset, char *buf)
{
	struct wqpool_stats stats;

	wqpool_get_stats(pool, &stats);
	return sysfs_emit(buf, "%llu\n", *(u64 *)((void *)&stats + offset));
}

static ssize_t unfinished_show(struct wqpool *pool, size_t offset, char *buf)
{
	struct wqpool_stats stats;

	wqpool_get_stats(pool, &stats);
	return sysfs_emit(buf, "%u\n", stats.busy + stats.queued);
}

static ssize_t closed_show(struct wqpool *pool, size_t offset, char *buf)
{
	return sysfs_emit(buf, "%d\n", wqpool_is_closed(pool));
}

/* Stricter than kstrtobool(), which takes "100" and "nonsense". */
static int parse_switch(const char *buf)
{
	static const char * const values[] = { "0", "1" };

	return sysfs_match_string(values, buf);
}

static int closed_store(struct wqpool *pool, size_t offset, const char *buf)
{
	int closed = parse_switch(buf);

	if (closed < 0)
		return closed;
	wqpool_set_closed(pool, CLOSED_BY_ADMIN, closed);
	return !closed && (READ_ONCE(pool->closed_by) & CLOSED_BY_DRIVER) ? -EBUSY : 0;
}

static ssize_t timing_show(struct wqpool *pool, size_t offset, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(pool->timing));
}

static int timing_store(struct wqpool *pool, size_t offset, const char *buf)
{
	int on = parse_switch(buf);

	if (on < 0)
		return on;
	wqpool_set_timing(pool, on);
	return 0;
}

static ssize_t nice_show(struct wqpool *pool, size_t offset, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(pool->nice));
}

static int nice_store(struct wqpool *pool, size_t offset, const char *buf)
{
	int nice;

	return kstrtoint(buf, 10, &nice) ? -EINVAL : wqpool_set_nice(pool, nice);
}

static ssize_t fifo_priority_show(struct wqpool *pool, size_t offset, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(pool->fifo_priority));
}

static int fifo_priority_store(struct wqpool *pool, size_t offset, const char *buf)
{
	unsigned int priority;

	return kstrtouint(buf, 10, &priority) ? -EINVAL : wqpool_set_fifo(pool, priority);
}

static ssize_t cpus_show(struct wqpool *pool, size_t offset, char *buf)
{
	const struct cpumask *cpus;
	ssize_t len;

	mutex_lock(&pool->mutex);
	cpus = wqpool_restore_cpus(pool);
	len = sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(cpus));
	mutex_unlock(&pool->mutex);
	return len;
}

static int cpus_store(struct wqpool *pool, size_t offset, const char *buf)
{
	cpumask_var_t cpus;
	int err;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	err = cpulist_parse(buf, cpus) ? -EINVAL : wqpool_set_cpus(pool, cpus);
	free_cpumask_var(cpus);
	return err;
}

#define POOL_FILE(_name, _mode, _show, _store, _offset)			\
	(&((struct pool_file){						\
		.attr = { .name = _name, .mode = _mode },		\
		.show = _show, .store = _store, .offset = _offset,	\
	}).attr)

#define LIMIT(name) \
	POOL_FILE(#name, 0644, limit_show, limit_store, offsetof(struct wqpool_settings, name))
#define GAUGE(name) POOL_FILE(#name, 0444, gauge_show, NULL, offsetof(struct wqpool_stats, name))
#define TOTAL(name) POOL_FILE(#name, 0444, total_show, NULL, offsetof(struct wqpool_stats, name))
#define SETTING(name) POOL_FILE(#name, 0644, name##_show, name##_store, 0)

static struct attribute *pool_attrs[] = {
	LIMIT(capacity), LIMIT(queue_depth), LIMIT(min_workers), LIMIT(max_waiters),
	LIMIT(idle_timeout_ms), LIMIT(stall_timeout_ms),
	SETTING(nice), SETTING(fifo_priority), SETTING(cpus), SETTING(closed), SETTING(timing),
	GAUGE(workers), GAUGE(busy), GAUGE(idle), GAUGE(queued), GAUGE(waiters),
	POOL_FILE("unfinished", 0444, unfinished_show, NULL, 0),
	TOTAL(submitted), TOTAL(completed), TOTAL(failed), TOTAL(cancelled), TOTAL(rejected),
	TOTAL(stalled), TOTAL(spawned), TOTAL(reaped), TOTAL(oopsed),
	TOTAL(timed), TOTAL(wait_ns), TOTAL(wait_max_ns), TOTAL(run_ns), TOTAL(run_max_ns),
	NULL
};

static struct wqpool *dir_pool(struct kobject *kobj)
{
	return container_of(kobj, struct pool_dir, kobj)->pool;
}

static umode_t file_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	unsigned int flags = dir_pool(kobj)->flags;

	if ((flags & WQPOOL_ORDERED) && !strcmp(attr->name, "capacity"))
		return 0444;
	return flags & WQPOOL_SYSFS ? attr->mode : 0444;
}

static ssize_t file_show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	struct pool_file *file = container_of(attr, struct pool_file, attr);

	return file->show(dir_pool(kobj), file->offset, buf);
}

static ssize_t file_store(struct kobject *kobj, struct attribute *attr, const char *buf, size_t len)
{
	struct pool_file *file = container_of(attr, struct pool_file, attr);

	/* The mode alone is not enough: root can chmod the file. */
	if (!(file_mode(kobj, attr, 0) & 0200))
		return -EPERM;
	return file->store(dir_pool(kobj), file->offset, buf) ?: len;
}

static void dir_release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct pool_dir, kobj));
}

static const struct attribute_group pool_group = {
	.attrs = pool_attrs,
	.is_visible = file_mode,
};
__ATTRIBUTE_GROUPS(pool);

static const struct sysfs_ops pool_ops = {
	.show = file_show,
	.store = file_store,
};

static const struct kobj_type pool_ktype = {
	.release = dir_release,
	.sysfs_ops = &pool_ops,
	.default_groups = pool_groups,
};

static bool name_is_taken(const char *name)
{
	struct kernfs_node *taken = sysfs_get_dirent(root->sd, name);

	sysfs_put(taken);
	return taken;
}

static int add_directory(struct wqpool *pool)
{
	struct pool_dir *dir = kzalloc_obj(*dir, GFP_KERNEL);
	int err;

	if (!dir)
		return -ENOMEM;
	dir->pool = pool;
	kobject_init(&dir->kobj, &pool_ktype);
	err = wqpool_claim_name(&dir->name, pool->name, sizeof(pool->name), name_is_taken);
	if (err)
		goto put_dir;
	err = kobject_add(&dir->kobj, root, "%s", pool->name);
	if (err)
		goto release_name;
	pool->observer_data = dir;
	return 0;

release_name:
	wqpool_release_name(&dir->name);
put_dir:
	kobject_put(&dir->kobj);
	return err;
}

/* Waits for reads and writes in progress. */
static void remove_directory(struct wqpool *pool)
{
	struct pool_dir *dir = pool->observer_data;

	kobject_del(&dir->kobj);
	mutex_lock(&wqpool_list_mutex);
	wqpool_release_name(&dir->name);
	mutex_unlock(&wqpool_list_mutex);
	kobject_put(&dir->kobj);
}

static const struct wqpool_observer directories = {
	.add = add_directory,
	.remove = remove_directory,
};

int wqpool_sysfs_init(void)
{
	if (!IS_ENABLED(CONFIG_SYSFS))
		return 0;
	root = kobject_create_and_add("wqpool", kernel_kobj);
	if (!root)
		return -ENOMEM;
	wqpool_set_observer(&directories);
	return 0;
}

void wqpool_sysfs_exit(void)
{
	kobject_del(root);
	kobject_put(root);
}
