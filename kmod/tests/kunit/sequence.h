/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes in a sequence. A probe's arg is its tape, which records the done callbacks. */
#ifndef WQPOOL_TEST_SEQUENCE_H
#define WQPOOL_TEST_SEQUENCE_H

#include "ops.h"

#define TAPE_LENGTH 16

struct tape {
	struct wqpool_sequence sequence;
	long (*on_done)(struct probe *p);
	atomic_t inside;
	bool overlapped;
	atomic_t count;
	struct probe *probes[TAPE_LENGTH];
	int results[TAPE_LENGTH];
};

static inline int delivered(struct tape *tape)
{
	return atomic_read_acquire(&tape->count);
}

static inline void record_done(struct wqpool_sequence_task *stask, int result)
{
	struct probe *p = container_of(stask, struct probe, stask);
	struct tape *tape = p->arg;
	int index = delivered(tape) % TAPE_LENGTH;

	if (atomic_inc_return(&tape->inside) != 1 || wqpool_current() != p->pool)
		tape->overlapped = true;
	tape->probes[index] = p;
	tape->results[index] = result;
	atomic_inc_return_release(&tape->count);
	if (tape->on_done)
		p->result = tape->on_done(p);
	atomic_dec(&tape->inside);
}

static inline struct tape *new_tape(struct kunit *test, struct wqpool *pool, unsigned int window)
{
	struct tape *tape = zalloc(test, sizeof(*tape));

	memset(&tape->sequence, 0x5a, sizeof(tape->sequence));
	wqpool_sequence_init(&tape->sequence, pool, window, record_done);
	return tape;
}

static inline struct wqpool_sequence *sequence_of(struct probe *p)
{
	return &((struct tape *)p->arg)->sequence;
}

static inline struct probe *new_frame(struct kunit *test, struct tape *tape)
{
	struct probe *p = with_body(new_probe(test, tape->sequence.pool), NULL, tape);

	/* It needs no set-up. */
	memset(&p->stask, 0x5a, sizeof(p->stask));
	return p;
}

static inline int run_frame(struct wqpool_sequence_task *stask)
{
	return probe_run(&stask->task);
}

static inline long op_sequence_submit(struct probe *p)
{
	return wqpool_sequence_submit(sequence_of(p), &p->stask, run_frame);
}

static inline long op_sequence_try_submit(struct probe *p)
{
	return wqpool_sequence_try_submit(sequence_of(p), &p->stask, run_frame);
}

static inline long op_sequence_flush(struct probe *p)
{
	wqpool_sequence_flush(sequence_of(p));
	return delivered(p->arg);
}

static inline struct probe *send(struct kunit *test, struct probe *p)
{
	KUNIT_ASSERT_EQ(test, op_sequence_try_submit(p), 0);
	return p;
}

static inline void expect_delivery(struct kunit *test, int index, struct probe *p, int result)
{
	struct tape *tape = p->arg;

	KUNIT_EXPECT_PTR_EQ_MSG(test, tape->probes[index], p, "delivery %d", index);
	KUNIT_EXPECT_EQ_MSG(test, tape->results[index], result, "delivery %d", index);
	KUNIT_EXPECT_FALSE(test, tape->overlapped);
}

#endif /* WQPOOL_TEST_SEQUENCE_H */
