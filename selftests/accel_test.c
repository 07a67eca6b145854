// SPDX-License-Identifier: GPL-2.0-only
/* Types that belong to a device, through the sample accelerator. */
#include "fixture.h"

#define CARD0		"wqpool_accel.0"
#define CARD0_POOL	POOL "../accel@" CARD0 "/"
constexpr int LONGEST_MS = 10000;

FIXTURE(accel) {
	int fd;
	__u32 cards[2];
};

FIXTURE_SETUP(accel)
{
	self->fd = set_up_device();
	load_module("wqpool_accel");
	write_text(ACCEL_DRIVER "bind", CARD0);
	self->cards[0] = type_id(self->fd, "accel@" CARD0);
	self->cards[1] = type_id(self->fd, "accel@wqpool_accel.1");
}

FIXTURE_TEARDOWN_PARENT(accel)
{
	tear_down_device();
}

static void unbind(void)
{
	REQUIRE_EQ(write_text(ACCEL_DRIVER "unbind", CARD0), 0);
}

static void occupy_engines(int fd, __u32 card, __u32 count)
{
	submit(fd, REQUEST(card, .args = { LONGEST_MS }), count);
	WAIT_FOR(get_number(CARD0_POOL "busy") == 2);
}

TEST_F(accel, each_card_has_its_own_key)
{
	unsigned char in[] = { 0x0f }, out[1];

	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(1, run(self->fd, REQUEST(self->cards[i], BUFFER(in, in),
						   BUFFER(out, out))));
		EXPECT_EQ(0x0f ^ (0x5a + i), out[0]);
	}
}

TEST_F(accel, name_needs_its_device)
{
	struct wqpool_type_info info;

	EXPECT_EQ(WQPOOL_TYPE_OWN_POOL, type_info(self->fd, "accel@" CARD0).features);
	EXPECT_EQ(-ENOENT, lookup(self->fd, "accel", &info));
}

TEST_F(accel, permission_is_that_of_the_submitter)
{
	ASSERT_EQ(0, seteuid(NOBODY));
	EXPECT_EQ(-EPERM, run(self->fd, REQUEST(self->cards[0])));
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(0, run(self->fd, REQUEST(self->cards[0])));
}

TEST_F(accel, own_pool_caps_all_clients_and_holds_up_nothing_else)
{
	occupy_engines(open_client(0), self->cards[0], 2);
	submit(open_client(0), REQUEST(self->cards[0], .args = { LONGEST_MS }), 3);
	EXPECT_EQ(0, run(self->fd, REQUEST(self->cards[1])));
	EXPECT_EQ(0, run(self->fd, REQUEST(types.nop)));
	EXPECT_EQ(2, get_number(CARD0_POOL "busy"));
}

TEST_F(accel, cancel_reaches_the_own_pool)
{
	occupy_engines(self->fd, self->cards[0], 5);
	EXPECT_EQ(3, cancel_all(self->fd).removed);
	EXPECT_EQ(5, collect_each_once(self->fd, 5, -ECANCELED));
}

TEST_F(accel, unbind_cancels_the_running_and_fails_the_rest)
{
	struct wqpool_completion completions[6];
	struct wqpool_type_info info;
	int other = open_client(0);

	submit(other, HELD(), 1);
	occupy_engines(self->fd, self->cards[0], 6);
	unbind();
	EXPECT_EQ(6, fdinfo(self->fd, "ready"));
	collect_into(self->fd, completions, 6);
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(completions[i].tag < 2 ? -ECANCELED : -ENODEV, completions[i].result);

	EXPECT_EQ(-ENODEV, run(self->fd, REQUEST(self->cards[0])));
	EXPECT_EQ(-ENOENT, lookup(self->fd, "accel@" CARD0, &info));
	EXPECT_NE(0, access(CARD0_POOL, F_OK));
	EXPECT_EQ(0, run(other, REQUEST(self->cards[1], .tag = 1)));
}

TEST_F(accel, rebinding_gives_a_new_id)
{
	__u32 card;

	EXPECT_EQ(0, run(self->fd, REQUEST(self->cards[0])));
	unbind();
	ASSERT_EQ(0, write_text(ACCEL_DRIVER "bind", CARD0));
	card = type_id(self->fd, "accel@" CARD0);
	EXPECT_GT(card, self->cards[0]);
	EXPECT_EQ(0, run(self->fd, REQUEST(card)));
}

TEST_F(accel, rmmod_is_refused_under_load)
{
	occupy_engines(self->fd, self->cards[0], 4);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("wqpool_accel"));
	unbind();
	EXPECT_EQ(0, unload_module("wqpool_accel"));
	EXPECT_EQ(2, collect_each_once(self->fd, 4, -ENODEV));
}

constexpr int BATCH = 24;

static atomic_int clients_at_work;

/* Keeps the card busy until a whole batch finds it gone. */
static void *load_card(void *card)
{
	struct wqpool_request *requests = copies_of(REQUEST(*(__u32 *)card), BATCH);
	struct wqpool_completion completions[BATCH];
	int fd = open_client(0), gone = 0;

	for (int round = 0; gone < BATCH; round++) {
		struct wqpool_io io = io_of(requests, BATCH, completions, BATCH);
		__u32 tags = 0;

		requests[round % BATCH].args[0] = round % 2;
		REQUIRE_EQ(do_io(fd, &io), 0);
		clients_at_work += !round;
		gone = 0;
		for (int i = 0; i < BATCH; i++) {
			int result = completions[i].result;

			REQUIRE(!result || result == -ECANCELED || result == -ENODEV);
			gone += result == -ENODEV;
			tags |= 1 << completions[i].tag;
		}
		REQUIRE_EQ(tags, (1 << BATCH) - 1);
	}
	REQUIRE_EQ(fdinfo(fd, "unfinished") + fdinfo(fd, "ready"), 0);
	close(fd);
	free(requests);
	return nullptr;
}

TEST_F_TIMEOUT(accel, unbind_under_load_completes_each_request_once, LONG_CASE_SECONDS)
{
	pthread_t threads[3];

	seed_random(0);
	for (int round = 0; round < 8; round++) {
		__u32 card = type_id(self->fd, "accel@" CARD0);

		clients_at_work = 0;
		for (int i = 0; i < 3; i++)
			ASSERT_EQ(0, pthread_create(&threads[i], nullptr, load_card, &card));
		WAIT_FOR(clients_at_work == 3);
		usleep(below(10000));
		unbind();
		for (int i = 0; i < 3; i++)
			pthread_join(threads[i], nullptr);
		ASSERT_EQ(0, write_text(ACCEL_DRIVER "bind", CARD0));
	}
}

TEST_HARNESS_MAIN
