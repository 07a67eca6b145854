# SPDX-License-Identifier: GPL-2.0-only
"""What the converter knows about the kernel's names. wqpool.cocci has what each one becomes."""

import re
from enum import Enum


class Kind(Enum):
    POOL = "workqueue"
    TASK = "work item"
    DELAYED = "delayed work item"
    FUNCTION = "work function"


OLD_TAGS = {
    "workqueue_struct": Kind.POOL, "kthread_worker": Kind.POOL,
    "work_struct": Kind.TASK, "kthread_work": Kind.TASK,
    "delayed_work": Kind.DELAYED, "kthread_delayed_work": Kind.DELAYED,
}
# With these, a second run sees the same things as the first.
NEW_TAGS = {"wqpool": Kind.POOL, "wqpool_task": Kind.TASK, "wqpool_delayed_task": Kind.DELAYED}
TAGS = OLD_TAGS | NEW_TAGS
FUNCTION_TYPES = {"work_func_t", "kthread_work_func_t"}

# Macros that define their first argument.
DECLARERS = dict.fromkeys(
    ["DECLARE_WORK", "DEFINE_KTHREAD_WORK", "DEFINE_WQPOOL_TASK"], "struct wqpool_task"
) | dict.fromkeys(
    ["DECLARE_DELAYED_WORK", "DECLARE_DEFERRABLE_WORK", "DEFINE_KTHREAD_DELAYED_WORK",
     "DEFINE_WQPOOL_DELAYED_TASK"], "struct wqpool_delayed_task")

# A letter for each argument: cpu, pool, task, function, or a dash for anything else.
CALLS = {name: roles for roles, names in {
    "pt": "queue_work kthread_queue_work",
    "pt-": "queue_delayed_work mod_delayed_work kthread_queue_delayed_work "
           "kthread_mod_delayed_work",
    "cpt": "queue_work_on",
    "cpt-": "queue_delayed_work_on mod_delayed_work_on",
    "ct": "schedule_work_on",
    "ct-": "schedule_delayed_work_on",
    "t-": "schedule_delayed_work",
    "t": "schedule_work work_pending delayed_work_pending to_delayed_work flush_work "
         "flush_delayed_work cancel_work cancel_work_sync cancel_delayed_work "
         "cancel_delayed_work_sync disable_work disable_work_sync disable_delayed_work "
         "disable_delayed_work_sync enable_work enable_delayed_work destroy_work_on_stack "
         "destroy_delayed_work_on_stack kthread_flush_work kthread_cancel_work_sync "
         "kthread_cancel_delayed_work_sync",
    "tf": "INIT_WORK INIT_WORK_ONSTACK INIT_DELAYED_WORK INIT_DELAYED_WORK_ONSTACK "
          "INIT_DEFERRABLE_WORK kthread_init_work kthread_init_delayed_work DECLARE_WORK "
          "DECLARE_DELAYED_WORK DECLARE_DEFERRABLE_WORK DEFINE_KTHREAD_WORK "
          "DEFINE_KTHREAD_DELAYED_WORK __WORK_INITIALIZER KTHREAD_WORK_INIT wqpool_task_init "
          "wqpool_delayed_init wqpool_delayed_init_onstack DEFINE_WQPOOL_TASK "
          "DEFINE_WQPOOL_DELAYED_TASK",
    "-tf": "devm_work_autocancel devm_delayed_work_autocancel",
    "p": "destroy_workqueue flush_workqueue drain_workqueue kthread_destroy_worker "
         "kthread_flush_worker",
    "p-": "workqueue_set_max_active",
    "-t-": "from_work",
    "": "current_work",
}.items() for name in names.split()}
QUEUES_WORK = re.compile(r"(queue|mod|schedule)_")

# The arguments before those of the format (device, cpu, name, flags, max_active), and the flags
# that the call implies.
CREATORS = {
    "alloc_workqueue": ("nfm", ""),
    "devm_alloc_workqueue": ("dnfm", ""),
    "alloc_ordered_workqueue": ("nf", "__WQ_ORDERED"),
    "devm_alloc_ordered_workqueue": ("dnf", "__WQ_ORDERED"),
    "create_singlethread_workqueue": ("n", "__WQ_ORDERED WQ_MEM_RECLAIM"),
    "create_freezable_workqueue": ("n", "WQ_UNBOUND WQ_FREEZABLE WQ_MEM_RECLAIM"),
    "create_workqueue": ("n", "WQ_PERCPU WQ_MEM_RECLAIM"),
    "kthread_create_worker": ("fn", "__WQ_ORDERED"),
    "kthread_run_worker": ("fn", "__WQ_ORDERED"),
    "kthread_create_worker_on_cpu": ("cfn", "__WQ_ORDERED"),
    "kthread_run_worker_on_cpu": ("cfn", "__WQ_ORDERED"),
}

# What a driver may do to a kthread_worker's thread.
THREAD_SETTERS = ("sched_set_fifo", "sched_set_fifo_low", "set_user_nice")

PER_CPU_QUEUES = {"system_wq", "system_percpu_wq", "system_long_wq"}
DEFAULT_QUEUES = PER_CPU_QUEUES | {
    "system_unbound_wq", "system_dfl_wq", "system_dfl_long_wq", "system_power_efficient_wq"}

# Names that no rule converts, or not everywhere.
REASONS = {name: reason for names, reason in {
    "system_freezable_wq system_freezable_power_efficient_wq":
        "the default pool does not freeze: create one with WQPOOL_FREEZABLE",
    "system_highpri_wq": "the default pool has normal priority: create one with .nice = -20",
    "system_bh_wq system_bh_highpri_wq WQ_BH":
        "a pool has no softirq context: keep the work item, or check that a thread will do",
    "rcu_work INIT_RCU_WORK INIT_RCU_WORK_ONSTACK queue_rcu_work flush_rcu_work to_rcu_work":
        "use call_rcu() with a callback that calls wqpool_queue()",
    "queue_work_node": "use wqpool_queue_on() with a CPU of that node",
    "schedule_work_on schedule_delayed_work_on":
        "tasks of the default pool can move: create a WQPOOL_PINNED pool",
    "WORK_CPU_UNBOUND": "use the call that takes no CPU",
    "flush_work flush_delayed_work": "its result may be used, and wqpool's waits have none",
    "drain_workqueue": "a signal can end wqpool_drain(): decide what happens then",
    "flush_scheduled_work __flush_workqueue": "wait for the driver's own tasks by name",
    "work_busy": "wqpool_pending() does not see a running task",
    "enable_and_queue_work": "use wqpool_queue() if wqpool_enable() returns true",
    "kthread_init_worker kthread_worker_fn kthread_create_worker_on_node":
        "a pool starts its own threads: hold a pointer to a WQPOOL_ORDERED pool",
    "workqueue_attrs alloc_workqueue_attrs apply_workqueue_attrs free_workqueue_attrs":
        "use .nice and .cpus in the pool's config",
    "PF_WQ_WORKER current_is_workqueue_rescuer current_is_workqueue_mem_reclaim":
        "a pool's worker is not a kworker: use wqpool_current()",
    "workqueue_congested": "use wqpool_get_stats()",
    "alloc_ordered_workqueue_lockdep_map alloc_workqueue_lockdep_map workqueue_set_min_active "
    "set_worker_desc execute_work execute_in_process_context work_data_bits __INIT_WORK "
    "INIT_WORK_ONSTACK_KEY INIT_DEFERRABLE_WORK_ONSTACK __DELAYED_WORK_INITIALIZER "
    "KTHREAD_DELAYED_WORK_INIT delayed_work_timer_fn": "wqpool has no equivalent",
}.items() for name in names.split()}
UNCONVERTED_TAGS = {"rcu_work", "workqueue_attrs", "execute_work"}

OLD_NAMES = {name for name in (*OLD_TAGS, *FUNCTION_TYPES, *CALLS, *CREATORS, *DEFAULT_QUEUES,
                               *REASONS) if "wqpool" not in name.lower()}

# These give back their first argument, as far as its type goes.
TRANSPARENT = re.compile(r"READ_ONCE|rcu_(dereference|access_pointer)\w*|(per|this|raw|get)_cpu_ptr"
                         r"|per_cpu|xchg|smp_load_acquire|no_free_ptr")
# These take or give a pointer without knowing its type.
OPAQUE = re.compile(r"if|while|switch|return|sizeof|typeof|(un)?likely|container_of\w*|offsetof"
                    r"|(IS|PTR)_ERR\w*|ERR_(PTR|CAST)|WRITE_ONCE|rcu_assign_pointer|memset"
                    r"|(devm_)?[kv]+[zmc]?(alloc|free)\w*|kmem_cache_\w+|(alloc|free)_percpu"
                    r"|(dev|drm)m_add_action\w*|devm_(release|remove)_action|\w+_[gs]et_drvdata"
                    r"|(devm_)?(request|free)_\w*irq|(WARN|BUG|KUNIT)\w*|ARRAY_SIZE"
                    r"|(pr|dev|netdev|drm|trace)_(err|warn|info|dbg|debug)\w*|\w*print[kf]"
                    r"|(devm_)?wqpool_\w+|\w*WQPOOL\w+|to_wqpool_delayed_task")
# Code that says raw_ or get_ has declared that it may run anywhere.
NEEDS_CPU = re.compile(r"\b(smp_processor_id|this_cpu_(ptr|read|write|xchg)|__this_cpu_\w+)\b")
