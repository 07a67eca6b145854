/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A pool's queue: a doubly linked list that anyone may append to without a
 * lock. Every other operation needs the pool's lock.
 *
 * An llist would have to be reversed under that lock, and cannot give up an
 * entry from the middle. Here taking and cancelling are both O(1).
 *
 * The first task's ->pprev is not kept up, so that taking a task does not write
 * to the next, which another CPU will want.
 *
 * An append has two steps, fifo_append_begin() and fifo_append_end(). In
 * between, the list has a gap that the lock's holder may have to wait out, so
 * the appender keeps interrupts off and takes no lock.
 */
#ifndef WQPOOL_FIFO_H
#define WQPOOL_FIFO_H

#include <linux/cache.h>
#include <linux/processor.h>
#include <linux/wqpool.h>

#include "debug.h"

/* Each end shares a cache line with its own side of the pool. */
struct wqpool_fifo {
	struct wqpool_task *head;
	char gap[SMP_CACHE_BYTES - sizeof(void *)];
	struct wqpool_task **tail;	/* the last link */
};

static inline void fifo_init(struct wqpool_fifo *fifo)
{
	fifo->head = NULL;
	fifo->tail = &fifo->head;
}

/* An append counts from its first step. */
static inline bool fifo_empty(const struct wqpool_fifo *fifo)
{
	return !READ_ONCE(fifo->head) && READ_ONCE(fifo->tail) == &fifo->head;
}

/* Take the place at the end for the chain @first to @last. A full barrier. */
static inline struct wqpool_task **fifo_append_begin(struct wqpool_fifo *fifo,
						     struct wqpool_task *first,
						     struct wqpool_task *last)
{
	struct wqpool_task **link;

	lockdep_assert_irqs_disabled();
	last->next = NULL;
	link = xchg(&fifo->tail, &last->next);
	first->pprev = link;
	wqpool_race_window();
	return link;
}

/* After this the chain may have run and been freed. Returns true if it leads the queue. */
static inline bool fifo_append_end(struct wqpool_fifo *fifo, struct wqpool_task **link,
				   struct wqpool_task *first)
{
	/* Pairs with fifo_follow() and fifo_await(). */
	smp_store_release(link, first);
	return link == &fifo->head;
}

/* The task that @link leads to, or NULL if it is the last link. */
static inline struct wqpool_task *fifo_follow(struct wqpool_fifo *fifo, struct wqpool_task **link)
{
	struct wqpool_task *task;

	/* Pairs with fifo_append_end(). */
	while (!(task = smp_load_acquire(link)) && READ_ONCE(fifo->tail) != link)
		cpu_relax();
	return task;
}

/* The link that leads to @task, once its append has ended. */
static inline struct wqpool_task **fifo_await(struct wqpool_fifo *fifo, struct wqpool_task *task)
{
	/* Both pair with fifo_append_end(). */
	if (smp_load_acquire(&fifo->head) == task)
		return &fifo->head;
	smp_cond_load_acquire(task->pprev, VAL == task);
	return task->pprev;
}

/* Remove @task, to which @link leads. Removing the last task is a full barrier. */
static inline void fifo_remove(struct wqpool_fifo *fifo, struct wqpool_task **link,
			       struct wqpool_task *task)
{
	struct wqpool_task *next;

	while (!(next = fifo_follow(fifo, &task->next))) {
		/* Cleared first: once it is the last link, it belongs to the appenders. */
		WRITE_ONCE(*link, NULL);
		wqpool_race_window();
		if (cmpxchg(&fifo->tail, &task->next, link) == &task->next)
			return;
	}
	if (link != &fifo->head)
		next->pprev = link;
	WRITE_ONCE(*link, next);
}

/* Remove @task from anywhere in the queue. */
static inline void fifo_delete(struct wqpool_fifo *fifo, struct wqpool_task *task)
{
	fifo_remove(fifo, fifo_await(fifo, task), task);
}

/* Put @task where @link leads. */
static inline void fifo_insert_at(struct wqpool_fifo *fifo, struct wqpool_task **link,
				  struct wqpool_task *task)
{
	struct wqpool_task *next;

	task->pprev = link;
	do {
		next = fifo_follow(fifo, link);
		task->next = next;
	} while (!next && cmpxchg(&fifo->tail, link, &task->next) != link);
	if (next)
		next->pprev = &task->next;
	WRITE_ONCE(*link, task);
}

/* Put @task back, ahead of every task with a later ticket. */
static inline void fifo_insert(struct wqpool_fifo *fifo, struct wqpool_task *task)
{
	struct wqpool_task **link = &fifo->head;
	struct wqpool_task *next;

	while ((next = fifo_follow(fifo, link)) && next->ticket < task->ticket)
		link = &next->next;
	fifo_insert_at(fifo, link, task);
}

#endif /* WQPOOL_FIFO_H */
