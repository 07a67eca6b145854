// SPDX-License-Identifier: GPL-2.0-only
/* The hooks of debug.h. */
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/srcu.h>

#include "pool.h"

#ifdef WQPOOL_DEBUG

#define MAX_DAWDLE_US 32

static unsigned int race_delay;
module_param(race_delay, uint, 0644);
MODULE_PARM_DESC(race_delay, "Dawdle once in this many race windows (0: never)");

static DEFINE_PER_CPU(u32, windows_seen);
static int (*spawn_hook)(struct wqpool *pool);
DEFINE_STATIC_SRCU(spawn_hook_srcu);

/* Not get_random_u32(), whose lock must not be taken under a raw one. */
void wqpool_race_window(void)
{
	unsigned int one_in = READ_ONCE(race_delay);
	u32 dice;

	if (!one_in)
		return;
	dice = hash_32(this_cpu_inc_return(windows_seen), 24);
	if (dice % one_in == 0)
		udelay(1 + dice / one_in % MAX_DAWDLE_US);
}

void wqpool_debug_set_spawn_hook(int (*hook)(struct wqpool *pool))
{
	/* Pairs with wqpool_debug_spawn(). */
	smp_store_release(&spawn_hook, hook);
	synchronize_srcu(&spawn_hook_srcu);
}
EXPORT_SYMBOL_GPL(wqpool_debug_set_spawn_hook);

int wqpool_debug_spawn(struct wqpool *pool)
{
	int index = srcu_read_lock(&spawn_hook_srcu);
	/* Pairs with wqpool_debug_set_spawn_hook(). */
	int (*hook)(struct wqpool *pool) = smp_load_acquire(&spawn_hook);
	int err = hook ? hook(pool) : 0;

	srcu_read_unlock(&spawn_hook_srcu, index);
	return err;
}

bool wqpool_debug_timer_armed(struct wqpool *pool)
{
	struct wqpool_shard *shard;

	wqpool_for_each_shard(shard, pool) {
		if (delayed_work_pending(&shard->spawn_work) || hrtimer_active(&shard->tick) ||
		    delayed_work_pending(&shard->reap_work) ||
		    delayed_work_pending(&shard->watch_work))
			return true;
	}
	return false;
}
EXPORT_SYMBOL_GPL(wqpool_debug_timer_armed);

#endif /* WQPOOL_DEBUG */
