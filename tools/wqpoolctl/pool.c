// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "parse.h"
#include "pool.h"

const struct key_info keys[NR_KEYS] = {
	[KEY_CAPACITY] = { "capacity", "1 to 4096, not below min_workers, or 'unlimited'" },
	[KEY_MIN_WORKERS] = { "min_workers", "0 up to the capacity" },
	[KEY_QUEUE_DEPTH] = { "queue_depth", "a count, 0 for no queue, or 'unlimited'" },
	[KEY_MAX_WAITERS] = { "max_waiters", "a count, or 0 for any number" },
	[KEY_IDLE_TIMEOUT_MS] = { "idle_timeout_ms", "1 or more, or 'unlimited'" },
	[KEY_STALL_TIMEOUT_MS] = { "stall_timeout_ms", "1 or more, or 'unlimited'" },
	[KEY_NICE] = { "nice", "-20 to 19" },
	[KEY_FIFO_PRIORITY] = { "fifo_priority", "1 to 99, or 0 for normal scheduling" },
	[KEY_CPUS] = { "cpus", "a list of this machine's CPUs, such as 0-3,8" },
	[KEY_CLOSED] = { "closed", "0 or 1" },
	[KEY_TIMING] = { "timing", "0 or 1" },
	[KEY_WORKERS] = { "workers" },
	[KEY_BUSY] = { "busy" },
	[KEY_IDLE] = { "idle" },
	[KEY_QUEUED] = { "queued" },
	[KEY_UNFINISHED] = { "unfinished" },
	[KEY_WAITERS] = { "waiters" },
	[KEY_SUBMITTED] = { "submitted" },
	[KEY_COMPLETED] = { "completed" },
	[KEY_FAILED] = { "failed" },
	[KEY_CANCELLED] = { "cancelled" },
	[KEY_REJECTED] = { "rejected" },
	[KEY_STALLED] = { "stalled" },
	[KEY_SPAWNED] = { "spawned" },
	[KEY_REAPED] = { "reaped" },
	[KEY_OOPSED] = { "oopsed" },
	[KEY_TIMED] = { "timed" },
	[KEY_WAIT_NS] = { "wait_ns" },
	[KEY_WAIT_MAX_NS] = { "wait_max_ns" },
	[KEY_RUN_NS] = { "run_ns" },
	[KEY_RUN_MAX_NS] = { "run_max_ns" },
};

/* Returns NR_KEYS if there is none. */
enum key find_key(const char *name, size_t length)
{
	enum key key = 0;

	while (key < NR_KEYS && (strncmp(keys[key].name, name, length) || keys[key].name[length]))
		key++;
	return key;
}

/* As JSON spells them. */
bool is_integer(const char *text)
{
	text += *text == '-';
	return *text && !text[strspn(text, "0123456789")] && (*text != '0' || !text[1]);
}

void pool_set_value(struct pool *pool, enum key key, const char *text)
{
	unsigned long long value;

	pool->text[key] = allocated(strdup(text));
	pool->value[key] = parse_number(text, &value) ? value : 0;
}

void pool_free(struct pool *pool)
{
	for (enum key key = 0; key < NR_KEYS; key++)
		free(pool->text[key]);
}

void require_module(void)
{
	if (access(POOL_DIRECTORY, F_OK) && errno == ENOENT)
		die("the wqpool module is not loaded; run 'modprobe wqpool' as root");
}

static void key_path(char path[PATH_MAX], const char *name, enum key key)
{
	snprintf(path, PATH_MAX, POOL_DIRECTORY "/%s/%s", name, keys[key].name);
}

[[noreturn]] static void no_such_pool(const char *name)
{
	require_module();
	die("no pool is called '%s'; 'wqpoolctl stats' lists them", name);
}

static void require_pool(const char *name)
{
	char path[PATH_MAX];

	key_path(path, name, KEY_CAPACITY);
	if (!is_pool_name(name) || (access(path, F_OK) && errno == ENOENT))
		no_such_pool(name);
}

/* The only operand, which must be a pool. */
const char *pool_operand(int argc, char **argv)
{
	const char *name = optional_operand(argc, argv);

	if (!name)
		usage_error("no POOL given; the one behind /dev/wqpool is 'device'");
	require_pool(name);
	return name;
}

/* Returns 0 or a negative errno, which is -ENOENT if the pool has gone. */
int pool_read_key(const char *name, enum key key, char text[MAX_VALUE_SIZE])
{
	char path[PATH_MAX];
	ssize_t length;
	int fd, err;

	key_path(path, name, key);
	fd = open(path, O_RDONLY);
	length = fd < 0 ? -1 : read(fd, text, MAX_VALUE_SIZE - 1);
	err = errno;
	if (fd >= 0)
		close(fd);
	if (length < 0)
		return err == ENODEV ? -ENOENT : -err;

	text[length] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return 0;
}

int pool_write_key(const char *name, enum key key, const char *text)
{
	char path[PATH_MAX], line[MAX_VALUE_SIZE];
	int length = snprintf(line, sizeof(line), "%s\n", text);
	int fd, err;

	if (length >= MAX_VALUE_SIZE)
		return -EINVAL;

	key_path(path, name, key);
	fd = open(path, O_WRONLY);
	if (fd < 0)
		return -errno;
	err = write(fd, line, length) < 0 ? -errno : 0;
	close(fd);
	return err;
}

static bool is_read_only(const char *name, enum key key)
{
	char path[PATH_MAX];
	struct stat status;

	key_path(path, name, key);
	return !stat(path, &status) && !(status.st_mode & 0200);
}

void pool_complain_of_write(const char *name, enum key key, const char *text, int err)
{
	char path[PATH_MAX];

	key_path(path, name, key);
	if (err == -EINVAL || err == -ERANGE)
		complain("%s cannot be '%s'; it takes %s", keys[key].name, text, keys[key].accepts);
	else if (err == -EBUSY)
		complain("the pool '%s' is being destroyed, or its driver has closed it", name);
	else if (is_read_only(name, key) && !is_read_only(name, KEY_CLOSED))
		complain("the pool '%s' is ordered, so its capacity stays 1", name);
	else if (is_read_only(name, key))
		complain("the pool '%s' is read-only; its driver must create it with WQPOOL_SYSFS",
			 name);
	else if (err == -EACCES || err == -EPERM)
		complain("no permission to change the pool '%s'; run as root", name);
	else
		complain("cannot write %s: %s", path, strerror(-err));
}

static int pool_read(struct pool *pool, const char *name)
{
	*pool = (struct pool){};
	snprintf(pool->name, sizeof(pool->name), "%s", name);
	for (enum key key = 0; key < NR_KEYS; key++) {
		char text[MAX_VALUE_SIZE];
		int err = pool_read_key(name, key, text);

		if (err) {
			pool_free(pool);
			return err;
		}
		pool_set_value(pool, key, text);
	}
	return 0;
}

/* Reads every pool, or the one called @only, leaving out any that goes away meanwhile. */
int pools_read(struct pools *pools, const char *only)
{
	struct dirent **entries;
	int count = scandir(POOL_DIRECTORY, &entries, nullptr, versionsort);
	int failure = 0;

	*pools = (struct pools){};
	if (count < 0)
		return -errno;

	pools->pool = allocated(calloc(count + 1, sizeof(*pools->pool)));
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (entries[i]->d_type == DT_DIR && is_pool_name(name) &&
		    (!only || !strcmp(only, name))) {
			int err = pool_read(&pools->pool[pools->count], name);

			if (!err)
				pools->count++;
			else if (err != -ENOENT)
				failure = err;
		}
		free(entries[i]);
	}
	free(entries);
	return failure;
}

void pools_read_or_die(struct pools *pools, const char *only)
{
	int err = pools_read(pools, only);

	if (err) {
		require_module();
		die("cannot read %s: %s", POOL_DIRECTORY, strerror(-err));
	}
	if (only && !pools->count)
		no_such_pool(only);
}

void pools_free(struct pools *pools)
{
	for (size_t i = 0; i < pools->count; i++)
		pool_free(&pools->pool[i]);
	free(pools->pool);
	*pools = (struct pools){};
}
