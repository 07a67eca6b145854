// SPDX-License-Identifier: GPL-2.0-only
/* Thread creation that fails or stalls. */
#include "cpus.h"
#include "pool/pool.h"

#ifndef WQPOOL_DEBUG
#define wqpool_debug_set_spawn_hook(hook) ((void)(hook))
#endif

#define WORKERS 4

static DECLARE_WAIT_QUEUE_HEAD(fault_changed);
static atomic_t attempts;
static int first_bad, last_bad;
static bool stalls;

static bool is_bad(int attempt)
{
	return attempt >= READ_ONCE(first_bad) && attempt <= READ_ONCE(last_bad);
}

static int faulty_spawn(struct wqpool *pool)
{
	int attempt = atomic_inc_return(&attempts);

	if (READ_ONCE(stalls))
		wait_event_idle(fault_changed, !is_bad(attempt));
	return is_bad(attempt) ? -ENOMEM : 0;
}

/* Counting from now and from 1, these attempts go wrong. */
static void spoil(int first, int last)
{
	atomic_set(&attempts, 0);
	WRITE_ONCE(first_bad, first);
	WRITE_ONCE(last_bad, last);
	wake_up_all(&fault_changed);
}

static void heal(void)
{
	spoil(0, 0);
}

static struct wqpool *new_timeless_pool(struct kunit *test, unsigned int flags)
{
	return new_pool(test, .capacity = WORKERS, .flags = flags,
			.idle_timeout_ms = WQPOOL_UNLIMITED, .stall_timeout_ms = WQPOOL_UNLIMITED);
}

static void create_unwinds_each_failure(struct kunit *test)
{
	static const struct wqpool_config config = { .capacity = WORKERS, .min_workers = WORKERS };

	for (int n = 1; n <= WORKERS; n++) {
		spoil(n, n);
		KUNIT_EXPECT_EQ(test, PTR_ERR(wqpool_create(&config, "kunit")), -ENOMEM);
	}
	heal();
	KUNIT_EXPECT_STREQ(test, wqpool_name(make_pool(test, &config)), "kunit");
}

static void each_failure_is_retried(struct kunit *test)
{
	for (int n = 1; n <= WORKERS; n++) {
		struct wqpool *pool = new_timeless_pool(test, 0);

		spoil(n, n);
		for (int i = 0; i < WORKERS; i++)
			enqueue(test, hold(new_probe(test, pool)));
		AWAIT_STAT(test, pool, busy, WORKERS);
		EXPECT_STAT(test, pool, spawned, WORKERS);
		EXPECT_STAT(test, pool, workers, WORKERS);
	}
}

static void large_pool_grows_to_its_backlog_and_no_further(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 200, .idle_timeout_ms = WQPOOL_UNLIMITED,
				       .stall_timeout_ms = WQPOOL_UNLIMITED);

	for (int i = 0; i < 70; i++)
		enqueue(test, hold(new_probe(test, pool)));
	AWAIT_STAT(test, pool, busy, 70);
	settle();
	EXPECT_STAT(test, pool, spawned, 70);
}

static void failure_among_several_spawns_is_retried(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 200, .idle_timeout_ms = WQPOOL_UNLIMITED,
				       .stall_timeout_ms = WQPOOL_UNLIMITED);
	struct wqpool_task *batch[3];

	/* A first submit gets the shard credit, so that the batch arrives whole. */
	KUNIT_ASSERT_EQ(test, op_submit(hold(new_probe(test, pool))), 0);
	/* With 16 running, it starts three at once. */
	for (int i = 1; i < 16; i++)
		occupy(test, pool);
	for (int i = 0; i < ARRAY_SIZE(batch); i++)
		batch[i] = &hold(new_probe(test, pool))->task;
	spoil(2, 2);
	KUNIT_EXPECT_EQ(test, wqpool_submit_batch(pool, batch, 3), 3);
	AWAIT_STAT(test, pool, busy, 19);
	EXPECT_STAT(test, pool, spawned, 19);
	KUNIT_EXPECT_EQ(test, atomic_read(&attempts), 4);
}

/* As a worker does while it lets the spawner have its CPU. The resize makes the pool look. */
static void feign_searchers(struct wqpool *pool, int change)
{
	struct wqpool_shard *shard = pool->shards[0];

	raw_spin_lock_irq(&shard->lock);
	WRITE_ONCE(shard->searching, shard->searching + change);
	raw_spin_unlock_irq(&shard->lock);
	wqpool_resize(pool, WORKERS);
}

static void searcher_accounts_for_one_task_only(struct kunit *test)
{
	struct wqpool *pool = new_single_pool(test, .capacity = WORKERS);
	struct probe *first = new_probe(test, pool), *second = new_probe(test, pool);

	feign_searchers(pool, 1);
	enqueue(test, first);
	feign_searchers(pool, 0);
	settle();
	EXPECT_STAT(test, pool, spawned, 0);
	enqueue(test, second);
	feign_searchers(pool, 0);
	KUNIT_EXPECT_TRUE(test, eventually(STAT(pool, spawned) == 1));
	feign_searchers(pool, -1);
}

static void existing_workers_carry_on(struct kunit *test)
{
	for (int n = 2; n <= WORKERS; n++) {
		struct wqpool *pool = new_timeless_pool(test, 0);

		spoil(n, INT_MAX);
		for (int i = 0; i < 10; i++)
			KUNIT_ASSERT_EQ(test, op_submit(hold(new_probe(test, pool))), 0);
		AWAIT(test, atomic_read(&attempts) >= n);
		AWAIT_STAT(test, pool, busy, n - 1);
		release_all(test);
		drain(test, pool);
		AWAIT_STAT(test, pool, idle, n - 1);
		finish(test, new_queued(test, pool));
		heal();
		destroy_pool(test->priv, pool);
	}
}

static void existing_workers_carry_on_past_a_stall(struct kunit *test)
{
	WRITE_ONCE(stalls, true);
	existing_workers_carry_on(test);
}

static void stall_does_not_hold_up_other_pools(struct kunit *test)
{
	struct probe *stuck;

	WRITE_ONCE(stalls, true);
	spoil(1, 1);
	stuck = new_queued(test, new_timeless_pool(test, 0));
	AWAIT(test, atomic_read(&attempts));
	finish(test, new_queued(test, new_timeless_pool(test, 0)));
	KUNIT_EXPECT_EQ(test, starts(stuck), 0);
}

/* The reaper is set for an hour when the worker that the shrink made surplus arrives. */
static void worker_that_arrives_after_a_shrink_is_reaped(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = 2, .idle_timeout_ms = HOUR_MS);
	struct probe *held = occupy(test, pool);

	WRITE_ONCE(stalls, true);
	spoil(1, INT_MAX);
	new_queued(test, pool);
	AWAIT(test, atomic_read(&attempts));
	release(held);
	AWAIT_STAT(test, pool, idle, 1);
	KUNIT_ASSERT_EQ(test, wqpool_resize(pool, 1), 0);
	heal();
	AWAIT_STAT(test, pool, reaped, 1);
	EXPECT_STAT(test, pool, workers, 1);
}

static void destroy_outlasts_failures(struct kunit *test)
{
	struct call *call;

	spoil(1, INT_MAX);
	call = blocked(test, op_destroy, new_queued(test, new_timeless_pool(test, 0)));
	AWAIT(test, atomic_read(&attempts) >= 3);
	heal();
	KUNIT_EXPECT_EQ(test, result_of(test, call), 1);
}

static void destroy_waits_for_a_stalled_spawn(struct kunit *test)
{
	struct call *call;
	struct probe *p;

	WRITE_ONCE(stalls, true);
	spoil(1, INT_MAX);
	p = new_queued(test, new_timeless_pool(test, 0));
	AWAIT(test, atomic_read(&attempts));
	KUNIT_EXPECT_TRUE(test, op_cancel(p));
	call = blocked(test, op_destroy, p);
	KUNIT_EXPECT_TRUE(test, still_blocked(call));
	heal();
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static void cancelling_the_last_task_ends_every_wait(struct kunit *test)
{
	struct call *flush, *drainer;
	struct probe *p;

	spoil(1, INT_MAX);
	p = new_queued(test, new_timeless_pool(test, 0));
	flush = blocked(test, op_flush, p);
	drainer = blocked(test, op_drain, p);
	KUNIT_EXPECT_TRUE(test, op_cancel(p));
	KUNIT_EXPECT_EQ(test, result_of(test, flush), 0);
	KUNIT_EXPECT_EQ(test, result_of(test, drainer), 0);
	KUNIT_EXPECT_EQ(test, op_destroy(p), 0);
}

static void reclaim_pool_needs_no_new_thread(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = WORKERS, .idle_timeout_ms = 1,
				       .flags = WQPOOL_MEM_RECLAIM);

	finish(test, new_queued(test, pool));
	AWAIT_STAT(test, pool, workers, nr_reserves());
	settle();
	spoil(1, INT_MAX);
	for (int i = 0; i < 10; i++)
		new_queued(test, pool);
	drain(test, pool);
	EXPECT_STAT(test, pool, completed, 11);
}

static void reserve_of_a_local_pool_serves_every_cpu(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = WORKERS,
				       .flags = WQPOOL_MEM_RECLAIM | WQPOOL_LOCAL);
	int cpu;

	WRITE_ONCE(stalls, true);
	spoil(1, INT_MAX);
	for_each_online_cpu(cpu)
		finish(test, enqueue_on(test, cpu, new_probe(test, pool)));
	EXPECT_STAT(test, pool, spawned, 1);
}

/* The helper lines up for the slot and is reaped, and then the slot is passed to its shard. */
static void slot_comes_back_from_a_shard_that_has_no_worker(struct kunit *test)
{
	struct probe *held, *p;
	struct wqpool *pool;

	if (num_online_cpus() != 2)
		kunit_skip(test, "needs exactly two CPUs");
	pool = new_pool(test, .capacity = 1, .idle_timeout_ms = 1,
			.flags = WQPOOL_MEM_RECLAIM | WQPOOL_LOCAL);
	held = occupy_on(test, FIRST, pool);
	p = enqueue_on(test, FIRST, new_probe(test, pool));
	AWAIT(test, READ_ONCE(pool->shards[LAST]->invited) && STAT(pool, reaped) &&
	      STAT(pool, workers) == 1);
	WRITE_ONCE(stalls, true);
	spoil(1, INT_MAX);
	release(held);
	AWAIT(test, runs(p));
}

static int count_index(unsigned long index, void *arg)
{
	atomic_inc(arg);
	return 0;
}

static void parallel_for_needs_no_worker(struct kunit *test)
{
	struct wqpool *pool = new_timeless_pool(test, 0);
	atomic_t calls = ATOMIC_INIT(0);

	spoil(1, INT_MAX);
	KUNIT_EXPECT_EQ(test, wqpool_parallel_for(pool, 50, count_index, &calls), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&calls), 50);
}

static int wait_for_newcomer(unsigned long index, void *newcomer)
{
	msleep(20);
	return starts(newcomer) ? -EINTR : 0;
}

static long op_long_loop(struct probe *p)
{
	return wqpool_parallel_for(p->pool, 5000, wait_for_newcomer, p->arg);
}

static void loop_gives_way_when_no_worker_can_be_added(struct kunit *test)
{
	struct wqpool *pool = new_pool(test, .capacity = WORKERS, .cpus = cpumask_of(FIRST));
	struct probe *newcomer = new_probe(test, pool);
	struct call *call;

	spoil(2, INT_MAX);
	call = in_thread(test, op_long_loop, with_body(new_probe(test, pool), NULL, newcomer));
	AWAIT_STAT(test, pool, busy, 1);
	finish(test, enqueue(test, newcomer));
	KUNIT_EXPECT_EQ(test, result_of(test, call), -EINTR);
}

static int spawn_init(struct kunit *test)
{
	if (!__is_defined(WQPOOL_DEBUG))
		kunit_skip(test, "needs a build with WQPOOL_DEBUG");
	WRITE_ONCE(stalls, false);
	wqpool_debug_set_spawn_hook(faulty_spawn);
	return fixture_init(test);
}

static void spawn_exit(struct kunit *test)
{
	heal();
	wqpool_debug_set_spawn_hook(NULL);
	fixture_exit(test);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(create_unwinds_each_failure),
	KUNIT_CASE(each_failure_is_retried),
	KUNIT_CASE(large_pool_grows_to_its_backlog_and_no_further),
	KUNIT_CASE(failure_among_several_spawns_is_retried),
	KUNIT_CASE(searcher_accounts_for_one_task_only),
	KUNIT_CASE(existing_workers_carry_on),
	KUNIT_CASE(existing_workers_carry_on_past_a_stall),
	KUNIT_CASE(stall_does_not_hold_up_other_pools),
	KUNIT_CASE(worker_that_arrives_after_a_shrink_is_reaped),
	KUNIT_CASE(destroy_outlasts_failures),
	KUNIT_CASE(destroy_waits_for_a_stalled_spawn),
	KUNIT_CASE(cancelling_the_last_task_ends_every_wait),
	KUNIT_CASE(reclaim_pool_needs_no_new_thread),
	KUNIT_CASE(reserve_of_a_local_pool_serves_every_cpu),
	KUNIT_CASE(slot_comes_back_from_a_shard_that_has_no_worker),
	KUNIT_CASE(parallel_for_needs_no_worker),
	KUNIT_CASE(loop_gives_way_when_no_worker_can_be_added),
	{}
};

/* As POOL_SUITE(), with the hook. */
static struct kunit_suite spawn_suite = {
	.name = "wqpool_spawn",
	.init = spawn_init,
	.exit = spawn_exit,
	.test_cases = cases,
};

kunit_test_suite(spawn_suite);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Tests of a wqpool that cannot create threads");
