// SPDX-License-Identifier: GPL-2.0-only
/* Which files a request may bring, and how a worker reads one. */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/ioprio.h>
#include <linux/magic.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "dev.h"

#define READ_SIZE_MAX SZ_64K

/*
 * A worker cannot be killed and is not the submitter, so a read must end by
 * itself and must not care who makes it. That holds where the data is in
 * memory or on a block device; "fuseblk" has a device, but a daemon serves it.
 */
static bool holds_plain_data(const struct super_block *sb)
{
	if (sb->s_magic == TMPFS_MAGIC || sb->s_magic == RAMFS_MAGIC)
		return true;
	/* It can also be mounted on a file or a cache, which may be served by anything. */
	if (sb->s_magic == EROFS_SUPER_MAGIC_V1)
		return sb->s_bdev;
	return sb->s_type->fs_flags & FS_REQUIRES_DEV && sb->s_magic != FUSE_SUPER_MAGIC;
}

static bool worker_can_read(struct file *file)
{
	const struct inode *inode = file_inode(file);

	if (!S_ISREG(inode->i_mode) || READ_ONCE(file->f_flags) & O_DIRECT)
		return false;
	/* kernel_read() complains of these. */
	if (!file->f_op->read_iter || file->f_op->read)
		return false;
	/* A copy-up can move the file to any layer, so trust only an administrator's choice. */
	if (inode->i_sb->s_magic == OVERLAYFS_SUPER_MAGIC &&
	    inode->i_sb->s_user_ns == &init_user_ns)
		inode = d_real_inode(file->f_path.dentry);
	return holds_plain_data(inode->i_sb);
}

static int check_file(struct file *file)
{
	if (!(file->f_mode & FMODE_READ))
		return -EBADF;
	return worker_can_read(file) ? 0 : -EOPNOTSUPP;
}

/*
 * get_cred() would also clear ->non_rcu, with a store that races between the
 * threads that share @cred. It is clear already: only access() sets it, on its own copy.
 */
static const struct cred *hold_cred(const struct cred *cred)
{
	cred_usage_inc((struct cred *)cred);
	return cred;
}

static struct cgroup_subsys_state *get_current_blkcg(void)
{
#ifdef CONFIG_BLK_CGROUP
	return task_get_css(current, io_cgrp_id);
#else
	return NULL;
#endif
}

int wqpool_job_get_file(struct wqpool_job *job)
{
	struct file *file = fget(job->fd);
	int err;

	if (!file)
		return -EBADF;
	/* A refused file may be this client, or hold it: if kept, neither would be released. */
	err = check_file(file);
	if (err) {
		fput(file);
		return err;
	}

	job->file = file;
	job->cred = hold_cred(current_cred());
	job->memcg = get_mem_cgroup_from_mm(current->mm);
	job->blkcg = get_current_blkcg();
	job->ioprio = get_current_ioprio();
	job->read_buffer = NULL;
	return 0;
}

/* The quota does not cover the read buffer, so only running jobs may have one. */
void wqpool_job_end_reads(struct wqpool_job *job)
{
	kvfree(job->read_buffer);
}

void wqpool_job_put_file(struct wqpool_job *job)
{
	if (job->blkcg)
		css_put(job->blkcg);
	mem_cgroup_put(job->memcg);
	put_cred(job->cred);
	fput(job->file);
}

/* Only the first call in a thread can fail: it allocates the thread's I/O context. */
static int set_own_ioprio(int ioprio)
{
	return IS_ENABLED(CONFIG_BLOCK) ? set_task_ioprio(current, ioprio) : 0;
}

static ssize_t read_as_submitter(struct wqpool_job *job, loff_t pos, size_t max)
{
	bool other_ioprio = job->ioprio != get_current_ioprio();
	const struct cred *own_cred;
	ssize_t len;

	len = other_ioprio ? set_own_ioprio(job->ioprio) : 0;
	if (len)
		return len;
	kthread_associate_blkcg(job->blkcg);
	/* A worker that oopses in the read drops a reference to these: better leaked than freed. */
	own_cred = override_creds(hold_cred(job->cred));

	len = kernel_read(job->file, job->read_buffer, max, &pos);

	revert_creds(own_cred);
	put_cred(job->cred);
	kthread_associate_blkcg(NULL);
	if (other_ioprio)
		set_own_ioprio(IOPRIO_DEFAULT);
	return len;
}

static ssize_t read_chunk(struct wqpool_job *job, loff_t pos, u64 max)
{
	if (!job->read_buffer) {
		job->read_size = clamp_t(loff_t, i_size_read(file_inode(job->file)), SZ_1K,
					 READ_SIZE_MAX);
		job->read_buffer = kvmalloc(job->read_size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!job->read_buffer)
			return -ENOMEM;
	}

	/* The submitter can still change the flags. */
	if (READ_ONCE(job->file->f_flags) & O_DIRECT)
		return -EOPNOTSUPP;
	return read_as_submitter(job, pos, min_t(u64, max, job->read_size));
}

/**
 * wqpool_call_read() - read the next piece of a request's file
 * @call: the call that &wqpool_type.run was given
 * @offset: where in the file; its own position is neither used nor moved
 * @max: the most bytes wanted
 * @data: set to the bytes, which last until the next read or the end of the run
 *
 * Reads at most 64 KiB, with the submitter's credentials and I/O priority, and
 * at the cost of its memory and I/O cgroups. It also reschedules and checks for
 * cancellation, so a loop around it need not, and waits out a suspend if the type
 * allows. The buffer is the request's, and is freed even after an oops.
 *
 * Context: &wqpool_type.run; sleeps.
 * Return: The number of bytes, 0 at the end of the file, %-ECANCELED, %-EBADF
 * if the request has no file, %-EINVAL for an offset of 2^63 or more, or the
 * error of the read.
 */
ssize_t wqpool_call_read(struct wqpool_call *call, u64 offset, u64 max, const void **data)
{
	struct wqpool_job *job = container_of(call, struct wqpool_job, call);
	struct mem_cgroup *own_memcg;
	ssize_t len;

	if (!job->file)
		return -EBADF;
	if (offset > LLONG_MAX)
		return -EINVAL;
	cond_resched();
	if (wqpool_cancelled() || (job->reg->type->pauses && wqpool_pause_if_suspending()))
		return -ECANCELED;

	/* An earlier read has brought the size up to date, so finding the end needs no other. */
	if (job->read_buffer && offset == i_size_read(file_inode(job->file)))
		return 0;

	own_memcg = set_active_memcg(job->memcg);
	len = read_chunk(job, offset, min_t(u64, max, LLONG_MAX - offset));
	set_active_memcg(own_memcg);
	*data = job->read_buffer;
	return len;
}
EXPORT_SYMBOL_GPL(wqpool_call_read);
