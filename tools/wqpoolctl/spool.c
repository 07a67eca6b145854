// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "progress.h"
#include "spool.h"
#include "text.h"

constexpr int CHUNK_SIZE = 128 << 10;
constexpr int MEMORY_LIMIT = 16 << 20;
constexpr int DISK_RESERVE = 32 << 20;

/* /var/tmp, because /tmp is often memory. */
const char *spool_directory(void)
{
	const char *directory = getenv("TMPDIR");

	if (directory && *directory)
		return directory;
	return access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

static int move_to_disk(struct spool *spool)
{
	char path[PATH_MAX];
	off_t moved = 0;
	int fd, err = 0;

	snprintf(path, sizeof(path), "%s/wqpoolctl.XXXXXX", spool_directory());
	fd = mkstemp(path);
	if (fd < 0)
		return -errno;
	unlink(path);

	while (!err && moved < spool->size)
		if (sendfile(fd, spool->fd, &moved, spool->size - moved) < 0)
			err = -errno;
	close(spool->fd);
	spool->fd = fd;
	spool->on_disk = true;
	return err;
}

/* An endless stream must not take a disk's last bytes from other programs. */
static bool disk_is_full(int fd)
{
	struct statvfs disk;

	return !fstatvfs(fd, &disk) && disk.f_blocks &&
	       disk.f_bavail * disk.f_frsize < DISK_RESERVE;
}

static int append(struct spool *spool, const char *bytes, size_t length)
{
	if (!spool->on_disk && spool->size + length > MEMORY_LIMIT) {
		int err = move_to_disk(spool);

		if (err)
			return err;
	}
	if (spool->on_disk && disk_is_full(spool->fd))
		return -ENOSPC;

	while (length) {
		ssize_t written = write(spool->fd, bytes, length);

		if (written < 0)
			return -errno;
		spool->size += written;
		bytes += written;
		length -= written;
	}
	return 0;
}

static int copy(struct spool *spool, int source, const char *name)
{
	static char chunk[CHUNK_SIZE];
	bool typed = isatty(source);
	ssize_t length;

	while ((length = read(source, chunk, sizeof(chunk))) > 0) {
		int err = append(spool, chunk, length);

		if (err) {
			spool->failed = true;
			return err;
		}
		if (!typed && progress_due())
			progress_show("reading %s: %sB", name, abbreviated(spool->size).text);
	}
	return length < 0 ? -errno : 0;
}

/* Copies @source to its end. Returns 0 or a negative errno. */
int spool_fill(struct spool *spool, int source, const char *name)
{
	int err;

	/* Under "ulimit -f", fail this file and not the whole command. */
	signal(SIGXFSZ, SIG_IGN);
	*spool = (struct spool){ .fd = memfd_create("wqpoolctl", 0) };
	if (spool->fd < 0)
		return -errno;

	err = copy(spool, source, name);
	if (err)
		close(spool->fd);
	return err;
}
