// SPDX-License-Identifier: GPL-2.0-only
/* What each user holds, over all of their clients. */
#include <linux/capability.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "dev.h"

struct wqpool_quota {
	spinlock_t lock;		/* guards the next four */
	unsigned long requests;
	unsigned long bytes;
	unsigned long files;
	bool refused;			/* since the last refund */
	wait_queue_head_t pollers;

	kuid_t uid;
	unsigned int clients;		/* under quotas_lock */
	struct list_head node;		/* under quotas_lock */
};

static DEFINE_MUTEX(quotas_lock);
static LIST_HEAD(quotas);

static struct wqpool_quota *find_or_create(kuid_t uid)
{
	struct wqpool_quota *quota;

	list_for_each_entry(quota, &quotas, node) {
		if (uid_eq(quota->uid, uid))
			return quota;
	}

	/* Not charged to a cgroup: the user's other clients may be in others. */
	quota = kzalloc_obj(*quota, GFP_KERNEL);
	if (!quota)
		return NULL;
	spin_lock_init(&quota->lock);
	init_waitqueue_head(&quota->pollers);
	quota->uid = uid;
	list_add(&quota->node, &quotas);
	return quota;
}

struct wqpool_quota *wqpool_quota_get(kuid_t uid)
{
	struct wqpool_quota *quota;

	mutex_lock(&quotas_lock);
	quota = find_or_create(uid);
	if (quota)
		quota->clients++;
	mutex_unlock(&quotas_lock);
	return quota;
}

void wqpool_quota_put(struct wqpool_quota *quota)
{
	mutex_lock(&quotas_lock);
	if (!--quota->clients) {
		list_del(&quota->node);
		kfree(quota);
	}
	mutex_unlock(&quotas_lock);
}

static bool fits(const struct wqpool_quota *quota, u32 bytes)
{
	lockdep_assert_held(&quota->lock);
	return quota->requests < READ_ONCE(wqpool_user_requests) &&
	       (!bytes || (u64)quota->bytes + bytes <= READ_ONCE(wqpool_user_bytes));
}

/*
 * A request keeps its file open without a descriptor, and so could use up the
 * system's files. The rule is that for descriptors in flight on a socket.
 */
static bool may_hold_file(const struct wqpool_quota *quota)
{
	return quota->files < max(rlimit(RLIMIT_NOFILE), 1UL) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_RESOURCE);
}

/* Charges for the jobs in order, while they fit, and returns how many did. */
unsigned int wqpool_quota_charge(struct wqpool_quota *quota, struct wqpool_job *const *jobs,
				 unsigned int count)
{
	unsigned int i;

	spin_lock(&quota->lock);
	for (i = 0; i < count && fits(quota, jobs[i]->bytes); i++) {
		if (jobs[i]->call.has_file && !may_hold_file(quota))
			break;
		quota->requests++;
		quota->files += jobs[i]->call.has_file;
		quota->bytes += jobs[i]->bytes;
	}
	quota->refused |= i < count;
	spin_unlock(&quota->lock);
	return i;
}

void wqpool_quota_refund(struct wqpool_quota *quota, struct wqpool_job *const *jobs,
			 unsigned int count)
{
	unsigned long bytes = 0, files = 0;
	unsigned int i;
	bool was_full;

	for (i = 0; i < count; i++) {
		bytes += jobs[i]->bytes;
		files += jobs[i]->call.has_file;
	}

	spin_lock(&quota->lock);
	was_full = quota->refused || !fits(quota, 0);
	quota->refused = false;
	quota->requests -= count;
	quota->bytes -= bytes;
	quota->files -= files;
	spin_unlock(&quota->lock);

	/* Exclusive waiters too: they may be of different clients. */
	if (was_full)
		__wake_up(&quota->pollers, TASK_NORMAL, 0, poll_to_key(EPOLLOUT | EPOLLWRNORM));
}

/* Whether a request without buffers or a file would fit. */
bool wqpool_quota_poll(struct wqpool_quota *quota, struct file *file, poll_table *table)
{
	bool room;

	poll_wait(file, &quota->pollers, table);
	spin_lock(&quota->lock);
	room = fits(quota, 0);
	spin_unlock(&quota->lock);
	return room;
}

void wqpool_quota_show(struct wqpool_quota *quota, struct seq_file *m)
{
	spin_lock(&quota->lock);
	seq_printf(m, "wqpool-user-requests:\t%lu\nwqpool-user-bytes:\t%lu\n", quota->requests,
		   quota->bytes);
	seq_printf(m, "wqpool-user-files:\t%lu\n", quota->files);
	spin_unlock(&quota->lock);
}
