// SPDX-License-Identifier: GPL-2.0-only
/* /proc/driver/wqpool: what each worker runs, for whom and for how long. */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "observe.h"

#define PROC_NAME "driver/wqpool"

struct row {
	const void *fn;		/* NULL if idle */
	const char *label;
	pid_t client;
	unsigned int ms;
	bool stalled;
};

static void read_row(struct wqpool_worker *worker, struct row *row)
{
	unsigned long flags = wqpool_enter();
	struct wqpool_shard *shard = wqpool_lock_source(worker);

	if (READ_ONCE(worker->run.task)) {
		/* Pairs with wqpool_label(). */
		row->label = smp_load_acquire(&worker->run.label.what);
		row->client = READ_ONCE(worker->run.label.client);
		row->fn = wqpool_shown_fn(&worker->run);
		row->ms = jiffies_to_msecs(jiffies - worker->run_since);
		row->stalled = worker->stalled;
	}
	raw_spin_unlock(&shard->lock);
	wqpool_leave(flags);
}

static void show_worker(struct seq_file *seq, struct wqpool_worker *worker)
{
	struct row row = {};

	seq_printf(seq, "%s\t%d\t", worker->pool->name, task_pid_nr(worker->thread));
	rcu_read_lock();
	read_row(worker, &row);
	if (row.fn)
		seq_printf(seq, "%s\t%u\t%ps\t", row.stalled ? "stalled" : "busy", row.ms, row.fn);
	else
		seq_puts(seq, "idle\t-\t-\t");
	if (row.label)
		seq_printf(seq, "%s\t%d\n", row.label, row.client);
	else
		seq_puts(seq, "-\t-\n");
	rcu_read_unlock();
}

static int show_pools(struct seq_file *seq, void *unused)
{
	struct wqpool_worker *worker;
	struct wqpool_shard *shard;
	struct wqpool *pool;

	mutex_lock(&wqpool_list_mutex);
	list_for_each_entry(pool, &wqpool_list, node) {
		mutex_lock(&pool->mutex);
		wqpool_for_each_shard(shard, pool) {
			list_for_each_entry(worker, &shard->workers, node)
				show_worker(seq, worker);
		}
		mutex_unlock(&pool->mutex);
	}
	mutex_unlock(&wqpool_list_mutex);
	return 0;
}

int wqpool_proc_init(void)
{
	if (!IS_ENABLED(CONFIG_PROC_FS))
		return 0;
	return proc_create_single(PROC_NAME, 0400, NULL, show_pools) ? 0 : -ENOMEM;
}

void wqpool_proc_exit(void)
{
	remove_proc_entry(PROC_NAME, NULL);
}
