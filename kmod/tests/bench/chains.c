// SPDX-License-Identifier: GPL-2.0-only
/* Scenarios in which tasks signal their own end, or queue more tasks. */
#include <linux/slab.h>

#include "bench.h"

#define PAGE_WORDS (PAGE_SIZE / sizeof(unsigned long))

static void signal_producer(struct job *job)
{
	complete(&job->producer->done);
}

static int submit_and_await_each(struct producer *producer)
{
	for (struct job *job = producer->jobs; job < producer->jobs + producer->count; job++) {
		job->producer = producer;
		peer_submit(producer->trial, job, 1);
		wait_for_completion(&producer->done);
	}
	return 0;
}

/* A task may still be returning when its producer ends. */
static int run_and_flush(struct trial *trial, void (*body)(struct job *job),
			 int (*produce)(struct producer *producer))
{
	int err;

	trial->body = body;
	err = run_producers(trial, produce);
	peer_flush(trial);
	return err;
}

/* Submit one, and wait for a completion that it signals. */
int bench_completion(struct trial *trial)
{
	return run_and_flush(trial, signal_producer, submit_and_await_each);
}

static void count_down(struct producer *producer)
{
	if (atomic_dec_and_test(&producer->left))
		complete(&producer->done);
}

static unsigned long *page_of(struct job *job)
{
	return job->producer->pages + atomic_read(&job->left) * PAGE_WORDS;
}

static void read_page(struct job *job)
{
	unsigned long *page = page_of(job), sum = 0;

	for (unsigned int i = 0; i < PAGE_WORDS; i += L1_CACHE_BYTES / sizeof(*page))
		sum += page[i];
	if (!sum)
		job->runs = 0;
	count_down(job->producer);
}

static int fill_pages(struct producer *producer)
{
	unsigned int size = producer->trial->size, count;

	producer->pages = kvmalloc_array(size, PAGE_SIZE, GFP_KERNEL);
	if (!producer->pages)
		return -ENOMEM;
	for (unsigned int first = 0; first < producer->count; first += count) {
		count = min(size, producer->count - first);
		atomic_set(&producer->left, count);
		for (unsigned int i = 0; i < count; i++) {
			struct job *job = &producer->jobs[first + i];

			job->producer = producer;
			atomic_set(&job->left, i);
			memset(page_of(job), 1, PAGE_SIZE);
			peer_submit(producer->trial, job, 1);
		}
		wait_for_completion(&producer->done);
	}
	kvfree(producer->pages);
	return 0;
}

/* Fill size pages, have each read by a task, wait, and again. */
int bench_pages(struct trial *trial)
{
	return run_and_flush(trial, read_page, fill_pages);
}

static void queue_again(struct job *job)
{
	int left = atomic_read(&job->left) - 1;

	atomic_set(&job->left, left);
	if (left)
		peer_submit(job->trial, job, 1);
	else
		count_down(job->producer);
}

static int start_chains(struct producer *producer)
{
	unsigned int chains = min(producer->trial->size, producer->count);

	atomic_set(&producer->left, chains);
	for (unsigned int i = 0; i < chains; i++) {
		producer->jobs[i].producer = producer;
		atomic_set(&producer->jobs[i].left, (producer->count + i) / chains);
	}
	peer_submit(producer->trial, producer->jobs, chains);
	wait_for_completion(&producer->done);
	return 0;
}

/* Size tasks for each producer queue themselves again, until they have had all the runs. */
int bench_requeue(struct trial *trial)
{
	int err = run_and_flush(trial, queue_again, start_chains);
	unsigned int runs = 0;

	for (unsigned int i = 0; i < trial->tasks; i++)
		runs += xchg(&trial->jobs[i].runs, 1);
	return err ?: runs == trial->tasks ? 0 : -EPROTO;
}

/* The jobs are a binary heap. Each counts its unfinished children, so that no line is shared. */
static void queue_children(struct job *job)
{
	struct trial *trial = job->trial;
	unsigned int index = job - trial->jobs, first = 2 * index + 1;
	unsigned int children = first < trial->tasks ? min(trial->tasks - first, 2U) : 0;

	if (children) {
		atomic_set(&job->left, children);
		peer_submit(trial, trial->jobs + first, children);
		return;
	}
	while (index) {
		index = (index - 1) / 2;
		if (!atomic_dec_and_test(&trial->jobs[index].left))
			return;
	}
	complete(&trial->jobs->producer->done);
}

static int start_tree(struct producer *producer)
{
	producer->jobs->producer = producer;
	peer_submit(producer->trial, producer->jobs, 1);
	wait_for_completion(&producer->done);
	return 0;
}

/* Each task queues two more. */
int bench_tree(struct trial *trial)
{
	return trial->producers == 1 ? run_and_flush(trial, queue_children, start_tree) : -EINVAL;
}
