/* SPDX-License-Identifier: GPL-2.0-only */
/* One trial of the benchmark: one kind of work on one contestant. */
#ifndef WQPOOL_BENCH_H
#define WQPOOL_BENCH_H

#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/semaphore.h>
#include <linux/workqueue.h>
#include <linux/wqpool.h>

#include "compat.h"

enum peer {
	PEER_POOL,		/* with one queue */
	PEER_BATCH,		/* that, by wqpool_submit_batch() */
	PEER_PARALLEL_FOR,	/* that, by wqpool_parallel_for() */
	PEER_LOCAL,
	PEER_POSTED,		/* local, by wqpool_post() */
	PEER_PINNED,
	PEER_DEFAULT,		/* wqpool_default() */
	PEER_UNBOUND,
	PEER_PERCPU,		/* on the submitter's CPU */
	PEER_SPREAD,		/* per-CPU, on each CPU in turn */
	PEER_SYSFS,		/* per-CPU, with WQ_SYSFS */
	PEER_SYSTEM,		/* schedule_work() */
	PEER_KTHREAD_WORKER,
	PEER_KTHREAD_PERCPU,	/* a kthread_worker for each CPU */
	PEER_THREADS,		/* a thread for each task */
	PEER_IDEAL,		/* the work itself, divided by the threads that can share it */
	PEER_PADATA,
};

#define LAST_POOL	PEER_DEFAULT
#define LAST_WORKQUEUE	PEER_SYSTEM

struct job {
	union {
		struct wqpool_task task;
		struct work_struct work;
		struct kthread_work kwork;
		struct task_struct *thread;
	};
	struct trial *trial;
	unsigned int runs;
	/* Each scenario has its own use for these. */
	atomic_t left;
	union {
		u64 ns;
		struct producer *producer;
	};
};

/* A thread that submits a share of the jobs from one CPU. */
struct producer {
	struct trial *trial;
	struct job *jobs;
	unsigned int count;
	atomic_t left;
	struct completion done;
	unsigned long *pages;
	struct task_struct *thread;
	struct completion ended;
	int err;
} ____cacheline_aligned;

struct trial {
	/* What was asked for. */
	enum peer peer;
	unsigned int tasks;
	unsigned int capacity;
	unsigned int size;	/* each scenario has its own use for it */
	unsigned int producers;
	unsigned long loops;	/* of computing in each task */
	unsigned int sleep_us;
	bool urgent;		/* the contestant's highest priority */
	bool bounded;		/* with back-pressure */

	struct wqpool *pool;
	struct workqueue_struct *wq;
	struct kthread_worker **kworkers;	/* by CPU; they may all be the same */
	void (*body)(struct job *job);		/* what a task does after its computing */
	struct job *jobs;
	struct wqpool_task **pointers;

	struct semaphore room ____cacheline_aligned;
	unsigned int next_cpu ____cacheline_aligned;

	u64 began_ns;
	u64 elapsed_ns;
};

/* peers.c */
void bench_compute(unsigned long loops);
void job_run(struct job *job);
void job_init(struct trial *trial, struct job *job);
int peer_create(struct trial *trial);
void peer_destroy(struct trial *trial);
int peer_next_cpu(struct trial *trial);
void peer_submit(struct trial *trial, struct job *jobs, unsigned int count);
void peer_wait(struct trial *trial, struct job *job);
bool peer_cancel(struct trial *trial, struct job *job);
void peer_flush(struct trial *trial);

/* producers.c: time @produce on each producer, from the start of all to the end of the last. */
int run_producers(struct trial *trial, int (*produce)(struct producer *producer));

/* meter.c */
void meter_start(struct trial *trial);
void meter_stop(struct trial *trial);
u64 meter_cpu_ns(void);
int meter_count_events(void);
void meter_read_events(u64 *wakeups, u64 *switches);

/* A scenario leaves its time for all the tasks in elapsed_ns. It returns 0 or an errno. */
int bench_burst(struct trial *trial);
int bench_irq_burst(struct trial *trial);
int bench_round_trip(struct trial *trial);
int bench_fan_out(struct trial *trial);
int bench_trickle(struct trial *trial);
int bench_cancel(struct trial *trial);
int bench_create(struct trial *trial);
int bench_sleep(struct trial *trial);
int bench_tenth_sleeps(struct trial *trial);
int bench_completion(struct trial *trial);
int bench_pages(struct trial *trial);
int bench_requeue(struct trial *trial);
int bench_tree(struct trial *trial);
int bench_flushers(struct trial *trial);
int bench_first_task(struct trial *trial);
int bench_sequence(struct trial *trial);
int bench_lanes(struct trial *trial);
int bench_latency(struct trial *trial);
int bench_delayed_cancel(struct trial *trial);
int bench_delayed_modify(struct trial *trial);
int bench_delayed_expire(struct trial *trial);

#endif /* WQPOOL_BENCH_H */
