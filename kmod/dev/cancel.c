// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding and cancelling a client's unfinished jobs.
 *
 * A job enters the index only when a cancel comes, so clients that never cancel
 * never pay for it. The index is ordered by tag and then by address: a walk can
 * drop the lock after each job and find its place again.
 */
#include <linux/sched.h>

#include "dev.h"

struct position {
	u64 tag;
	uintptr_t address;
};

static struct position position_of(const struct rb_node *node)
{
	const struct wqpool_job *job = rb_entry(node, struct wqpool_job, index_node);

	return (struct position){ job->tag, (uintptr_t)job };
}

static bool precedes(struct position a, struct position b)
{
	return a.tag != b.tag ? a.tag < b.tag : a.address < b.address;
}

static bool index_less(struct rb_node *a, const struct rb_node *b)
{
	return precedes(position_of(a), position_of(b));
}

static struct wqpool_job *first_after(struct wqpool_client *client, struct position pos)
{
	struct rb_node *node = client->index.rb_node, *found = NULL;

	while (node) {
		if (precedes(pos, position_of(node))) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return rb_entry_safe(found, struct wqpool_job, index_node);
}

/* Hide an unfinished job from cancels. It may be hidden already. */
void wqpool_job_unindex(struct wqpool_job *job)
{
	lockdep_assert_held(&job->client->lock);

	if (RB_EMPTY_NODE(&job->index_node)) {
		list_del_init(&job->node);
	} else {
		rb_erase(&job->index_node, &job->client->index);
		RB_CLEAR_NODE(&job->index_node);
	}
}

static void let_others_in(struct wqpool_client *client)
{
	spin_unlock(&client->lock);
	cond_resched();
	spin_lock(&client->lock);
}

/* Counts, so that a thread that keeps submitting cannot keep it here. */
static void update_index(struct wqpool_client *client)
{
	struct wqpool_job *job;
	unsigned int left;

	for (left = client->unfinished; left && !list_empty(&client->unindexed); left--) {
		job = list_first_entry(&client->unindexed, struct wqpool_job, node);
		list_del_init(&job->node);
		rb_add(&job->index_node, &client->index, index_less);
		let_others_in(client);
	}
}

/* While a job is in the index its type is pinned, so its pool exists. */
static void cancel_job(struct wqpool_job *job, struct wqpool_cancellation *cancel, bool only_queued)
{
	struct wqpool *pool = job->reg->own_pool ?: wqpool_device_pool;
	struct wqpool_client *client = job->client;

	if (only_queued) {
		if (!wqpool_unqueue(pool, &job->task.task))
			return;
	} else if (!wqpool_cancel(pool, &job->task.task)) {
		cancel->signalled++;
		return;
	}

	cancel->removed++;
	wqpool_job_unindex(job);
	spin_unlock(&client->lock);
	wqpool_client_finish(job, cancel->result);
	spin_lock(&client->lock);
}

static void cancel_matching(struct wqpool_client *client, struct wqpool_cancellation *cancel,
			    bool only_queued)
{
	struct position pos = { .tag = cancel->first_tag };
	struct wqpool_job *job;

	while ((job = first_after(client, pos)) && job->tag <= cancel->last_tag) {
		pos = position_of(&job->index_node);
		if (!cancel->reg || job->reg == cancel->reg)
			cancel_job(job, cancel, only_queued);
		let_others_in(client);
	}
}

/* Covers every job that was accepted before the call. It waits for none. */
void wqpool_client_cancel(struct wqpool_client *client, struct wqpool_cancellation *cancel)
{
	spin_lock(&client->lock);
	update_index(client);
	/* Queued jobs first, or stopping a running one would start the next. */
	cancel_matching(client, cancel, true);
	cancel_matching(client, cancel, false);
	spin_unlock(&client->lock);
}
