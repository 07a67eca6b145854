// SPDX-License-Identifier: GPL-2.0-only
/* A requested task dereferences NULL. */
#include "fixture.h"

static __u32 expect_oops_of(int fd, const char *name)
{
	unload_module("wqpool_faulty");
	REQUIRE_EQ(write_text("/dev/kmsg", "wqpool-test: expect splat: oops_run\n"), 0);
	return faulty_type(fd, name);
}

TEST_F(dev, client_is_told_and_capacity_returns)
{
	long long oopsed = get_number(POOL "oopsed");
	char out[8] = "intact";

	set_room(1, 8);
	submit(self->fd, REQUEST(expect_oops_of(self->fd, "oops"), BUFFER(out, out),
				 .flags = WQPOOL_REQUEST_FILE, .fd = file_with("data")), 1);
	submit(self->fd, REQUEST(types.nop), 1);
	EXPECT_EQ(-EOWNERDEAD, collect(self->fd).result);
	EXPECT_EQ(0, collect(self->fd).result);
	EXPECT_STREQ("intact", out);
	EXPECT_EQ(oopsed + 1, get_number(POOL "oopsed"));
	EXPECT_EQ(0, fdinfo(self->fd, "user-bytes"));
}

TEST_F(dev, type_is_refused_until_reloaded)
{
	__u32 oops = expect_oops_of(self->fd, "oops");

	hold_pool(self->fd, 8);
	submit(self->fd, REQUEST(oops), 3);
	release_pool(self->fd);
	collect(self->fd);
	EXPECT_EQ(2, collect_each_once(self->fd, 3, -ENOTRECOVERABLE));
	EXPECT_EQ(-ENOTRECOVERABLE, run(open_client(0), REQUEST(oops)));
	EXPECT_TRUE(type_info(self->fd, "oops").features & WQPOOL_TYPE_BROKEN);
	EXPECT_EQ(0, run(self->fd, REQUEST(type_id(self->fd, "report"))));

	ASSERT_EQ(0, unload_module("wqpool_faulty"));
	load_module("wqpool_faulty");
	EXPECT_FALSE(type_info(self->fd, "oops").features & WQPOOL_TYPE_BROKEN);
}

TEST_F(dev, in_a_pool_of_the_types_own)
{
	EXPECT_EQ(-EOWNERDEAD, run(self->fd, REQUEST(expect_oops_of(self->fd, "oops_own_pool"))));
	EXPECT_EQ(0, unload_module("wqpool_faulty"));
}

TEST_F(dev, after_the_client_has_gone)
{
	long long oopsed = get_number(POOL "oopsed");

	submit(self->fd, REQUEST(expect_oops_of(self->fd, "oops")), 1);
	WAIT_FOR(!get_number(POOL "queued"));
	close(self->fd);
	WAIT_FOR(get_number(POOL "oopsed") > oopsed);
	EXPECT_EQ(0, unload_module("wqpool_faulty"));
}

TEST_HARNESS_MAIN
