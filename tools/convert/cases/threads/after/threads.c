// SPDX-License-Identifier: GPL-2.0-only
/* kthread_worker, and a BH workqueue that the driver shows it can do without. */
#include <linux/hardirq.h>
#include <linux/kthread.h>
#include <linux/wqpool.h>

struct port {
	struct wqpool *pump, *bound;
	struct wqpool_task send;
	struct wqpool_delayed_task retry;
	struct wqpool *wq;
	struct wqpool_task done;
};

static int port_send(struct wqpool_task *work)
{
	struct port *port = container_of(work, struct port, send);

	wqpool_mod_delayed(port->pump, &port->retry, 1);
	return 0;
}

int port_open(struct port *port, int cpu)
{
	port->pump = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED | WQPOOL_FREEZABLE,
		.min_workers = 1,
	}, "pump%d", cpu);
	if (IS_ERR(port->pump))
		return PTR_ERR(port->pump);
	wqpool_set_fifo(port->pump, 50);
	port->bound = wqpool_create(&(struct wqpool_config){
		.flags = WQPOOL_ORDERED,
		.min_workers = 1,
		.cpus = cpumask_of(cpu),
	}, "bound/%u", cpu);
	wqpool_task_init(&port->send, port_send);
	wqpool_delayed_init(&port->retry, port_send);
	wqpool_queue(port->pump, &port->send);
	return 0;
}

void port_close(struct port *port)
{
	wqpool_cancel_delayed_sync(NULL, &port->retry);
	wqpool_wait(NULL, &port->send);
	wqpool_flush(port->pump);
	wqpool_destroy(port->pump);
}

void port_complete(struct port *port)
{
	if (in_hardirq())
		wqpool_queue(port->wq, &port->done);
	else
		wqpool_queue(port->wq, &port->done);
}
