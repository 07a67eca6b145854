/* SPDX-License-Identifier: GPL-2.0-only */
/* Hooks for the tests. Only a build with WQPOOL_DEBUG has them. */
#ifndef WQPOOL_DEBUG_H
#define WQPOOL_DEBUG_H

#include <linux/wqpool.h>

#ifdef WQPOOL_DEBUG

/* Dawdle here at random, once in race_delay (a module parameter) calls. */
void wqpool_race_window(void);

/*
 * @hook runs before each thread creation, and may sleep or fail it with an
 * errno. NULL removes it; the call waits for hooks in progress.
 */
void wqpool_debug_set_spawn_hook(int (*hook)(struct wqpool *pool));
int wqpool_debug_spawn(struct wqpool *pool);

bool wqpool_debug_timer_armed(struct wqpool *pool);

#else

static inline void wqpool_race_window(void)
{
}

static inline int wqpool_debug_spawn(struct wqpool *pool)
{
	return 0;
}

#endif

#endif /* WQPOOL_DEBUG_H */
