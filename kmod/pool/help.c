// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a shard of a WQPOOL_LOCAL pool needs help, and whom it asks. Tasks never
 * change shards: a worker of another comes to run them, as visit.c describes.
 */
#include <linux/topology.h>

#include "queue.h"
#include "slots.h"

/* A smaller backlog is gone in the time that waking another CPU takes. */
#define MOVABLE_WORK_NS		(20 * NSEC_PER_USEC)
/* Short tasks wait this long for their submitter to leave the CPU. */
#define SHORT_TASK_TICKS	8
/* After this long, a queue takes turns with those of busy CPUs. */
#define STARVED_TICKS		64

/* The lesser of two samples, because an interrupt or a preemption inflates one. */
void wqpool_record_sample(struct wqpool_shard *shard, u64 task_ns)
{
	unsigned int sample = clamp_t(u64, task_ns, 1, UINT_MAX);
	unsigned int help_above = UINT_MAX;

	WRITE_ONCE(shard->task_ns, min_not_zero(sample, shard->last_sample_ns));
	shard->last_sample_ns = sample;
	if (shard->local && shard->task_ns >= MOVABLE_TASK_NS)
		help_above = (unsigned int)MOVABLE_WORK_NS / shard->task_ns ?: 1;
	WRITE_ONCE(shard->help_above, help_above);
}

/* A batch is no more work than a helper would be called for. */
unsigned int wqpool_batch_size(struct wqpool_shard *shard)
{
	if (!shard->task_ns || shard->wary_runs)
		return 1;
	return clamp_t(unsigned int, (unsigned int)MOVABLE_WORK_NS / shard->task_ns, 1,
		       WQPOOL_BATCH_TASKS);
}

static bool has_stood_still(struct wqpool_shard *shard)
{
	/* A worker is being created for it. */
	if (!shard->running && !shard->searching && shard->spawning)
		return shard->still_ticks >= STARVED_TICKS;
	if (shard->searching && shard->task_ns && shard->task_ns < MOVABLE_TASK_NS)
		return shard->still_ticks >= SHORT_TASK_TICKS;
	return shard->still_ticks;
}

enum wqpool_need wqpool_assess_need(struct wqpool_shard *shard)
{
	if (!shard->queued)
		return NEED_NONE;
	if (shard->still_ticks >= STARVED_TICKS)
		return NEED_ANY_WORKER;
	if (wqpool_backlog(shard) > shard->help_above || has_stood_still(shard))
		return NEED_IDLE_CPU;
	return NEED_NONE;
}

/* For a helper that has come already. */
bool wqpool_worth_helping(struct wqpool_shard *shard)
{
	return shard->queued && (shard->task_ns >= MOVABLE_TASK_NS || has_stood_still(shard));
}

void wqpool_set_need(struct wqpool_shard *shard, enum wqpool_need need)
{
	lockdep_assert_held(&shard->lock);
	if (need == shard->need)
		return;
	if (need == NEED_NONE)
		atomic_dec(&shard->pool->nr_needy);
	else if (shard->need == NEED_NONE)
		atomic_inc(&shard->pool->nr_needy);
	WRITE_ONCE(shard->need, need);
}

/* A module cannot ask which CPUs share a cache. A package within a node stands for that. */
enum distance { SAME_CORE, SAME_PACKAGE, SAME_NODE, OTHER_NODE, NR_DISTANCES };

static enum distance distance(unsigned int cpu, unsigned int other)
{
	if (cpumask_test_cpu(other, topology_sibling_cpumask(cpu)))
		return SAME_CORE;
	if (cpu_to_node(cpu) != cpu_to_node(other))
		return OTHER_NODE;
	return cpumask_test_cpu(other, topology_core_cpumask(cpu)) ? SAME_PACKAGE : SAME_NODE;
}

/* The nearest shard to @from for which @match is true. Equally near ones come in turn from it. */
static struct wqpool_shard *find_nearest(struct wqpool_shard *from,
					 bool (*match)(struct wqpool_shard *shard, void *arg),
					 void *arg)
{
	struct wqpool *pool = from->pool;
	unsigned int cpu;

	for (enum distance wanted = 0; wanted < NR_DISTANCES; wanted++) {
		for_each_cpu_wrap(cpu, cpu_possible_mask, from->cpu)
			if (cpu != from->cpu && distance(from->cpu, cpu) == wanted &&
			    match(pool->shards[cpu], arg))
				return pool->shards[cpu];
	}
	return NULL;
}

struct invitation {
	unsigned int skip;
	bool needs_thread;	/* ask only shards that have an idle worker */
};

static bool try_to_invite(struct wqpool_shard *helper, void *arg)
{
	struct invitation *invitation = arg;
	bool invited;

	if (invitation->needs_thread ? !READ_ONCE(helper->nr_idle) : !READ_ONCE(helper->on_own_cpu))
		return false;
	if (READ_ONCE(helper->queued) || READ_ONCE(helper->searching) || READ_ONCE(helper->invited))
		return false;
	if (invitation->skip) {
		invitation->skip--;
		return false;
	}
	raw_spin_lock(&helper->lock);
	invited = !helper->stopping && !wqpool_is_runnable(helper->lead);
	if (invited) {
		WRITE_ONCE(helper->invited, true);
		wqpool_wake_one(helper);
	}
	raw_spin_unlock(&helper->lock);
	return invited;
}

/*
 * Wake a worker of the nearest shard that has nothing to do. Only that worker can
 * tell whether its CPU is idle, so each invitation that brings no help skips one
 * more shard. Called with interrupts off and no shard locked.
 */
void wqpool_invite_helper(struct wqpool_shard *shard)
{
	bool starved = READ_ONCE(shard->need) == NEED_ANY_WORKER;
	unsigned int skip = READ_ONCE(shard->invitations);

	if (wqpool_slots_are_short(shard->budget))
		return;
	/* It may be starved because no thread can be created. */
	if (starved && find_nearest(shard, try_to_invite, &(struct invitation){ 0, true }))
		return;
	if (skip && find_nearest(shard, try_to_invite, &(struct invitation){ skip }))
		skip++;
	else
		skip = !!find_nearest(shard, try_to_invite, &(struct invitation){});
	if (skip != READ_ONCE(shard->invitations))
		WRITE_ONCE(shard->invitations, skip);
}

static bool is_needy(struct wqpool_shard *shard, void *unused)
{
	return READ_ONCE(shard->need) != NEED_NONE;
}

/* In turn, and not by distance: a near one may never be empty. */
static struct wqpool_shard *next_starved(struct wqpool_shard *helper)
{
	struct wqpool *pool = helper->pool;
	unsigned int cpu;

	for_each_cpu_wrap(cpu, cpu_possible_mask, (helper->last_served + 1) % nr_cpu_ids) {
		if (cpu != helper->cpu && READ_ONCE(pool->shards[cpu]->need) == NEED_ANY_WORKER) {
			helper->last_served = cpu;
			return pool->shards[cpu];
		}
	}
	return NULL;
}

/* A shard whose need is @need or more, or NULL. Only a hint, as only @helper is locked. */
struct wqpool_shard *wqpool_find_needy(struct wqpool_shard *helper, enum wqpool_need need)
{
	if (!atomic_read(&helper->pool->nr_needy))
		return NULL;
	if (need == NEED_ANY_WORKER)
		return next_starved(helper);
	return find_nearest(helper, is_needy, NULL);
}
