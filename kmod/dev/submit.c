// SPDX-License-Identifier: GPL-2.0-only
/*
 * From an array of requests to queued jobs, a chunk at a time: read, charge,
 * load, check, accept.
 *
 * Each step returns how many jobs of the chunk got through it, or an errno if
 * none did. The rest are dropped and read again as the start of the next chunk,
 * so an error is reported exactly when every request before it is accepted.
 * No type is pinned while user memory is touched, which can take for ever.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "dev.h"

/* Requests in one copy; they are on the stack. */
#define COPY_MAX 8U

static_assert(WQPOOL_CHUNK <= WQPOOL_LANE_BATCH);

static noinline_for_stack unsigned int read_packed(const void __user *from,
						   struct wqpool_job **jobs, unsigned int count)
{
	struct wqpool_request requests[COPY_MAX] __uninitialized;
	size_t size = min(count, COPY_MAX) * sizeof(*requests);
	unsigned int i;

	count = (size - copy_from_user(requests, from, size)) / sizeof(*requests);
	for (i = 0; i < count; i++)
		wqpool_job_init(jobs[i], &requests[i]);
	return count;
}

/* One request from a program that knows a longer struct. */
static unsigned int read_longer(const void __user *from, size_t size, struct wqpool_job **job)
{
	const size_t known = sizeof(struct wqpool_request);
	int zeroed = check_zeroed_user(from + known, size - known);

	if (zeroed < 0 || !read_packed(from, job, 1))
		return 0;
	if (!zeroed) {
		(*job)->result = -E2BIG;
		(*job)->bytes = 0;
	}
	return 1;
}

static int read_requests(const struct wqpool_io *io, struct wqpool_job **jobs, unsigned int count)
{
	const void __user *from;
	unsigned int done, got;

	for (done = 0; done < count; done += got) {
		from = u64_to_user_ptr(io->requests) + (io->submitted + done) * io->request_size;
		/* A copy that faults may stop short of the fault, so try the first alone. */
		if (io->request_size == sizeof(struct wqpool_request))
			got = read_packed(from, jobs + done, count - done) ?:
			      read_packed(from, jobs + done, 1);
		else
			got = read_longer(from, io->request_size, jobs + done);
		if (!got)
			return done ?: -EFAULT;
	}
	return done;
}

static int load_jobs(struct wqpool_job **jobs, unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		if (!jobs[i]->result)
			jobs[i]->result = wqpool_job_load(jobs[i]);
		if (jobs[i]->result == -ENOMEM)
			return i ?: -ENOMEM;
	}
	return count;
}

/* Jobs of one type, linked up beforehand so that accepting them is brief. */
struct run {
	struct wqpool_registration *reg;	/* pinned, or an ERR_PTR() */
	struct wqpool_lane *lane;
	struct list_head good, bad;
	unsigned int nr_good, nr_bad;
	struct wqpool_lane_task **tasks;	/* of the good ones */
};

static void add_to_run(struct run *run, struct wqpool_job *job)
{
	if (!job->result)
		job->result = PTR_ERR_OR_ZERO(run->reg) ?: wqpool_job_check(job, run->reg);
	if (job->result) {
		list_add_tail(&job->node, &run->bad);
		run->nr_bad++;
	} else {
		list_add_tail(&job->node, &run->good);
		run->tasks[run->nr_good++] = &job->task;
	}
}

static int queue_good_jobs(struct wqpool_client *client, struct run *run)
{
	if (READ_ONCE(run->reg->gone))
		return -ENODEV;
	/* The tasks are new, so only a closed pool refuses any, and then all. */
	if (!wqpool_lane_queue_batch(run->lane, run->tasks, run->nr_good))
		return -ESHUTDOWN;
	/* None can finish yet: that takes the client's lock. */
	atomic_add(run->nr_good, &run->reg->pins);
	list_splice_tail(&run->good, &client->unindexed);
	WRITE_ONCE(client->unfinished, client->unfinished + run->nr_good);
	return 0;
}

static void fail_good_jobs(struct run *run, int err)
{
	struct wqpool_job *job;

	list_for_each_entry(job, &run->good, node)
		job->result = err;
	list_splice_tail(&run->good, &run->bad);
	run->nr_bad += run->nr_good;
}

/* All or none. Each job that this counts will yield one completion. */
static int accept_run(struct wqpool_client *client, struct run *run)
{
	unsigned int count = run->nr_good + run->nr_bad;
	int err;

	lockdep_assert_held(&client->lock);

	if (client->closed)
		return -EBADF;
	if (count > wqpool_client_room(client))
		return 0;
	err = run->nr_good ? queue_good_jobs(client, run) : 0;
	/* A type's own pool, when closed, fails only that type's requests. */
	if (err == -ESHUTDOWN && run->lane == &client->lane)
		return err;
	if (err)
		fail_good_jobs(run, err);

	if (run->nr_bad) {
		wqpool_count_rejected(wqpool_device_pool, run->nr_bad);
		list_splice_tail(&run->bad, &client->done);
		WRITE_ONCE(client->nr_done, client->nr_done + run->nr_bad);
		wqpool_client_notify(client, false);
	}
	return count;
}

/* Submit the leading jobs that are of one type. 0 if another thread took the room. */
static int submit_run(struct wqpool_client *client, struct wqpool_job **jobs, unsigned int count)
{
	struct wqpool_lane_task *tasks[WQPOOL_CHUNK] __uninitialized;
	u32 id = jobs[0]->type_id;
	struct run run = {
		.reg = wqpool_type_pin(id),
		.good = LIST_HEAD_INIT(run.good),
		.tasks = tasks,
		.bad = LIST_HEAD_INIT(run.bad),
	};
	unsigned int i;
	int ret;

	if (!IS_ERR(run.reg)) {
		run.lane = wqpool_client_lane(client, run.reg);
		if (!run.lane) {
			wqpool_type_unpin(run.reg);
			return -ENOMEM;
		}
	}
	for (i = 0; i < count && jobs[i]->type_id == id; i++)
		add_to_run(&run, jobs[i]);

	spin_lock(&client->lock);
	ret = accept_run(client, &run);
	/* Under the lock, so that this pin never outlasts the jobs' completions. */
	if (!IS_ERR(run.reg))
		wqpool_type_unpin(run.reg);
	spin_unlock(&client->lock);
	return ret;
}

static int submit_runs(struct wqpool_client *client, struct wqpool_job **jobs, unsigned int count)
{
	unsigned int done;
	int ret;

	for (done = 0; done < count; done += ret) {
		if (wqpool_is_closed(wqpool_device_pool))
			ret = -ESHUTDOWN;
		else
			ret = submit_run(client, jobs + done, count - done);
		if (ret <= 0)
			return done ?: ret;
	}
	return done;
}

static int submit_chunk(struct wqpool_io_call *call, unsigned int count)
{
	struct wqpool_client *client = call->client;
	struct wqpool_job *jobs[WQPOOL_CHUNK] __uninitialized;
	unsigned int charged = 0, accepted;
	int ret;

	count = wqpool_jobs_get(client, jobs, count);
	ret = count ? read_requests(&call->io, jobs, count) : -ENOMEM;
	if (ret > 0) {
		charged = wqpool_quota_charge(client->quota, jobs, ret);
		ret = charged ? load_jobs(jobs, charged) : -EDQUOT;
	}
	if (ret > 0)
		ret = submit_runs(client, jobs, ret);

	accepted = max(ret, 0);
	wqpool_jobs_retire(client, jobs + accepted, charged - accepted);
	wqpool_jobs_put(client, jobs + charged, count - charged);
	call->io.submitted += accepted;
	call->lost_room = !ret;
	return min(ret, 0);
}

static unsigned int chunk_size(const struct wqpool_io_call *call)
{
	/* Or a thread that competes for the last places would load a whole chunk for each try. */
	if (call->lost_room)
		return 1;
	/* Small chunks first, so that a worker can start while the rest are read. */
	return min(clamp(call->io.submitted, COPY_MAX, WQPOOL_CHUNK),
		   call->io.nr_requests - call->io.submitted);
}

static int submit_some(struct wqpool_io_call *call)
{
	unsigned int room = wqpool_client_room(call->client);

	if (wqpool_is_closed(wqpool_device_pool))
		return -ESHUTDOWN;
	if (fatal_signal_pending(current))
		return -EINTR;
	if (!room)
		return wqpool_wait_for_room(call);
	return submit_chunk(call, min(room, chunk_size(call)));
}

int wqpool_io_submit(struct wqpool_io_call *call)
{
	struct wqpool_io *io = &call->io;
	int err;

	if (io->submitted == io->nr_requests)
		return 0;
	/* Accept nothing that could not be reported. */
	if (put_user(io->submitted, &call->user_io->submitted))
		return -EFAULT;

	while (!(err = submit_some(call)) && io->submitted < io->nr_requests)
		cond_resched();
	if (err)
		wqpool_count_rejected(wqpool_device_pool, 1);
	return put_user(io->submitted, &call->user_io->submitted) ?: err;
}
