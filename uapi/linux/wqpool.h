/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The interface of /dev/wqpool.
 *
 * Each ioctl takes a struct that starts with its own size and grows only at
 * the end. A shorter struct than the first published is EINVAL; a longer one
 * than the kernel knows must have a zero tail, or it is E2BIG. Unknown flags
 * and non-zero reserved fields are EINVAL. The layout is the same for 32-bit
 * programs.
 */
#ifndef _UAPI_LINUX_WQPOOL_H
#define _UAPI_LINUX_WQPOOL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define WQPOOL_DEVICE		"/dev/wqpool"
#define WQPOOL_TYPE_NAME_LEN	64	/* "type" or "type@devname", with the NUL */
#define WQPOOL_NR_ARGS		4

/* wqpool_request.flags */
#define WQPOOL_REQUEST_FILE	(1U << 0)

/**
 * struct wqpool_request - one task to run
 * @tag: returned in the completion; need not be unique
 * @type: an id from %WQPOOL_IOC_LOOKUP or %WQPOOL_IOC_LIST
 * @flags: %WQPOOL_REQUEST_FILE if @fd is to be used
 * @args: integers for the type
 * @in: address of the input, which is copied at submit
 * @out: address for the output, which is written at collection
 * @in_len: bytes at @in
 * @out_len: room at @out
 * @fd: a file open for reading, taken at submit; 0 without the flag
 * @reserved: 0
 */
struct wqpool_request {
	__aligned_u64 tag;
	__u32 type;
	__u32 flags;
	__aligned_u64 args[WQPOOL_NR_ARGS];
	__aligned_u64 in;
	__aligned_u64 out;
	__u32 in_len;
	__u32 out_len;
	__s32 fd;
	__u32 reserved;
};

/**
 * struct wqpool_completion - the outcome of one request
 * @tag: the request's
 * @result: 0 or a negative errno
 * @out_len: bytes written to the request's output buffer
 */
struct wqpool_completion {
	__aligned_u64 tag;
	__s32 result;
	__u32 out_len;
};

/* wqpool_io.flags */
#define WQPOOL_IO_DEADLINE	(1U << 0)

/**
 * struct wqpool_io - argument of %WQPOOL_IOC_IO: submit, then collect
 * @size: sizeof(struct wqpool_io)
 * @flags: %WQPOOL_IO_DEADLINE if @deadline_ns is to be used
 * @requests: address of an array of &struct wqpool_request
 * @completions: address of an array of &struct wqpool_completion
 * @deadline_ns: when to stop waiting, on %CLOCK_MONOTONIC; 0 without the flag
 * @request_size: sizeof(struct wqpool_request)
 * @completion_size: sizeof(struct wqpool_completion)
 * @nr_requests: elements at @requests
 * @nr_completions: room at @completions
 * @min_completions: wait until @collected reaches this
 * @reserved: 0
 * @submitted: in and out: requests accepted so far. Start it at 0
 * @collected: in and out: completions written so far. Start it at 0
 *
 * @submitted and @collected are right however the call ends, and the call
 * starts from them: repeat it with the same struct to carry on.
 *
 * A bad request (an unknown type, a bad flag, pointer, length or file) is
 * accepted, and its completion holds the error. What stops the submitting is
 * the call's errno: %EAGAIN, %EDQUOT (collect first), %ESHUTDOWN, %ENOMEM,
 * %EFAULT, %EINTR, %ETIMEDOUT, or %EBADF if another thread closes the client.
 * After %EAGAIN, %EDQUOT and %ESHUTDOWN the call still collects what is ready,
 * without waiting.
 */
struct wqpool_io {
	__u32 size;
	__u32 flags;
	__aligned_u64 requests;
	__aligned_u64 completions;
	__aligned_u64 deadline_ns;
	__u32 request_size;
	__u32 completion_size;
	__u32 nr_requests;
	__u32 nr_completions;
	__u32 min_completions;
	__u32 reserved;
	__u32 submitted;
	__u32 collected;
};

/* wqpool_type_info.features */
#define WQPOOL_TYPE_FILE	(1U << 0)	/* takes a file */
#define WQPOOL_TYPE_OWN_POOL	(1U << 1)	/* runs in a pool of its own */
#define WQPOOL_TYPE_BROKEN	(1U << 2)	/* has oopsed, and is refused */

/**
 * struct wqpool_type_info - argument of %WQPOOL_IOC_LOOKUP and %WQPOOL_IOC_LIST
 * @size: sizeof(struct wqpool_type_info)
 * @flags: 0
 * @id: out: the type's id, which is never 0 and never reused
 * @features: out: %WQPOOL_TYPE_FILE, %WQPOOL_TYPE_OWN_POOL, %WQPOOL_TYPE_BROKEN
 * @name: out: the type's name
 * @help: out: one line on its arguments
 *
 * Lookup finds the type called @name, and loads its module if need be. List
 * finds the loaded type with the lowest id above @id. Both give %ENOENT if
 * there is none.
 */
struct wqpool_type_info {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 features;
	char name[WQPOOL_TYPE_NAME_LEN];
	char help[112];
};

/* wqpool_cancel.flags */
#define WQPOOL_CANCEL_ALL	(1U << 0)

/**
 * struct wqpool_cancel - argument of %WQPOOL_IOC_CANCEL
 * @size: sizeof(struct wqpool_cancel)
 * @flags: %WQPOOL_CANCEL_ALL to match every request of this client
 * @tag: cancel each unfinished request with this tag; 0 with the flag
 * @removed: out: queued requests removed; each completes with %ECANCELED
 * @signalled: out: running requests asked to stop; each completes as it sees fit
 *
 * Matching nothing is not an error.
 */
struct wqpool_cancel {
	__u32 size;
	__u32 flags;
	__aligned_u64 tag;
	__u32 removed;
	__u32 signalled;
};

/**
 * struct wqpool_limits - argument of %WQPOOL_IOC_LIMITS
 * @size: sizeof(struct wqpool_limits)
 * @flags: 0
 * @capacity: out: most requests running at once in the device's pool
 * @client_requests: out: most unfinished requests for each client
 * @max_batch: out: most requests, and most completions, in one call (%EINVAL)
 * @max_buffer: out: most bytes of input, and of output, in one request (%EMSGSIZE)
 * @user_requests: out: most uncollected requests for each user (%EDQUOT)
 * @user_bytes: out: most buffer bytes in those (%EDQUOT; %EMSGSIZE in one alone)
 */
struct wqpool_limits {
	__u32 size;
	__u32 flags;
	__u32 capacity;
	__u32 client_requests;
	__u32 max_batch;
	__u32 max_buffer;
	__aligned_u64 user_requests;
	__aligned_u64 user_bytes;
};

/* The numbers carry no size, because the structs do. */
#define WQPOOL_IOC_TYPE		0xBD
#define WQPOOL_IOC_IO		_IO(WQPOOL_IOC_TYPE, 0)
#define WQPOOL_IOC_LOOKUP	_IO(WQPOOL_IOC_TYPE, 1)
#define WQPOOL_IOC_LIST		_IO(WQPOOL_IOC_TYPE, 2)
#define WQPOOL_IOC_CANCEL	_IO(WQPOOL_IOC_TYPE, 3)
#define WQPOOL_IOC_LIMITS	_IO(WQPOOL_IOC_TYPE, 4)

/*
 * The types that come with wqpool. Arguments that are not named must be 0.
 *
 * nop    does nothing
 * echo   copies its input to its output; EOVERFLOW if that is too small
 * sleep  sleeps args[0] milliseconds; ERANGE past the maximum
 * spin   burns args[0] microseconds of CPU time; ERANGE past the maximum
 * fail   sleeps args[1] milliseconds, then fails with errno args[0]
 * hash   writes the digest, by algorithm args[0], of its input, or of its file
 *        from offset args[1] for args[2] bytes (0: to the end)
 */
#define WQPOOL_SLEEP_MAX_MS	60000
#define WQPOOL_SPIN_MAX_US	1000000
#define WQPOOL_HASH_MAX_DIGEST	64

enum wqpool_hash_algorithm {
	WQPOOL_HASH_SHA256,
	WQPOOL_HASH_MD5,
	WQPOOL_HASH_SHA1,
	WQPOOL_HASH_SHA224,
	WQPOOL_HASH_SHA384,
	WQPOOL_HASH_SHA512,
	WQPOOL_HASH_SHA3_256,
	WQPOOL_HASH_SHA3_512,
	WQPOOL_HASH_BLAKE2B_512,
};

#endif /* _UAPI_LINUX_WQPOOL_H */
