// SPDX-License-Identifier: GPL-2.0-only
/* Which files a request may bring, and for how long the device holds them. */
#include <linux/fuse.h>
#include <linux/ioprio.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>

#include "fixture.h"

#define PATH "/tmp/wqpool-file"

static char digest[32];

static struct wqpool_request hash_of(int fd, int file)
{
	return *REQUEST(type_id(fd, "hash"), .flags = WQPOOL_REQUEST_FILE, .fd = file,
			BUFFER(out, digest));
}

static int hash_range(int fd, int file, __u64 offset, __u64 length)
{
	struct wqpool_request request = hash_of(fd, file);

	request.args[1] = offset;
	request.args[2] = length;
	return run(fd, &request);
}

static int hash(int fd, int file)
{
	return hash_range(fd, file, 0, 0);
}

/* Whether the last digest is that of @text. */
static bool hashed(int fd, const char *text)
{
	char wanted[sizeof(digest)];

	REQUIRE_EQ(run(fd, REQUEST(type_id(fd, "hash"), .in = (uintptr_t)text,
				   .in_len = strlen(text), BUFFER(out, wanted))), sizeof(wanted));
	return !memcmp(digest, wanted, sizeof(wanted));
}

static int open_path(const char *path, int flags)
{
	int file = open(path, flags);

	REQUIRE(file >= 0);
	return file;
}

/* Make PATH hold "data", and be root's alone. */
static int open_data(int flags)
{
	close(creat(PATH, 0600));
	REQUIRE_EQ(write_text(PATH, "data"), 0);
	return open_path(PATH, flags);
}

TEST_F(dev, refuses_descriptors_that_are_not_open)
{
	EXPECT_EQ(-EBADF, hash(self->fd, -1));
	EXPECT_EQ(-EBADF, hash(self->fd, 1000));
}

TEST_F(dev, refuses_descriptors_that_are_not_for_reading)
{
	EXPECT_EQ(-EBADF, hash(self->fd, open_data(O_WRONLY)));
	EXPECT_EQ(-EBADF, hash(self->fd, open_data(O_PATH)));
}

TEST_F(dev, refuses_files_that_can_block)
{
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, ends[0]));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, eventfd(0, 0)));
}

TEST_F(dev, refuses_directories_and_devices)
{
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("/tmp", O_RDONLY)));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("/dev/zero", O_RDONLY)));
}

TEST_F(dev, refuses_files_that_the_kernel_makes_up)
{
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("/proc/self/status", O_RDONLY)));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("/proc/sys/kernel/ostype", O_RDONLY)));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path(POOL "capacity", O_RDONLY)));
}

TEST_F(dev, refuses_direct_io)
{
	int file = open_data(O_RDONLY);

	if (fcntl(file, F_SETFL, O_DIRECT))
		SKIP(return, "tmpfs has no O_DIRECT");
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, file));
}

TEST_F(dev, refuses_direct_io_set_after_the_submit)
{
	int file = open_data(O_RDONLY), other = open_client(0);

	hold_pool(other, 1);
	submit(self->fd, REQUEST(type_id(self->fd, "hash"), .flags = WQPOOL_REQUEST_FILE,
				 .fd = file, BUFFER(out, digest)), 1);
	if (fcntl(file, F_SETFL, O_DIRECT))
		SKIP(return, "tmpfs has no O_DIRECT");
	release_pool(other);
	EXPECT_EQ(-EOPNOTSUPP, collect(self->fd).result);
}

TEST_F(dev, refuses_a_file_for_a_type_without_one)
{
	EXPECT_EQ(-EINVAL, run(self->fd, REQUEST(types.nop, .flags = WQPOOL_REQUEST_FILE,
						 .fd = file_with("data"))));
}

/* If a refused file were held until collection, neither client could ever be released. */
TEST_F(dev, clients_given_as_files_are_not_held)
{
	int other = open_client(0);
	struct wqpool_request ours = hash_of(self->fd, self->fd), theirs = hash_of(self->fd, other);

	EXPECT_EQ(-EOPNOTSUPP, run(self->fd, &ours));
	submit(self->fd, &theirs, 1);
	submit(other, &ours, 1);
	close(other);
	close(self->fd);
	WAIT_FOR(modules_unused());
}

/* A FUSE daemon whose root is a file that can be opened and never read. */
static void serve_fuse(int channel)
{
	static union {
		struct fuse_in_header header;
		char bytes[64 * KIB];
	} in;

	while (read(channel, &in, sizeof(in)) > 0) {
		struct {
			struct fuse_out_header header;
			struct fuse_init_out body;
		} out = { .header = { sizeof(out.header), .unique = in.header.unique } };

		if (in.header.opcode == FUSE_INIT) {
			out.body.major = FUSE_KERNEL_VERSION;
			out.body.minor = FUSE_KERNEL_MINOR_VERSION;
			out.header.len += sizeof(out.body);
		} else if (in.header.opcode == FUSE_OPEN) {
			out.header.len += sizeof(struct fuse_open_out);
		} else {
			out.header.error = -EIO;
		}
		REQUIRE(write(channel, &out, out.header.len) > 0 || errno == ENOENT);
	}
}

static bool has_file_system(const char *name)
{
	char line[80];

	snprintf(line, sizeof(line), "grep -qw %s /proc/filesystems || modprobe -q %s", name, name);
	return !system(line);
}

TEST_F(dev, refuses_fuse)
{
	char options[80];
	pid_t daemon;
	int channel;

	if (!has_file_system("fuse"))
		SKIP(return, "no FUSE");
	channel = open_path("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options), "fd=%d,rootmode=100000,user_id=0,group_id=0", channel);
	open_data(O_RDONLY);
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount("test", PATH, "fuse", 0, options));
	daemon = fork();
	if (!daemon) {
		serve_fuse(channel);
		_exit(0);
	}
	close(channel);
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path(PATH, O_RDONLY)));
	kill(daemon, SIGKILL);
	status_of(daemon);
}

/* Until the case ends, work in an empty /tmp of this @type. */
static void enter_private_tmp(const char *type)
{
	REQUIRE(!unshare(CLONE_NEWNS) && !mount("test", "/tmp", type, 0, nullptr) &&
		!chdir("/tmp"));
}

static bool reads(int fd, int file, const char *text)
{
	return hash(fd, file) == sizeof(digest) && hashed(fd, text);
}

TEST_F(dev, reads_tmpfs_and_ramfs)
{
	EXPECT_TRUE(reads(self->fd, open_data(O_RDWR), "data"));
	enter_private_tmp("ramfs");
	EXPECT_TRUE(reads(self->fd, open_data(O_RDONLY), "data"));
}

/* Mount "disk", with what @command writes in it. Nothing is cached, so reads reach the device. */
static void mount_disk(const char *command)
{
	enter_private_tmp("tmpfs");
	REQUIRE(!system("[ -e /dev/loop0 ] || modprobe loop"));
	REQUIRE(!system("mkdir disk && truncate -s 1M image && mke2fs -F image >/dev/null"));
	REQUIRE(!system("mount -t ext2 image disk") && !system(command) && !system("umount disk"));
	REQUIRE(!system("mount -t ext2 image disk"));
}

TEST_F(dev, reads_a_block_device)
{
	if (!has_file_system("ext2"))
		SKIP(return, "no ext2");
	mount_disk("printf data >disk/file");
	EXPECT_TRUE(reads(self->fd, open_path("disk/file", O_RDONLY), "data"));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("disk/file", O_RDONLY | O_DIRECT)));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("/dev/loop0", O_RDONLY)));
}

TEST_F(dev, reads_obey_the_submitters_io_cgroup)
{
	struct stat status;
	char limit[64];
	__u64 start;
	int file;

	if (!has_file_system("ext2"))
		SKIP(return, "no ext2");
	mount_disk("head -c 524288 /dev/urandom >disk/file");
	file = open_path("disk/file", O_RDONLY);
	ASSERT_EQ(0, fstat(file, &status));
	type_id(self->fd, "hash");
	create_cgroup();
	snprintf(limit, sizeof(limit), "%u:%u rbps=%d", major(status.st_dev), minor(status.st_dev),
		 512 * KIB);
	ASSERT_EQ(0, write_text(CGROUP "io.max", limit));
	join_cgroup();

	start = now_ns();
	EXPECT_EQ(32, hash(self->fd, file));
	/* A slow machine can only add to the second that the limit takes, less a first burst. */
	EXPECT_GT(now_ns() - start, 500 * MS);
	EXPECT_GE(get_field(CGROUP "io.stat", "rbytes="), 512 * KIB);
}

/* "merged" shows a file of "lower" that holds "data", above whatever sysfs says of the pool. */
static void mount_overlay(void)
{
	enter_private_tmp("tmpfs");
	REQUIRE(!system("mkdir lower upper work merged && printf data >lower/file"));
	REQUIRE(!mount("test", "merged", "overlay", 0,
		       "lowerdir=lower:" POOL ",upperdir=upper,workdir=work"));
}

TEST_F(dev, overlayfs_is_as_good_as_the_layer)
{
	int file;

	if (!has_file_system("overlay"))
		SKIP(return, "no overlayfs");
	mount_overlay();
	file = open_path("merged/file", O_RDONLY);
	EXPECT_TRUE(reads(self->fd, file, "data"));
	ASSERT_EQ(0, write_text("merged/file", "copied up"));
	EXPECT_TRUE(reads(self->fd, file, "copied up"));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("merged/capacity", O_RDONLY)));
}

TEST_F(dev, refuses_overlayfs_of_a_user_namespace)
{
	if (!has_file_system("overlay"))
		SKIP(return, "no overlayfs");
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	ASSERT_EQ(0, write_text("/proc/self/setgroups", "deny"));
	ASSERT_EQ(0, write_text("/proc/self/uid_map", "0 0 1"));
	ASSERT_EQ(0, write_text("/proc/self/gid_map", "0 0 1"));
	mount_overlay();
	EXPECT_TRUE(reads(self->fd, open_path("lower/file", O_RDONLY), "data"));
	EXPECT_EQ(-EOPNOTSUPP, hash(self->fd, open_path("merged/file", O_RDONLY)));
}

TEST_F(dev, position_is_neither_used_nor_moved)
{
	int file = file_with("0123456789");

	lseek(file, 7, SEEK_SET);
	EXPECT_EQ(32, hash_range(self->fd, file, 2, 3));
	EXPECT_TRUE(hashed(self->fd, "234"));
	EXPECT_EQ(7, lseek(file, 0, SEEK_CUR));
}

TEST_F(dev, largest_offset)
{
	int file = file_with("data");

	EXPECT_EQ(32, hash_range(self->fd, file, INT64_MAX, 0));
	EXPECT_TRUE(hashed(self->fd, ""));
	EXPECT_EQ(-EINVAL, hash_range(self->fd, file, INT64_MAX + 1ULL, 0));
}

/* A lock of flock() lasts as long as any reference to the open file. */
static bool still_open(void)
{
	int probe = open_path(PATH, O_RDONLY);
	bool locked = flock(probe, LOCK_EX | LOCK_NB);

	close(probe);
	return locked;
}

static void queue_locked_file(int fd)
{
	struct wqpool_request request = hash_of(fd, open_data(O_RDONLY));

	REQUIRE(!flock(request.fd, LOCK_EX));
	hold_pool(fd, 1);
	submit(fd, &request, 1);
	REQUIRE(dup2(file_with("other"), request.fd) == request.fd);
	REQUIRE(still_open());
}

TEST_F(dev, file_is_held_from_submit_to_collection)
{
	queue_locked_file(self->fd);
	release_pool(self->fd);
	collect(self->fd);
	EXPECT_EQ(32, collect(self->fd).out_len);
	EXPECT_TRUE(hashed(self->fd, "data"));
	WAIT_FOR(!still_open());
}

TEST_F(dev, closing_the_client_releases_the_file)
{
	queue_locked_file(self->fd);
	close(self->fd);
	WAIT_FOR(!still_open());
}

/* Opened by root and collected by root, so that only the submit is somebody else's. */
TEST_F(dev, reads_with_the_submitters_credentials)
{
	struct wqpool_request request = hash_of(self->fd, file_with(""));

	load_module("wqpool_whoami");
	set_number("/sys/module/wqpool_whoami/parameters/fd", request.fd);
	hold_pool(self->fd, 1);
	ASSERT_EQ(0, seteuid(NOBODY));
	submit(self->fd, &request, 1);
	ASSERT_EQ(0, seteuid(0));
	release_pool(self->fd);
	collect(self->fd);
	EXPECT_EQ(32, collect(self->fd).out_len);
	EXPECT_TRUE(hashed(self->fd, "65534"));
	EXPECT_TRUE(reads(self->fd, request.fd, "0"));
}

static bool reads_at(int fd, int file, int priority)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", priority);
	REQUIRE(!syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, priority));
	return reads(fd, file, text);
}

TEST_F(dev, reads_at_the_submitters_io_priority)
{
	int file = file_with("");

	load_module("wqpool_whoami");
	set_number("/sys/module/wqpool_whoami/parameters/fd", file);
	set_number("/sys/module/wqpool_whoami/parameters/ioprio", 1);
	EXPECT_TRUE(reads_at(self->fd, file, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0)));
	EXPECT_TRUE(reads_at(self->fd, file, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 4)));
	set_number("/sys/module/wqpool_whoami/parameters/ioprio", 0);
}

TEST_F(dev, user_holds_no_more_files_than_descriptors)
{
	struct wqpool_request request = hash_of(self->fd, file_with("data"));
	int other = open_client(0);

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }));
	ASSERT_EQ(0, seteuid(NOBODY));
	submit(self->fd, &request, 60);
	submit(other, &request, 4);
	EXPECT_EQ(-EDQUOT, try_submit(self->fd, &request));
	EXPECT_EQ(0, try_submit(other, REQUEST(types.nop)));
	collect(self->fd);
	EXPECT_EQ(0, try_submit(self->fd, &request));
	EXPECT_EQ(-EDQUOT, try_submit(other, &request));

	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(0, try_submit(other, &request));
	EXPECT_EQ(65, fdinfo(other, "user-files"));
}

/* The kernel counts the references to credentials, which these changes would otherwise free. */
TEST_F(dev, submitters_credentials_outlive_a_change_of_user)
{
	struct wqpool_request request = hash_of(self->fd, open_data(O_RDONLY));

	hold_pool(self->fd, 8);
	for (int i = 0; i < 8; i++) {
		ASSERT_EQ(0, seteuid(NOBODY - i));
		submit(self->fd, &request, 1);
		ASSERT_EQ(0, seteuid(0));
	}
	release_pool(self->fd);
	collect(self->fd);
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(32, collect(self->fd).out_len);
}

constexpr int SHARERS = 8000;

/* For KCSAN, which sees few accesses: the submitter and the workers take the same credentials. */
TEST_F_TIMEOUT(dev, many_reads_share_the_credentials, LONG_CASE_SECONDS)
{
	struct wqpool_request request = hash_of(self->fd, file_with("shared"));

	submit(self->fd, &request, SHARERS);
	EXPECT_EQ(SHARERS, collect_each_once(self->fd, SHARERS, 0));
	EXPECT_TRUE(hashed(self->fd, "shared"));
}

TEST_F(dev, endless_file_can_be_cancelled)
{
	struct wqpool_request request = hash_of(self->fd, file_with(""));

	ASSERT_EQ(0, ftruncate(request.fd, 1LL << 50));
	submit(self->fd, &request, 1);
	wait_until_busy(1);
	EXPECT_EQ(1, cancel_all(self->fd).signalled);
	EXPECT_EQ(-ECANCELED, collect(self->fd).result);
}

/* Reading a hole in ramfs fills the page cache. */
TEST_F(dev, workers_reads_are_charged_to_the_submitter)
{
	int file;

	enter_private_tmp("ramfs");
	file = open_data(O_RDWR);
	ASSERT_EQ(0, ftruncate(file, 4 * MIB));
	type_id(self->fd, "hash");
	create_cgroup();
	join_cgroup();
	EXPECT_EQ(32, hash(self->fd, file));
	EXPECT_GT(get_number(CGROUP "memory.current"), 3 * MIB);
}

TEST_HARNESS_MAIN
