// SPDX-License-Identifier: GPL-2.0-only
/* The capacity and the depth of pools with a queue for each CPU. */
#include "cpus.h"
#include "pool/slots.h"

#define new_local_pool(test, ...) new_pool(test, .flags = WQPOOL_LOCAL, __VA_ARGS__)

static int fill_from(struct kunit *test, int cpu, struct wqpool *pool, int most)
{
	int accepted = 0;

	move_to(test, cpu);
	while (accepted < most && !op_try_submit(hold(new_probe(test, pool))))
		accepted++;
	return accepted;
}

static void pinned_limits_are_per_cpu(struct kunit *test)
{
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_pool(test, .flags = WQPOOL_PINNED, .capacity = 2, .queue_depth = 3,
			.min_workers = 1);
	EXPECT_STAT(test, pool, workers, num_online_cpus());
	KUNIT_EXPECT_EQ(test, fill_from(test, FIRST, pool, 99), 5);
	KUNIT_EXPECT_EQ(test, fill_from(test, LAST, pool, 99), 5);
	AWAIT_STAT(test, pool, busy, 4);
	settle();
	EXPECT_STAT(test, pool, queued, 6);
}

static void local_reserve_is_for_the_pool(struct kunit *test)
{
	EXPECT_STAT(test, new_local_pool(test, .capacity = 8, .min_workers = 1), workers, 1);
	EXPECT_STAT(test, new_local_pool(test, .capacity = 8, .min_workers = 5), workers, 5);
}

static void credit_is_called_in_before_a_refusal(struct kunit *test)
{
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 2, .queue_depth = 98);
	KUNIT_EXPECT_EQ(test, fill_from(test, FIRST, pool, 1), 1);
	KUNIT_EXPECT_EQ(test, fill_from(test, LAST, pool, 999), 99);
	KUNIT_EXPECT_EQ(test, fill_from(test, FIRST, pool, 999), 0);
}

static void overdraft_on_one_cpu_takes_the_credit_of_another(struct kunit *test)
{
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 1, .queue_depth = 99);
	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_EQ(test, fill_from(test, FIRST, pool, 1), 1);
		for (int i = 0; i < 110; i++)
			enqueue_on(test, LAST, hold(new_probe(test, pool)));
		KUNIT_EXPECT_EQ(test, fill_from(test, FIRST, pool, 999), 0);
		release_all(test);
		drain(test, pool);
	}
}

static void end_on_one_cpu_admits_a_sleeper_on_another(struct kunit *test)
{
	struct probe *held;
	struct call *call;

	need_two_cpus(test);
	held = occupy(test, new_pool(test, .capacity = 1, .flags = WQPOOL_LOCAL | WQPOOL_NO_QUEUE));
	call = sleeper(test, op_submit_on_last, new_probe(test, held->pool));
	release(held);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static void overdraft_on_one_cpu_does_not_starve_a_sleeper_on_another(struct kunit *test)
{
	struct probe *writer;
	struct wqpool *pool;
	struct call *call;

	need_two_cpus(test);
	/* With the mask, no task is queued on the sleeper's CPU. */
	pool = new_local_pool(test, .capacity = 2, .queue_depth = 4, .cpus = cpumask_of(FIRST));
	writer = new_probe(test, pool);
	for (int i = 0; i < 16; i++)
		enqueue(test, hold(with_body(new_probe(test, pool), op_queue_until, writer)));
	call = sleeper(test, op_submit_on_last, writer);
	release_all(test);
	KUNIT_EXPECT_EQ(test, result_of(test, call), 0);
}

static void capacity_is_for_all_cpus_together(struct kunit *test)
{
	struct wqpool *pool = new_local_pool(test, .capacity = 3);
	int cpu;

	for (int i = 0; i < 4; i++) {
		for_each_online_cpu(cpu)
			enqueue_on(test, cpu, hold(new_probe(test, pool)));
	}
	AWAIT_STAT(test, pool, busy, 3);
	settle();
	release_all(test);
	drain(test, pool);
	KUNIT_EXPECT_EQ(test, peak(test), 3);
}

static void unused_slots_are_called_in(struct kunit *test)
{
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 3, .idle_timeout_ms = HOUR_MS);
	for (int round = 0; round < 4; round++) {
		for (int i = 0; i < 3; i++)
			occupy_on(test, round % 2 ? LAST : FIRST, pool);
		release_all(test);
		drain(test, pool);
		AWAIT_STAT(test, pool, idle, STAT(pool, workers));
	}
}

/* The call-in meets a grant that is under way, and the shard then uses one slot of two. */
static void slots_beside_a_grant_come_back(struct kunit *test)
{
	struct wqpool_shard *shard;
	struct wqpool *pool;
	struct probe *p;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 2, .cpus = cpumask_of(FIRST));
	shard = pool->shards[FIRST];
	occupy_on(test, FIRST, pool);
	occupy_on(test, FIRST, pool);
	release_all(test);
	AWAIT(test, STAT(pool, idle) == STAT(pool, workers) && !hrtimer_active(&shard->tick));
	raw_spin_lock_irq(&shard->lock);
	shard->slot_granted = true;
	raw_spin_unlock_irq(&shard->lock);
	p = enqueue_on(test, LAST, new_probe(test, pool));
	/* If its own worker is slow to ask for a slot, a helper runs it first. */
	AWAIT(test, READ_ONCE(shard->budget->nr_want_slot) || runs(p));
	occupy_on(test, FIRST, pool);
	AWAIT(test, runs(p));
}

/* The waiting queue's tick has stopped by then, so nothing makes up for a lost wake-up. */
static void await_stopped_tick(struct kunit *test, struct wqpool *pool, int cpu)
{
	struct wqpool_shard *shard = pool->shards[cpu];

	AWAIT(test, READ_ONCE(shard->need) == NEED_ANY_WORKER && !hrtimer_active(&shard->tick));
}

static bool waits_for_first_slot(struct wqpool *pool)
{
	struct wqpool_budget *budget = pool->shards[0]->budget;
	bool waits;

	raw_spin_lock_irq(&budget->lock);
	waits = !list_empty(&budget->want_first_slot);
	raw_spin_unlock_irq(&budget->lock);
	return waits;
}

static void growth_reaches_a_cpu_that_waits_for_a_slot(struct kunit *test)
{
	struct wqpool *pool;
	struct probe *p;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 1);
	occupy_on(test, FIRST, pool);
	p = enqueue_on(test, LAST, new_probe(test, pool));
	await_stopped_tick(test, pool, LAST);
	AWAIT(test, waits_for_first_slot(pool));
	KUNIT_EXPECT_EQ(test, starts(p), 0);
	KUNIT_ASSERT_EQ(test, wqpool_resize(pool, 2), 0);
	KUNIT_EXPECT_FALSE(test, waits_for_first_slot(pool));
	AWAIT(test, runs(p));
}

static void slot_of_an_idle_worker_goes_back(struct kunit *test)
{
	struct probe *held, *p;
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 1);
	held = occupy_on(test, FIRST, pool);
	p = enqueue_on(test, LAST, new_probe(test, pool));
	await_stopped_tick(test, pool, LAST);
	release(held);
	AWAIT(test, runs(p));
	/* Had the slot stayed where it was, nobody would call it in for this one. */
	AWAIT_STAT(test, pool, idle, STAT(pool, workers));
	KUNIT_EXPECT_TRUE(test, list_empty(&pool->shards[0]->budget->want_first_slot));
}

static void shrink_binds_every_cpu(struct kunit *test)
{
	struct probe *first, *last, *late;
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 2);
	first = occupy_on(test, FIRST, pool);
	last = occupy_on(test, LAST, pool);
	KUNIT_ASSERT_EQ(test, wqpool_resize(pool, 1), 0);
	late = enqueue_on(test, FIRST, new_probe(test, pool));
	finish(test, first);
	settle();
	KUNIT_EXPECT_EQ(test, starts(late), 0);
	release(last);
	AWAIT(test, runs(late));
}

/* The result is how many of its runs in a row have kept another CPU from a slot. */
static long op_chain_and_count(struct probe *p)
{
	long *most = p->arg;
	long runs = list_empty(&p->pool->shards[0]->budget->want_first_slot) ? 0 : p->result + 1;

	*most = max(*most, runs);
	wqpool_queue_on(p->pool, FIRST, &p->task);
	return runs;
}

static void endless_chain_passes_its_slot_on(struct kunit *test)
{
	long *most = zalloc(test, sizeof(*most));
	struct probe *chain, *p;
	struct wqpool *pool;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 1);
	p = new_probe(test, pool);
	chain = enqueue(test, with_body(new_probe(test, pool), op_chain_and_count, most));
	/* A worker that is preempted passes its slot on too. */
	move_to(test, LAST);
	for (int round = 0; round < 5; round++) {
		int before = runs(chain);

		AWAIT(test, runs(chain) > before);
		/* If the host holds this CPU up, the chain's worker may come for the task. */
		AWAIT(test, op_queue(p) && op_wait(p) && p->cpu == LAST);
	}
	op_cancel_sync(chain);
	/* Its turn, and one as a visitor. */
	KUNIT_EXPECT_LE(test, *most, 2 * WQPOOL_TURN_RUNS + 2);
}

static void queue_behind_a_blocked_task_gets_turns(struct kunit *test)
{
	struct wqpool *pool;
	struct probe *p;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 2);
	occupy_on(test, LAST, pool);
	p = new_probe(test, pool);
	start(test, with_body(new_probe(test, pool), op_queue_until, p));
	enqueue_on(test, LAST, p);
	AWAIT(test, runs(p));
}

static long op_queue_on_second_until(struct probe *p)
{
	return runs(p->arg) || wqpool_queue_on(p->pool, 1, &p->task);
}

/* One starved queue is never empty, and the busy CPU must still get round to the other. */
static void starved_queues_take_turns(struct kunit *test)
{
	struct wqpool *pool;
	struct probe *p;

	if (num_online_cpus() < 3)
		kunit_skip(test, "needs three CPUs");
	move_to(test, FIRST);
	pool = new_local_pool(test, .capacity = 3);
	p = new_probe(test, pool);
	occupy_on(test, 1, pool);
	occupy_on(test, LAST, pool);
	start(test, with_body(new_probe(test, pool), op_queue_until, p));
	enqueue_on(test, 1, with_body(new_probe(test, pool), op_queue_on_second_until, p));
	AWAIT(test, READ_ONCE(pool->shards[1]->need) == NEED_ANY_WORKER);
	enqueue_on(test, LAST, p);
	AWAIT(test, runs(p));
}

static long op_submit_on_first(struct probe *p)
{
	set_cpus_allowed_ptr(current, cpumask_of(FIRST));
	return op_submit(p);
}

static long op_submit_timeout_on_last(struct probe *p)
{
	set_cpus_allowed_ptr(current, cpumask_of(LAST));
	return op_submit_timeout(p);
}

/* The close holds the budget's lock for all sleepers, so the last wakes to find it taken. */
static void sleeper_that_gives_up_too_late_is_refused_once(struct kunit *test)
{
	const int rounds = 5, sleepers = 32;
	struct wqpool *pool;
	struct call *last;

	need_two_cpus(test);
	pool = new_local_pool(test, .capacity = 1, .queue_depth = 1);
	enqueue(test, occupy(test, pool));
	for (int round = 1; round <= rounds; round++) {
		for (int i = 1; i < sleepers; i++)
			sleeper(test, op_submit_on_first, new_probe(test, pool));
		last = sleeper(test, op_submit_timeout_on_last, new_probe(test, pool));
		interrupt_call(last);
		wqpool_close(pool);
		KUNIT_EXPECT_LT(test, result_of(test, last), 0);
		EXPECT_STAT(test, pool, waiters, 0);
		EXPECT_STAT(test, pool, rejected, round * sleepers);
		wqpool_reopen(pool);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(starved_queues_take_turns),
	KUNIT_CASE(pinned_limits_are_per_cpu),
	KUNIT_CASE(local_reserve_is_for_the_pool),
	KUNIT_CASE(credit_is_called_in_before_a_refusal),
	KUNIT_CASE(overdraft_on_one_cpu_takes_the_credit_of_another),
	KUNIT_CASE(end_on_one_cpu_admits_a_sleeper_on_another),
	KUNIT_CASE(overdraft_on_one_cpu_does_not_starve_a_sleeper_on_another),
	KUNIT_CASE(capacity_is_for_all_cpus_together),
	KUNIT_CASE(unused_slots_are_called_in),
	KUNIT_CASE(slots_beside_a_grant_come_back),
	KUNIT_CASE(growth_reaches_a_cpu_that_waits_for_a_slot),
	KUNIT_CASE(slot_of_an_idle_worker_goes_back),
	KUNIT_CASE(shrink_binds_every_cpu),
	KUNIT_CASE(endless_chain_passes_its_slot_on),
	KUNIT_CASE(queue_behind_a_blocked_task_gets_turns),
	KUNIT_CASE(sleeper_that_gives_up_too_late_is_refused_once),
	{}
};

FIXTURE_SUITE("budget", cases);
MODULE_DESCRIPTION("Tests of the limits that a wqpool's CPUs share");
