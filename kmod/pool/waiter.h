/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread that waits for a pool. */
#ifndef WQPOOL_WAITER_H
#define WQPOOL_WAITER_H

#include "pool.h"

/* On the thread's stack. */
struct wqpool_waiter {
	struct task_struct *thread;
	atomic_t state;
	int result;
	struct wqpool *pool;		/* only an address once the wait has ended */
	struct wqpool_spin *spin;	/* NULL if it does not poll */
	bool pool_freezes;
	struct hlist_node node;		/* for the list that it waits on */
	struct list_head freeze_node;
	/* The task of @shard's queue that it needs, if any. NULL: it needs them all. */
	struct wqpool_task *(*awaited)(void *arg, struct wqpool_shard *shard);
	void *awaited_arg;
	/* For a wait that can be given up: ->give_up() unlinks it, under ->lock. */
	raw_spinlock_t *lock;
	void (*give_up)(struct wqpool_waiter *waiter);
};

/* waiter.c */
void wqpool_waiter_init(struct wqpool_waiter *waiter, struct wqpool *pool);
int wqpool_waiter_sleep(struct wqpool_waiter *waiter, int state, long timeout);
void wqpool_waiter_wake(struct wqpool_waiter *waiter, int result);
void wqpool_wake_all(struct hlist_head *waiters, int result);
void wqpool_move_waiters(struct hlist_head *from, struct hlist_head *to);

enum { WAITER_AWAKE, WAITER_ASLEEP, WAITER_DONE };

static inline bool wqpool_waiter_done(struct wqpool_waiter *waiter)
{
	/* Pairs with the xchg in wqpool_waiter_wake(). */
	return atomic_read_acquire(&waiter->state) == WAITER_DONE;
}

/* deadlock.c */
void wqpool_may_wait_for_fn(int (*fn)(struct wqpool_task *task));
void wqpool_may_wait_for_pool(struct wqpool *pool);
void wqpool_check_reclaim(struct wqpool *pool, bool backtrace);
bool wqpool_is_own_task(struct wqpool *pool, struct wqpool_task *task);

/* A lockdep class for each task function, with nothing stored in the task. */
#ifdef CONFIG_LOCKDEP
extern const char *const wqpool_task_class_name;

#define DEFINE_TASK_LOCKDEP_MAP(map, fn) \
	struct lockdep_map map = STATIC_LOCKDEP_MAP_INIT(wqpool_task_class_name, fn)
#else
#define DEFINE_TASK_LOCKDEP_MAP(map, fn) \
	int map __maybe_unused = sizeof(fn)
#endif

#endif /* WQPOOL_WAITER_H */
