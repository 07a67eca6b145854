// SPDX-License-Identifier: GPL-2.0-only
//
// From workqueues and kthread_worker to wqpool: the table in Documentation/converting.rst.
//
// Apply it with ./run. That first hides the places that must stay, and makes the changes that
// take knowledge of a whole driver. Whatever no rule matches is reported, so a rule must match
// only where it is right.

// A rule for each type: of a disjunction, only one branch applies to a list of parameters.
@@ @@
- struct workqueue_struct
+ struct wqpool

@@ @@
- struct kthread_worker
+ struct wqpool

@@ @@
- struct work_struct
+ struct wqpool_task

@@ @@
- struct kthread_work
+ struct wqpool_task

@@ @@
- struct delayed_work
+ struct wqpool_delayed_task

@@ @@
- struct kthread_delayed_work
+ struct wqpool_delayed_task

@ definitions @
declarer name DECLARE_WORK, DECLARE_DELAYED_WORK, DECLARE_DEFERRABLE_WORK;
declarer name DEFINE_KTHREAD_WORK, DEFINE_KTHREAD_DELAYED_WORK;
declarer name DEFINE_WQPOOL_TASK, DEFINE_WQPOOL_DELAYED_TASK;
@@
(
- DECLARE_WORK
+ DEFINE_WQPOOL_TASK
  (...);
|
- DEFINE_KTHREAD_WORK
+ DEFINE_WQPOOL_TASK
  (...);
|
- DECLARE_DELAYED_WORK
+ DEFINE_WQPOOL_DELAYED_TASK
  (...);
|
- DECLARE_DEFERRABLE_WORK
+ DEFINE_WQPOOL_DELAYED_TASK
  (...);
|
- DEFINE_KTHREAD_DELAYED_WORK
+ DEFINE_WQPOOL_DELAYED_TASK
  (...);
)

// A null pool lets the task be stopped wherever it was last queued.
@ initialisers @
expression dev, task, fn;
@@
(
- INIT_WORK
+ wqpool_task_init
  (...)
|
- INIT_WORK_ONSTACK
+ wqpool_task_init
  (...)
|
- kthread_init_work
+ wqpool_task_init
  (...)
|
- INIT_DELAYED_WORK
+ wqpool_delayed_init
  (...)
|
- INIT_DEFERRABLE_WORK
+ wqpool_delayed_init
  (...)
|
- kthread_init_delayed_work
+ wqpool_delayed_init
  (...)
|
- INIT_DELAYED_WORK_ONSTACK
+ wqpool_delayed_init_onstack
  (...)
|
- destroy_delayed_work_on_stack
+ wqpool_delayed_destroy_onstack
  (...)
|
- __WORK_INITIALIZER(task,
+ WQPOOL_TASK_INIT(
  fn)
|
- KTHREAD_WORK_INIT(task,
+ WQPOOL_TASK_INIT(
  fn)
|
- devm_work_autocancel(dev,
+ devm_wqpool_task_init(dev, NULL,
  task, fn)
|
- devm_delayed_work_autocancel(dev,
+ devm_wqpool_delayed_init(dev, NULL,
  task, fn)
)

@ any_cpu @
expression pool, task, delay;
@@
(
- queue_work_on(WORK_CPU_UNBOUND, pool,
+ wqpool_queue(pool,
  task)
|
- queue_delayed_work_on(WORK_CPU_UNBOUND, pool,
+ wqpool_queue_delayed(pool,
  task, delay)
)

@ queueing @
expression cpu, pool, task, delay;
@@
(
- queue_work
+ wqpool_queue
  (...)
|
- kthread_queue_work
+ wqpool_queue
  (...)
|
- queue_delayed_work
+ wqpool_queue_delayed
  (...)
|
- kthread_queue_delayed_work
+ wqpool_queue_delayed
  (...)
|
- mod_delayed_work
+ wqpool_mod_delayed
  (...)
|
- kthread_mod_delayed_work
+ wqpool_mod_delayed
  (...)
|
- schedule_work(
+ wqpool_queue(wqpool_default(),
  task)
|
- schedule_delayed_work(
+ wqpool_queue_delayed(wqpool_default(),
  task, delay)
|
- queue_work_on(cpu, pool,
+ wqpool_queue_on(pool, cpu,
  task)
|
- queue_delayed_work_on(cpu, pool,
+ wqpool_queue_delayed_on(pool, cpu,
  task, delay)
|
- mod_delayed_work_on(cpu, pool,
+ wqpool_mod_delayed_on(pool, cpu,
  task, delay)
)

@ system_queues @
symbol system_wq, system_percpu_wq, system_long_wq, system_unbound_wq, system_dfl_wq;
symbol system_dfl_long_wq, system_power_efficient_wq;
@@
(
- system_wq
+ wqpool_default()
|
- system_percpu_wq
+ wqpool_default()
|
- system_long_wq
+ wqpool_default()
|
- system_unbound_wq
+ wqpool_default()
|
- system_dfl_wq
+ wqpool_default()
|
- system_dfl_long_wq
+ wqpool_default()
|
- system_power_efficient_wq
+ wqpool_default()
)

// The old calls do not know the workqueue either, so these pass NULL: the task's last pool.
@ stopping @
expression task;
@@
(
- cancel_work(
+ wqpool_cancel(NULL,
  task)
|
- cancel_work_sync(
+ wqpool_cancel_sync(NULL,
  task)
|
- kthread_cancel_work_sync(
+ wqpool_cancel_sync(NULL,
  task)
|
- cancel_delayed_work(
+ wqpool_cancel_delayed(NULL,
  task)
|
- cancel_delayed_work_sync(
+ wqpool_cancel_delayed_sync(NULL,
  task)
|
- kthread_cancel_delayed_work_sync(
+ wqpool_cancel_delayed_sync(NULL,
  task)
|
- disable_work(
+ wqpool_disable(NULL,
  task)
|
- disable_work_sync(
+ wqpool_disable_sync(NULL,
  task)
|
- kthread_flush_work(
+ wqpool_wait(NULL,
  task)
|
- enable_work
+ wqpool_enable
  (...)
|
- work_pending
+ wqpool_pending
  (...)
)

// These take the task inside a delayed task.
@ delayed @
expression d;
@@
(
- delayed_work_pending(&d)
+ wqpool_pending(&d.task)
|
- delayed_work_pending(d)
+ wqpool_pending(&d->task)
|
- disable_delayed_work(&d)
+ wqpool_disable(NULL, &d.task)
|
- disable_delayed_work(d)
+ wqpool_disable(NULL, &d->task)
|
- disable_delayed_work_sync(&d)
+ wqpool_disable_sync(NULL, &d.task)
|
- disable_delayed_work_sync(d)
+ wqpool_disable_sync(NULL, &d->task)
|
- enable_delayed_work(&d)
+ wqpool_enable(&d.task)
|
- enable_delayed_work(d)
+ wqpool_enable(&d->task)
)

// Only as statements: the new calls have no result, or another one.
@ statements @
expression task, pool, n;
@@
(
- flush_work(
+ wqpool_wait(NULL,
  task);
|
- flush_delayed_work(
+ wqpool_flush_delayed(NULL,
  task);
|
- workqueue_set_max_active
+ wqpool_resize
  (...);
|
- destroy_work_on_stack(task);
|
- sched_set_fifo(pool->wqpool_thread);
+ wqpool_set_fifo(pool, 50);
|
- sched_set_fifo_low(pool->wqpool_thread);
+ wqpool_set_fifo(pool, 1);
|
- set_user_nice(pool->wqpool_thread, n);
+ wqpool_set_nice(pool, n);
)

// Destroying a pool drains it, and no signal ends that.
@ drain @
expression pool;
@@
- drain_workqueue(pool);
  destroy_workqueue(pool);

@ pools @
@@
(
- destroy_workqueue
+ wqpool_destroy
  (...)
|
- kthread_destroy_worker
+ wqpool_destroy
  (...)
|
- flush_workqueue
+ wqpool_flush
  (...)
|
- kthread_flush_worker
+ wqpool_flush
  (...)
)

@ inside_a_task @
expression owner, task, member;
@@
(
- to_delayed_work
+ to_wqpool_delayed_task
  (...)
|
- current_work
+ wqpool_current_task
  ()
|
- from_work(owner, task,
+ container_of(task, typeof(*owner),
  member)
)
