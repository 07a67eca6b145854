// SPDX-License-Identifier: GPL-2.0-only
/* What wqpool does otherwise, or not at all. */
#include <linux/kthread.h>
#include <linux/smp.h>
#include <linux/workqueue.h>
#include <linux/wqpool.h>

struct disk {
	struct wqpool *wq, *borrowed;
	struct wqpool_task work, local;
	struct wqpool_delayed_task timeout;
	struct rcu_work free;
	struct kthread_worker worker;
	int cpu;
};

#define leave_if(condition) do { if (condition) return; } while (0)

static int note_cpu(struct wqpool_task *work)
{
	struct disk *disk = container_of(work, struct disk, local);

	leave_if(disk->cpu);
	disk->cpu = smp_processor_id();
	return 0;
}

static void untyped(void *work)
{
}

void disk_queue(struct disk *disk)
{
	wqpool_task_init(&disk->local, note_cpu);
	INIT_WORK(&disk->work, (void *)untyped);
	schedule_work(&disk->local);
	schedule_work_on(1, &disk->work);
	disk->borrowed = disk->wq;
	queue_work_on(1, disk->borrowed, &disk->work);
	queue_work(system_freezable_wq, &disk->work);
	queue_work(system_highpri_wq, &disk->work);
	queue_work(system_bh_wq, &disk->work);
	queue_work_node(0, disk->wq, &disk->work);
	queue_rcu_work(disk->wq, &disk->free);
	return note_cpu(&disk->local);
}

void disk_complete(struct disk *disk, bool atomic)
{
	if (!atomic)
		wqpool_queue(wqpool_default(), &disk->work);
	else
		queue_work(system_bh_wq, &disk->work);
}

bool disk_wait(struct disk *disk)
{
	drain_workqueue(disk->wq);
	if (work_busy(&disk->work) || timer_pending(&disk->timeout.timer))
		return flush_work(&disk->work);
	return false;
}

void *disk_create(struct disk *disk, unsigned int flags)
{
	disk->wq = alloc_workqueue("bh", WQ_BH | WQ_PERCPU, 0);
	disk->wq = alloc_workqueue("computed", flags, 0);
	return alloc_ordered_workqueue("returned", 0);
}

void *disk_destructor(struct disk *disk)
{
	disk->work.fn = (void (*)(struct work_struct *))untyped;
	return destroy_workqueue;
}
