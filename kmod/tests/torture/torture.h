/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The torture test runs in rounds, each on a new pool with random settings and
 * a random subset of the operations. A round is a series of bursts, in which
 * all actors work at once, and of quiet gaps, in which every accepted run must
 * end with no help from later traffic.
 */
#ifndef WQPOOL_TORTURE_H
#define WQPOOL_TORTURE_H

#include <linux/bug.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/prandom.h>
#include <linux/wqpool.h>

#include "compat.h"
#include "../common.h"

#define MAX_CAPACITY	8
#define FLOOD_TASKS	512
#define NR_OF_A_KIND	4
#define NR_LANES	3
#define NR_RIDERS	16
#define NR_PARCELS	32

enum kind {
	STEADY,		/* never cancelled, so each submit must be followed by a run */
	FICKLE,		/* cancelled and disabled too */
	DELAYED,	/* and armed */
	NR_KINDS
};

/* A task that all actors use at once. */
struct victim {
	struct wqpool_delayed_task dtask;
	enum kind kind;
	atomic_t owed;		/* runs accepted, less those ended or cancelled */
	atomic_t inside;
	atomic_t chain;		/* times that it will queue itself */
	atomic_t gate;		/* shut for a modify, whose result others would blur */
	atomic_t posted;	/* rises before each submit */
	atomic_t promised;	/* a value of posted that a run is bound to see */
	atomic_t seen;		/* by the last run that ended */
};

/* A task that one actor submits, and then waits for. */
struct slot {
	struct wqpool_group_task gtask;
	unsigned int runs;
	int error;
	bool dawdles;
	unsigned int reposts;	/* times that it will post itself */
	atomic_t *unfinished;	/* counts it until the last of those runs */
	struct slot *after;	/* must have run first, if one task runs at a time */
};

struct lane {
	struct wqpool_lane lane;
	unsigned int width;
	atomic_t inside;
};

/* A task for the lanes. The round has some that all actors use, and each actor its own. */
struct rider {
	struct wqpool_lane_task ltask;
	struct lane *lane;
	struct rider *after;	/* must have started first, or been cancelled */
	atomic_t inside;
};

/* A task for the sequence. */
struct parcel {
	struct wqpool_sequence_task stask;
	struct actor *sender;
	struct hrtimer device;	/* finishes it late */
	unsigned int number;
	u32 dice;
	bool ran;
	atomic_t in_use;
};

struct actor {
	struct rnd_state rng;
	struct task_struct *thread;	/* NULL for an interrupt */
	unsigned long ops;		/* a bit for each that it may do in this round */
	unsigned int last_sent;		/* numbers its one-shot tasks */
	atomic_t last_run;
	struct slot slots[FLOOD_TASKS];
	struct wqpool_task *batch[FLOOD_TASKS];
	struct rider riders[NR_RIDERS];
	struct parcel parcels[NR_PARCELS];
	unsigned int parcels_sent;
	atomic_t parcels_delivered;
};

struct round {
	struct wqpool *pool;
	struct wqpool_config config;
	bool keeps_depth;		/* no call that ignores the depth is made */
	struct mutex resize_mutex;
	unsigned int capacity;
	unsigned int highest_capacity;	/* since the last gap */
	atomic_t gate;			/* shut while closed, when queueing would warn */
	atomic_t running[NR_CPUS];	/* with WQPOOL_PINNED for each CPU, or else in the first */
	atomic_t one_shots;		/* accepted and not yet ended */
	atomic64_t runs;
	bool has_helpers;		/* the pool has had runs that are not in runs */
	atomic_t states;		/* of workers */
	atomic_t room_calls;
	atomic_t room_owed;		/* a value that room_calls must reach */
	struct victim victims[NR_KINDS][NR_OF_A_KIND];
	struct lane lanes[NR_LANES];
	struct rider riders[NR_RIDERS];
	atomic_t rides_owed;		/* accepted, less those ended or cancelled */
	struct wqpool_sequence sequence;
	atomic_t parcels;		/* accepted and not yet delivered */
	atomic_t delivering;
};

extern struct round torture_round;
extern atomic_t torture_failures;
extern bool torture_hotplug;

/* Only the first failure is reported, as the rest follow from it. */
#define CHECK(cond) \
	WARN(!(cond) && atomic_inc_return(&torture_failures) == 1, "torture: not so: %s\n", #cond)

static inline u32 roll(struct actor *actor, u32 sides)
{
	return prandom_u32_state(&actor->rng) % sides;
}

static inline bool is_per_cpu(const struct round *round)
{
	return round->config.flags & (WQPOOL_LOCAL | WQPOOL_PINNED);
}

/* It may be offline. */
static inline int roll_cpu(struct actor *actor)
{
	return roll(actor, nr_cpu_ids);
}

/* Around a submit, to note that on_room must follow an -EAGAIN. */
#define may_be_refused(submit) ({					\
	int __calls = atomic_read_acquire(&torture_round.room_calls);	\
									\
	expect_room(__calls, submit);					\
})

/* A lock that is only ever tried, and so suits any context. */
static inline bool gate_enter(atomic_t *gate)
{
	return atomic_inc_unless_negative(gate);
}

static inline void gate_leave(atomic_t *gate)
{
	atomic_dec_return_release(gate);
}

static inline bool gate_shut(atomic_t *gate)
{
	return atomic_cmpxchg(gate, 0, -1) == 0;
}

static inline void gate_open(atomic_t *gate)
{
	atomic_inc_return_release(gate);
}

/* tasks.c */
void begin_run(void);
void end_run(void);
void dawdle(void);
void add_callbacks(struct wqpool_config *config, u32 dice);
int expect_room(int calls_before, int err);
void victim_init(struct victim *victim, enum kind kind);
int victim_post(struct victim *victim);
bool victim_submitted(struct victim *victim, int post, int err);
void slot_init(struct slot *slot, int error, bool dawdles);
int run_posted_slot(struct wqpool_task *task);
void send_one_shot_to_cpu(struct actor *actor);
void send_one_shot(struct actor *actor);
void check_all_can_run_at_once(void);

/* lanes.c */
void lanes_init(void);
void op_ride(struct actor *actor);
void op_ride_anyway(struct actor *actor);
void op_ride_in_a_row(struct actor *actor);
void op_disturb_lane(struct actor *actor);

/* sequence.c */
void sequence_init(unsigned int window);
void parcels_init(struct actor *actor);
void parcels_exit(struct actor *actor);
void op_send_parcels(struct actor *actor);
void op_disturb_sequence(struct actor *actor);

/* ops.c */
void choose_ops(struct actor *actor, u32 dice, bool flood);
void do_random_op(struct actor *actor);

#endif /* WQPOOL_TORTURE_H */
