// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel side of tools/bench/run.sh. Write
 *
 *	SCENARIO PEER PRODUCERS TASKS CAPACITY SIZE WORK_NS
 *
 * to the parameter "trial", and read back nanoseconds for each task. With the
 * parameter "count" set, wake-ups and context switches for each 1,000 tasks follow.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "bench.h"

#define MAX_TASKS 2000000

#define PEERS_UP_TO(peer)	GENMASK(peer, 0)
#define POOLS			(BIT(PEER_POOL) | BIT(PEER_LOCAL) | BIT(PEER_PINNED))
#define QUEUES			(POOLS | GENMASK(PEER_SYSFS, PEER_UNBOUND))
#define AWAITABLE		(QUEUES | BIT(PEER_KTHREAD_WORKER) | BIT(PEER_KTHREAD_PERCPU))
#define ATOMIC_SUBMITTERS	(AWAITABLE | BIT(PEER_POSTED))
#define SHARED			(BIT(PEER_DEFAULT) | BIT(PEER_SYSTEM))
#define PRIVATE_UP_TO(peer)	(PEERS_UP_TO(peer) & ~SHARED)

struct scenario {
	const char *name;
	int (*run)(struct trial *trial);
	unsigned long peers;
	bool sleeps;		/* WORK_NS is slept, not computed */
	bool cold;		/* no warm-up round */
	bool bounded;
	bool urgent;
};

static const struct scenario scenarios[] = {
	{ "burst", bench_burst, PRIVATE_UP_TO(PEER_IDEAL) },
	{ "irq", bench_irq_burst, ATOMIC_SUBMITTERS },
	{ "full", bench_burst, QUEUES, .bounded = true },
	{ "round-trip", bench_round_trip, AWAITABLE },
	{ "completion", bench_completion, ATOMIC_SUBMITTERS },
	{ "pages", bench_pages, ATOMIC_SUBMITTERS },
	{ "requeue", bench_requeue, ATOMIC_SUBMITTERS },
	{ "tree", bench_tree, ATOMIC_SUBMITTERS },
	{ "fan-out", bench_fan_out, PRIVATE_UP_TO(PEER_KTHREAD_PERCPU) },
	{ "sleep", bench_sleep, PRIVATE_UP_TO(PEER_THREADS), .sleeps = true },
	{ "cold-sleep", bench_sleep, PRIVATE_UP_TO(PEER_THREADS), .sleeps = true, .cold = true },
	{ "tenth-sleeps", bench_tenth_sleeps, ATOMIC_SUBMITTERS },
	{ "sequence", bench_sequence, POOLS | BIT(PEER_PADATA) },
	{ "lanes", bench_lanes, QUEUES },
	{ "first-task", bench_first_task, SHARED, .cold = true },
	{ "flushers", bench_flushers, POOLS },
	{ "trickle", bench_trickle, ATOMIC_SUBMITTERS },
	{ "cancel", bench_cancel, QUEUES },
	{ "create", bench_create, AWAITABLE, .cold = true },
	{ "latency", bench_latency, ATOMIC_SUBMITTERS, .urgent = true, .cold = true },
	{ "delayed-cancel", bench_delayed_cancel, QUEUES },
	{ "delayed-modify", bench_delayed_modify, QUEUES },
	{ "delayed-expire", bench_delayed_expire, QUEUES },
};

static const char * const peer_names[] = {
	[PEER_POOL] = "pool",
	[PEER_BATCH] = "pool-batch",
	[PEER_PARALLEL_FOR] = "pool-parallel_for",
	[PEER_LOCAL] = "local",
	[PEER_POSTED] = "local-post",
	[PEER_PINNED] = "pinned",
	[PEER_DEFAULT] = "default",
	[PEER_UNBOUND] = "unbound",
	[PEER_PERCPU] = "per-cpu",
	[PEER_SPREAD] = "per-cpu-spread",
	[PEER_SYSFS] = "per-cpu-sysfs",
	[PEER_SYSTEM] = "schedule_work",
	[PEER_KTHREAD_WORKER] = "kthread_worker",
	[PEER_KTHREAD_PERCPU] = "kthread-per-cpu",
	[PEER_THREADS] = "threads",
	[PEER_IDEAL] = "ideal",
	[PEER_PADATA] = "padata",
};

static bool count;
module_param(count, bool, 0600);
MODULE_PARM_DESC(count, "Count wake-ups and context switches");

static u64 loops_per_ms;
static u64 task_ns, wakeups, switches;

static void calibrate(void)
{
	const unsigned long loops = 1 << 20;
	u64 best = U64_MAX, start;
	unsigned int i;

	for (i = 0; i < 16; i++) {
		start = ktime_get_ns();
		bench_compute(loops);
		best = min(best, ktime_get_ns() - start);
	}
	loops_per_ms = div64_u64((u64)loops * NSEC_PER_MSEC, best ?: 1);
}

/* One round, in which each job must run exactly once. */
static int run_round(const struct scenario *scenario, struct trial *trial)
{
	unsigned int i;
	int err;

	for (i = 0; i < trial->tasks; i++) {
		job_init(trial, &trial->jobs[i]);
		trial->pointers[i] = &trial->jobs[i].task;
	}
	err = scenario->run(trial);
	for (i = 0; i < trial->tasks && !err; i++)
		if (trial->jobs[i].runs != 1)
			err = -EPROTO;
	return err;
}

static int run_trial(const struct scenario *scenario, struct trial *trial)
{
	int err = peer_create(trial);

	if (!err && !scenario->cold)
		err = run_round(scenario, trial);
	if (!err && count)
		err = meter_count_events();
	if (!err)
		err = run_round(scenario, trial);
	peer_destroy(trial);

	meter_read_events(&wakeups, &switches);
	wakeups = div_u64(wakeups * 1000, trial->tasks);
	switches = div_u64(switches * 1000, trial->tasks);
	task_ns = DIV_ROUND_CLOSEST_ULL(trial->elapsed_ns, trial->tasks);
	return err;
}

static const struct scenario *parse(const char *line, struct trial *trial)
{
	const struct scenario *scenario = scenarios;
	char name[32], peer_name[32];
	unsigned int work_ns;
	int peer;

	if (sscanf(line, "%31s %31s %u %u %u %u %u", name, peer_name, &trial->producers,
		   &trial->tasks, &trial->capacity, &trial->size, &work_ns) != 7)
		return NULL;
	while (strcmp(scenario->name, name))
		if (++scenario == scenarios + ARRAY_SIZE(scenarios))
			return NULL;
	peer = match_string(peer_names, ARRAY_SIZE(peer_names), peer_name);
	if (peer < 0 || !(scenario->peers & BIT(peer)) || !trial->producers ||
	    trial->producers > min(trial->tasks, num_online_cpus()) ||
	    trial->tasks > MAX_TASKS || !trial->capacity || !trial->size)
		return NULL;

	trial->peer = peer;
	trial->bounded = scenario->bounded;
	trial->urgent = scenario->urgent;
	if (scenario->sleeps)
		trial->sleep_us = work_ns / NSEC_PER_USEC;
	else
		trial->loops = div_u64(work_ns * loops_per_ms, NSEC_PER_MSEC);
	return scenario;
}

static int trial_set(const char *line, const struct kernel_param *param)
{
	const struct scenario *scenario;
	struct trial trial = {};
	int err = -ENOMEM;

	scenario = parse(line, &trial);
	if (!scenario || !loops_per_ms)
		return -EINVAL;
	trial.jobs = kvcalloc(trial.tasks, sizeof(*trial.jobs), GFP_KERNEL);
	trial.pointers = kvcalloc(trial.tasks, sizeof(*trial.pointers), GFP_KERNEL);
	if (trial.jobs && trial.pointers)
		err = run_trial(scenario, &trial);
	kvfree(trial.pointers);
	kvfree(trial.jobs);
	return err;
}

static int trial_get(char *buf, const struct kernel_param *param)
{
	return sysfs_emit(buf, "%llu %llu %llu\n", task_ns, wakeups, switches);
}

static const struct kernel_param_ops trial_ops = {
	.set = trial_set,
	.get = trial_get,
};
module_param_cb(trial, &trial_ops, NULL, 0600);
MODULE_PARM_DESC(trial, "Write a trial to run it; read its result");

static int __init bench_init(void)
{
	calibrate();
	return 0;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
}
module_exit(bench_exit);

MODULE_DESCRIPTION("wqpool beside workqueues and kthread_worker");
MODULE_LICENSE("GPL");
