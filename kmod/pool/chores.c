// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a shard's three work items are due: spawning, reaping and the watchdog.
 * manager.c and watchdog.c do the work. The decisions need the shard's lock.
 * A pool has one more, for on_room.
 */
#include "wake.h"

#define SPAWN_RETRY_DELAY	msecs_to_jiffies(20)
#define WATCH_PERIOD		(HZ / 4)
/* Many running tasks foretell more, so a shard may grow by this part of them at once. */
#define GROWTH_DIVISOR		8
#define WQ_FLAGS		(WQ_UNBOUND | WQ_HIGHPRI)

/* For all but spawning. Its rescuer works even while no thread can be created. */
static struct workqueue_struct *manager_wq;
/* Apart, so that stalled spawns occupy neither that rescuer nor that workqueue. */
static struct workqueue_struct *spawn_wq;

/* Called with the first worker, because the rescuer is a thread and an unused module has none. */
int wqpool_create_manager_wq(void)
{
	static DEFINE_MUTEX(mutex);
	static bool created;
	int err;

	/* Skip the mutex, under which 6.1 takes the CPU hotplug lock. */
	if (smp_load_acquire(&created))
		return 0;
	mutex_lock(&mutex);
	if (!manager_wq)
		manager_wq = alloc_workqueue("wqpool", WQ_FLAGS | WQ_MEM_RECLAIM, WQ_MAX_ACTIVE);
	err = manager_wq ? 0 : -ENOMEM;
	/* Pairs with the acquire above. */
	smp_store_release(&created, !err);
	mutex_unlock(&mutex);
	return err;
}

static unsigned int capacity(struct wqpool_shard *shard)
{
	return READ_ONCE(shard->pool->limits.capacity);
}

/* Once a CPU has used the default pool, that must run there as surely as a workqueue does. */
static unsigned int workers_to_keep(struct wqpool_shard *shard)
{
	return shard->reserve ?: shard->totals.spawned && shard->pool->is_default;
}

/* Stranded workers are replaced, but only once over: their replacements may fare no better. */
static unsigned int usable_workers(struct wqpool_shard *shard)
{
	return wqpool_nr_workers(shard) - min(shard->nr_stranded, capacity(shard));
}

/*
 * How many workers to start now. One that is awake accounts for one task only:
 * it may be the one that asked, paused to let us run, and would ask with each task.
 */
unsigned int wqpool_workers_wanted(struct wqpool_shard *shard)
{
	unsigned int workers = usable_workers(shard);
	u64 useful;

	if (shard->stopping)
		return 0;
	if (workers < workers_to_keep(shard))
		return 1;
	if (shard->nr_idle || !(shard->queued || shard->invited) || !wqpool_may_start(shard))
		return 0;
	/* One worker is enough for one CPU, unless tasks block. */
	if (shard->per_cpu && !shard->wary_runs && (!shard->wake_owed || shard->searching))
		return 0;
	useful = wqpool_unfinished(shard) - shard->busy + shard->running + shard->invited;
	useful = min_t(u64, useful, capacity(shard));
	if (useful <= workers)
		return 0;
	return min_t(u64, useful - workers, shard->running / GROWTH_DIVISOR + 1);
}

void wqpool_request_spawn(struct wqpool_shard *shard)
{
	if (shard->spawning || !wqpool_workers_wanted(shard))
		return;
	shard->spawning = true;
	queue_delayed_work(spawn_wq, &shard->spawn_work, 0);
}

/* For the spawner, which needs no lock: shard->spawning is still set. */
void wqpool_retry_spawn(struct wqpool_shard *shard)
{
	queue_delayed_work(spawn_wq, &shard->spawn_work, SPAWN_RETRY_DELAY);
}

/* Jiffies until the oldest idle worker is due to go, or -1 for never. */
long wqpool_reap_delay(struct wqpool_shard *shard)
{
	unsigned int timeout_ms = READ_ONCE(shard->pool->limits.idle_timeout_ms);
	unsigned int workers = usable_workers(shard);
	struct wqpool_worker *oldest;

	if (shard->stopping || !shard->nr_idle || workers <= workers_to_keep(shard))
		return -1;
	if (workers > capacity(shard))
		return 0;
	if (timeout_ms == WQPOOL_UNLIMITED)
		return -1;
	oldest = list_last_entry(&shard->idle, struct wqpool_worker, idle_node);
	/* One more, as the first jiffy was only part of one. */
	return max_t(long, oldest->since + msecs_to_jiffies(timeout_ms) + 1 - jiffies, 0);
}

void wqpool_schedule_reap(struct wqpool_shard *shard)
{
	long delay = wqpool_reap_delay(shard);

	shard->reaping = delay >= 0;
	if (shard->reaping)
		mod_delayed_work(manager_wq, &shard->reap_work, delay);
}

/* A worker has gone idle. An armed timer is early enough, unless the worker is surplus. */
void wqpool_request_reap(struct wqpool_shard *shard)
{
	if (!shard->reaping || usable_workers(shard) > capacity(shard))
		wqpool_schedule_reap(shard);
}

void wqpool_start_watching(struct wqpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (shard->watching || shard->stopping)
		return;
	shard->watching = true;
	queue_delayed_work(manager_wq, &shard->watch_work, WATCH_PERIOD);
}

/* Have on_room called, if the pool has one. Any context. */
void wqpool_announce_room(struct wqpool *pool)
{
	if (pool->on_room)
		queue_work(manager_wq, &pool->room_work);
}

int wqpool_chores_init(void)
{
	spawn_wq = alloc_workqueue("wqpool-spawn", WQ_FLAGS, WQ_MAX_ACTIVE);
	return spawn_wq ? 0 : -ENOMEM;
}

void wqpool_chores_exit(void)
{
	if (manager_wq)
		destroy_workqueue(manager_wq);
	destroy_workqueue(spawn_wq);
}
