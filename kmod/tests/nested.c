// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tasks of a freezable pool that spend their lives waiting for tasks of
 * freezable pools, each in another way. A call that goes wrong warns.
 */
#include <linux/module.h>
#include <linux/wqpool.h>

#define CHILDREN 4

union child {
	struct wqpool_task task;
	struct wqpool_group_task gtask;
	struct wqpool_lane_task ltask;
	struct wqpool_sequence_task stask;
};

struct parent {
	struct wqpool_task task;
	void (*round)(struct parent *parent);
	union child children[CHILDREN];
};

static unsigned int flags;
module_param(flags, uint, 0444);
MODULE_PARM_DESC(flags, "More flags for both pools");

static struct wqpool *pool, *narrow;
static atomic_t children_owed;

static int child_task(struct wqpool_task *task)
{
	wqpool_msleep(10);
	atomic_dec(&children_owed);
	return 0;
}

/* Slowly, so that children are still to be queued when the freeze begins. */
static union child *next_child(struct parent *parent, int index)
{
	wqpool_msleep(10);
	atomic_inc(&children_owed);
	wqpool_task_init(&parent->children[index].task, child_task);
	return &parent->children[index];
}

static void wait_for_group(struct parent *parent)
{
	struct wqpool_group group;

	wqpool_group_init(&group, pool);
	for (int i = 0; i < CHILDREN; i++)
		WARN_ON(wqpool_group_submit(&group, &next_child(parent, i)->gtask));
	WARN_ON(wqpool_group_wait(&group));
}

static void wait_for_each(struct parent *parent)
{
	for (int i = 0; i < CHILDREN; i++) {
		WARN_ON(wqpool_submit(pool, &next_child(parent, i)->task));
		wqpool_wait(pool, &parent->children[i].task);
	}
}

static void fill_and_flush(struct parent *parent)
{
	for (int i = 0; i < CHILDREN; i++)
		WARN_ON(wqpool_submit(narrow, &next_child(parent, i)->task));
	wqpool_flush(narrow);
}

static void queue_in_lane(struct parent *parent, struct wqpool_lane *lane)
{
	wqpool_lane_init(lane, pool, 1);
	wqpool_lane_pause(lane);
	for (int i = 0; i < CHILDREN; i++)
		WARN_ON(wqpool_lane_submit(lane, &next_child(parent, i)->ltask));
	wqpool_lane_resume(lane);
}

static void flush_lane(struct parent *parent)
{
	struct wqpool_lane lane;

	queue_in_lane(parent, &lane);
	wqpool_lane_flush(&lane);
}

static void wait_for_last_of_lane(struct parent *parent)
{
	struct wqpool_lane lane;

	queue_in_lane(parent, &lane);
	wqpool_wait(pool, &parent->children[CHILDREN - 1].task);
	wqpool_lane_destroy(&lane);
}

static int run_in_sequence(struct wqpool_sequence_task *stask)
{
	return child_task(&stask->task);
}

static void check_result(struct wqpool_sequence_task *stask, int result)
{
	WARN_ON(result);
}

static void fill_and_flush_sequence(struct parent *parent)
{
	struct wqpool_sequence sequence;

	wqpool_sequence_init(&sequence, narrow, 1, check_result);
	for (int i = 0; i < CHILDREN; i++)
		WARN_ON(wqpool_sequence_submit(&sequence, &next_child(parent, i)->stask,
					       run_in_sequence));
	wqpool_sequence_flush(&sequence);
}

static int parent_task(struct wqpool_task *task)
{
	struct parent *parent = container_of(task, struct parent, task);

	parent->round(parent);
	wqpool_queue(pool, task);
	return 0;
}

static struct parent parents[] = {
	{ .round = wait_for_group }, { .round = wait_for_group }, { .round = wait_for_each },
	{ .round = fill_and_flush }, { .round = fill_and_flush }, { .round = flush_lane },
	{ .round = wait_for_last_of_lane }, { .round = fill_and_flush_sequence },
};

static int __init nested_init(void)
{
	struct wqpool_config config = { .flags = WQPOOL_FREEZABLE | flags };

	config.capacity = ARRAY_SIZE(parents) + 1;
	pool = wqpool_create(&config, "nested");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	config.capacity = 1;
	config.flags |= WQPOOL_NO_QUEUE;
	narrow = wqpool_create(&config, "narrow");
	if (IS_ERR(narrow)) {
		wqpool_destroy(pool);
		return PTR_ERR(narrow);
	}
	for (int i = 0; i < ARRAY_SIZE(parents); i++) {
		wqpool_task_init(&parents[i].task, parent_task);
		wqpool_queue(pool, &parents[i].task);
	}
	return 0;
}
module_init(nested_init);

static void __exit nested_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(parents); i++)
		wqpool_cancel_sync(pool, &parents[i].task);
	wqpool_destroy(pool);
	wqpool_destroy(narrow);
	WARN_ON(atomic_read(&children_owed));
}
module_exit(nested_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Freezable tasks that wait for each other, for the suspend tests");
