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
	struct wqpool_request requests[COPY_MAX];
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

/* Queue those of the jobs that are good. Returns how many, or an errno for them all. */
static int queue_jobs(struct wqpool_registration *reg, struct wqpool_lane *lane,
		      struct wqpool_job **jobs, unsigned int count)
{
	struct wqpool_lane_task *tasks[WQPOOL_CHUNK];
	unsigned int i, good = 0;
	int err;

	for (i = 0; i < count; i++) {
		if (!jobs[i]->result)
			tasks[good++] = &jobs[i]->task;
	}
	if (!good)
		return 0;
	if (READ_ONCE(reg->gone))
		return -ENODEV;

	err = wqpool_lane_submit(lane, tasks, good);
	if (err)
		return err;
	/* None can finish yet: that takes the client's lock. */
	atomic_add(good, &reg->pins);
	return good;
}

/* Each job that this counts will yield one completion. @reg and @lane serve the good ones. */
static int accept_jobs(struct wqpool_client *client, struct wqpool_registration *reg,
		       struct wqpool_lane *lane, struct wqpool_job **jobs, unsigned int count)
{
	unsigned int i, bad = 0;
	int queued;

	lockdep_assert_held(&client->lock);

	count = min(count, wqpool_client_room(client));
	queued = queue_jobs(reg, lane, jobs, count);
	/* A type's own pool, when closed, fails only that type's requests. */
	if (queued == -ESHUTDOWN && lane == &client->lane)
		return queued;

	for (i = 0; i < count; i++) {
		if (queued < 0 && !jobs[i]->result)
			jobs[i]->result = queued;
		bad += !!jobs[i]->result;
		list_add_tail(&jobs[i]->node, jobs[i]->result ? &client->done : &client->unindexed);
	}
	WRITE_ONCE(client->unfinished, client->unfinished + count - bad);

	if (bad) {
		wqpool_count_rejected(wqpool_device_pool, bad);
		WRITE_ONCE(client->nr_done, client->nr_done + bad);
		wqpool_client_notify(client, 0);
	}
	return count;
}

/* Submit the leading jobs that are of one type. 0 if another thread took the room. */
static int submit_run(struct wqpool_client *client, struct wqpool_job **jobs, unsigned int count)
{
	u32 id = jobs[0]->type_id;
	struct wqpool_registration *reg = wqpool_type_pin(id);
	struct wqpool_lane *lane = NULL;
	unsigned int i;
	int ret;

	if (!IS_ERR(reg)) {
		lane = wqpool_client_lane(client, reg);
		if (!lane) {
			wqpool_type_unpin(reg);
			return -ENOMEM;
		}
	}

	for (i = 0; i < count && jobs[i]->type_id == id; i++) {
		if (!jobs[i]->result)
			jobs[i]->result = PTR_ERR_OR_ZERO(reg) ?: wqpool_job_check(jobs[i], reg);
	}

	spin_lock(&client->lock);
	ret = accept_jobs(client, reg, lane, jobs, i);
	/* Under the lock, so that this pin never outlasts the jobs' completions. */
	if (!IS_ERR(reg))
		wqpool_type_unpin(reg);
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
	struct wqpool_job *jobs[WQPOOL_CHUNK];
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
	return min(ret, 0);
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
	return submit_chunk(call, min3(room, call->io.nr_requests - call->io.submitted,
				       WQPOOL_CHUNK));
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
