// SPDX-License-Identifier: GPL-2.0-only
/* Threads that submit, each bound to a CPU of its own. */
#include <linux/slab.h>

#include "bench.h"

static int (*produce_fn)(struct producer *producer);
static atomic_t not_ready, not_done;
static bool go;

static int producer_main(void *arg)
{
	struct producer *producer = arg;

	/* Not a wake-up, which would start some later than others. */
	if (atomic_dec_and_test(&not_ready)) {
		meter_start(producer->trial);
		/* Pairs with the acquire below. */
		smp_store_release(&go, true);
	}
	/* Pairs with the release above. */
	while (!smp_load_acquire(&go))
		cond_resched();
	producer->err = produce_fn(producer);
	if (atomic_dec_and_test(&not_done))
		meter_stop(producer->trial);
	complete(&producer->ended);
	return 0;
}

static int create_producers(struct trial *trial, struct producer *producers)
{
	unsigned int first = 0;

	for (unsigned int i = 0; i < trial->producers; i++) {
		struct producer *producer = &producers[i];
		struct task_struct *thread = kthread_create(producer_main, producer, "bench/%u", i);

		if (IS_ERR(thread))
			return PTR_ERR(thread);
		kthread_bind(thread, cpumask_local_spread(i, NUMA_NO_NODE));
		producer->thread = get_task_struct(thread);
		producer->trial = trial;
		producer->jobs = trial->jobs + first;
		producer->count = (trial->tasks - first) / (trial->producers - i);
		first += producer->count;
		init_completion(&producer->done);
		init_completion(&producer->ended);
	}
	return 0;
}

int run_producers(struct trial *trial, int (*produce)(struct producer *producer))
{
	struct producer *producers = kcalloc(trial->producers, sizeof(*producers), GFP_KERNEL);
	unsigned int i;
	bool started;
	int err;

	if (!producers)
		return -ENOMEM;
	produce_fn = produce;
	go = false;
	atomic_set(&not_ready, trial->producers);
	atomic_set(&not_done, trial->producers);
	err = create_producers(trial, producers);
	started = !err;
	for (i = 0; i < trial->producers && started; i++)
		wake_up_process(producers[i].thread);
	for (i = 0; i < trial->producers && started; i++)
		wait_for_completion(&producers[i].ended);
	for (i = 0; i < trial->producers && producers[i].thread; i++) {
		kthread_stop_put(producers[i].thread);
		err = err ?: producers[i].err;
	}
	kfree(producers);
	return err;
}
