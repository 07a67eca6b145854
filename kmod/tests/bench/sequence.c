// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that run in parallel and are delivered in order: a sequence, and padata. */
#include <linux/padata.h>
#include <linux/slab.h>

#include "bench.h"

struct parcel {
	union {
		struct wqpool_sequence_task stask;
		struct padata_priv padata;
	};
	struct job *job;
};

static struct parcel *parcels;

/* A job that is delivered out of turn fails the trial, as one that did not run does. */
static void deliver(struct parcel *parcel)
{
	struct producer *producer = parcel->job->producer;
	unsigned int delivered = atomic_read(&producer->left) + 1;

	if (parcel->job != &producer->jobs[delivered - 1])
		parcel->job->runs = 0;
	atomic_set(&producer->left, delivered);
	if (delivered == producer->count)
		complete(&producer->done);
}

static struct parcel *wrap(struct producer *producer, unsigned int index)
{
	struct job *job = &producer->jobs[index];
	struct parcel *parcel = &parcels[job - producer->trial->jobs];

	job->producer = producer;
	parcel->job = job;
	return parcel;
}

static int run_in_sequence(struct wqpool_sequence_task *stask)
{
	job_run(container_of(stask, struct parcel, stask)->job);
	return 0;
}

static void deliver_in_sequence(struct wqpool_sequence_task *stask, int result)
{
	deliver(container_of(stask, struct parcel, stask));
}

static int produce_sequence(struct producer *producer)
{
	struct wqpool_sequence sequence;
	int err = 0;

	wqpool_sequence_init(&sequence, producer->trial->pool, producer->trial->size,
			     deliver_in_sequence);
	for (unsigned int i = 0; i < producer->count && !err; i++)
		err = wqpool_sequence_submit(&sequence, &wrap(producer, i)->stask, run_in_sequence);
	wqpool_sequence_flush(&sequence);
	return err;
}

#ifdef CONFIG_PADATA
static struct padata_shell *shells[NR_CPUS];

static void run_in_padata(struct padata_priv *padata)
{
	job_run(container_of(padata, struct parcel, padata)->job);
	padata_do_serial(padata);
}

static void deliver_in_padata(struct padata_priv *padata)
{
	deliver(container_of(padata, struct parcel, padata));
}

static int produce_padata(struct producer *producer)
{
	struct padata_shell *shell = shells[raw_smp_processor_id()];
	int cpu = raw_smp_processor_id();
	struct parcel *parcel;

	for (unsigned int i = 0; i < producer->count; i++) {
		parcel = wrap(producer, i);
		parcel->padata.parallel = run_in_padata;
		parcel->padata.serial = deliver_in_padata;
		/* It refuses only while CPUs come and go. */
		while (padata_do_parallel(shell, &parcel->padata, &cpu))
			schedule();
	}
	wait_for_completion(&producer->done);
	return 0;
}

/* Each producer has a stream of its own, as it has a sequence. */
static int run_padata(struct trial *trial)
{
	struct padata_instance *instance = padata_alloc("bench");
	unsigned int cpu;
	int err = 0;

	if (!instance)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		shells[cpu] = padata_alloc_shell(instance);
		if (!shells[cpu])
			err = -ENOMEM;
	}
	err = err ?: run_producers(trial, produce_padata);
	for_each_possible_cpu(cpu)
		padata_free_shell(shells[cpu]);
	padata_free(instance);
	return err;
}
#else
static int run_padata(struct trial *trial)
{
	return -EOPNOTSUPP;
}
#endif

/* With a window of size. padata has none: its submitter runs a task itself when it is ahead. */
int bench_sequence(struct trial *trial)
{
	int err;

	parcels = kvcalloc(trial->tasks, sizeof(*parcels), GFP_KERNEL);
	if (!parcels)
		return -ENOMEM;
	err = trial->pool ? run_producers(trial, produce_sequence) : run_padata(trial);
	kvfree(parcels);
	return err;
}
