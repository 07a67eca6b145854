/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sources use the newest kernel API. This file gives it to older kernels.
 * Vendors add and drop functions whatever the version number, so Kbuild looks in
 * the headers, and defines WQPOOL_HAVE_ and the name for each one that it finds.
 */
#ifndef WQPOOL_COMPAT_H
#define WQPOOL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/lockdep.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#ifndef WQPOOL_HAVE_timer_delete
#define timer_delete		del_timer
#endif

#ifndef WQPOOL_HAVE_timer_delete_sync
#define timer_delete_sync	del_timer_sync
#endif

#ifndef WQPOOL_HAVE_timer_destroy_on_stack
#define timer_destroy_on_stack	destroy_timer_on_stack
#endif

#ifndef WQPOOL_HAVE_add_timer_global
#define add_timer_global	add_timer
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef lock_map_acquire_try
#define lock_map_acquire_try(map)	lock_acquire_exclusive(map, 0, 1, NULL, _THIS_IP_)
#endif

#ifndef kmalloc_obj
#define kmalloc_obj(object, gfp)	kmalloc(sizeof(object), gfp)
#endif

#ifndef kzalloc_obj
#define kzalloc_obj(object, gfp)	kzalloc(sizeof(object), gfp)
#endif

#ifndef kthread_run_worker
#define kthread_run_worker	kthread_create_worker
#endif

#ifndef WQPOOL_HAVE_cpu_is_isolated
static inline bool cpu_is_isolated(int cpu)
{
	return false;
}
#endif

#ifndef WQPOOL_HAVE_WQ_PERCPU
#define WQ_PERCPU		0
#endif

#ifndef WQPOOL_HAVE_kthread_stop_put
static inline int kthread_stop_put(struct task_struct *thread)
{
	int ret = kthread_stop(thread);

	put_task_struct(thread);
	return ret;
}
#endif

/* The count's type changed before its helper went. */
#ifdef WQPOOL_HAVE_get_new_cred
#define cred_usage_inc(cred)	get_new_cred(cred)
#else
#define cred_usage_inc(cred)	atomic_long_inc(&(cred)->usage)
#endif

#ifndef WQPOOL_HAVE_hrtimer_setup
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#ifndef WQPOOL_HAVE_hrtimer_setup_on_stack
static inline void hrtimer_setup_on_stack(struct hrtimer *timer,
					  enum hrtimer_restart (*fn)(struct hrtimer *),
					  clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init_on_stack(timer, clock, mode);
	timer->function = fn;
}
#endif

#endif /* WQPOOL_COMPAT_H */
