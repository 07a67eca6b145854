// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file costs an open, a stat and a share of one ioctl and one close_range().
 * Jobs sit in a ring from when they are added until they are reported. What
 * the device cannot read by itself is copied to a spool file, one at a time.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "hasher.h"
#include "progress.h"
#include "spool.h"
#include "text.h"

constexpr unsigned int RING_SIZE = 1024;
constexpr unsigned int MAX_IN_FLIGHT = 512;
constexpr unsigned int BATCH_SIZE = 48; /* fits the 64 descriptors that a process starts with */

struct hasher {
	struct device device;
	const struct algorithm *algorithm;
	hash_report_fn *report;
	void *context;
	unsigned int window;
	int stopped;			/* why the device takes no more requests */
	unsigned long long added, reported, bytes;
	unsigned int nr_staged;
	struct wqpool_request staged[BATCH_SIZE];	/* each owns its descriptor */
	struct wqpool_completion completions[MAX_IN_FLIGHT];
	struct hash_job ring[RING_SIZE];
};

static struct hash_job *oldest_job(struct hasher *hasher)
{
	return &hasher->ring[hasher->reported % RING_SIZE];
}

static unsigned int unfinished(const struct hasher *hasher)
{
	return hasher->nr_staged + hasher->device.in_flight;
}

static void stage(struct hasher *hasher, struct hash_job *job, int fd, off_t offset)
{
	job->done = false;
	hasher->staged[hasher->nr_staged++] = (struct wqpool_request){
		.tag = job - hasher->ring,
		.type = hasher->device.type.id,
		.flags = WQPOOL_REQUEST_FILE,
		.args = { hasher->algorithm->id, offset },
		.out = (uintptr_t)job->digest,
		.out_len = hasher->algorithm->digest_size,
		.fd = fd,
	};
}

static void unstage(struct hasher *hasher, unsigned int count)
{
	struct wqpool_request *staged = hasher->staged;

	for (unsigned int first = 0, i = 0; i < count; i++) {
		if (i + 1 < count && staged[i + 1].fd == staged[i].fd + 1)
			continue;
		close_range(staged[first].fd, staged[i].fd, 0);
		first = i + 1;
	}
	hasher->nr_staged -= count;
	memmove(staged, staged + count, hasher->nr_staged * sizeof(*staged));
}

static void show_progress(struct hasher *hasher)
{
	const struct hash_job *job = oldest_job(hasher);

	progress_show("%llu file%s done (%sB); hashing %s (%sB)", hasher->reported,
		      plural(hasher->reported), abbreviated(hasher->bytes).text, job->name,
		      abbreviated(job->size).text);
}

/* Submits what is staged, and waits up to a tick for @wanted completions. */
static void exchange(struct hasher *hasher, unsigned int wanted)
{
	struct wqpool_io io;
	int err;

	wqpool_io_init(&io, hasher->staged, hasher->stopped ? 0 : hasher->nr_staged,
		       hasher->completions, MAX_IN_FLIGHT);
	io.min_completions = wanted;
	err = device_exchange(&hasher->device, &io);
	if (hasher->stopped && (err || !(io.collected || hasher->device.in_flight)))
		device_fail(hasher->stopped);
	hasher->stopped = hasher->stopped ?: err;

	unstage(hasher, io.submitted);
	for (unsigned int i = 0; i < io.collected; i++) {
		struct hash_job *job = &hasher->ring[hasher->completions[i].tag];

		job->error = -hasher->completions[i].result;
		job->done = true;
	}
	/* With the work this slow, a reader should not wait for a full buffer. */
	if (io.collected < wanted)
		flush_output();
	if (progress_due())
		show_progress(hasher);
}

static void settle(struct hasher *hasher)
{
	while (unfinished(hasher))
		exchange(hasher, unfinished(hasher));
}

static void hash_spooled(struct hasher *hasher, struct hash_job *job, int fd)
{
	struct spool spool;

	flush_output();
	job->error = -spool_fill(&spool, fd, job->name);
	job->spool_failed = spool.failed;
	job->size = spool.size;
	if (job->error)
		return;

	stage(hasher, job, spool.fd, 0);
	settle(hasher);
	job->spool_failed = job->error == EOPNOTSUPP && spool.on_disk;
}

/* Opening a regular file again does no harm, and saves holding every one open. */
static void hash_refused(struct hasher *hasher, struct hash_job *job)
{
	int fd;

	settle(hasher);
	fd = open(job->name, O_RDONLY | O_NOCTTY);
	if (fd < 0) {
		job->error = errno;
		return;
	}
	hash_spooled(hasher, job, fd);
	close(fd);
}

static void report_oldest(struct hasher *hasher)
{
	struct hash_job *job = oldest_job(hasher);

	if (job->error == ENOPKG)
		die("this kernel has no %s; install or enable its crypto module",
		    hasher->algorithm->name);
	progress_clear();
	hasher->report(job, hasher->context);
	hasher->bytes += job->size;
	hasher->reported++;
	free(job->name);
}

static void report_finished(struct hasher *hasher)
{
	while (hasher->reported < hasher->added && oldest_job(hasher)->done) {
		if (oldest_job(hasher)->error == EOPNOTSUPP)
			hash_refused(hasher, oldest_job(hasher));
		report_oldest(hasher);
	}
}

static void advance(struct hasher *hasher, unsigned int wanted)
{
	if (unfinished(hasher))
		exchange(hasher, wanted);
	report_finished(hasher);
}

/* Reports every job added so far. */
void hasher_flush(struct hasher *hasher)
{
	while (hasher->reported < hasher->added)
		advance(hasher, unfinished(hasher));
}

/* As a reader would: from where the last one stopped, and leaving nothing for the next. */
static void hash_in_place(struct hasher *hasher, struct hash_job *job, int fd)
{
	off_t offset = lseek(fd, 0, SEEK_CUR);
	int copy = dup(fd);

	if (copy < 0) {
		job->error = errno;
		return;
	}
	stage(hasher, job, copy, offset < 0 ? 0 : offset);
	settle(hasher);
	if (job->error == EOPNOTSUPP)
		hash_spooled(hasher, job, fd);
	else
		lseek(fd, 0, SEEK_END);
}

/* A stream is read to its end before the next file is opened, as its writer may expect. */
static void hash_alone(struct hasher *hasher, struct hash_job *job, int fd,
		       const struct stat *status)
{
	hasher_flush(hasher);
	hasher->added++;
	if (S_ISREG(status->st_mode))
		hash_in_place(hasher, job, fd);
	else
		hash_spooled(hasher, job, fd);
	report_oldest(hasher);
}

static int open_file(struct hasher *hasher, const char *name)
{
	int fd = open(name, O_RDONLY | O_NOCTTY);

	while (fd < 0 && (errno == EMFILE || errno == ENFILE) && unfinished(hasher)) {
		advance(hasher, !hasher->nr_staged);
		fd = open(name, O_RDONLY | O_NOCTTY);
	}
	return fd;
}

static void make_room(struct hasher *hasher)
{
	while (unfinished(hasher) >= hasher->window ||
	       hasher->added - hasher->reported == RING_SIZE)
		advance(hasher, device_refill_after(&hasher->device, unfinished(hasher)));
	while (hasher->nr_staged == BATCH_SIZE)
		advance(hasher, !!hasher->stopped);
}

/* @name "-" is standard input. @expected, if any, comes back in the job. */
void hasher_add(struct hasher *hasher, const char *name, const unsigned char *expected)
{
	struct hash_job *job = &hasher->ring[hasher->added % RING_SIZE];
	bool is_stdin = !strcmp(name, "-");
	struct stat status;
	int fd;

	make_room(hasher);
	*job = (struct hash_job){ .name = allocated(strdup(name)), .done = true };
	if (expected)
		memcpy(job->expected, expected, hasher->algorithm->digest_size);

	fd = is_stdin ? STDIN_FILENO : open_file(hasher, name);
	if (fd < 0 || fstat(fd, &status)) {
		job->error = errno;
		job->missing = errno == ENOENT;
		hasher->added++;
	} else if (is_stdin || !S_ISREG(status.st_mode)) {
		job->size = status.st_size;
		hash_alone(hasher, job, fd, &status);
	} else {
		job->size = status.st_size;
		stage(hasher, job, fd, 0);
		hasher->added++;
		return;
	}
	if (fd >= 0 && !is_stdin)
		close(fd);
}

struct hasher *hasher_create(const struct algorithm *algorithm, hash_report_fn *report,
			     void *context)
{
	struct hasher *hasher = allocated(calloc(1, sizeof(*hasher)));

	hasher->algorithm = algorithm;
	hasher->report = report;
	hasher->context = context;
	device_open(&hasher->device);
	device_select_type(&hasher->device, "hash");
	hasher->window = device_window(&hasher->device, MAX_IN_FLIGHT);
	progress_start();
	return hasher;
}

void hasher_destroy(struct hasher *hasher)
{
	hasher_flush(hasher);
	wqpool_close(&hasher->device.client);
	free(hasher);
}

void complain_of_job(const struct hash_job *job)
{
	if (job->spool_failed)
		complain("%s: cannot hold a copy in %s: %s; set TMPDIR to a local disk with room",
			 job->name, spool_directory(), strerror(job->error));
	else
		complain("%s: %s", job->name, strerror(job->error));
}
