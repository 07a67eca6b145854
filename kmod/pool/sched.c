// SPDX-License-Identifier: GPL-2.0-only
/* The workers' priority and CPU mask. */
#include <linux/cpuhotplug.h>
#include <linux/sched/isolation.h>
#include <uapi/linux/sched/types.h>

#include "pool.h"

static enum cpuhp_state hotplug_state;

static bool priority_valid(int nice, unsigned int fifo_priority)
{
	return nice >= MIN_NICE && nice <= MAX_NICE && fifo_priority < MAX_RT_PRIO &&
	       !(nice && fifo_priority);
}

static bool cpus_valid(const struct cpumask *cpus)
{
	return !cpus || cpumask_intersects(cpus, cpu_online_mask);
}

/* Without a mask of its own, a pool has the CPUs that are not isolated, and those can change. */
static void update_default_cpus(struct wqpool *pool)
{
	if (pool->has_cpus)
		return;
	rcu_read_lock();
	cpumask_and(pool->cpus, housekeeping_cpumask(HK_TYPE_DOMAIN),
		    housekeeping_cpumask(HK_TYPE_TICK));
	rcu_read_unlock();
}

static void store_cpus(struct wqpool *pool, const struct cpumask *cpus)
{
	pool->has_cpus = cpus;
	if (cpus)
		cpumask_and(pool->cpus, cpus, cpu_possible_mask);
	update_default_cpus(pool);
}

int wqpool_sched_setup(struct wqpool *pool, const struct wqpool_config *config)
{
	if (!priority_valid(config->nice, config->fifo_priority) || !cpus_valid(config->cpus))
		return -EINVAL;
	pool->nice = config->nice;
	pool->fifo_priority = config->fifo_priority;
	store_cpus(pool, config->cpus);
	return 0;
}

static void apply_priority(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;
	struct sched_attr attr = {
		.sched_policy = pool->fifo_priority ? SCHED_FIFO : SCHED_NORMAL,
		.sched_priority = pool->fifo_priority,
		.sched_nice = pool->nice,
	};

	lockdep_assert_held(&pool->mutex);
	sched_setattr_nocheck(worker->thread, &attr);
}

/* Fails while every CPU of the mask is offline; cpu_came_online() then tries again. */
static void apply_cpus(struct wqpool_worker *worker)
{
	lockdep_assert_held(&worker->pool->mutex);
	set_cpus_allowed_ptr(worker->thread, worker->pool->cpus);
}

static void apply_to_all(struct wqpool *pool, void (*apply)(struct wqpool_worker *worker))
{
	struct wqpool_worker *worker;

	list_for_each_entry(worker, &pool->workers, node)
		apply(worker);
}

/* A narrower mask stays: it is an administrator's, or keeps off a cpuset partition. */
static void confine(struct wqpool_worker *worker)
{
	/* The scheduler guards the thread's mask with locks of its own. */
	if (!data_race(cpumask_subset(&worker->thread->cpus_mask, worker->pool->cpus)))
		apply_cpus(worker);
}

/* Changing a cpuset partition overwrites the mask of every kernel thread. */
void wqpool_restore_cpus(struct wqpool *pool)
{
	lockdep_assert_held(&pool->mutex);
	update_default_cpus(pool);
	apply_to_all(pool, confine);
}

/* List a new worker, and give it the pool's settings. */
void wqpool_adopt(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	mutex_lock(&pool->mutex);
	list_add_tail(&worker->node, &pool->workers);
	if (pool->nice || pool->fifo_priority)
		apply_priority(worker);
	update_default_cpus(pool);
	if (pool->has_cpus)
		apply_cpus(worker);
	else
		confine(worker);
	mutex_unlock(&pool->mutex);
}

/* Unlist a worker that the caller is about to join. */
void wqpool_disown(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	mutex_lock(&pool->mutex);
	list_del(&worker->node);
	/* It may get no time on the pool's CPUs, but the caller evidently does on this one. */
	if (pool->has_cpus)
		set_cpus_allowed_ptr(worker->thread, cpumask_of(raw_smp_processor_id()));
	mutex_unlock(&pool->mutex);
}

static int set_priority(struct wqpool *pool, int nice, unsigned int fifo_priority)
{
	if (pool == wqpool_default())
		return -EPERM;
	if (!priority_valid(nice, fifo_priority))
		return -EINVAL;
	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->nice, nice);
	WRITE_ONCE(pool->fifo_priority, fifo_priority);
	apply_to_all(pool, apply_priority);
	mutex_unlock(&pool->mutex);
	return 0;
}

/**
 * wqpool_set_nice() - give present and future workers normal scheduling
 * @pool: the pool
 * @nice: -20 to 19
 *
 * Context: Process context.
 * Return: 0, %-EINVAL, or %-EPERM for the default pool.
 */
int wqpool_set_nice(struct wqpool *pool, int nice)
{
	return set_priority(pool, nice, 0);
}
EXPORT_SYMBOL_GPL(wqpool_set_nice);

/**
 * wqpool_set_fifo() - make present and future workers %SCHED_FIFO
 * @pool: the pool
 * @priority: 1 to 99, or 0 for normal scheduling at nice 0
 *
 * Context: Process context.
 * Return: 0, %-EINVAL, or %-EPERM for the default pool.
 */
int wqpool_set_fifo(struct wqpool *pool, unsigned int priority)
{
	return set_priority(pool, 0, priority);
}
EXPORT_SYMBOL_GPL(wqpool_set_fifo);

/**
 * wqpool_set_cpus() - choose where present and future workers run
 * @pool: the pool
 * @cpus: the CPUs, which are copied; %NULL for all that are not isolated
 *
 * While all of them are offline, the workers run elsewhere.
 *
 * Context: Process context.
 * Return: 0, %-EINVAL if none is online, or %-EPERM for the default pool.
 */
int wqpool_set_cpus(struct wqpool *pool, const struct cpumask *cpus)
{
	if (pool == wqpool_default())
		return -EPERM;
	if (!cpus_valid(cpus))
		return -EINVAL;
	mutex_lock(&pool->mutex);
	store_cpus(pool, cpus);
	apply_to_all(pool, apply_cpus);
	mutex_unlock(&pool->mutex);
	return 0;
}
EXPORT_SYMBOL_GPL(wqpool_set_cpus);

/* The scheduler widens the mask of a thread left with no CPU, and never narrows it again. */
static int cpu_came_online(unsigned int cpu)
{
	struct wqpool *pool;

	mutex_lock(&wqpool_list_mutex);
	list_for_each_entry(pool, &wqpool_list, node) {
		mutex_lock(&pool->mutex);
		if (pool->has_cpus)
			apply_to_all(pool, apply_cpus);
		mutex_unlock(&pool->mutex);
	}
	mutex_unlock(&wqpool_list_mutex);
	return 0;
}

int wqpool_sched_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "wqpool:online", cpu_came_online,
					    NULL);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void wqpool_sched_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
