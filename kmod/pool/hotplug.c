// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPU hotplug. A shard outlives its CPU: its workers move to the pool's other CPUs,
 * and back when it returns.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "internal.h"

static enum cpuhp_state hotplug_state;

/* The scheduler widens the mask of a thread left with no CPU, and never narrows it again. */
static void update_pools(void)
{
	struct wqpool *pool;

	mutex_lock(&wqpool_list_mutex);
	list_for_each_entry(pool, &wqpool_list, node) {
		mutex_lock(&pool->mutex);
		if (pool->has_cpus || (pool->flags & WQPOOL_PER_CPU))
			wqpool_apply_cpus(pool);
		mutex_unlock(&pool->mutex);
		if (pool->flags & WQPOOL_PINNED)
			wqpool_assign_reserve(pool);
	}
	mutex_unlock(&wqpool_list_mutex);
}

static int cpu_came_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &wqpool_online_cpus);
	update_pools();
	return 0;
}

static int cpu_goes_offline(unsigned int cpu)
{
	cpumask_clear_cpu(cpu, &wqpool_online_cpus);
	update_pools();
	return 0;
}

int wqpool_hotplug_init(void)
{
	int ret;

	cpus_read_lock();
	cpumask_copy(&wqpool_online_cpus, cpu_online_mask);
	ret = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "wqpool:online",
						   cpu_came_online, cpu_goes_offline);
	cpus_read_unlock();
	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void wqpool_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
