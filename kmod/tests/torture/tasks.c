// SPDX-License-Identifier: GPL-2.0-only
/* The torture test's tasks, and what they check as they run. */
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "pool/pool.h"
#include "torture.h"

static struct round *const round = &torture_round;

/* Not by the CPU that it is on, which may be another while its own is offline. */
static atomic_t *running_count(void)
{
	struct wqpool_worker *worker = kthread_data(current);

	return &round->running[round->config.flags & WQPOOL_PINNED ? worker->shard->cpu : 0];
}

void begin_run(void)
{
	int running = atomic_inc_return(running_count());
	atomic_t *in_use = wqpool_worker_data();

	CHECK(round->config.worker_init ? in_use && atomic_inc_return(in_use) == 1 : !in_use);
	CHECK(running <= READ_ONCE(round->highest_capacity));
	CHECK(wqpool_current() == round->pool);
}

void end_run(void)
{
	atomic_t *in_use = wqpool_worker_data();

	if (in_use)
		atomic_dec(in_use);
	atomic64_inc(&round->runs);
	atomic_dec_return_release(running_count());
}

static u32 task_dice(void)
{
	return hash_64(atomic64_read(&round->runs), 16);
}

void dawdle(void)
{
	u32 dice = task_dice();

	if (dice % 8 == 0)
		wqpool_usleep(dice % 500);
	else if (dice % 8 == 1)
		udelay(dice % 50);
	else if (dice % 8 == 2)
		schedule();
}

static void *make_state(struct wqpool *pool, int node)
{
	atomic_t *in_use = kzalloc_node(sizeof(*in_use), GFP_KERNEL, node);

	if (in_use)
		atomic_inc(&round->states);
	return in_use;
}

static void free_state(struct wqpool *pool, void *in_use)
{
	CHECK(!atomic_read(in_use));
	kfree(in_use);
	atomic_dec(&round->states);
}

static void count_room(struct wqpool *pool)
{
	atomic_inc(&round->room_calls);
}

void add_callbacks(struct wqpool_config *config, u32 dice)
{
	if (dice & 1) {
		config->worker_init = make_state;
		config->worker_exit = free_state;
	}
	if (dice & 2)
		config->on_room = count_room;
}

/* Returns @err. */
int expect_room(int calls_before, int err)
{
	if (err == -EAGAIN && round->config.on_room)
		atomic_set(&round->room_owed, calls_before + 1);
	return err;
}

int victim_post(struct victim *victim)
{
	return atomic_inc_return_relaxed(&victim->posted);
}

/* Account for a submit. Returns true if a run will see @post, unless it is cancelled. */
bool victim_submitted(struct victim *victim, int post, int err)
{
	if (!err)
		atomic_inc(&victim->owed);
	if (err && err != -EALREADY)
		return false;
	/* Pairs with op_flush(). */
	atomic_set_release(&victim->promised, post);
	return true;
}

/* A pool's own tasks may queue on it even while it is closed. */
static void requeue(struct victim *victim)
{
	struct wqpool_task *task = &victim->dtask.task;
	int post = victim_post(victim);

	if (round->keeps_depth)
		victim_submitted(victim, post, wqpool_submit(round->pool, task));
	else if (wqpool_queue_delayed(round->pool, &victim->dtask,
				      victim->kind == DELAYED ? task_dice() % 2 : 0))
		victim_submitted(victim, post, 0);
}

static int run_victim(struct wqpool_task *task)
{
	struct victim *victim = container_of(task, struct victim, dtask.task);
	int posted = atomic_read(&victim->posted);

	begin_run();
	CHECK(atomic_inc_return(&victim->inside) == 1);
	if (atomic_dec_if_positive(&victim->chain) >= 0 && gate_enter(&victim->gate)) {
		requeue(victim);
		gate_leave(&victim->gate);
	}
	dawdle();
	CHECK(victim->kind != STEADY || !wqpool_cancelled());
	atomic_set(&victim->seen, posted);
	atomic_dec(&victim->inside);
	end_run();
	atomic_dec_return_release(&victim->owed);
	return 0;
}

void victim_init(struct victim *victim, enum kind kind)
{
	*victim = (struct victim){ .kind = kind };
	wqpool_delayed_init(&victim->dtask, run_victim);
}

static int run_slot(struct wqpool_task *task)
{
	struct slot *slot = container_of(task, struct slot, gtask.task);

	begin_run();
	if (slot->dawdles)
		dawdle();
	CHECK(!slot->after || READ_ONCE(round->highest_capacity) > 1 || slot->after->runs);
	slot->runs++;
	end_run();
	return slot->error;
}

int run_posted_slot(struct wqpool_task *task)
{
	struct slot *slot = container_of(task, struct slot, gtask.task);
	int error = run_slot(task);

	CHECK(wqpool_current_task() == task);
	if (!slot->reposts--)
		atomic_dec_return_release(slot->unfinished);
	else
		wqpool_post(round->pool, task, run_posted_slot);
	return error;
}

void slot_init(struct slot *slot, int error, bool dawdles)
{
	wqpool_task_init(&slot->gtask.task, run_slot);
	slot->runs = 0;
	slot->error = error;
	slot->dawdles = dawdles;
	slot->reposts = 0;
	slot->after = NULL;
}

struct one_shot {
	struct wqpool_task task;
	struct actor *sender;
	unsigned int number;
	int cpu;	/* where it must run, or -1 */
};

static int run_one_shot(struct wqpool_task *task)
{
	struct one_shot *shot = container_of(task, struct one_shot, task);
	int previous = atomic_xchg(&shot->sender->last_run, shot->number);

	begin_run();
	CHECK((int)(shot->number - previous) > 0 || READ_ONCE(round->highest_capacity) > 1 ||
	      is_per_cpu(round));
	CHECK(shot->cpu < 0 || shot->cpu == raw_smp_processor_id());
	kfree(shot);
	dawdle();
	end_run();
	atomic_dec_return_release(&round->one_shots);
	return 0;
}

static struct one_shot *new_one_shot(struct actor *actor)
{
	struct one_shot *shot = kmalloc(sizeof(*shot), GFP_KERNEL);

	if (!shot)
		return NULL;
	wqpool_task_init(&shot->task, run_one_shot);
	shot->sender = actor;
	shot->number = ++actor->last_sent;
	shot->cpu = -1;
	return shot;
}

void send_one_shot(struct actor *actor)
{
	struct one_shot *shot = new_one_shot(actor);

	if (!shot)
		return;
	if (wqpool_submit(round->pool, &shot->task))
		kfree(shot);
	else
		atomic_inc(&round->one_shots);
}

void send_one_shot_to_cpu(struct actor *actor)
{
	struct one_shot *shot = new_one_shot(actor);
	int cpu = roll_cpu(actor);

	if (!shot)
		return;
	if ((round->config.flags & WQPOOL_PINNED) && !torture_hotplug && cpu_online(cpu))
		shot->cpu = cpu;
	atomic_inc(&round->one_shots);
	CHECK(wqpool_queue_on(round->pool, cpu, &shot->task));
}

static atomic_t absent;

static int meet(struct wqpool_task *task)
{
	begin_run();
	atomic_dec(&absent);
	CHECK(eventually(!atomic_read(&absent)));
	end_run();
	return 0;
}

/* Tasks that sleep until all have started: nothing but the pool's own wake-ups can get there. */
void check_all_can_run_at_once(void)
{
	static struct wqpool_task tasks[MAX_CAPACITY];

	atomic_set(&absent, round->capacity);
	for (int i = 0; i < round->capacity; i++) {
		wqpool_task_init(&tasks[i], meet);
		CHECK(wqpool_queue_on(round->pool, task_dice() % nr_cpu_ids, &tasks[i]));
	}
	CHECK(eventually(!atomic_read(&absent)));
	wqpool_flush(round->pool);
}
