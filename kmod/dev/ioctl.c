// SPDX-License-Identifier: GPL-2.0-only
/* The file operations of /dev/wqpool. */
#include <linux/compat.h>
#include <linux/fdtable.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include "dev.h"

/* The same on every architecture, unlike the page size. */
#define STRUCT_SIZE_MAX SZ_4K

union ioctl_arg {
	struct {
		u32 size;
		u32 flags;
	};
	struct wqpool_io io;
	struct wqpool_type_info type_info;
	struct wqpool_cancel cancel;
	struct wqpool_limits limits;
};

struct ioctl_call {
	struct file *file;
	void __user *user_arg;
	union ioctl_arg arg;
};

static int check_size(size_t size, size_t known)
{
	if (size < known)
		return -EINVAL;
	return size > STRUCT_SIZE_MAX ? -E2BIG : 0;
}

static int check_array(u64 address, u32 count, u32 done, size_t size, size_t known)
{
	if (count > WQPOOL_MAX_BATCH || done > count)
		return -EINVAL;
	if (!count)
		return 0;
	/* A 32-bit kernel would drop the upper half. */
	return address != (uintptr_t)address ? -EFAULT : check_size(size, known);
}

static int check_io(const struct wqpool_io *io)
{
	if (io->reserved || io->min_completions > io->nr_completions)
		return -EINVAL;
	if (io->deadline_ns && !(io->flags & WQPOOL_IO_DEADLINE))
		return -EINVAL;
	return check_array(io->requests, io->nr_requests, io->submitted, io->request_size,
			   sizeof(struct wqpool_request)) ?:
	       check_array(io->completions, io->nr_completions, io->collected, io->completion_size,
			   sizeof(struct wqpool_completion));
}

/* The caller's CLOCK_MONOTONIC is that of its time namespace. */
static ktime_t host_deadline(const struct wqpool_io *io)
{
	struct timespec64 offset = {};

	if (!(io->flags & WQPOOL_IO_DEADLINE) || io->deadline_ns > KTIME_MAX / 2)
		return KTIME_MAX;
	timens_add_monotonic(&offset);
	return ktime_sub(io->deadline_ns, timespec64_to_ktime(offset));
}

static int ioctl_io(struct ioctl_call *ioctl)
{
	struct wqpool_io_call call = {
		.io = ioctl->arg.io,
		.user_io = ioctl->user_arg,
		.client = ioctl->file->private_data,
		.deadline = host_deadline(&ioctl->arg.io),
		.nonblocking = ioctl->file->f_flags & O_NONBLOCK,
	};
	int err = check_io(&call.io) ?: wqpool_io_submit(&call);

	if (err == -EAGAIN || err == -EDQUOT || err == -ESHUTDOWN)
		call.io.min_completions = 0;
	else if (err)
		return err;
	return wqpool_io_collect(&call) ?: err;
}

static int ioctl_lookup(struct ioctl_call *ioctl)
{
	return wqpool_type_lookup(&ioctl->arg.type_info);
}

static int ioctl_list(struct ioctl_call *ioctl)
{
	return wqpool_type_next(&ioctl->arg.type_info);
}

static int ioctl_cancel(struct ioctl_call *ioctl)
{
	struct wqpool_cancel *arg = &ioctl->arg.cancel;
	bool all = arg->flags & WQPOOL_CANCEL_ALL;
	struct wqpool_cancellation cancel = {
		.first_tag = arg->tag,
		.last_tag = all ? U64_MAX : arg->tag,
		.result = -ECANCELED,
	};

	if (all && arg->tag)
		return -EINVAL;
	/* Cancel nothing that could not be reported. */
	if (copy_to_user(ioctl->user_arg, arg, sizeof(*arg)))
		return -EFAULT;

	wqpool_client_cancel(ioctl->file->private_data, &cancel);
	arg->removed = cancel.removed;
	arg->signalled = cancel.signalled;
	return 0;
}

static int ioctl_limits(struct ioctl_call *ioctl)
{
	struct wqpool_limits *limits = &ioctl->arg.limits;
	struct wqpool_stats stats;

	wqpool_get_stats(wqpool_device_pool, &stats);
	limits->capacity = stats.capacity;
	limits->client_requests = wqpool_limit(wqpool_device_pool);
	limits->max_batch = WQPOOL_MAX_BATCH;
	limits->max_buffer = WQPOOL_MAX_BUFFER;
	limits->user_requests = READ_ONCE(wqpool_user_requests);
	limits->user_bytes = READ_ONCE(wqpool_user_bytes);
	return 0;
}

static const struct ioctl_op {
	int (*run)(struct ioctl_call *ioctl);
	size_t size;
	u32 flags;
	bool writes_own_results;
} ioctl_ops[] = {
	[_IOC_NR(WQPOOL_IOC_IO)] = { ioctl_io, sizeof(struct wqpool_io), WQPOOL_IO_DEADLINE, true },
	[_IOC_NR(WQPOOL_IOC_LOOKUP)] = { ioctl_lookup, sizeof(struct wqpool_type_info) },
	[_IOC_NR(WQPOOL_IOC_LIST)] = { ioctl_list, sizeof(struct wqpool_type_info) },
	[_IOC_NR(WQPOOL_IOC_CANCEL)] = { ioctl_cancel, sizeof(struct wqpool_cancel),
					 WQPOOL_CANCEL_ALL },
	[_IOC_NR(WQPOOL_IOC_LIMITS)] = { ioctl_limits, sizeof(struct wqpool_limits) },
};

static int read_arg(struct ioctl_call *ioctl, const struct ioctl_op *op)
{
	u32 size;
	int err;

	if (get_user(size, (u32 __user *)ioctl->user_arg))
		return -EFAULT;
	err = check_size(size, op->size) ?:
	      copy_struct_from_user(&ioctl->arg, op->size, ioctl->user_arg, size);
	if (err)
		return err;
	return ioctl->arg.flags & ~op->flags ? -EINVAL : 0;
}

static long wqpool_fop_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct wqpool_client *client = file->private_data;
	unsigned int nr = _IOC_NR(cmd);
	const struct ioctl_op *op;
	struct ioctl_call ioctl;
	int err;

	if (cmd != _IO(WQPOOL_IOC_TYPE, nr) || nr >= ARRAY_SIZE(ioctl_ops))
		return -ENOTTY;
	/* Output goes to addresses that mean something only where they were given. */
	if (current->mm != client->mm)
		return -EPERM;

	op = &ioctl_ops[array_index_nospec(nr, ARRAY_SIZE(ioctl_ops))];
	ioctl.file = file;
	ioctl.user_arg = (void __user *)arg;
	err = read_arg(&ioctl, op) ?: op->run(&ioctl);
	if (err || op->writes_own_results)
		return err;
	return copy_to_user(ioctl.user_arg, &ioctl.arg, op->size) ? -EFAULT : 0;
}

static __poll_t wqpool_fop_poll(struct file *file, poll_table *table)
{
	struct wqpool_client *client = file->private_data;
	bool in_quota = wqpool_quota_poll(client->quota, file, table);
	__poll_t events = 0;

	poll_wait(file, &client->watchers, table);
	spin_lock(&client->lock);
	if (client->nr_done)
		events |= EPOLLIN | EPOLLRDNORM;
	if (in_quota && wqpool_client_room(client) && !wqpool_is_closed(wqpool_device_pool))
		events |= EPOLLOUT | EPOLLWRNORM;
	/* If a child keeps the file, the opener's epoll set still has it. */
	if (client->closed)
		events = 0;
	spin_unlock(&client->lock);
	return events;
}

static void wqpool_fop_show_fdinfo(struct seq_file *m, struct file *file)
{
	struct wqpool_client *client = file->private_data;

	spin_lock(&client->lock);
	seq_printf(m, "wqpool-unfinished:\t%u\nwqpool-ready:\t%u\n", client->unfinished,
		   client->nr_done);
	spin_unlock(&client->lock);
	wqpool_quota_show(client->quota, m);
}

static int wqpool_fop_open(struct inode *inode, struct file *file)
{
	if (!current->mm)
		return -EPERM;
	file->private_data = wqpool_client_open();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int is_same_file(const void *wanted, struct file *file, unsigned int fd)
{
	return file == wanted;
}

/*
 * Called for each descriptor that is closed. Only the opener can use the client,
 * so its last descriptor ends it, even if a child or a sleeping thread holds the file.
 */
static int wqpool_fop_flush(struct file *file, fl_owner_t descriptors)
{
	struct wqpool_client *client = file->private_data;

	if (descriptors != client->descriptors || task_tgid(current) != client->process)
		return 0;
	/* An exiting thread closes all of its table, but another may have a copy of that. */
	if (current->files ? !iterate_fd(current->files, 0, is_same_file, file) :
			     !atomic_read(&current->signal->live))
		wqpool_client_close(client);
	return 0;
}

static int wqpool_fop_release(struct inode *inode, struct file *file)
{
	wqpool_client_release(file->private_data);
	return 0;
}

const struct file_operations wqpool_fops = {
	.owner = THIS_MODULE,
	.open = wqpool_fop_open,
	.flush = wqpool_fop_flush,
	.release = wqpool_fop_release,
	.unlocked_ioctl = wqpool_fop_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = wqpool_fop_poll,
	.show_fdinfo = wqpool_fop_show_fdinfo,
};
