// SPDX-License-Identifier: GPL-2.0-only
/* Registering and unregistering types. The selftests run requests through them. */
#include <kunit/test.h>
#include <linux/device.h>
#include <linux/wqpool_type.h>

#define NR_CARDS 2

static int do_nothing(struct wqpool_call *call)
{
	return 0;
}

static const struct wqpool_type plain = { .name = "registry-test", .run = do_nothing };

static const struct wqpool_type pooled = {
	.name = "registry-test",
	.run = do_nothing,
	.pool = &(const struct wqpool_config){ .capacity = 3, .min_workers = 1 },
};

static struct device *card(struct kunit *test, unsigned int index)
{
	return ((struct device **)test->priv)[index];
}

/* What registering gives. It leaves nothing registered. */
static int try_register(const struct wqpool_type *type, struct device *dev)
{
	struct wqpool_registration *reg = wqpool_type_register(type, dev, NULL);

	wqpool_type_unregister(reg);
	return PTR_ERR_OR_ZERO(reg);
}

static int try_name(const char *name, struct device *dev)
{
	const struct wqpool_type type = { .name = name, .run = do_nothing };

	return try_register(&type, dev);
}

static void name_is_taken_until_unregistered(struct kunit *test)
{
	struct wqpool_registration *reg = wqpool_type_register(&plain, NULL, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, reg);
	KUNIT_EXPECT_EQ(test, try_register(&plain, NULL), -EEXIST);
	KUNIT_EXPECT_EQ(test, try_register(&pooled, NULL), -EEXIST);
	wqpool_type_unregister(reg);
	KUNIT_EXPECT_EQ(test, try_register(&plain, NULL), 0);
}

static void ids_are_never_reused(struct kunit *test)
{
	struct wqpool_registration *reg;
	unsigned int i;
	u32 last = 0;

	for (i = 0; i < 3; i++) {
		reg = wqpool_type_register(&plain, NULL, NULL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, reg);
		KUNIT_EXPECT_GT(test, wqpool_type_id(reg), last);
		last = wqpool_type_id(reg);
		wqpool_type_unregister(reg);
	}
}

static void bad_names_are_refused(struct kunit *test)
{
	static const char *const bad[] = { NULL, "", "a b", "a/b", "a@b", "@", "a\n", "\xe9" };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ_MSG(test, try_name(bad[i], NULL), -EINVAL, "name %u", i);
	KUNIT_EXPECT_EQ(test, try_name("Good_name-9", NULL), 0);
}

static void names_hold_63_bytes(struct kunit *test)
{
	char name[65] = {};

	memset(name, 'x', 64);
	KUNIT_EXPECT_EQ(test, try_name(name, NULL), -ENAMETOOLONG);
	name[63] = '\0';
	KUNIT_EXPECT_EQ(test, try_name(name, NULL), 0);
	KUNIT_EXPECT_EQ(test, try_name(name, card(test, 0)), -ENAMETOOLONG);
}

static void ignore_oops(struct wqpool *pool, struct wqpool_task *task)
{
}

static void bad_types_are_refused(struct kunit *test)
{
	const struct wqpool_config impossible = { .capacity = 1, .min_workers = 2 };
	const struct wqpool_config hooked = { .on_oops = ignore_oops };
	const struct wqpool_config local = { .flags = WQPOOL_LOCAL };
	const struct wqpool_type bad[] = {
		{ .name = plain.name },
		{ .name = plain.name, .run = do_nothing, .nr_args = WQPOOL_CALL_ARGS + 1 },
		{ .name = plain.name, .run = do_nothing, .pool = &impossible },
		{ .name = plain.name, .run = do_nothing, .pool = &hooked },
		{ .name = plain.name, .run = do_nothing, .pool = &local },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ_MSG(test, try_register(&bad[i], NULL), -EINVAL, "type %u", i);
	KUNIT_EXPECT_EQ(test, try_register(&plain, NULL), 0);
}

static void each_card_gets_a_name_and_a_pool(struct kunit *test)
{
	struct wqpool_registration *reg;
	struct wqpool_stats stats;
	char name[WQPOOL_NAME_LEN];
	unsigned int i;

	for (i = 0; i < NR_CARDS; i++) {
		reg = devm_wqpool_type_register(card(test, i), &pooled, NULL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, reg);

		snprintf(name, sizeof(name), "registry-test@wqpool-card%u", i);
		KUNIT_EXPECT_STREQ(test, wqpool_name(wqpool_type_pool(reg)), name);
		wqpool_get_stats(wqpool_type_pool(reg), &stats);
		KUNIT_EXPECT_EQ(test, stats.capacity, 3);
		KUNIT_EXPECT_EQ(test, stats.workers, 1);
	}
	KUNIT_EXPECT_EQ(test, try_register(&plain, NULL), 0);
}

static void devm_lasts_as_long_as_the_resources(struct kunit *test)
{
	struct device *dev = card(test, 0);
	void *group = devres_open_group(dev, NULL, GFP_KERNEL);
	struct wqpool_registration *reg = devm_wqpool_type_register(dev, &plain, NULL);

	KUNIT_ASSERT_NOT_NULL(test, group);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, reg);
	KUNIT_EXPECT_NULL(test, wqpool_type_pool(reg));
	KUNIT_EXPECT_EQ(test, PTR_ERR(devm_wqpool_type_register(dev, &plain, NULL)), -EEXIST);
	devres_release_group(dev, group);
	KUNIT_EXPECT_EQ(test, try_register(&plain, dev), 0);
}

static void an_array_registers_whole_or_not_at_all(struct kunit *test)
{
	const struct wqpool_type clashing[] = { plain, pooled };
	struct wqpool_registration *regs[ARRAY_SIZE(clashing)];
	int err = __wqpool_types_register(clashing, regs, ARRAY_SIZE(regs), THIS_MODULE);

	KUNIT_EXPECT_EQ(test, err, -EEXIST);
	KUNIT_EXPECT_EQ(test, try_register(&plain, NULL), 0);
}

static int plug_cards(struct kunit *test)
{
	static const char *const names[NR_CARDS] = { "wqpool-card0", "wqpool-card1" };
	struct device **cards = kunit_kcalloc(test, NR_CARDS, sizeof(*cards), GFP_KERNEL);
	unsigned int i;

	if (!cards)
		return -ENOMEM;
	test->priv = cards;
	for (i = 0; i < NR_CARDS; i++) {
		cards[i] = __root_device_register(names[i], NULL);
		if (IS_ERR(cards[i]))
			return PTR_ERR(cards[i]);
	}
	return 0;
}

static void unplug_cards(struct kunit *test)
{
	unsigned int i;

	for (i = 0; test->priv && i < NR_CARDS && !IS_ERR(card(test, i)); i++)
		root_device_unregister(card(test, i));
}

static struct kunit_case registry_cases[] = {
	KUNIT_CASE(name_is_taken_until_unregistered),
	KUNIT_CASE(ids_are_never_reused),
	KUNIT_CASE(bad_names_are_refused),
	KUNIT_CASE(names_hold_63_bytes),
	KUNIT_CASE(bad_types_are_refused),
	KUNIT_CASE(each_card_gets_a_name_and_a_pool),
	KUNIT_CASE(devm_lasts_as_long_as_the_resources),
	KUNIT_CASE(an_array_registers_whole_or_not_at_all),
	{}
};

static struct kunit_suite registry_suite = {
	.name = "wqpool-registry",
	.init = plug_cards,
	.exit = unplug_cards,
	.test_cases = registry_cases,
};

kunit_test_suite(registry_suite);

MODULE_DESCRIPTION("KUnit tests of the wqpool type registry");
MODULE_LICENSE("GPL");
