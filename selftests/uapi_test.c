// SPDX-License-Identifier: GPL-2.0-only
/* The arguments of each ioctl, good and bad. Also built as a 32-bit program. */
#include <assert.h>
#include <stddef.h>

#include "fixture.h"

constexpr int STRUCT_MAX = 4096;

static_assert(sizeof(struct wqpool_request) == 80, "the same on every architecture");
static_assert(sizeof(struct wqpool_completion) == 16, "the same on every architecture");

FIXTURE(ioctls) {
	int fd;
	union {
		struct wqpool_type_info head;
		char bytes[STRUCT_MAX + 1];
	} arg;
};

FIXTURE_VARIANT(ioctls) {
	unsigned long number;
	__u32 size, flags;
};

FIXTURE_VARIANT_ADD(ioctls, io) { WQPOOL_IOC_IO, 64, WQPOOL_IO_DEADLINE };
FIXTURE_VARIANT_ADD(ioctls, lookup) { WQPOOL_IOC_LOOKUP, 192 };
FIXTURE_VARIANT_ADD(ioctls, list) { WQPOOL_IOC_LIST, 192 };
FIXTURE_VARIANT_ADD(ioctls, cancel) { WQPOOL_IOC_CANCEL, 24, WQPOOL_CANCEL_ALL };
FIXTURE_VARIANT_ADD(ioctls, limits) { WQPOOL_IOC_LIMITS, 40 };

FIXTURE_SETUP(ioctls)
{
	static struct wqpool_request request;
	struct wqpool_io io = io_of(&request, 1, nullptr, 0);

	self->fd = set_up_device();
	request.type = types.nop;
	if (variant->number == WQPOOL_IOC_IO)
		memcpy(&self->arg, &io, sizeof(io));
	if (variant->number == WQPOOL_IOC_LOOKUP)
		strcpy(self->arg.head.name, "nop");
	self->arg.head.size = variant->size;
}

FIXTURE_TEARDOWN_PARENT(ioctls)
{
	tear_down_device();
}

TEST_F(ioctls, touches_only_its_size)
{
	void *arg = memcpy(before_hole(variant->size), &self->arg, variant->size);

	EXPECT_EQ(0, command(self->fd, variant->number, arg));
}

TEST_F(ioctls, short_struct)
{
	for (self->arg.head.size = 0; self->arg.head.size < variant->size; self->arg.head.size++)
		ASSERT_EQ(-EINVAL, command(self->fd, variant->number, &self->arg));
}

TEST_F(ioctls, zero_tail_up_to_the_limit)
{
	self->arg.head.size = STRUCT_MAX + 1;
	EXPECT_EQ(-E2BIG, command(self->fd, variant->number, &self->arg));
	self->arg.head.size = STRUCT_MAX;
	EXPECT_EQ(0, command(self->fd, variant->number, &self->arg));
}

TEST_F(ioctls, dirty_tail)
{
	self->arg.head.size += 16;
	for (__u32 i = variant->size; i < self->arg.head.size; i++) {
		self->arg.bytes[i] = 1;
		ASSERT_EQ(-E2BIG, command(self->fd, variant->number, &self->arg));
		self->arg.bytes[i] = 0;
	}
}

TEST_F(ioctls, each_flag)
{
	for (__u32 flag = 1; flag; flag <<= 1) {
		self->arg.head.flags = flag;
		ASSERT_EQ(flag & variant->flags ? 0 : -EINVAL,
			  command(self->fd, variant->number, &self->arg));
	}
}

TEST_F(ioctls, bad_pointers)
{
	void *cut_short = memcpy(before_hole(variant->size - 4), &self->arg, variant->size - 4);

	EXPECT_EQ(-EFAULT, command(self->fd, variant->number, nullptr));
	EXPECT_EQ(-EFAULT, command(self->fd, variant->number, (void *)-4096L));
	EXPECT_EQ(-EFAULT, command(self->fd, variant->number, cut_short));
}

TEST_F(ioctls, read_only_struct_changes_nothing)
{
	submit(self->fd, HELD(), 1);
	EXPECT_EQ(-EFAULT,
		  command(self->fd, variant->number, read_only_copy(&self->arg, variant->size)));
	EXPECT_EQ(1, fdinfo(self->fd, "unfinished"));
	EXPECT_EQ(0, fdinfo(self->fd, "ready"));
}

TEST_F(dev, unknown_ioctls)
{
	struct wqpool_limits arg = { .size = sizeof(arg) };

	EXPECT_EQ(-ENOTTY, command(self->fd, WQPOOL_IOC_LIMITS + 1, &arg));
	EXPECT_EQ(-ENOTTY, command(self->fd, _IO(WQPOOL_IOC_TYPE + 1, 4), &arg));
	EXPECT_EQ(-ENOTTY, command(self->fd, _IOWR(WQPOOL_IOC_TYPE, 4, arg), &arg));
}

static char input[8] = "input", output[8];

/* The second of three echoes is bad, and must fail alone. */
static void require_second_fails(int fd, struct wqpool_request *requests, int err)
{
	struct wqpool_completion completions[3];
	struct wqpool_io io = io_of(requests, 3, completions, 3);
	unsigned int tags = 0;

	REQUIRE_EQ(do_io(fd, &io), 0);
	for (int i = 0; i < 3; i++) {
		REQUIRE_EQ(completions[i].result, completions[i].tag == 1 ? err : 0);
		REQUIRE_EQ(completions[i].out_len, completions[i].tag == 1 ? 0 : sizeof(input));
		tags |= 1 << completions[i].tag;
	}
	REQUIRE_EQ(tags, 7);
	REQUIRE_EQ(fdinfo(fd, "user-bytes"), 0);
}

FIXTURE(field) {
	int fd;
};

/* One bad word in a call, or in a request, that is otherwise good. */
FIXTURE_VARIANT(field) {
	size_t offset;
	__u32 value;
	int err;
	bool of_call;
};

#define IO_AT(field) offsetof(struct wqpool_io, field)
#define AT(field) offsetof(struct wqpool_request, field)

FIXTURE_VARIANT_ADD(field, io_reserved) { IO_AT(reserved), 1, -EINVAL, true };
FIXTURE_VARIANT_ADD(field, deadline_without_flag) { IO_AT(deadline_ns), 1, -EINVAL, true };
FIXTURE_VARIANT_ADD(field, minimum_above_room) { IO_AT(min_completions), 2, -EINVAL, true };
FIXTURE_VARIANT_ADD(field, submitted_past_end) { IO_AT(submitted), 2, -EINVAL, true };
FIXTURE_VARIANT_ADD(field, collected_past_end) { IO_AT(collected), 2, -EINVAL, true };
FIXTURE_VARIANT_ADD(field, short_request) { IO_AT(request_size), 79, -EINVAL, true };
FIXTURE_VARIANT_ADD(field, short_completion) { IO_AT(completion_size), 15, -EINVAL, true };
FIXTURE_VARIANT_ADD(field, huge_request) { IO_AT(request_size), STRUCT_MAX + 1, -E2BIG, true };
FIXTURE_VARIANT_ADD(field, huge_completion) {
	IO_AT(completion_size), STRUCT_MAX + 1, -E2BIG, true
};

FIXTURE_VARIANT_ADD(field, type_zero) { AT(type), 0, -ENOENT };
FIXTURE_VARIANT_ADD(field, unknown_type) { AT(type), ~0U, -ENOENT };
FIXTURE_VARIANT_ADD(field, request_reserved) { AT(reserved), 1, -EINVAL };
FIXTURE_VARIANT_ADD(field, fd_without_flag) { AT(fd), 1, -EINVAL };
FIXTURE_VARIANT_ADD(field, unused_first_argument) { AT(args[0]), 1, -EINVAL };
FIXTURE_VARIANT_ADD(field, unused_last_argument) { AT(args[WQPOOL_NR_ARGS - 1]) + 4, 1, -EINVAL };
FIXTURE_VARIANT_ADD(field, lengths_that_wrap) { AT(in_len), -8, -EMSGSIZE };
FIXTURE_VARIANT_ADD(field, small_output) { AT(out_len), 7, -EOVERFLOW };

FIXTURE_SETUP(field)
{
	self->fd = set_up_device();
}

FIXTURE_TEARDOWN_PARENT(field)
{
	tear_down_device();
}

TEST_F(field, is_refused)
{
	struct wqpool_request *requests = copies_of(ECHO(input, output), 3);
	struct wqpool_completion completion;
	struct wqpool_io io = io_of(requests, 1, &completion, 1);
	void *object = variant->of_call ? (void *)&io : &requests[1];

	memcpy(object + variant->offset, &variant->value, sizeof(variant->value));
	if (variant->of_call)
		REQUIRE_EQ(do_io(self->fd, &io), variant->err);
	else
		require_second_fails(self->fd, requests, variant->err);
	EXPECT_EQ(0, fdinfo(self->fd, "user-requests"));
}

FIXTURE(address) {
	int fd;
};

FIXTURE_VARIANT(address) {
	enum { NOWHERE, IN_KERNEL, HIGH_BITS, CUT_SHORT } kind;
};

FIXTURE_VARIANT_ADD(address, null) { NOWHERE };
FIXTURE_VARIANT_ADD(address, in_kernel) { IN_KERNEL };
FIXTURE_VARIANT_ADD(address, high_bits) { HIGH_BITS };
FIXTURE_VARIANT_ADD(address, cut_short) { CUT_SHORT };

FIXTURE_SETUP(address)
{
	self->fd = set_up_device();
}

FIXTURE_TEARDOWN_PARENT(address)
{
	tear_down_device();
}

static void spoil(__u64 *address, int kind)
{
	if (kind == HIGH_BITS)
		*address |= 1ULL << (sizeof(void *) == 4 ? 32 : 54);
	else if (kind == CUT_SHORT)
		*address = (uintptr_t)before_hole(7);
	else
		*address = kind == IN_KERNEL ? KERNEL_ADDRESS : 0;
}

TEST_F(address, of_requests)
{
	struct wqpool_io io = io_of(REQUEST(types.nop), 1, nullptr, 0);

	spoil(&io.requests, variant->kind);
	EXPECT_EQ(-EFAULT, do_io(self->fd, &io));
	EXPECT_EQ(0, fdinfo(self->fd, "user-requests"));
}

TEST_F(address, of_completions)
{
	struct wqpool_completion completion;
	struct wqpool_io io = io_of(REQUEST(types.nop, .tag = 7), 1, &completion, 1);

	spoil(&io.completions, variant->kind);
	EXPECT_EQ(-EFAULT, do_io(self->fd, &io));
	EXPECT_EQ(0, io.collected);
	EXPECT_EQ(7, collect(self->fd).tag);
}

TEST_F(address, of_input)
{
	struct wqpool_request *requests = copies_of(ECHO(input, output), 3);

	spoil(&requests[1].in, variant->kind);
	require_second_fails(self->fd, requests, -EFAULT);
}

TEST_F(address, of_output)
{
	struct wqpool_request *requests = copies_of(ECHO(input, output), 3);

	spoil(&requests[1].out, variant->kind);
	require_second_fails(self->fd, requests, -EFAULT);
}

TEST_F(dev, read_only_output)
{
	struct wqpool_request *requests = copies_of(ECHO(input, output), 3);

	requests[1].out = (uintptr_t)read_only_copy("", 1);
	require_second_fails(self->fd, requests, -EFAULT);
}

TEST_F(dev, request_each_unknown_flag)
{
	for (__u32 flag = WQPOOL_REQUEST_FILE << 1; flag; flag <<= 1)
		ASSERT_EQ(-EINVAL, run(self->fd, REQUEST(types.nop, .flags = flag)));
}

struct longer_request {
	struct wqpool_request known;
	__u64 tail;
};

TEST_F(dev, longer_requests)
{
	struct longer_request requests[] = {
		{ *ECHO(input, output) },
		{ *ECHO(input, output, .tag = 1), 1ULL << 63 },
		{ *ECHO(input, output, .tag = 2) },
	};
	struct wqpool_io io = io_of(&requests[0].known, 3, nullptr, 0);

	io.request_size = sizeof(*requests);
	ASSERT_EQ(0, do_io(self->fd, &io));
	EXPECT_EQ(1, collect_each_once(self->fd, 3, -E2BIG));
	EXPECT_EQ(0, fdinfo(self->fd, "user-bytes"));
}

TEST_F(dev, longer_request_with_its_tail_cut_short)
{
	struct wqpool_io io = io_of(before_hole(sizeof(struct longer_request) - 8), 1, nullptr, 0);

	io.request_size = sizeof(struct longer_request);
	EXPECT_EQ(-EFAULT, do_io(self->fd, &io));
	EXPECT_EQ(0, io.submitted);
}

TEST_F(dev, longer_completions_get_zero_tails)
{
	struct wqpool_completion halves[4], zero = {};
	struct wqpool_io io = io_of(copies_of(REQUEST(types.nop), 2), 2, halves, 2);

	memset(halves, 0xff, sizeof(halves));
	io.completion_size *= 2;
	ASSERT_EQ(0, do_io(self->fd, &io));
	EXPECT_EQ(1, halves[0].tag + halves[2].tag);
	EXPECT_EQ(0, memcmp(&halves[1], &zero, sizeof(zero)));
	EXPECT_EQ(0, memcmp(&halves[3], &zero, sizeof(zero)));
}

TEST_F(dev, requests_cut_short_report_progress)
{
	const size_t size = 41 * sizeof(struct wqpool_request) + 8;
	void *requests = memcpy(before_hole(size), copies_of(REQUEST(types.nop), 50), size);
	struct wqpool_io io = io_of(requests, 50, nullptr, 0);

	EXPECT_EQ(-EFAULT, do_io(self->fd, &io));
	ASSERT_EQ(41, io.submitted);
	EXPECT_EQ(41, collect_each_once(self->fd, 41, 0));
	EXPECT_EQ(0, fdinfo(self->fd, "user-requests"));
}

TEST_F(dev, completions_cut_short_keep_the_rest_in_order)
{
	set_room(1, 8);
	for (__u32 size = 16; size <= 32; size += 16) {
		struct wqpool_io io = io_of(nullptr, 0, before_hole(3 * size - 8), 5);

		io.completion_size = size;
		submit(self->fd, REQUEST(types.nop), 5);
		WAIT_FOR(fdinfo(self->fd, "ready") == 5);
		EXPECT_EQ(-EFAULT, do_io(self->fd, &io));
		ASSERT_EQ(2, io.collected);
		for (int tag = 2; tag < 5; tag++)
			EXPECT_EQ(tag, collect(self->fd).tag);
	}
}

TEST_F(dev, long_collection_cut_short_keeps_the_rest_in_order)
{
	const int total = 400, fit = 200;
	const size_t size = sizeof(struct wqpool_completion);
	struct wqpool_io io = io_of(nullptr, 0, before_hole(fit * size + size / 2), total);

	set_room(1, total);
	submit(self->fd, REQUEST(types.nop), total);
	WAIT_FOR(fdinfo(self->fd, "ready") == total);
	EXPECT_EQ(-EFAULT, do_io(self->fd, &io));
	ASSERT_EQ(fit, io.collected);
	for (int tag = fit; tag < total; tag++)
		ASSERT_EQ(tag, collect(self->fd).tag);
}

TEST_F(dev, collection_that_cannot_be_reported_loses_nothing)
{
	struct wqpool_completion completion;
	struct wqpool_io io = io_of(nullptr, 0, &completion, 1);

	submit(self->fd, REQUEST(types.nop, .tag = 7), 1);
	EXPECT_EQ(-EFAULT, do_io(self->fd, read_only_copy(&io, sizeof(io))));
	EXPECT_EQ(7, collect(self->fd).tag);
}

TEST_F(dev, call_starts_from_its_counts)
{
	struct wqpool_completion completions[2] = { { .tag = 99 } };
	struct wqpool_io io = io_of(copies_of(REQUEST(types.nop), 3), 3, completions, 2);

	io.submitted = 2;
	io.collected = 1;
	ASSERT_EQ(0, do_io(self->fd, &io));
	EXPECT_EQ(99, completions[0].tag);
	EXPECT_EQ(2, completions[1].tag);
	EXPECT_EQ(0, do_io(self->fd, &io));
	EXPECT_EQ(0, fdinfo(self->fd, "user-requests"));
}

TEST_F(dev, input_is_copied_at_submit_and_output_at_collection)
{
	char in[4] = "abc", out[8] = "-------";

	hold_pool(self->fd, 1);
	submit(self->fd, ECHO(in, out, .tag = 0x8123456789abcdefULL), 1);
	strcpy(in, "xyz");
	release_pool(self->fd);
	WAIT_FOR(fdinfo(self->fd, "ready") == 2);
	EXPECT_STREQ("-------", out);
	collect(self->fd);
	EXPECT_EQ(0x8123456789abcdefULL, collect(self->fd).tag);
	EXPECT_EQ(0, memcmp(out, "abc\0---", sizeof(out)));
}

TEST_F(dev, lookup_of_unknown_names)
{
	static const char * const names[] = { "", "absent", "NOP", "nop ", "@", "../nop", "%s%n" };
	struct wqpool_type_info info;

	for (int i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_EQ(-ENOENT, lookup(self->fd, names[i], &info));
}

TEST_F(dev, lookup_of_the_longest_name)
{
	struct wqpool_type_info info = { .size = sizeof(info) };

	memset(info.name, 'x', sizeof(info.name) - 1);
	EXPECT_EQ(-ENOENT, command(self->fd, WQPOOL_IOC_LOOKUP, &info));
	memset(info.name, 'x', sizeof(info.name));
	EXPECT_EQ(-EINVAL, command(self->fd, WQPOOL_IOC_LOOKUP, &info));
}

TEST_F(dev, list_agrees_with_lookup)
{
	struct wqpool_type_info listed = { .size = sizeof(listed) }, found;
	__u32 count = 0, last = 0;
	int err;

	while (!(err = command(self->fd, WQPOOL_IOC_LIST, &listed))) {
		found = type_info(self->fd, listed.name);
		ASSERT_GT(listed.id, last);
		EXPECT_EQ(0, memcmp(&listed, &found, sizeof(found)));
		EXPECT_EQ(0, listed.features);
		EXPECT_STRNE("", listed.help);
		last = listed.id;
		count++;
	}
	EXPECT_EQ(-ENOENT, err);
	EXPECT_EQ(5, count);
}

TEST_F(dev, list_does_not_wrap)
{
	struct wqpool_type_info info = { .size = sizeof(info), .id = ~0U };

	EXPECT_EQ(-ENOENT, command(self->fd, WQPOOL_IOC_LIST, &info));
}

TEST_F(dev, cancel_of_all_with_a_tag)
{
	struct wqpool_cancel cancel = { sizeof(cancel), WQPOOL_CANCEL_ALL, .tag = 1 };

	EXPECT_EQ(-EINVAL, command(self->fd, WQPOOL_IOC_CANCEL, &cancel));
}

TEST_F(dev, limits_follow_the_settings)
{
	struct wqpool_limits limits;

	set_room(3, 7);
	set_number(PARAMETERS "user_requests", 11);
	set_number(PARAMETERS "user_bytes", 1LL << 33);
	limits = limits_of(self->fd);
	EXPECT_EQ(3, limits.capacity);
	EXPECT_EQ(10, limits.client_requests);
	EXPECT_EQ(11, limits.user_requests);
	EXPECT_EQ(1LL << 33, limits.user_bytes);
}

TEST_HARNESS_MAIN
