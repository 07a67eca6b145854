// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading this module runs the torture test, and fails with EIO if the pool
 * broke a promise. The seed fixes the settings and the operations; their
 * interleaving is up to the machine.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "torture.h"

#define NR_THREADS	6
#define MAX_BURSTS	12
#define MAX_BURST_SHIFT	5
/* With more virtual CPUs than cores, each hand-over of a spinlock can take a time slice. */
#define OP_PATIENCE	(3 * PATIENCE)

enum { HARD_IRQ = NR_THREADS, TIMER, NR_ACTORS };

static unsigned long long seed = 1;
module_param(seed, ullong, 0444);
MODULE_PARM_DESC(seed, "Seed of every random choice");

static unsigned int seconds = 10;
module_param(seconds, uint, 0444);
MODULE_PARM_DESC(seconds, "How long to go on starting operations");

static bool flood;
module_param(flood, bool, 0444);
MODULE_PARM_DESC(flood, "Run as many tasks as possible, with fewer kinds of operation");

bool torture_hotplug;
module_param_named(hotplug, torture_hotplug, bool, 0444);
MODULE_PARM_DESC(hotplug, "CPUs come and go meanwhile, so pinned tasks may run elsewhere");

static unsigned long long tasks;
module_param(tasks, ullong, 0444);
MODULE_PARM_DESC(tasks, "Result: the runs that were checked");

struct round torture_round;
atomic_t torture_failures;

static struct round *const round = &torture_round;
static struct actor *actors;
static struct rnd_state director;
static struct completion cues[NR_THREADS];
static unsigned int burst_length;	/* 0 dismisses the threads */
static DECLARE_COMPLETION(actor_done);
static atomic_t ops_returned;		/* to the threads */
static unsigned long end_time;
static struct hrtimer hard_irq;
static struct timer_list timer;

static u32 choose(u32 sides)
{
	return prandom_u32_state(&director) % sides;
}

static bool time_remains(void)
{
	return time_before(jiffies, end_time);
}

static int act(void *arg)
{
	struct actor *actor = arg;

	for (;;) {
		/* Interruptible only so that a long wait is not taken for a hang. */
		if (wait_for_completion_interruptible(&cues[actor - actors]) || !burst_length)
			return 0;
		for (int i = 0; i < burst_length && time_remains(); i++) {
			do_random_op(actor);
			atomic_inc(&ops_returned);
			cond_resched();
		}
		complete(&actor_done);
	}
}

static enum hrtimer_restart act_in_hard_irq(struct hrtimer *hrtimer)
{
	do_random_op(&actors[HARD_IRQ]);
	hrtimer_set_expires(hrtimer, ktime_add_us(ktime_get(), 50 + roll(&actors[HARD_IRQ], 1000)));
	return HRTIMER_RESTART;
}

static void act_in_timer(struct timer_list *unused)
{
	for (int i = 0; i < 4; i++)
		do_random_op(&actors[TIMER]);
	mod_timer(&timer, jiffies + 1);
}

/* A burst may be slow. It hangs if no operation returns. */
static void wait_for_an_actor(void)
{
	int before = atomic_read(&ops_returned);

	while (!wait_for_completion_timeout(&actor_done, OP_PATIENCE)) {
		CHECK(atomic_read(&ops_returned) != before);
		before = atomic_read(&ops_returned);
	}
}

/* Short bursts matter most: only the last wake-up of each has nothing to cover for it. */
static void run_burst(void)
{
	unsigned int threads = 1 + choose(NR_THREADS);

	burst_length = 1 << (flood ? MAX_BURST_SHIFT : choose(MAX_BURST_SHIFT + 1));
	if (choose(2)) {
		hrtimer_start(&hard_irq, choose(100) * NSEC_PER_USEC, HRTIMER_MODE_REL_HARD);
		mod_timer(&timer, jiffies);
	}
	for (int i = 0; i < threads; i++)
		complete(&cues[i]);
	for (int i = 0; i < threads; i++)
		wait_for_an_actor();
	hrtimer_cancel(&hard_irq);
	timer_delete_sync(&timer);
}

/* After a destroy, a delayed task may be owed the run that it was armed for. */
static bool victims_are_paid(bool destroyed)
{
	for (int i = 0; i < NR_KINDS * NR_OF_A_KIND; i++) {
		struct victim *victim = &round->victims[i / NR_OF_A_KIND][i % NR_OF_A_KIND];
		unsigned int owed = atomic_read_acquire(&victim->owed);

		if (owed > (destroyed && victim->kind == DELAYED) ||
		    wqpool_pending(&victim->dtask.task))
			return false;
		if (victim->kind == STEADY &&
		    atomic_read(&victim->seen) < atomic_read(&victim->promised))
			return false;
	}
	return true;
}

static bool all_ran(bool destroyed)
{
	return !atomic_read_acquire(&round->one_shots) && victims_are_paid(destroyed) &&
	       !atomic_read_acquire(&round->rides_owed) && !atomic_read_acquire(&round->parcels);
}

static bool room_was_announced(void)
{
	return atomic_read(&round->room_calls) >= atomic_read(&round->room_owed);
}

static void keep_quiet(void)
{
	struct wqpool_stats stats;

	CHECK(eventually(all_ran(false) && room_was_announced()));
	CHECK(!wqpool_drain(round->pool, PATIENCE));
	CHECK(all_ran(false));
	wqpool_get_stats(round->pool, &stats);
	CHECK(round->has_helpers || stats.completed == atomic64_read(&round->runs));
	CHECK(!stats.waiters && !stats.closed && stats.capacity == round->capacity);

	WRITE_ONCE(round->highest_capacity, round->capacity);
	if (!choose(4))
		check_all_can_run_at_once();
	/* Long enough for workers with the shortest idle timeout to go. */
	if (!choose(8))
		fsleep(choose(3 * jiffies_to_usecs(1)));
}

static void choose_config(struct wqpool_config *config)
{
	static const unsigned int depths[] = { 0, 1, 4, 64, 1024, WQPOOL_UNLIMITED };
	static const unsigned int idle_times[] = { 1, 10, WQPOOL_UNLIMITED };
	static const unsigned int kinds[] = {
		0, 0, WQPOOL_ORDERED, WQPOOL_LOCAL, WQPOOL_LOCAL, WQPOOL_LOCAL, WQPOOL_PINNED,
	};
	unsigned int kind = kinds[choose(ARRAY_SIZE(kinds))];

	config->capacity = kind == WQPOOL_ORDERED ? 1 : 1 + choose(choose(2) ? 2 : MAX_CAPACITY);
	config->queue_depth = depths[flood ? 3 + choose(3) : choose(ARRAY_SIZE(depths))];
	config->min_workers = choose(4) ? 0 : choose(config->capacity + 1);
	config->idle_timeout_ms = idle_times[choose(ARRAY_SIZE(idle_times))];
	config->flags = prandom_u32_state(&director) &
			(WQPOOL_IDLE_FIFO | WQPOOL_NO_SPIN | WQPOOL_FREEZABLE);
	config->flags |= kind;
	if (!config->queue_depth)
		config->flags |= WQPOOL_NO_QUEUE;
	if (flood)
		return;
	add_callbacks(config, prandom_u32_state(&director));
	config->max_waiters = choose(4) ? 0 : 2;
	config->fifo_priority = !choose(8);
	if (!choose(8))
		config->flags |= WQPOOL_NONBLOCKING;
	if (!choose(4))
		config->flags |= WQPOOL_TIMING | WQPOOL_MEM_RECLAIM;
}

static void prepare_round(void)
{
	u32 dice = prandom_u32_state(&director);

	memset(round, 0, sizeof(*round));
	mutex_init(&round->resize_mutex);
	choose_config(&round->config);
	round->capacity = round->config.capacity;
	round->highest_capacity = round->capacity;
	round->keeps_depth = !choose(3);
	for (int i = 0; i < NR_KINDS * NR_OF_A_KIND; i++)
		victim_init(&round->victims[i / NR_OF_A_KIND][i % NR_OF_A_KIND], i / NR_OF_A_KIND);
	for (int i = 0; i < NR_ACTORS; i++) {
		prandom_seed_state(&actors[i].rng, prandom_u32_state(&director));
		choose_ops(&actors[i], dice, flood);
		atomic_set(&actors[i].last_run, actors[i].last_sent);
	}
}

static int run_round(void)
{
	prepare_round();
	round->pool = wqpool_create(&round->config, "torture");
	if (IS_ERR(round->pool))
		return PTR_ERR(round->pool);
	lanes_init();
	sequence_init(1 << choose(8));
	for (int i = choose(MAX_BURSTS); i && !atomic_read(&torture_failures); i--) {
		run_burst();
		keep_quiet();
	}
	/* No gap follows the last burst: the destroy meets its backlog, chains and timers. */
	run_burst();
	wqpool_destroy(round->pool);
	CHECK(all_ran(true) && !memchr_inv(round->running, 0, sizeof(round->running)));
	CHECK(room_was_announced() && !atomic_read(&round->states));
	tasks += atomic64_read(&round->runs);
	return atomic_read(&torture_failures) ? -EIO : 0;
}

static int start_threads(void)
{
	for (int i = 0; i < NR_THREADS; i++) {
		struct task_struct *thread;

		init_completion(&cues[i]);
		thread = kthread_run(act, &actors[i], "torture-actor/%d", i);
		if (IS_ERR(thread))
			return PTR_ERR(thread);
		actors[i].thread = get_task_struct(thread);
	}
	return 0;
}

static void stop_threads(void)
{
	burst_length = 0;
	for (int i = 0; i < NR_THREADS && actors[i].thread; i++) {
		complete(&cues[i]);
		kthread_stop_put(actors[i].thread);
	}
}

static int __init torture_init(void)
{
	unsigned int rounds = 0;
	int err;

	actors = kvcalloc(NR_ACTORS, sizeof(*actors), GFP_KERNEL);
	if (!actors)
		return -ENOMEM;
	end_time = jiffies + (unsigned long)seconds * HZ;
	prandom_seed_state(&director, seed);
	hrtimer_setup(&hard_irq, act_in_hard_irq, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	timer_setup(&timer, act_in_timer, 0);
	for (int i = 0; i < NR_ACTORS; i++)
		parcels_init(&actors[i]);

	for (err = start_threads(); !err && time_remains(); rounds++)
		err = fatal_signal_pending(current) ? -EINTR : run_round();
	stop_threads();
	for (int i = 0; i < NR_ACTORS; i++)
		parcels_exit(&actors[i]);
	kvfree(actors);
	pr_info("seed %llu: %llu tasks in %u rounds: %s\n", seed, tasks, rounds,
		err ? "FAILED" : "passed");
	return err;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
}
module_exit(torture_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Torture test of wqpool's pool");
