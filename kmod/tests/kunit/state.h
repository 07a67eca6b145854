/* SPDX-License-Identifier: GPL-2.0-only */
/* A pool whose workers have state, and the ledger of that state, which is the pool's priv. */
#ifndef WQPOOL_TEST_STATE_H
#define WQPOOL_TEST_STATE_H

#include <linux/slab.h>

#include "ops.h"

struct ledger {
	atomic_t made, freed, failures;
	atomic_t successes_left;
	void *failure;		/* what worker_init returns when none is left */
};

static inline void *make_state(struct wqpool *pool, int node)
{
	struct ledger *ledger = wqpool_priv(pool);
	int *state;

	if (atomic_dec_if_positive(&ledger->successes_left) < 0) {
		atomic_inc(&ledger->failures);
		return ledger->failure;
	}
	state = kmalloc_node(sizeof(*state), GFP_KERNEL | __GFP_NOFAIL, node);
	*state = atomic_inc_return(&ledger->made);
	return state;
}

static inline void free_state(struct wqpool *pool, void *state)
{
	struct ledger *ledger = wqpool_priv(pool);

	kfree(state);
	atomic_inc(&ledger->freed);
}

static inline struct ledger *new_ledger(struct kunit *test, int successes)
{
	struct ledger *ledger = zalloc(test, sizeof(*ledger));

	atomic_set(&ledger->successes_left, successes);
	return ledger;
}

#define KEPT_IN(ledger) .worker_init = make_state, .worker_exit = free_state, .priv = (ledger)

static inline long op_read_state(struct probe *p)
{
	int *state = wqpool_worker_data();

	return state ? *state : 0;
}

#endif /* WQPOOL_TEST_STATE_H */
