/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps by which a task is accepted. All need interrupts off, and none needs the lock. */
#ifndef WQPOOL_ACCEPT_H
#define WQPOOL_ACCEPT_H

#include "pool.h"
#include "trace.h"

/* A bound that every ticket is below. */
#define IGNORE_DEPTH U64_MAX

static __always_inline bool try_claim(struct wqpool_task *task)
{
	return atomic_long_cmpxchg(&task->state, PLACE_NONE, PLACE_CLAIMED) == PLACE_NONE;
}

static inline void unclaim(struct wqpool_task *task)
{
	/* Pairs with wqpool_settled_state(). */
	atomic_long_set_release(&task->state, PLACE_NONE);
}

/* Returns 0 with the claim held, -EALREADY or -ECANCELED. */
static inline int wqpool_claim(struct wqpool_task *task)
{
	long state;

	lockdep_assert_irqs_disabled();
	while (!try_claim(task)) {
		/*
		 * A run that is still pending must see the caller's stores.
		 * Pairs with the xchg in start_run().
		 */
		smp_mb();
		state = wqpool_settled_state(task);
		if (state != PLACE_NONE)
			return state_place(state) == PLACE_NONE ? -ECANCELED : -EALREADY;
	}
	return 0;
}

/* Take up to @want tickets below @until, unless closed. Returns how many, from *@first. */
static __always_inline unsigned int try_take_tickets(struct wqpool *pool, unsigned int want,
						     u64 until, u64 *first)
{
	s64 gate = atomic64_read(&pool->gate);
	unsigned int count;

	do {
		*first = (u64)gate / GATE_TICKET;
		if (unlikely((gate & GATE_CLOSED) || *first >= until))
			return 0;
		count = min_t(u64, want, until - *first);
		wqpool_race_window();
	} while (!atomic64_try_cmpxchg(&pool->gate, &gate, gate + count * GATE_TICKET));
	wqpool_race_window();
	return count;
}

/* Take @count tickets whether the pool is full or closed. Returns the first. */
static inline u64 wqpool_take_tickets(struct wqpool *pool, unsigned int count)
{
	return (u64)atomic64_fetch_add(count * GATE_TICKET, &pool->gate) / GATE_TICKET;
}

static __always_inline void wqpool_stamp(struct wqpool *pool, struct wqpool_task *task, u64 ticket)
{
	task->ticket = ticket;
	task->queued_ns = unlikely(READ_ONCE(pool->timing)) ? ktime_get_ns() : 0;
	trace_wqpool_submit(pool, task, task->fn);
}

/* From here a cancel can find the task, and waits for the append to end. */
static __always_inline void publish(struct wqpool *pool, struct wqpool_task *task, long flags)
{
	/* Pairs with wqpool_settled_state(). */
	atomic_long_set_release(&task->state, make_state(pool, PLACE_FIFO | flags));
	wqpool_race_window();
}

/* Append a stamped task. Returns true if it leads the queue. The caller kicks. */
static __always_inline bool wqpool_append(struct wqpool *pool, struct wqpool_task *task, long flags)
{
	struct wqpool_task **link = fifo_append_begin(&pool->fifo, task, task);

	publish(pool, task, flags);
	return fifo_append_end(&pool->fifo, link, task);
}

#endif /* WQPOOL_ACCEPT_H */
