// SPDX-License-Identifier: GPL-2.0-only
/* No ERR_PTR() may reach a test for NULL, such as the one in teardown(). */
#include <linux/errno.h>
#include <linux/wqpool.h>

static struct wqpool *first, *second;

void teardown(void)
{
	if (first)
		wqpool_flush(first);
}

int tested_at_once(void)
{
	first = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED,
	}, "first");
	if (unlikely(IS_ERR(first))) { /* out of memory */
		first = NULL;
		return -ENOMEM;
	}
	second = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED,
	}, "second");
	if (IS_ERR(second)) {
		second = NULL;
		wqpool_destroy(first);
		return -ENOMEM;
	}
	return 0;
}

int tested_together(void)
{
	first = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED,
	}, "first");
	if (IS_ERR(first))
		first = NULL;
	second = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED,
	}, "second");
	if (IS_ERR(second))
		second = NULL;
	return first && second ? 0 : -ENOMEM;
}

int tested_after_a_branch(bool wanted)
{
	if (wanted)
		first = wqpool_create(&(struct wqpool_config){
			.flags = WQPOOL_ORDERED,
		}, "first");
	if (IS_ERR_OR_NULL(first)) {
		first = NULL;
		return -ENODEV;
	}
	if (wanted) {
		second = wqpool_create(&(struct wqpool_config){
			.flags = WQPOOL_ORDERED,
		}, "second");
		if (IS_ERR(second))
			second = NULL;
	}
	return 0;
}

int local(void)
{
	struct wqpool *wq = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED,
	}, "local");

	if (IS_ERR(wq))
		return -ENOMEM;
	wqpool_destroy(wq);
	return 0;
}
