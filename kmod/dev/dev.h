/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The registry and the character device. Documentation/device-design.rst has
 * the lock order and the lifetimes.
 *
 * What guards a field:
 *
 * I: set before the object is shared, and constant from then on
 * C: the client's lock; a field read without it is written with WRITE_ONCE()
 * S: the client's spares_lock
 * L: the lock of the list of clients
 * O: whoever owns the job: the submitter, then the worker, then the collector
 */
#ifndef WQPOOL_DEV_H
#define WQPOOL_DEV_H

#include <linux/fs.h>
#include <linux/ktime.h>
#include <linux/rbtree.h>
#include <linux/rwsem.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/wqpool_type.h>
#include <linux/xarray.h>

#include "../../uapi/linux/wqpool.h"
#include "compat.h"
#include "features/frontend.h"

#define WQPOOL_MAX_BATCH	65536
#define WQPOOL_MAX_BUFFER	SZ_1M

/* The value of client->wake_at when no collector waits. */
#define WQPOOL_NOT_AWAITED	UINT_MAX

/* Jobs that share one hold of a lock, on the way in and on the way out. */
#define WQPOOL_CHUNK		32U

struct wqpool_quota;

struct wqpool_registration {
	const struct wqpool_type *type;		/* I */
	struct module *owner;			/* I */
	void *priv;				/* I */
	struct wqpool *own_pool;		/* I: may be NULL */
	u32 id;					/* I */
	bool gone;				/* set once, by unregistering */
	bool broken;				/* set once, by an oops */
	char name[WQPOOL_TYPE_NAME_LEN];	/* I */
	union {					/* once it is unregistered */
		struct rcu_head rcu;
		struct list_head grave;
	};

	/* Unfinished jobs and submitters. Together they hold one reference on the owner. */
	atomic_t pins ____cacheline_aligned_in_smp;
};

/* A request, from its submit to its collection. What every run touches is kept together. */
struct wqpool_job {
	struct wqpool_lane_task task;
	union {
		struct list_head node;		/* C: in unindexed or done */
		struct wqpool_job *next_spare;	/* S */
	};
	struct wqpool_client *client;		/* I */
	struct wqpool_registration *reg;	/* I: pinned while the job is unfinished */
	struct file *file;			/* I */
	int result;				/* C: not 0 at submit for a bad request */
	u32 bytes;				/* I: what the quota is charged */

	struct wqpool_call call;		/* O */
	struct rb_node index_node;		/* C: in index, or cleared */
	u64 tag;				/* I */
	u32 type_id;				/* I */
	int fd;					/* I */
	const void __user *user_in;		/* I */
	void __user *user_out;			/* I */

	/* Set only while file is. */
	const struct cred *cred;		/* I */
	struct mem_cgroup *memcg;		/* I */
	struct cgroup_subsys_state *blkcg;	/* I */
	int ioprio;				/* I */
	void *read_buffer;			/* O */
	size_t read_size;			/* O */
};

/* An open file. It outlives the file while it has unfinished jobs. */
struct wqpool_client {
	/* Written for each job. */
	spinlock_t lock;			/* see C */
	unsigned int unfinished;		/* C: jobs queued or running */
	unsigned int nr_done;			/* C */
	bool closed;				/* C: it takes no jobs, and keeps no results */
	bool released;				/* C: the file is gone too */
	struct list_head done;			/* C: finished, and not yet collected */
	struct list_head unindexed;		/* C: unfinished, and newer than the last cancel */
	struct rb_root index;			/* C: the other unfinished, by tag and address */
	struct wqpool_spin spin;		/* C */

	/* Workers mostly read these, so a collector can poll wake_at without slowing them. */
	unsigned int wake_at ____cacheline_aligned_in_smp; /* C: the least nr_done awaited */
	pid_t pid;				/* I */
	wait_queue_head_t collectors;		/* woken when nr_done reaches wake_at */
	wait_queue_head_t watchers;		/* pollers and submitters: woken by any change */

	struct wqpool_lane lane ____cacheline_aligned_in_smp; /* on the device's pool */

	/* Workers seldom touch these. */
	spinlock_t spares_lock ____cacheline_aligned_in_smp; /* see S */
	unsigned int nr_spares;			/* S */
	struct wqpool_job *spares;		/* S */
	struct xarray own_lanes;		/* on types' own pools, by type id */
	struct rw_semaphore collecting;		/* read-held while completions are written */
	struct mm_struct *mm;			/* I: only compared */
	struct pid *process;			/* I: the opener, only compared */
	fl_owner_t descriptors;			/* I: the opener's table, only compared */
	struct wqpool_quota *quota;		/* I */
	struct list_head node;			/* L */
};

/* One WQPOOL_IOC_IO call in progress. */
struct wqpool_io_call {
	struct wqpool_io io;
	struct wqpool_io __user *user_io;
	struct wqpool_client *client;
	ktime_t deadline;			/* KTIME_MAX for none */
	bool nonblocking;
	bool lost_room;				/* the last chunk, to another thread */
};

/* init.c */
extern struct wqpool *wqpool_device_pool;
extern unsigned long wqpool_user_requests, wqpool_user_bytes;

/* ioctl.c */
extern const struct file_operations wqpool_fops;

/* registry.c */
struct wqpool_registration *wqpool_type_pin(u32 id);
void wqpool_type_unpin(struct wqpool_registration *reg);
int wqpool_type_lookup(struct wqpool_type_info *info);
int wqpool_type_next(struct wqpool_type_info *info);
unsigned int wqpool_own_pools_busy(void);
void wqpool_registry_exit(void);

/* job.c */
int wqpool_jobs_init(void);
void wqpool_jobs_exit(void);
unsigned int wqpool_jobs_get(struct wqpool_client *client, struct wqpool_job **jobs,
			     unsigned int count);
void wqpool_jobs_put(struct wqpool_client *client, struct wqpool_job **jobs, unsigned int count);
void wqpool_jobs_retire(struct wqpool_client *client, struct wqpool_job **jobs, unsigned int count);
void wqpool_jobs_free_spares(struct wqpool_client *client);
void wqpool_job_init(struct wqpool_job *job, const struct wqpool_request *request);
int wqpool_job_load(struct wqpool_job *job);
int wqpool_job_check(struct wqpool_job *job, struct wqpool_registration *reg);
void wqpool_job_oopsed(struct wqpool *pool, struct wqpool_task *task);

/* file.c */
int wqpool_job_get_file(struct wqpool_job *job);
void wqpool_job_end_reads(struct wqpool_job *job);
void wqpool_job_put_file(struct wqpool_job *job);

/* suspend.c */
extern bool wqpool_suspending;

int wqpool_suspend_init(void);
void wqpool_suspend_exit(void);
int wqpool_wait_for_resume(void);

/* From a job's run: wait while the system is suspended. Returns 0 or -ECANCELED. */
static inline int wqpool_pause_if_suspending(void)
{
	return unlikely(READ_ONCE(wqpool_suspending)) ? wqpool_wait_for_resume() : 0;
}

/* quota.c */
struct wqpool_quota *wqpool_quota_get(kuid_t uid);
void wqpool_quota_put(struct wqpool_quota *quota);
unsigned int wqpool_quota_charge(struct wqpool_quota *quota, struct wqpool_job *const *jobs,
				 unsigned int count);
void wqpool_quota_refund(struct wqpool_quota *quota, struct wqpool_job *const *jobs,
			 unsigned int count);
bool wqpool_quota_poll(struct wqpool_quota *quota, struct file *file,
		       struct poll_table_struct *table);
void wqpool_quota_show(struct wqpool_quota *quota, struct seq_file *m);

/* client.c */
struct wqpool_client *wqpool_client_open(void);
void wqpool_client_close(struct wqpool_client *client);
void wqpool_client_release(struct wqpool_client *client);
struct wqpool_lane *wqpool_client_lane(struct wqpool_client *client,
				       struct wqpool_registration *reg);
unsigned int wqpool_client_room(const struct wqpool_client *client);
void wqpool_client_notify(struct wqpool_client *client, bool made_room);
void wqpool_client_finish(struct wqpool_job *job, int result);
unsigned int wqpool_client_take(struct wqpool_client *client, struct list_head *jobs,
				unsigned int max);
void wqpool_client_untake(struct wqpool_client *client, struct list_head *jobs, unsigned int count);
void wqpool_clients_limits_changed(void);
void wqpool_clients_forget_type(struct wqpool_registration *reg);

/* cancel.c */
struct wqpool_cancellation {
	u64 first_tag, last_tag;
	const struct wqpool_registration *reg;	/* NULL: of any type */
	int result;				/* for the jobs that are removed */
	unsigned int removed, signalled;
};

void wqpool_client_cancel(struct wqpool_client *client, struct wqpool_cancellation *cancel);
void wqpool_job_unindex(struct wqpool_job *job);

/* wait.c */
int wqpool_wait_for_room(struct wqpool_io_call *call);
int wqpool_wait_for_completions(struct wqpool_io_call *call);

/* submit.c, collect.c */
int wqpool_io_submit(struct wqpool_io_call *call);
int wqpool_io_collect(struct wqpool_io_call *call);

#endif /* WQPOOL_DEV_H */
