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
	PEER_POOL,
	PEER_BATCH,		/* the pool, by wqpool_submit_batch() */
	PEER_PARALLEL_FOR,	/* the pool, by wqpool_parallel_for() */
	PEER_UNBOUND,
	PEER_PERCPU,		/* on the submitter's CPU */
	PEER_SPREAD,		/* per-CPU, on each CPU in turn */
	PEER_KTHREAD_WORKER,
	PEER_THREADS,		/* a thread for each task */
	PEER_IDEAL,		/* the work itself, divided by the threads that can share it */
};

struct job {
	union {
		struct wqpool_task task;
		struct work_struct work;
		struct kthread_work kwork;
		struct task_struct *thread;
	};
	struct trial *trial;
	unsigned int runs;
	u64 submit_ns;
	u64 start_ns;
};

struct trial {
	/* What was asked for. */
	enum peer peer;
	unsigned int tasks;
	unsigned int capacity;
	unsigned int size;	/* each scenario has its own use for it */
	unsigned long loops;	/* of computing in each task */
	unsigned int sleep_us;
	bool urgent;		/* the contestant's highest priority, and start times taken */
	bool bounded;		/* with back-pressure */

	struct wqpool *pool;
	struct workqueue_struct *wq;
	struct kthread_worker *kworker;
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
void peer_submit(struct trial *trial, struct job *jobs, unsigned int count);
void peer_wait(struct trial *trial, struct job *job);
bool peer_cancel(struct trial *trial, struct job *job);
void peer_flush(struct trial *trial);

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
int bench_latency(struct trial *trial);
int bench_delayed_cancel(struct trial *trial);
int bench_delayed_modify(struct trial *trial);
int bench_delayed_expire(struct trial *trial);

#endif /* WQPOOL_BENCH_H */
