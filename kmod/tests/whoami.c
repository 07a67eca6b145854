// SPDX-License-Identifier: GPL-2.0-only
/* Makes an open tmpfs file read as the number of the user who reads it, or their priority. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/ioprio.h>
#include <linux/module.h>
#include <linux/uio.h>

static bool ioprio;
module_param(ioprio, bool, 0644);
MODULE_PARM_DESC(ioprio, "Give the reader's I/O priority instead");

static ssize_t whoami_read(struct kiocb *iocb, struct iov_iter *to)
{
	char text[12];
	size_t len = sprintf(text, "%u", READ_ONCE(ioprio) ? get_current_ioprio() :
			     from_kuid(&init_user_ns, current_fsuid()));

	if (iocb->ki_pos)
		return 0;
	iocb->ki_pos = copy_to_iter(text, len, to);
	return iocb->ki_pos;
}

static const struct file_operations whoami_fops = {
	.owner = THIS_MODULE,
	.read_iter = whoami_read,
	.llseek = noop_llseek,
};

static int take_over(const char *value, const struct kernel_param *param)
{
	struct file *file;
	unsigned int fd;
	int err;

	if (kstrtouint(value, 0, &fd))
		return -EINVAL;
	file = fget(fd);
	if (!file)
		return -EBADF;
	err = file->f_op->release ? -EINVAL : 0;
	if (!err) {
		__module_get(THIS_MODULE);
		replace_fops(file, &whoami_fops);
	}
	fput(file);
	return err;
}

static const struct kernel_param_ops fd_ops = { .set = take_over };
module_param_cb(fd, &fd_ops, NULL, 0200);
MODULE_PARM_DESC(fd, "A write names the file, by the writer's descriptor");

MODULE_DESCRIPTION("A file that shows whose credentials read it, for the tests");
MODULE_LICENSE("GPL");
