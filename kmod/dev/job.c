// SPDX-License-Identifier: GPL-2.0-only
/* One request: its memory, what it copies in, and its run. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dev.h"

/* Spare jobs for each client. Charging a cgroup costs more than running a short job. */
#define MAX_SPARES 256

static_assert(WQPOOL_CALL_ARGS == WQPOOL_NR_ARGS);

static struct kmem_cache *job_slab;

int wqpool_jobs_init(void)
{
	job_slab = KMEM_CACHE(wqpool_job, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT);
	return job_slab ? 0 : -ENOMEM;
}

void wqpool_jobs_exit(void)
{
	kmem_cache_destroy(job_slab);
}

/* Returns how many blank jobs it got, which is below @count if memory ran out. */
unsigned int wqpool_jobs_get(struct wqpool_client *client, struct wqpool_job **jobs,
			     unsigned int count)
{
	unsigned int i;

	spin_lock(&client->spares_lock);
	for (i = 0; i < count && client->spares; i++) {
		jobs[i] = client->spares;
		client->spares = jobs[i]->next_spare;
	}
	client->nr_spares -= i;
	spin_unlock(&client->spares_lock);

	for (; i < count; i++) {
		jobs[i] = kmem_cache_alloc(job_slab, GFP_KERNEL);
		if (!jobs[i])
			break;
		jobs[i]->client = client;
	}
	return i;
}

/* Give back jobs that hold nothing. */
void wqpool_jobs_put(struct wqpool_client *client, struct wqpool_job **jobs, unsigned int count)
{
	unsigned int i;

	if (!count)
		return;

	spin_lock(&client->spares_lock);
	for (i = 0; i < count && client->nr_spares + i < MAX_SPARES; i++) {
		jobs[i]->next_spare = client->spares;
		client->spares = jobs[i];
	}
	client->nr_spares += i;
	spin_unlock(&client->spares_lock);

	for (; i < count; i++)
		kmem_cache_free(job_slab, jobs[i]);
}

/* Give back jobs that have been charged to the quota, with all that they hold. */
void wqpool_jobs_retire(struct wqpool_client *client, struct wqpool_job **jobs, unsigned int count)
{
	unsigned int i;

	if (!count)
		return;

	for (i = 0; i < count; i++) {
		if (jobs[i]->bytes) {
			kvfree(jobs[i]->call.in);
			kvfree(jobs[i]->call.out);
		}
		if (jobs[i]->file)
			wqpool_job_put_file(jobs[i]);
	}
	wqpool_quota_refund(client->quota, jobs, count);
	wqpool_jobs_put(client, jobs, count);
}

/* Nobody else can reach the client. */
void wqpool_jobs_free_spares(struct wqpool_client *client)
{
	struct wqpool_job *job, *next;

	for (job = client->spares; job; job = next) {
		next = job->next_spare;
		kmem_cache_free(job_slab, job);
	}
}

static int call_type(struct wqpool_job *job)
{
	struct wqpool_registration *reg = job->reg;
	struct wqpool_call *call = &job->call;
	struct wqpool_label *label;
	int result = wqpool_pause_if_suspending();

	if (unlikely(READ_ONCE(reg->gone)))
		return -ENODEV;
	if (unlikely(result))
		return result;
	if (unlikely(READ_ONCE(reg->broken)))
		return -ENOTRECOVERABLE;

	label = wqpool_label(reg->type->run, reg->name, job->client->pid);
	result = reg->type->run(call);
	/* The name may be freed a grace period after this job finishes. */
	wqpool_unlabel(label);

	if (unlikely(call->out_len > call->out_size || result > 0 || result < -MAX_ERRNO)) {
		pr_err_ratelimited("wqpool: type %s returned %d and %zu bytes, with room for %zu\n",
				   reg->name, result, call->out_len, call->out_size);
		call->out_len = 0;
		return -EIO;
	}
	return result;
}

static int run_job(struct wqpool_task *task)
{
	struct wqpool_job *job = container_of(task, struct wqpool_job, task.task);
	int result = call_type(job);

	wqpool_client_finish(job, result);
	return result;
}

void wqpool_job_oopsed(struct wqpool *pool, struct wqpool_task *task)
{
	struct wqpool_job *job = container_of(task, struct wqpool_job, task.task);

	pr_err("wqpool: type %s oopsed, and is refused until it is reloaded\n", job->reg->name);
	WRITE_ONCE(job->reg->broken, true);
	job->call.out_len = 0;
	wqpool_client_finish(job, -EOWNERDEAD);
}

static int validate(const struct wqpool_request *request)
{
	if (request->flags & ~WQPOOL_REQUEST_FILE || request->reserved)
		return -EINVAL;
	if (request->fd && !(request->flags & WQPOOL_REQUEST_FILE))
		return -EINVAL;
	if (request->in_len > WQPOOL_MAX_BUFFER || request->out_len > WQPOOL_MAX_BUFFER)
		return -EMSGSIZE;
	/* No amount of collecting would make room for it. */
	if (request->in_len + request->out_len > READ_ONCE(wqpool_user_bytes))
		return -EMSGSIZE;
	/* A 32-bit kernel would drop the upper half. */
	if ((request->in_len && request->in != (uintptr_t)request->in) ||
	    (request->out_len && request->out != (uintptr_t)request->out))
		return -EFAULT;
	return 0;
}

/* Takes nothing yet, so that the quota can be charged first. */
void wqpool_job_init(struct wqpool_job *job, const struct wqpool_request *request)
{
	struct wqpool_call *call = &job->call;

	wqpool_task_init(&job->task.task, run_job);
	RB_CLEAR_NODE(&job->index_node);
	job->tag = request->tag;
	job->type_id = request->type;
	job->user_in = u64_to_user_ptr(request->in);
	job->user_out = u64_to_user_ptr(request->out);
	job->fd = request->fd;
	job->file = NULL;
	job->result = validate(request);
	job->bytes = job->result ? 0 : request->in_len + request->out_len;

	memcpy(call->args, request->args, sizeof(call->args));
	call->in = NULL;
	call->out = NULL;
	call->in_len = request->in_len;
	call->out_size = request->out_len;
	call->out_len = 0;
	call->has_file = request->flags & WQPOOL_REQUEST_FILE;
}

/* Take the buffers and the file. Returns -ENOMEM, or what is wrong with the request. */
int wqpool_job_load(struct wqpool_job *job)
{
	struct wqpool_call *call = &job->call;

	if (call->in_len) {
		void *in = kvmalloc(call->in_len, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

		if (!in)
			return -ENOMEM;
		call->in = in;
		if (copy_from_user(in, job->user_in, call->in_len))
			return -EFAULT;
	}
	if (call->out_size) {
		if (!access_ok(job->user_out, call->out_size))
			return -EFAULT;
		call->out = kvzalloc(call->out_size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!call->out)
			return -ENOMEM;
	}
	return call->has_file ? wqpool_job_get_file(job) : 0;
}

/* Give a loaded job to a pinned type. Returns why the type refuses it, or 0. */
int wqpool_job_check(struct wqpool_job *job, struct wqpool_registration *reg)
{
	const struct wqpool_type *type = reg->type;
	unsigned int i;
	int err;

	if (READ_ONCE(reg->broken))
		return -ENOTRECOVERABLE;
	if (job->file && !type->takes_file)
		return -EINVAL;
	for (i = type->nr_args; i < WQPOOL_CALL_ARGS; i++) {
		if (job->call.args[i])
			return -EINVAL;
	}

	job->reg = reg;
	job->call.priv = reg->priv;
	err = type->check ? type->check(&job->call) : 0;
	return err > 0 || err < -MAX_ERRNO ? -EIO : err;
}
