// SPDX-License-Identifier: GPL-2.0-only
/* The torture test's operations, each checked against what the pool promises for it. */
#include <linux/sched.h>

#include "torture.h"

static struct round *const round = &torture_round;

/* A victim of a kind from @first to @last. */
static struct victim *pick(struct actor *actor, enum kind first, enum kind last)
{
	return &round->victims[first + roll(actor, last - first + 1)][roll(actor, NR_OF_A_KIND)];
}

/* For the calls that can find the pool by themselves. */
static struct wqpool *pool_or_null(struct actor *actor)
{
	return roll(actor, 2) ? round->pool : NULL;
}

static int submit_somehow(struct actor *actor, struct wqpool_task *task)
{
	bool may_refuse = round->config.max_waiters || (round->config.flags & WQPOOL_NONBLOCKING);
	int err;

	switch (actor->thread ? roll(actor, 3) : 0) {
	case 0:
		return may_be_refused(wqpool_try_submit(round->pool, task));
	case 1:
		err = wqpool_submit_timeout(round->pool, task, roll(actor, 2));
		break;
	default:
		err = wqpool_submit(round->pool, task);
		CHECK(err != -ETIMEDOUT);
	}
	CHECK(err != -EAGAIN || may_refuse);
	return err;
}

/* Returns what the run will see, or 0 if none is promised. */
static int submit_victim(struct actor *actor, struct victim *victim)
{
	int post = victim_post(victim);
	int err = submit_somehow(actor, &victim->dtask.task);

	CHECK(!err || err == -EALREADY || err == -EAGAIN || err == -ETIMEDOUT ||
	      err == -ESHUTDOWN || (err == -ECANCELED && victim->kind != STEADY));
	return victim_submitted(victim, post, err) ? post : 0;
}

static void op_submit(struct actor *actor)
{
	submit_victim(actor, pick(actor, STEADY, FICKLE));
}

static void op_chain(struct actor *actor)
{
	atomic_set(&pick(actor, STEADY, DELAYED)->chain, roll(actor, 5));
	op_submit(actor);
}

static void op_batch(struct actor *actor)
{
	unsigned int count = 1 + roll(actor, 4), accepted;
	struct victim *victims[4];
	int posts[4];

	for (int i = 0; i < count; i++) {
		victims[i] = pick(actor, STEADY, FICKLE);
		posts[i] = victim_post(victims[i]);
		actor->batch[i] = &victims[i]->dtask.task;
	}
	accepted = wqpool_submit_batch(round->pool, actor->batch, count);
	CHECK(accepted <= count);
	for (int i = 0; i < min(accepted, count); i++)
		victim_submitted(victims[i], posts[i], 0);
}

static void op_queue(struct actor *actor)
{
	struct victim *victim = pick(actor, STEADY, FICKLE);
	struct wqpool_task *task = &victim->dtask.task;
	int post = victim_post(victim);
	bool queued;

	switch (roll(actor, 3)) {
	case 0:
		queued = wqpool_queue(round->pool, task);
		break;
	case 1:
		queued = wqpool_queue_on(round->pool, roll_cpu(actor), task);
		break;
	default:
		queued = wqpool_queue_urgent(round->pool, task);
	}
	victim_submitted(victim, post, queued ? 0 : -EALREADY);
}

static void op_arm(struct actor *actor)
{
	struct victim *victim = pick(actor, DELAYED, DELAYED);

	if (!gate_enter(&victim->gate))
		return;
	if (wqpool_queue_delayed_on(round->pool, roll_cpu(actor), &victim->dtask, roll(actor, 3)))
		atomic_inc(&victim->owed);
	gate_leave(&victim->gate);
}

static void op_modify(struct actor *actor)
{
	struct victim *victim = pick(actor, DELAYED, DELAYED);

	if (!gate_shut(&victim->gate))
		return;
	if (!wqpool_mod_delayed(round->pool, &victim->dtask, roll(actor, 3)))
		atomic_inc(&victim->owed);
	gate_open(&victim->gate);
}

static void op_cancel(struct actor *actor)
{
	struct victim *victim = pick(actor, FICKLE, DELAYED);

	if (wqpool_cancel(pool_or_null(actor), &victim->dtask.task))
		atomic_dec(&victim->owed);
}

static void op_cancel_sync(struct actor *actor)
{
	struct victim *victim = pick(actor, FICKLE, DELAYED);

	if (!gate_enter(&victim->gate))
		return;
	if (wqpool_cancel_sync(pool_or_null(actor), &victim->dtask.task))
		atomic_dec(&victim->owed);
	gate_leave(&victim->gate);
}

static void op_disable(struct actor *actor)
{
	struct victim *victim = pick(actor, FICKLE, DELAYED);
	struct wqpool_task *task = &victim->dtask.task;
	bool sync = actor->thread && roll(actor, 2);

	if (!gate_enter(&victim->gate))
		return;
	if (sync ? wqpool_disable_sync(round->pool, task) : wqpool_disable(round->pool, task))
		atomic_dec(&victim->owed);
	CHECK(!sync || !atomic_read(&victim->inside));
	CHECK(wqpool_try_submit(round->pool, task) < 0);
	CHECK(!wqpool_pending(task));
	wqpool_enable(task);
	gate_leave(&victim->gate);
}

static void op_wait(struct actor *actor)
{
	struct victim *victim = pick(actor, STEADY, FICKLE);
	int post = submit_victim(actor, victim);

	wqpool_wait(pool_or_null(actor), &victim->dtask.task);
	CHECK(victim->kind != STEADY || atomic_read(&victim->seen) >= post);
}

static void op_flush_delayed(struct actor *actor)
{
	wqpool_flush_delayed(pool_or_null(actor), &pick(actor, DELAYED, DELAYED)->dtask);
}

static void op_flush(struct actor *actor)
{
	struct victim *victims = round->victims[STEADY];
	int promised[NR_OF_A_KIND];

	/* Pairs with victim_submitted(). */
	for (int i = 0; i < NR_OF_A_KIND; i++)
		promised[i] = atomic_read_acquire(&victims[i].promised);
	if (roll(actor, 2))
		wqpool_flush(round->pool);
	else if (wqpool_drain(round->pool, roll(actor, 2)))
		return;
	for (int i = 0; i < NR_OF_A_KIND; i++)
		CHECK(atomic_read(&victims[i].seen) >= promised[i]);
}

static void op_group(struct actor *actor)
{
	unsigned int count = 1 + roll(actor, 6), accepted = 0, runs = 0;
	bool cancel = !roll(actor, 3);
	int expected = cancel ? -ECANCELED : 0, err;
	struct wqpool_group group;

	wqpool_group_init(&group, round->pool);
	for (int i = 0; i < count; i++) {
		slot_init(&actor->slots[i], roll(actor, 8) ? 0 : -EIO, true);
		accepted += !wqpool_group_submit(&group, &actor->slots[i].gtask);
	}
	if (cancel)
		wqpool_group_cancel(&group);
	err = wqpool_group_wait(&group);

	for (int i = 0; i < count; i++) {
		CHECK(actor->slots[i].runs <= 1);
		runs += actor->slots[i].runs;
		if (actor->slots[i].runs && actor->slots[i].error)
			expected = -EIO;
	}
	CHECK(cancel ? runs <= accepted : runs == accepted);
	CHECK(err == expected);
}

static int visit(unsigned long index, void *arg)
{
	struct slot *slots = arg;

	slots[index].runs++;
	if (index % 8 == 0)
		schedule();
	return 0;
}

static void op_parallel_for(struct actor *actor)
{
	unsigned int count = roll(actor, 40);

	WRITE_ONCE(round->has_helpers, true);
	for (int i = 0; i <= count; i++)
		actor->slots[i].runs = 0;
	CHECK(!wqpool_parallel_for(round->pool, count, visit, actor->slots));
	for (int i = 0; i <= count; i++)
		CHECK(actor->slots[i].runs == (i < count));
}

/* Many empty tasks, for the volume that finds rare faults. */
static void op_flood(struct actor *actor)
{
	unsigned int count = 1 + roll(actor, FLOOD_TASKS), step = 1 << roll(actor, 9), sent = 0;

	for (int i = 0; i < count; i++) {
		slot_init(&actor->slots[i], 0, false);
		actor->batch[i] = &actor->slots[i].gtask.task;
	}
	while (sent < count && !wqpool_submit(round->pool, actor->batch[sent])) {
		sent++;
		sent += wqpool_submit_batch(round->pool, actor->batch + sent,
					    min(step - 1, count - sent));
	}
	wqpool_flush(round->pool);
	for (int i = 0; i < count; i++)
		CHECK(actor->slots[i].runs == (i < sent));
}

/* Tasks in a row, of which a few block, fail or post themselves again. */
static void op_post(struct actor *actor)
{
	unsigned int count = 1 + roll(actor, FLOOD_TASKS), chain = roll(actor, count);
	unsigned int reposts = roll(actor, 4), odds = 1 << roll(actor, 16);
	atomic_t unfinished = ATOMIC_INIT(count);
	struct slot *slots = actor->slots;
	int cpu = -1, last_cpu;

	for (int i = 0; i < count; i++) {
		slot_init(&slots[i], roll(actor, 64) ? 0 : -EIO, odds > 16 && !roll(actor, odds));
		slots[i].reposts = i == chain ? reposts : 0;
		slots[i].unfinished = &unfinished;
		last_cpu = cpu;
		cpu = get_cpu();
		if (cpu == last_cpu && i - 1 != chain && i != chain)
			slots[i].after = &slots[i - 1];
		wqpool_post(round->pool, &slots[i].gtask.task, run_posted_slot);
		put_cpu();
	}
	/* Each flush sees the chain on by one run at least. */
	for (int i = 0; i <= reposts; i++)
		wqpool_flush(round->pool);
	CHECK(!atomic_read_acquire(&unfinished));
	for (int i = 0; i < count; i++)
		CHECK(slots[i].runs == (i == chain ? reposts + 1 : 1));
}

static void op_migrate(struct actor *actor)
{
	set_cpus_allowed_ptr(current, roll(actor, 4) ? cpumask_of(roll_cpu(actor)) :
						       cpu_possible_mask);
}

static void op_resize(struct actor *actor)
{
	unsigned int capacity = 1 + roll(actor, MAX_CAPACITY);
	bool valid = capacity >= round->config.min_workers;

	if (round->config.flags & WQPOOL_ORDERED) {
		CHECK(wqpool_resize(round->pool, capacity) == -EPERM);
		return;
	}
	mutex_lock(&round->resize_mutex);
	if (valid) {
		WRITE_ONCE(round->highest_capacity, max(round->highest_capacity, capacity));
		round->capacity = capacity;
	}
	CHECK(wqpool_resize(round->pool, capacity) == (valid ? 0 : -EINVAL));
	mutex_unlock(&round->resize_mutex);
}

static void op_close(struct actor *actor)
{
	struct wqpool_task *task = &pick(actor, STEADY, DELAYED)->dtask.task;

	if (!gate_shut(&round->gate))
		return;
	wqpool_close(round->pool);
	CHECK(wqpool_try_submit(round->pool, task) == -ESHUTDOWN);
	/* Now only the pool's own tasks and timers add runs, and they come to an end. */
	if (roll(actor, 2))
		CHECK(!wqpool_drain(round->pool, PATIENCE));
	wqpool_reopen(round->pool);
	gate_open(&round->gate);
}

static void op_stats(struct actor *actor)
{
	u64 budgets = round->config.flags & WQPOOL_PINNED ? nr_cpu_ids : 1;
	u64 depth = round->config.queue_depth, highest;
	struct wqpool_stats stats;

	wqpool_get_stats(round->pool, &stats);
	highest = READ_ONCE(round->highest_capacity);
	CHECK(stats.busy <= budgets * highest);
	CHECK(stats.busy + stats.idle <= stats.workers);
	CHECK(stats.workers == stats.spawned - stats.reaped);
	CHECK(stats.submitted == stats.completed + stats.cancelled + stats.busy + stats.queued);
	CHECK(!round->keeps_depth || stats.busy + stats.queued <= budgets * (highest + depth));
	CHECK(!round->config.max_waiters || stats.waiters <= round->config.max_waiters);
}

static void op_pause(struct actor *actor)
{
	fsleep(roll(actor, 300));
}

#define SLEEPS		BIT(0)
#define QUEUES		BIT(1)	/* ignores the depth, and warns on a closed pool */
#define IN_FLOOD	BIT(2)

static const struct op {
	void (*run)(struct actor *actor);
	unsigned int flags;
} ops[] = {
	{ op_submit,		IN_FLOOD },
	{ op_chain },
	{ op_batch },
	{ op_cancel },
	{ op_disable },
	{ op_stats,		IN_FLOOD },
	{ op_queue,		QUEUES | IN_FLOOD },
	{ op_arm,		QUEUES },
	{ op_modify,		QUEUES },
	{ send_one_shot,	SLEEPS },
	{ op_cancel_sync,	SLEEPS },
	{ op_wait,		SLEEPS },
	{ op_flush,		SLEEPS },
	{ op_flush_delayed,	SLEEPS },
	{ op_group,		SLEEPS },
	{ op_parallel_for,	SLEEPS },
	{ op_resize,		SLEEPS | IN_FLOOD },
	{ op_close,		SLEEPS },
	{ op_pause,		SLEEPS },
	{ op_flood,		SLEEPS | IN_FLOOD },
	{ op_post,		SLEEPS | QUEUES | IN_FLOOD },
	{ send_one_shot_to_cpu,	SLEEPS | QUEUES },
	{ op_migrate,		SLEEPS | IN_FLOOD },
	{ op_ride },
	{ op_ride_anyway,	QUEUES },
	{ op_ride_in_a_row,	SLEEPS },
	{ op_disturb_lane },
	{ op_send_parcels,	QUEUES },
	{ op_disturb_sequence },
};

/* Leaving operations out lets the rest meet more often. Every actor keeps the first. */
void choose_ops(struct actor *actor, u32 dice, bool flood)
{
	unsigned int barred = (actor->thread ? 0 : SLEEPS) | (round->keeps_depth ? QUEUES : 0);

	actor->ops = BIT(0);
	for (int i = 0; i < ARRAY_SIZE(ops); i++) {
		bool wanted = flood ? ops[i].flags & IN_FLOOD : dice & BIT(i);

		if (wanted && !(ops[i].flags & barred))
			actor->ops |= BIT(i);
	}
}

void do_random_op(struct actor *actor)
{
	const struct op *op;

	do {
		op = &ops[roll(actor, ARRAY_SIZE(ops))];
	} while (!(actor->ops & BIT(op - ops)));

	if (!(op->flags & QUEUES)) {
		op->run(actor);
	} else if (gate_enter(&round->gate)) {
		op->run(actor);
		gate_leave(&round->gate);
	}
}
