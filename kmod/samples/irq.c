// SPDX-License-Identifier: GPL-2.0-only
/*
 * An interrupt-driven driver. Its "device" is an hrtimer that delivers a frame
 * each period. The interrupt handler hands each frame to a real-time pool, where
 * the slow part may sleep, and drops it if the workers have fallen behind.
 *
 * Watch it in /sys/kernel/wqpool/irq-sample/.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bitops.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/wqpool.h>

#include "compat.h"

#define PERIOD_MS	2
#define NR_WORKERS	2
#define BACKLOG		8
/* One more than the pool accepts, so that the handler always finds a free one. */
#define NR_FRAMES	(NR_WORKERS + BACKLOG + 1)

static unsigned int work_us = 500;
module_param(work_us, uint, 0644);
MODULE_PARM_DESC(work_us, "Time that each frame takes; above 4000, frames are dropped");

struct frame {
	struct wqpool_task task;
	ktime_t arrival;
};

static struct frame frames[NR_FRAMES];
static DECLARE_BITMAP(frames_in_use, NR_FRAMES);
static struct wqpool *pool;
static struct hrtimer device;
static unsigned long interrupts, dropped;
static atomic_long_t handled;

/* In a SCHED_FIFO worker. */
static int handle_frame(struct wqpool_task *task)
{
	struct frame *frame = container_of(task, struct frame, task);

	pr_debug("frame waited %lld us\n", ktime_us_delta(ktime_get(), frame->arrival));
	fsleep(READ_ONCE(work_us));
	atomic_long_inc(&handled);
	/* The pool has let go of the task, so the frame can be reused at once. */
	clear_bit_unlock(frame - frames, frames_in_use);
	return 0;
}

/* In hard-interrupt context, on PREEMPT_RT too. */
static enum hrtimer_restart handle_interrupt(struct hrtimer *timer)
{
	unsigned int index = 0;

	while (test_and_set_bit_lock(index, frames_in_use))
		index = (index + 1) % NR_FRAMES;
	frames[index].arrival = ktime_get();
	interrupts++;
	if (wqpool_try_submit(pool, &frames[index].task)) {
		dropped++;
		clear_bit_unlock(index, frames_in_use);
	}
	hrtimer_forward_now(timer, ms_to_ktime(PERIOD_MS));
	return HRTIMER_RESTART;
}

static int __init irq_sample_init(void)
{
	static const struct wqpool_config config = {
		.capacity = NR_WORKERS,
		.min_workers = NR_WORKERS,	/* no frame waits for a thread to be created */
		.queue_depth = BACKLOG,
		.fifo_priority = 50,
	};

	pool = wqpool_create(&config, "irq-sample");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	for (int i = 0; i < NR_FRAMES; i++)
		wqpool_task_init(&frames[i].task, handle_frame);
	hrtimer_setup(&device, handle_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&device, ms_to_ktime(PERIOD_MS), HRTIMER_MODE_REL_HARD);
	return 0;
}
module_init(irq_sample_init);

static void __exit irq_sample_exit(void)
{
	/* First the source of the tasks, then the pool, which finishes those it has. */
	hrtimer_cancel(&device);
	wqpool_destroy(pool);
	pr_info("%lu interrupts, %lu handled, %lu dropped\n", interrupts,
		atomic_long_read(&handled), dropped);
}
module_exit(irq_sample_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A sample of an interrupt-driven driver with a real-time wqpool");
