// SPDX-License-Identifier: GPL-2.0-only
/* The contestants, behind one set of calls. */
#include <linux/slab.h>

#include "bench.h"

/* The pool's default, so that the semaphore admits as many. */
#define QUEUE_DEPTH	1024
/* What sched_set_fifo() gives the kthread_worker. */
#define FIFO_PRIORITY	(MAX_RT_PRIO / 2)

void bench_compute(unsigned long loops)
{
	unsigned long value = loops;

	while (loops--) {
		value = value * 1103515245 + 1;
		/* Not OPTIMIZER_HIDE_VAR(), with which the whole loop can be deleted. */
		asm volatile("" : "+r" (value));
	}
}

static __always_inline void run(struct job *job)
{
	struct trial *trial = job->trial;

	job->runs++;
	if (trial->loops)
		bench_compute(trial->loops);
	if (trial->body)
		trial->body(job);
}

void job_run(struct job *job)
{
	run(job);
}

static int task_fn(struct wqpool_task *task)
{
	run(container_of(task, struct job, task));
	return 0;
}

static void work_fn(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	run(job);
	if (job->trial->bounded)
		up(&job->trial->room);
}

static void kwork_fn(struct kthread_work *kwork)
{
	run(container_of(kwork, struct job, kwork));
}

static int thread_fn(void *job)
{
	run(job);
	up(&((struct job *)job)->trial->room);
	return 0;
}

static int index_fn(unsigned long index, void *jobs)
{
	run((struct job *)jobs + index);
	return 0;
}

void job_init(struct trial *trial, struct job *job)
{
	*job = (struct job){ .trial = trial };
	if (trial->peer <= LAST_POOL)
		wqpool_task_init(&job->task, task_fn);
	else if (trial->peer <= LAST_WORKQUEUE)
		INIT_WORK(&job->work, work_fn);
	else if (trial->peer <= PEER_KTHREAD_PERCPU)
		kthread_init_work(&job->kwork, kwork_fn);
}

static int create_pool(struct trial *trial)
{
	struct wqpool_config config = {
		.capacity = trial->capacity,
		.fifo_priority = trial->urgent ? FIFO_PRIORITY : 0,
		.min_workers = trial->urgent ? trial->capacity : 0,
	};
	struct wqpool *pool;

	if (trial->peer == PEER_LOCAL || trial->peer == PEER_POSTED)
		config.flags = WQPOOL_LOCAL;
	else if (trial->peer == PEER_PINNED)
		config.flags = WQPOOL_PINNED;
	pool = trial->peer == PEER_DEFAULT ? wqpool_default() : wqpool_create(&config, "bench");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	trial->pool = pool;
	return 0;
}

static int create_wq(struct trial *trial)
{
	unsigned int flags = trial->peer == PEER_UNBOUND ? WQ_UNBOUND : WQ_PERCPU;
	static unsigned int serial;

	if (trial->peer == PEER_SYSTEM)
		return 0;
	flags |= (trial->urgent ? WQ_HIGHPRI : 0) | (trial->peer == PEER_SYSFS ? WQ_SYSFS : 0);
	trial->wq = alloc_workqueue("bench%u", flags,
				    min_t(unsigned int, trial->capacity, WQ_MAX_ACTIVE), serial++);
	trial->next_cpu = cpumask_first(cpu_online_mask);
	sema_init(&trial->room, trial->capacity + QUEUE_DEPTH);
	return trial->wq ? 0 : -ENOMEM;
}

static int create_kthread_workers(struct trial *trial)
{
	struct kthread_worker *kworker = NULL;
	unsigned int cpu;

	trial->kworkers = kcalloc(nr_cpu_ids, sizeof(*trial->kworkers), GFP_KERNEL);
	if (!trial->kworkers)
		return -ENOMEM;
	for_each_online_cpu(cpu) {
		if (!kworker || trial->peer == PEER_KTHREAD_PERCPU)
			kworker = kthread_run_worker(0, "bench");
		if (IS_ERR(kworker))
			return PTR_ERR(kworker);
		if (trial->urgent)
			sched_set_fifo(kworker->task);
		if (trial->peer == PEER_KTHREAD_PERCPU) {
			/* Newer kernels reset a thread's mask when it first runs. */
			kthread_flush_worker(kworker);
			set_cpus_allowed_ptr(kworker->task, cpumask_of(cpu));
		}
		trial->kworkers[cpu] = kworker;
	}
	return 0;
}

static void call_on_kthread_workers(struct trial *trial, void (*fn)(struct kthread_worker *))
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		if (trial->kworkers[cpu])
			fn(trial->kworkers[cpu]);
		if (trial->peer == PEER_KTHREAD_WORKER)
			break;
	}
}

int peer_create(struct trial *trial)
{
	if (trial->peer <= LAST_POOL)
		return create_pool(trial);
	if (trial->peer <= LAST_WORKQUEUE)
		return create_wq(trial);
	if (trial->peer <= PEER_KTHREAD_PERCPU)
		return create_kthread_workers(trial);
	sema_init(&trial->room, trial->capacity);
	return 0;
}

void peer_destroy(struct trial *trial)
{
	if (trial->peer != PEER_DEFAULT)
		wqpool_destroy(trial->pool);
	if (trial->wq)
		destroy_workqueue(trial->wq);
	if (trial->kworkers)
		call_on_kthread_workers(trial, kthread_destroy_worker);
	kfree(trial->kworkers);
	trial->pool = NULL;
	trial->wq = NULL;
	trial->kworkers = NULL;
}

int peer_next_cpu(struct trial *trial)
{
	unsigned int cpu;

	if (trial->peer != PEER_SPREAD)
		return WORK_CPU_UNBOUND;
	cpu = cpumask_next(READ_ONCE(trial->next_cpu), cpu_online_mask);
	if (cpu >= nr_cpu_ids)
		cpu = cpumask_first(cpu_online_mask);
	WRITE_ONCE(trial->next_cpu, cpu);
	return cpu;
}

static void submit_batch(struct trial *trial, struct job *jobs, unsigned int count)
{
	struct wqpool_task **tasks = trial->pointers + (jobs - trial->jobs);
	unsigned int done = 0;

	while ((done += wqpool_submit_batch(trial->pool, tasks + done, count - done)) < count)
		if (wqpool_submit(trial->pool, tasks[done++]))
			return;
}

static void run_in_thread(struct trial *trial, struct job *job)
{
	struct task_struct *thread;

	down(&trial->room);
	thread = kthread_create(thread_fn, job, "bench");
	if (IS_ERR(thread)) {
		up(&trial->room);
		return;
	}
	job->thread = get_task_struct(thread);
	wake_up_process(thread);
}

/* A refused job does not run, which the count at the end of the trial finds. */
void peer_submit(struct trial *trial, struct job *jobs, unsigned int count)
{
	struct job *job, *end = jobs + count;

	switch (trial->peer) {
	case PEER_POOL:
	case PEER_LOCAL:
	case PEER_PINNED:
	case PEER_DEFAULT:
		for (job = jobs; job < end; job++)
			if (!trial->bounded)
				wqpool_queue(trial->pool, &job->task);
			else if (wqpool_submit(trial->pool, &job->task))
				break;
		break;
	case PEER_POSTED:
		for (job = jobs; job < end; job++)
			wqpool_post(trial->pool, &job->task, task_fn);
		break;
	case PEER_BATCH:
		submit_batch(trial, jobs, count);
		break;
	case PEER_PARALLEL_FOR:
		wqpool_parallel_for(trial->pool, count, index_fn, jobs);
		break;
	case PEER_UNBOUND:
	case PEER_PERCPU:
	case PEER_SPREAD:
	case PEER_SYSFS:
		for (job = jobs; job < end; job++) {
			if (trial->bounded)
				down(&trial->room);
			queue_work_on(peer_next_cpu(trial), trial->wq, &job->work);
		}
		break;
	case PEER_SYSTEM:
		for (job = jobs; job < end; job++)
			schedule_work(&job->work);
		break;
	case PEER_KTHREAD_WORKER:
	case PEER_KTHREAD_PERCPU:
		for (job = jobs; job < end; job++)
			kthread_queue_work(trial->kworkers[raw_smp_processor_id()], &job->kwork);
		break;
	case PEER_THREADS:
		for (job = jobs; job < end; job++)
			run_in_thread(trial, job);
		break;
	case PEER_IDEAL:
		for (job = jobs; job < end; job++)
			run(job);
		break;
	case PEER_PADATA:
		/* Only sequence.c has jobs for it. */
		break;
	}
}

void peer_wait(struct trial *trial, struct job *job)
{
	if (trial->pool)
		wqpool_wait(trial->pool, &job->task);
	else if (trial->peer <= LAST_WORKQUEUE)
		flush_work(&job->work);
	else if (trial->kworkers)
		kthread_flush_work(&job->kwork);
}

bool peer_cancel(struct trial *trial, struct job *job)
{
	if (trial->pool)
		return wqpool_cancel(trial->pool, &job->task);
	return trial->wq && cancel_work(&job->work);
}

static void join_threads(struct trial *trial)
{
	unsigned int i;

	/* Only a thread that has run may be stopped. */
	for (i = 0; i < trial->capacity; i++)
		down(&trial->room);
	sema_init(&trial->room, trial->capacity);
	for (i = 0; i < trial->tasks; i++) {
		if (trial->jobs[i].thread)
			kthread_stop_put(trial->jobs[i].thread);
		trial->jobs[i].thread = NULL;
	}
}

void peer_flush(struct trial *trial)
{
	if (trial->pool && trial->peer != PEER_PARALLEL_FOR)
		wqpool_flush(trial->pool);
	else if (trial->wq)
		__flush_workqueue(trial->wq);
	else if (trial->kworkers && (current->flags & PF_NO_SETAFFINITY))
		/* A producer, which has used no other. */
		kthread_flush_worker(trial->kworkers[raw_smp_processor_id()]);
	else if (trial->kworkers)
		call_on_kthread_workers(trial, kthread_flush_worker);
	else if (trial->peer == PEER_THREADS)
		join_threads(trial);
}
