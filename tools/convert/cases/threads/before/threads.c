// SPDX-License-Identifier: GPL-2.0-only
/* kthread_worker, and a BH workqueue that the driver shows it can do without. */
#include <linux/hardirq.h>
#include <linux/kthread.h>
#include <linux/workqueue.h>

struct port {
	struct kthread_worker *pump, *bound;
	struct kthread_work send;
	struct kthread_delayed_work retry;
	struct workqueue_struct *wq;
	struct work_struct done;
};

static void port_send(struct kthread_work *work)
{
	struct port *port = container_of(work, struct port, send);

	kthread_mod_delayed_work(port->pump, &port->retry, 1);
}

int port_open(struct port *port, int cpu)
{
	port->pump = kthread_run_worker(KTW_FREEZABLE, "pump%d", cpu);
	if (IS_ERR(port->pump))
		return PTR_ERR(port->pump);
	sched_set_fifo(port->pump->task);
	port->bound = kthread_run_worker_on_cpu(cpu, 0, "bound/%u");
	kthread_init_work(&port->send, port_send);
	kthread_init_delayed_work(&port->retry, port_send);
	kthread_queue_work(port->pump, &port->send);
	return 0;
}

void port_close(struct port *port)
{
	kthread_cancel_delayed_work_sync(&port->retry);
	kthread_flush_work(&port->send);
	kthread_flush_worker(port->pump);
	kthread_destroy_worker(port->pump);
}

void port_complete(struct port *port)
{
	if (in_hardirq())
		queue_work(system_bh_wq, &port->done);
	else
		queue_work(port->wq, &port->done);
}
