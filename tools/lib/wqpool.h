/* SPDX-License-Identifier: MIT */
/*
 * libwqpool: run tasks in the kernel's thread pool through /dev/wqpool.
 *
 * Calls return a negative errno on failure. The library allocates nothing and
 * has no global state, and threads may share a client. See libwqpool(3).
 */
#ifndef LIBWQPOOL_H
#define LIBWQPOOL_H

#include <linux/wqpool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* wqpool_open() flag: give -EAGAIN instead of sleeping for room. */
#define WQPOOL_NONBLOCK	(1U << 0)

/* A timeout that never expires. */
#define WQPOOL_FOREVER	(-1)

/**
 * struct wqpool_client - an open device, in the caller's memory
 * @fd: for poll() and epoll; readable while a completion is ready, and
 *      writable while a request without buffers or a file would be accepted
 */
struct wqpool_client {
	int fd;
	/* private: */
	int outstanding;
	uint64_t reserved[7];
};

/**
 * wqpool_open() - open the device, close-on-exec
 * @client: filled in; safe to close even after a failure
 * @flags: 0 or %WQPOOL_NONBLOCK
 *
 * Return: 0, -ENOENT if the module is not loaded, -EACCES, or -EINVAL.
 */
int wqpool_open(struct wqpool_client *client, unsigned int flags);

/**
 * wqpool_close() - cancel a client's requests and close it, without waiting for them
 * @client: from wqpool_open(); may be closed already
 *
 * Calls in other threads return -EBADF, and write no completion or output once
 * this has returned. Those threads use @client itself until their calls return.
 */
void wqpool_close(struct wqpool_client *client);

/**
 * wqpool_lookup() - find a task type, loading its module if need be
 * @client: an open client
 * @name: "type" or "type@devname"
 * @info: filled in; its id goes in requests
 *
 * Return: 0, -ENOENT or -ENAMETOOLONG.
 */
int wqpool_lookup(struct wqpool_client *client, const char *name, struct wqpool_type_info *info);

/**
 * wqpool_next_type() - step through the loaded types
 * @client: an open client
 * @info: the previous type, or one with id 0 to start; replaced by the next
 *
 * Return: 0, or -ENOENT after the last.
 */
int wqpool_next_type(struct wqpool_client *client, struct wqpool_type_info *info);

/**
 * wqpool_get_limits() - read the limits now in force
 * @client: an open client
 * @limits: filled in
 *
 * Return: 0 or a negative errno.
 */
int wqpool_get_limits(struct wqpool_client *client, struct wqpool_limits *limits);

/**
 * wqpool_io_init() - prepare an argument for wqpool_io()
 * @io: filled in, with no minimum to wait for and no deadline
 * @requests: what to submit
 * @nr_requests: elements at @requests
 * @completions: where to collect
 * @nr_completions: room at @completions
 */
static inline void wqpool_io_init(struct wqpool_io *io, const struct wqpool_request *requests,
				  unsigned int nr_requests, struct wqpool_completion *completions,
				  unsigned int nr_completions)
{
	/* Inline, so that the sizes are those that the caller was compiled with. */
	__builtin_memset(io, 0, sizeof(*io));
	io->size = sizeof(*io);
	io->requests = (uintptr_t)requests;
	io->request_size = sizeof(*requests);
	io->nr_requests = nr_requests;
	io->completions = (uintptr_t)completions;
	io->completion_size = sizeof(*completions);
	io->nr_completions = nr_completions;
}

/**
 * wqpool_io_set_timeout() - set the deadline of an argument for wqpool_io()
 * @io: from wqpool_io_init()
 * @timeout_ms: from now; if negative, there is no deadline
 */
void wqpool_io_set_timeout(struct wqpool_io *io, int timeout_ms);

/**
 * wqpool_io() - submit and collect in one system call
 * @client: an open client
 * @io: from wqpool_io_init(). Its counts are right however the call ends, and
 *      repeating the call carries on from them
 *
 * Return: 0, or what stopped the call: -EAGAIN, -EDQUOT, -ESHUTDOWN, -EINTR,
 * -ETIMEDOUT, -ENOMEM, -EFAULT, -EBADF or -EINVAL.
 */
int wqpool_io(struct wqpool_client *client, struct wqpool_io *io);

/**
 * wqpool_submit() - submit requests
 * @client: an open client
 * @requests: their output buffers must last until collection; nothing else need
 * @count: elements at @requests
 *
 * Return: how many were accepted or, if none was, an error of wqpool_io().
 */
int wqpool_submit(struct wqpool_client *client, const struct wqpool_request *requests,
		  unsigned int count);

/**
 * wqpool_collect() - collect completions
 * @client: an open client
 * @completions: filled in
 * @count: room at @completions
 * @min: how many to wait for
 * @timeout_ms: how long to wait, or %WQPOOL_FOREVER
 *
 * Return: how many were collected or, if none was, an error of wqpool_io().
 */
int wqpool_collect(struct wqpool_client *client, struct wqpool_completion *completions,
		   unsigned int count, unsigned int min, int timeout_ms);

/**
 * wqpool_cancel() - cancel requests by tag; each still yields its completion
 * @client: an open client
 * @tag: what to match
 *
 * Return: how many were removed from the queue or asked to stop.
 */
int wqpool_cancel(struct wqpool_client *client, uint64_t tag);

/**
 * wqpool_cancel_all() - cancel every request; each still yields its completion
 * @client: an open client
 *
 * Return: how many were removed from the queue or asked to stop.
 */
int wqpool_cancel_all(struct wqpool_client *client);

/**
 * wqpool_call() - run one request and wait for it, through any signals
 * @client: an open client that nobody else uses until the call returns
 * @request: what to run
 *
 * Return: the bytes of output, the task's error, an error of wqpool_io(), or
 * -EBUSY if @client has requests that are not yet collected.
 */
int wqpool_call(struct wqpool_client *client, const struct wqpool_request *request);

/**
 * wqpool_run() - open, look up, call and close
 * @type: the name of a task type
 * @request: what to run; its type is ignored
 *
 * Return: the bytes of output, or an error of one of those steps.
 */
int wqpool_run(const char *type, const struct wqpool_request *request);

/**
 * wqpool_version() - the library's version
 *
 * Return: a string such as "1.2.3".
 */
const char *wqpool_version(void);

#ifdef __cplusplus
}
#endif

#endif /* LIBWQPOOL_H */
