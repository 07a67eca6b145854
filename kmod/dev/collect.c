// SPDX-License-Identifier: GPL-2.0-only
/* From finished jobs to an array of completions. A job is freed only once it is reported. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "dev.h"

/* Bounds a walk under the client's lock, and what one thread keeps from the others. */
#define TAKE_MAX 256U

static void deliver_output(const struct wqpool_job *job, struct wqpool_completion *completion)
{
	size_t len = job->call.out_len;
	bool fault = len && copy_to_user(job->user_out, job->call.out, len);

	completion->tag = job->tag;
	completion->result = fault ? -EFAULT : job->result;
	completion->out_len = fault ? 0 : len;
}

/* Returns how many were written whole. */
static unsigned int write_completions(const struct wqpool_io *io,
				      const struct wqpool_completion *from, unsigned int count)
{
	void __user *to = u64_to_user_ptr(io->completions) + io->collected * io->completion_size;
	size_t size = count * sizeof(*from), tail = io->completion_size - sizeof(*from);
	unsigned int i;

	if (!tail)
		return (size - copy_to_user(to, from, size)) / sizeof(*from);

	for (i = 0; i < count; i++, to += io->completion_size) {
		if (copy_to_user(to, &from[i], sizeof(*from)) ||
		    clear_user(to + sizeof(*from), tail))
			break;
	}
	return i;
}

/* Report and free up to @count jobs from the front of @taken. Returns how many. */
static unsigned int collect_chunk(struct wqpool_io_call *call, struct list_head *taken,
				  unsigned int count)
{
	struct wqpool_completion completions[WQPOOL_CHUNK] __uninitialized;
	struct wqpool_job *job = list_first_entry(taken, struct wqpool_job, node);
	struct wqpool_job *jobs[WQPOOL_CHUNK] __uninitialized;
	struct wqpool_io *io = &call->io;
	unsigned int i, written;
	LIST_HEAD(reported);

	for (i = 0; i < count; i++, job = list_next_entry(job, node)) {
		jobs[i] = job;
		deliver_output(job, &completions[i]);
	}
	written = write_completions(io, completions, count);
	if (!written || put_user(io->collected + written, &call->user_io->collected))
		return 0;
	io->collected += written;

	list_cut_position(&reported, taken, &jobs[written - 1]->node);
	wqpool_jobs_retire(call->client, jobs, written);
	return written;
}

static int collect_taken(struct wqpool_io_call *call, struct list_head *taken, unsigned int left)
{
	unsigned int count, written;

	for (; left; left -= count) {
		count = min(left, WQPOOL_CHUNK);
		written = collect_chunk(call, taken, count);
		if (written < count) {
			wqpool_client_untake(call->client, taken, left - written);
			return -EFAULT;
		}
		cond_resched();
	}
	return 0;
}

/* What is ready now. Going back for each straggler would keep the lock from the workers. */
static int collect_ready(struct wqpool_io_call *call)
{
	struct wqpool_client *client = call->client;
	unsigned int room, count = TAKE_MAX;
	LIST_HEAD(taken);
	int err = 0;

	while (!err && count == TAKE_MAX && READ_ONCE(client->nr_done) &&
	       (room = call->io.nr_completions - call->io.collected)) {
		/* A close either waits for these writes, or is seen before them. */
		if (fatal_signal_pending(current) || down_read_killable(&client->collecting))
			return -EINTR;
		if (READ_ONCE(client->closed)) {
			err = -EBADF;
		} else {
			count = wqpool_client_take(client, &taken, min(room, TAKE_MAX));
			err = collect_taken(call, &taken, count);
		}
		up_read(&client->collecting);
	}
	return err;
}

int wqpool_io_collect(struct wqpool_io_call *call)
{
	int err, wait_err = 0;

	for (;;) {
		err = collect_ready(call);
		if (err || call->io.collected >= call->io.min_completions)
			return err;
		if (wait_err)
			return wait_err;
		wait_err = wqpool_wait_for_completions(call);
	}
}
