/* SPDX-License-Identifier: GPL-2.0-only */
/* The sources use the newest kernel API. This file gives it to older kernels. */
#ifndef WQPOOL_COMPAT_H
#define WQPOOL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/lockdep.h>
#include <linux/sched/task.h>
#include <linux/timer.h>
#include <linux/version.h>
#include <linux/workqueue.h>

/* Macros throughout, so that a stable kernel's backport of the same name does no harm. */

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define timer_delete		del_timer
#define timer_delete_sync	del_timer_sync
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef lock_map_acquire_try
#define lock_map_acquire_try(map)	lock_acquire_exclusive(map, 0, 1, NULL, _THIS_IP_)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
static inline int compat_kthread_stop_put(struct task_struct *thread)
{
	int ret = kthread_stop(thread);

	put_task_struct(thread);
	return ret;
}

#define kthread_stop_put	compat_kthread_stop_put
#endif

/* The count's type changed in 6.7 and in stable kernels, and its helper went later. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
#define cred_usage_inc(cred)	get_new_cred(cred)
#else
#define cred_usage_inc(cred)	atomic_long_inc(&(cred)->usage)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 9, 0)
#define add_timer_global	add_timer
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void compat_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*fn)(struct hrtimer *),
					clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}

#define hrtimer_setup		compat_hrtimer_setup

static inline void compat_hrtimer_setup_on_stack(struct hrtimer *timer,
						 enum hrtimer_restart (*fn)(struct hrtimer *),
						 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init_on_stack(timer, clock, mode);
	timer->function = fn;
}

#define hrtimer_setup_on_stack	compat_hrtimer_setup_on_stack
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
#define kthread_run_worker	kthread_create_worker
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
#define timer_destroy_on_stack	destroy_timer_on_stack
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define WQ_PERCPU		0
#endif

#endif /* WQPOOL_COMPAT_H */
