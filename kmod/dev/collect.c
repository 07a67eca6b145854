// SPDX-License-Identifier: GPL-2.0-only
/* From finished jobs to an array of completions. A job is freed only once it is reported. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "dev.h"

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

static int collect_chunk(struct wqpool_io_call *call)
{
	struct wqpool_completion completions[WQPOOL_CHUNK];
	struct wqpool_job *jobs[WQPOOL_CHUNK];
	struct wqpool_io *io = &call->io;
	unsigned int i, count, written;

	count = wqpool_client_take(call->client, jobs,
				   min(io->nr_completions - io->collected, WQPOOL_CHUNK));
	for (i = 0; i < count; i++)
		deliver_output(jobs[i], &completions[i]);

	written = write_completions(io, completions, count);
	if (put_user(io->collected + written, &call->user_io->collected))
		written = 0;
	io->collected += written;

	wqpool_jobs_retire(call->client, jobs, written);
	if (written == count)
		return 0;
	wqpool_client_untake(call->client, jobs + written, count - written);
	return -EFAULT;
}

static int collect_ready(struct wqpool_io_call *call)
{
	int err = 0;

	while (!err && call->io.collected < call->io.nr_completions &&
	       READ_ONCE(call->client->nr_done)) {
		err = fatal_signal_pending(current) ? -EINTR : collect_chunk(call);
		cond_resched();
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
