/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM wqpool

#if !defined(WQPOOL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define WQPOOL_TRACE_H

#include <linux/tracepoint.h>

#include "pool.h"

DECLARE_EVENT_CLASS(wqpool_task,
		    TP_PROTO(struct wqpool *pool, const void *task, const void *fn),
		    TP_ARGS(pool, task, fn),
		    TP_STRUCT__entry(__array(char, pool, WQPOOL_NAME_LEN)
				     __field(const void *, task)
				     __field(const void *, fn)),
		    TP_fast_assign(strscpy_pad(__entry->pool, pool->name, WQPOOL_NAME_LEN);
				   __entry->task = task;
				   __entry->fn = fn;),
		    TP_printk("pool=%s task=%p fn=%ps", __entry->pool, __entry->task,
			      __entry->fn));

DEFINE_EVENT(wqpool_task, wqpool_submit,
	     TP_PROTO(struct wqpool *pool, const void *task, const void *fn),
	     TP_ARGS(pool, task, fn));

DEFINE_EVENT(wqpool_task, wqpool_start,
	     TP_PROTO(struct wqpool *pool, const void *task, const void *fn),
	     TP_ARGS(pool, task, fn));

DEFINE_EVENT(wqpool_task, wqpool_cancel,
	     TP_PROTO(struct wqpool *pool, const void *task, const void *fn),
	     TP_ARGS(pool, task, fn));

TRACE_EVENT(wqpool_end,
	    TP_PROTO(struct wqpool *pool, const void *task, const void *fn, int result),
	    TP_ARGS(pool, task, fn, result),
	    TP_STRUCT__entry(__array(char, pool, WQPOOL_NAME_LEN)
			     __field(const void *, task)
			     __field(const void *, fn)
			     __field(int, result)),
	    TP_fast_assign(strscpy_pad(__entry->pool, pool->name, WQPOOL_NAME_LEN);
			   __entry->task = task;
			   __entry->fn = fn;
			   __entry->result = result;),
	    TP_printk("pool=%s task=%p fn=%ps result=%d", __entry->pool, __entry->task,
		      __entry->fn, __entry->result));

DECLARE_EVENT_CLASS(wqpool_worker,
		    TP_PROTO(struct wqpool *pool, pid_t pid),
		    TP_ARGS(pool, pid),
		    TP_STRUCT__entry(__array(char, pool, WQPOOL_NAME_LEN)
				     __field(pid_t, pid)),
		    TP_fast_assign(strscpy_pad(__entry->pool, pool->name, WQPOOL_NAME_LEN);
				   __entry->pid = pid;),
		    TP_printk("pool=%s worker=%d", __entry->pool, __entry->pid));

DEFINE_EVENT(wqpool_worker, wqpool_spawn,
	     TP_PROTO(struct wqpool *pool, pid_t pid),
	     TP_ARGS(pool, pid));

DEFINE_EVENT(wqpool_worker, wqpool_reap,
	     TP_PROTO(struct wqpool *pool, pid_t pid),
	     TP_ARGS(pool, pid));

#endif /* WQPOOL_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH pool
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
