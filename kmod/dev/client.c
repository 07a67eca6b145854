// SPDX-License-Identifier: GPL-2.0-only
/* An open file: its lifetime, its lanes and its list of finished jobs. */
#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "dev.h"

/* The clients whose files exist. Nothing waits for a job under the lock. */
static DEFINE_MUTEX(clients_lock);
static LIST_HEAD(clients);

struct wqpool_client *wqpool_client_open(void)
{
	struct wqpool_client *client = kzalloc_obj(*client, GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;
	client->quota = wqpool_quota_get(current_uid());
	if (!client->quota) {
		kfree(client);
		return NULL;
	}

	spin_lock_init(&client->lock);
	spin_lock_init(&client->spares_lock);
	client->wake_at = WQPOOL_NOT_AWAITED;
	INIT_LIST_HEAD(&client->done);
	INIT_LIST_HEAD(&client->unindexed);
	client->index = RB_ROOT;
	init_waitqueue_head(&client->collectors);
	init_waitqueue_head(&client->watchers);
	wqpool_lane_init(&client->lane, wqpool_device_pool, WQPOOL_UNLIMITED);
	xa_init_flags(&client->own_lanes, XA_FLAGS_ACCOUNT);
	init_rwsem(&client->collecting);
	client->pid = task_tgid_nr(current);
	client->process = get_pid(task_tgid(current));
	client->descriptors = current->files;
	client->mm = current->mm;
	mmgrab(client->mm);

	mutex_lock(&clients_lock);
	list_add(&client->node, &clients);
	mutex_unlock(&clients_lock);
	return client;
}

/* The workers of its last jobs may not have returned to the pool yet. */
static void free_own_lane(struct wqpool_lane *lane)
{
	if (lane)
		wqpool_lane_destroy(lane);
	kfree(lane);
}

static void free_client(struct wqpool_client *client)
{
	struct wqpool_lane *lane;
	unsigned long id;

	xa_for_each(&client->own_lanes, id, lane)
		free_own_lane(lane);
	xa_destroy(&client->own_lanes);
	wqpool_lane_destroy(&client->lane);
	wqpool_jobs_free_spares(client);
	wqpool_quota_put(client->quota);
	kfree(client);
}

/* Unlock, and free the client if it has neither a file nor a job left. */
static void unlock_and_free_if_unused(struct wqpool_client *client) __releases(&client->lock)
{
	bool unused = client->released && !client->unfinished;

	spin_unlock(&client->lock);
	if (unused)
		free_client(client);
}

/*
 * Cancel the jobs, discard the completions, and end the calls of other threads.
 * On return they write no more completions or output. It may be called again.
 */
void wqpool_client_close(struct wqpool_client *client)
{
	struct wqpool_cancellation all = { .last_tag = U64_MAX, .result = -ECANCELED };
	struct wqpool_job *job, *next;
	LIST_HEAD(uncollected);

	spin_lock(&client->lock);
	WRITE_ONCE(client->closed, true);
	spin_unlock(&client->lock);
	wake_up_all(&client->collectors);
	wake_up_all(&client->watchers);
	wqpool_client_cancel(client, &all);

	/* Killable, because a collector can wait for ever in a page fault. */
	if (!down_write_killable(&client->collecting))
		up_write(&client->collecting);

	wqpool_client_take(client, &uncollected, UINT_MAX);
	list_for_each_entry_safe(job, next, &uncollected, node) {
		wqpool_jobs_retire(client, &job, 1);
		cond_resched();
	}
}

/* The file is gone. Running jobs keep the client until they end. */
void wqpool_client_release(struct wqpool_client *client)
{
	/* Still listed, so that unregistering a type need not wait for this walk. */
	wqpool_client_close(client);
	mutex_lock(&clients_lock);
	list_del(&client->node);
	mutex_unlock(&clients_lock);
	mmdrop(client->mm);
	put_pid(client->process);

	spin_lock(&client->lock);
	client->released = true;
	unlock_and_free_if_unused(client);
}

/*
 * Where this client queues for a pinned type, or NULL without memory. The lane
 * may be used only under the client's lock, and while the type is not gone.
 */
struct wqpool_lane *wqpool_client_lane(struct wqpool_client *client,
				       struct wqpool_registration *reg)
{
	struct wqpool_lane *lane, *earlier;

	if (!reg->own_pool)
		return &client->lane;
	lane = xa_load(&client->own_lanes, reg->id);
	if (lane)
		return lane;

	lane = kmalloc_obj(*lane, GFP_KERNEL_ACCOUNT);
	if (!lane)
		return NULL;
	wqpool_lane_init(lane, reg->own_pool, WQPOOL_UNLIMITED);
	earlier = xa_cmpxchg(&client->own_lanes, reg->id, NULL, lane, GFP_KERNEL);
	if (!earlier)
		return lane;
	kfree(lane);
	return xa_is_err(earlier) ? NULL : earlier;
}

/* How many more requests it may have unfinished. Only a hint without the lock. */
unsigned int wqpool_client_room(const struct wqpool_client *client)
{
	unsigned int limit = wqpool_limit(wqpool_device_pool);

	return limit - min(limit, READ_ONCE(client->unfinished));
}

/* Sleepers join their queue and then look under the lock, so this needs no barrier. */
static bool has_sleepers(struct wqpool_client *client, wait_queue_head_t *queue)
{
	lockdep_assert_held(&client->lock);
	return waitqueue_active(queue); /* ordered by the lock */
}

/* Call it after adding to the done list. @made_room: one job fewer is unfinished. */
void wqpool_client_notify(struct wqpool_client *client, bool made_room)
{
	__poll_t events = EPOLLIN | EPOLLRDNORM;

	if (client->nr_done >= client->wake_at) {
		WRITE_ONCE(client->wake_at, WQPOOL_NOT_AWAITED);
		if (has_sleepers(client, &client->collectors))
			wake_up_all(&client->collectors);
	}
	if (!has_sleepers(client, &client->watchers))
		return;
	if (made_room && client->unfinished + 1 >= wqpool_limit(wqpool_device_pool))
		events |= EPOLLOUT | EPOLLWRNORM;
	/* Each completion is an edge, also when earlier ones are still there. */
	wake_up_poll(&client->watchers, events);
}

/* End a job that a pool accepted. The job, and a released client, may be gone on return. */
void wqpool_client_finish(struct wqpool_job *job, int result)
{
	struct wqpool_client *client = job->client;

	if (job->file)
		wqpool_job_end_reads(job);

	spin_lock(&client->lock);
	job->result = result;
	wqpool_job_unindex(job);
	/* Before the completion shows, so that its collector can unload the module. */
	wqpool_type_unpin(job->reg);

	if (unlikely(client->closed)) {
		spin_unlock(&client->lock);
		wqpool_jobs_retire(client, &job, 1);
		spin_lock(&client->lock);
		WRITE_ONCE(client->unfinished, client->unfinished - 1);
		unlock_and_free_if_unused(client);
		return;
	}

	WRITE_ONCE(client->unfinished, client->unfinished - 1);
	list_add_tail(&job->node, &client->done);
	WRITE_ONCE(client->nr_done, client->nr_done + 1);
	wqpool_client_notify(client, true);
	spin_unlock(&client->lock);
}

/* Move up to @max of the oldest finished jobs to an empty list. Returns how many. */
unsigned int wqpool_client_take(struct wqpool_client *client, struct list_head *jobs,
				unsigned int max)
{
	struct list_head *last = &client->done;
	unsigned int i, count;

	spin_lock(&client->lock);
	count = min(max, client->nr_done);
	if (count == client->nr_done)
		last = last->prev;
	else
		for (i = 0; i < count; i++)
			last = last->next;
	list_cut_position(jobs, &client->done, last);
	WRITE_ONCE(client->nr_done, client->nr_done - count);
	spin_unlock(&client->lock);
	return count;
}

/* Put back, in their order, @count jobs whose completions could not be delivered. */
void wqpool_client_untake(struct wqpool_client *client, struct list_head *jobs, unsigned int count)
{
	spin_lock(&client->lock);
	list_splice(jobs, &client->done);
	WRITE_ONCE(client->nr_done, client->nr_done + count);
	wqpool_client_notify(client, false);
	spin_unlock(&client->lock);
}

void wqpool_clients_limits_changed(void)
{
	struct wqpool_client *client;

	mutex_lock(&clients_lock);
	list_for_each_entry(client, &clients, node)
		wake_up_poll(&client->watchers, EPOLLOUT | EPOLLWRNORM);
	mutex_unlock(&clients_lock);
}

/* The type is gone, so a submitter that this walk misses queues nothing. */
void wqpool_clients_forget_type(struct wqpool_registration *reg)
{
	struct wqpool_cancellation cancel = { .last_tag = U64_MAX, .reg = reg, .result = -ENODEV };
	struct wqpool_client *client;

	mutex_lock(&clients_lock);
	list_for_each_entry(client, &clients, node) {
		wqpool_client_cancel(client, &cancel);
		free_own_lane(xa_erase(&client->own_lanes, reg->id));
	}
	mutex_unlock(&clients_lock);
}
