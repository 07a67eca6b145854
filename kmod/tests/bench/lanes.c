// SPDX-License-Identifier: GPL-2.0-only
/* A serial queue for each of many keys: a lane, or a work item with a locked list. */
#include <linux/hash.h>
#include <linux/slab.h>

#include "bench.h"

struct key {
	union {
		struct wqpool_lane lane;
		struct {
			spinlock_t lock;	/* for the list */
			struct list_head messages;
			struct work_struct work;
		};
	};
};

struct message {
	union {
		struct wqpool_lane_task ltask;
		struct list_head node;
	};
	struct job *job;
};

static struct message *messages;
static struct key *keys;

static int run_in_lane(struct wqpool_task *task)
{
	job_run(container_of(task, struct message, ltask.task)->job);
	return 0;
}

static void run_list(struct work_struct *work)
{
	struct key *key = container_of(work, struct key, work);
	struct message *message, *next;
	LIST_HEAD(taken);

	spin_lock_irq(&key->lock);
	list_splice_init(&key->messages, &taken);
	spin_unlock_irq(&key->lock);
	list_for_each_entry_safe(message, next, &taken, node)
		job_run(message->job);
}

static void send(struct trial *trial, struct key *key, struct message *message)
{
	unsigned long flags;

	if (trial->pool) {
		wqpool_task_init(&message->ltask.task, run_in_lane);
		wqpool_lane_queue(&key->lane, &message->ltask);
		return;
	}
	spin_lock_irqsave(&key->lock, flags);
	list_add_tail(&message->node, &key->messages);
	spin_unlock_irqrestore(&key->lock, flags);
	queue_work_on(peer_next_cpu(trial), trial->wq, &key->work);
}

static int send_all(struct producer *producer)
{
	struct trial *trial = producer->trial;
	unsigned int first = producer->jobs - trial->jobs;

	for (unsigned int i = first; i < first + producer->count; i++) {
		messages[i].job = &trial->jobs[i];
		send(trial, &keys[reciprocal_scale(hash_32(i, 32), trial->size)], &messages[i]);
	}
	peer_flush(trial);
	return 0;
}

static void key_init(struct trial *trial, struct key *key)
{
	if (trial->pool) {
		wqpool_lane_init(&key->lane, trial->pool, 1);
		return;
	}
	spin_lock_init(&key->lock);
	INIT_LIST_HEAD(&key->messages);
	INIT_WORK(&key->work, run_list);
}

/* The tasks are scattered over size keys. */
int bench_lanes(struct trial *trial)
{
	int err = -ENOMEM;

	keys = kvcalloc(trial->size, sizeof(*keys), GFP_KERNEL);
	messages = kvcalloc(trial->tasks, sizeof(*messages), GFP_KERNEL);
	if (keys && messages) {
		for (unsigned int i = 0; i < trial->size; i++)
			key_init(trial, &keys[i]);
		err = run_producers(trial, send_all);
	}
	kvfree(messages);
	kvfree(keys);
	return err;
}
