// SPDX-License-Identifier: GPL-2.0-only
/* The workers' priority and CPU mask. */
#include <linux/sched/isolation.h>
#include <uapi/linux/sched/types.h>

#include "internal.h"

/* Unlike cpu_online_mask, it changes before the hotplug callbacks look at a pool. */
struct cpumask wqpool_online_cpus;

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
	unsigned int cpu;

	if (pool->has_cpus)
		return;
	rcu_read_lock();
	cpumask_and(pool->cpus, housekeeping_cpumask(HK_TYPE_DOMAIN),
		    housekeeping_cpumask(HK_TYPE_TICK));
	/* Before Linux 7, those masks know nothing of isolated cpuset partitions. */
	for_each_cpu(cpu, pool->cpus)
		if (cpu_is_isolated(cpu))
			cpumask_clear_cpu(cpu, pool->cpus);
	rcu_read_unlock();
}

static void store_cpus(struct wqpool *pool, const struct cpumask *cpus)
{
	pool->has_cpus = cpus;
	if (cpus)
		cpumask_and(pool->cpus, cpus, cpu_possible_mask);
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

/* Where the workers of @shard belong: on its CPU if they may use that, or else on the pool's. */
static const struct cpumask *shard_cpus(struct wqpool_shard *shard)
{
	struct wqpool *pool = shard->pool;
	bool own = shard->per_cpu && cpumask_test_cpu(shard->cpu, &wqpool_online_cpus);

	lockdep_assert_held(&pool->mutex);
	if (shard->local || pool->has_cpus)
		own = own && cpumask_test_cpu(shard->cpu, pool->cpus);
	WRITE_ONCE(shard->on_own_cpu, own);
	return own ? cpumask_of(shard->cpu) : pool->cpus;
}

/* While all of its CPUs are offline, a worker stays where the scheduler puts it. */
static void move_worker(struct wqpool_worker *worker, const struct cpumask *cpus)
{
	/* If that changes now, the hotplug callback comes after us. */
	if (data_race(cpumask_intersects(cpus, &wqpool_online_cpus)))
		set_cpus_allowed_ptr(worker->thread, cpus);
}

void wqpool_apply_cpus(struct wqpool *pool)
{
	struct wqpool_worker *worker;
	const struct cpumask *cpus;
	struct wqpool_shard *shard;

	update_default_cpus(pool);
	wqpool_for_each_shard(shard, pool) {
		cpus = shard_cpus(shard);
		list_for_each_entry(worker, &shard->workers, node)
			move_worker(worker, cpus);
	}
}

/* A narrower mask stays: it is an administrator's, or keeps off a cpuset partition. */
static void confine(struct wqpool_worker *worker, const struct cpumask *cpus)
{
	/* The scheduler guards the thread's mask with locks of its own. */
	if (!data_race(cpumask_subset(&worker->thread->cpus_mask, cpus)))
		move_worker(worker, cpus);
}

/* Changing a cpuset partition overwrites the mask of every kernel thread. */
static void confine_shard(struct wqpool_shard *shard)
{
	struct wqpool_worker *worker;
	const struct cpumask *cpus;

	cpus = shard_cpus(shard);
	list_for_each_entry(worker, &shard->workers, node)
		confine(worker, cpus);
}

void wqpool_confine_workers(struct wqpool_shard *shard)
{
	update_default_cpus(shard->pool);
	confine_shard(shard);
}

/* Confine all the workers, and return the CPUs that they may use. Under pool->mutex. */
const struct cpumask *wqpool_restore_cpus(struct wqpool *pool)
{
	struct wqpool_shard *shard;

	update_default_cpus(pool);
	wqpool_for_each_shard(shard, pool)
		confine_shard(shard);
	return (pool->flags & WQPOOL_PINNED) && !pool->has_cpus ? cpu_possible_mask : pool->cpus;
}

/* List a new worker, and give it the pool's settings. */
void wqpool_adopt(struct wqpool_worker *worker)
{
	struct wqpool_shard *shard = worker->shard;
	struct wqpool *pool = worker->pool;

	mutex_lock(&pool->mutex);
	list_add_tail(&worker->node, &shard->workers);
	if (pool->nice || pool->fifo_priority)
		apply_priority(worker);
	update_default_cpus(pool);
	if (pool->has_cpus || shard->per_cpu)
		move_worker(worker, shard_cpus(shard));
	else
		confine(worker, pool->cpus);
	mutex_unlock(&pool->mutex);
}

/* Unlist a worker that the caller is about to join. */
void wqpool_disown(struct wqpool_worker *worker)
{
	struct wqpool *pool = worker->pool;

	mutex_lock(&pool->mutex);
	list_del(&worker->node);
	/* It may get no time on its own CPUs, but the caller evidently does on this one. */
	if (pool->has_cpus || worker->shard->per_cpu)
		set_cpus_allowed_ptr(worker->thread, cpumask_of(raw_smp_processor_id()));
	mutex_unlock(&pool->mutex);
}

static int set_priority(struct wqpool *pool, int nice, unsigned int fifo_priority)
{
	struct wqpool_worker *worker;
	struct wqpool_shard *shard;

	if (pool->is_default)
		return -EPERM;
	if (!priority_valid(nice, fifo_priority))
		return -EINVAL;
	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->nice, nice);
	WRITE_ONCE(pool->fifo_priority, fifo_priority);
	wqpool_for_each_shard(shard, pool) {
		list_for_each_entry(worker, &shard->workers, node)
			apply_priority(worker);
	}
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
 * While all of them are offline, the workers run elsewhere. With a queue for each
 * CPU, the tasks of the other CPUs run on any of these.
 *
 * Context: Process context.
 * Return: 0, %-EINVAL if none is online, or %-EPERM for the default pool.
 */
int wqpool_set_cpus(struct wqpool *pool, const struct cpumask *cpus)
{
	if (pool->is_default)
		return -EPERM;
	if (!cpus_valid(cpus))
		return -EINVAL;
	mutex_lock(&pool->mutex);
	store_cpus(pool, cpus);
	wqpool_apply_cpus(pool);
	mutex_unlock(&pool->mutex);
	return 0;
}
EXPORT_SYMBOL_GPL(wqpool_set_cpus);
