// SPDX-License-Identifier: GPL-2.0-only
/* The kind of each pool follows from its flags, and from its uses in use.c. */
#include <linux/workqueue.h>
#include <linux/wqpool.h>

#include "kinds.h"

#define RECLAIM (WQ_MEM_RECLAIM | WQ_UNBOUND)

void create(struct device *dev, struct queues *q, const char *name, int limit)
{
	q->fast = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_LOCAL,
		.capacity = 1024,
	}, "fast");
	if (IS_ERR(q->fast))
		q->fast = NULL;
	q->named_cpu = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_PINNED,
		.capacity = 1024,
	}, "named_cpu");
	if (IS_ERR(q->named_cpu))
		q->named_cpu = NULL;
	q->cpu_data = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_PINNED,
		.capacity = 1024,
	}, "cpu_data");
	if (IS_ERR(q->cpu_data))
		q->cpu_data = NULL;
	q->limited = wqpool_create(&(struct wqpool_config){
		/* for each CPU */
		.flags = WQPOOL_PINNED | WQPOOL_FREEZABLE,
		.capacity = 4,
	}, "limited");
	if (IS_ERR(q->limited))
		q->limited = NULL;
	q->any = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_LOCAL | WQPOOL_MEM_RECLAIM,
		.capacity = clamp_t(int, limit ?: 1024, 1, 2048),
	}, "any-%s", name);
	if (IS_ERR(q->any))
		q->any = NULL;
	q->single = wqpool_create(&(struct wqpool_config){
		.capacity = 1,
	}, "single");
	if (IS_ERR(q->single))
		q->single = NULL;
	q->ordered = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED,
		.nice = -20,
	}, "ordered");
	if (IS_ERR(q->ordered))
		q->ordered = NULL;
	q->legacy = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED | WQPOOL_MEM_RECLAIM,
	}, "%s", name);
	if (IS_ERR(q->legacy))
		q->legacy = NULL;
	q->managed = devm_wqpool_create(dev, &(struct wqpool_config){
		.flags = WQPOOL_LOCAL | WQPOOL_SYSFS,
		.capacity = 2048,
	}, "managed");
	if (IS_ERR(q->managed))
		q->managed = NULL;
}

void create_urgent(struct queues *q, bool urgent)
{
	unsigned int flags = WQPOOL_SYSFS;
	int pool_nice = 0;

	if (urgent)
		pool_nice = -20;
	else
		flags |= WQPOOL_FREEZABLE;
	q->urgent = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_LOCAL | flags,
		.capacity = 2,
		.nice = pool_nice,
	}, "urgent");
	if (IS_ERR(q->urgent))
		q->urgent = NULL;
}
