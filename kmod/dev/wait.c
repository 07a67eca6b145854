// SPDX-License-Identifier: GPL-2.0-only
/* The two places where a client sleeps. Signals, the freezer and a close end both. */
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include "dev.h"

static bool past_deadline(const struct wqpool_io_call *call)
{
	return call->deadline != KTIME_MAX && ktime_get() >= call->deadline;
}

/* @ready runs under the client's lock. */
static int sleep_until(struct wqpool_io_call *call, wait_queue_head_t *queue,
		       bool (*ready)(struct wqpool_io_call *call))
{
	ktime_t *deadline = call->deadline == KTIME_MAX ? NULL : &call->deadline;
	DEFINE_WAIT(wait);
	int err = 0;
	bool done;

	while (!err) {
		prepare_to_wait(queue, &wait, TASK_INTERRUPTIBLE);
		spin_lock(&call->client->lock);
		done = ready(call);
		spin_unlock(&call->client->lock);

		if (READ_ONCE(call->client->closed))
			err = -EBADF;
		else if (done)
			break;
		else if (past_deadline(call))
			err = -ETIMEDOUT;
		else if (signal_pending(current))
			err = -ERESTARTSYS;
		else
			schedule_hrtimeout_range(deadline, current->timer_slack_ns,
						 HRTIMER_MODE_ABS);
	}
	finish_wait(queue, &wait);
	return err;
}

static bool room_or_closed(struct wqpool_io_call *call)
{
	return wqpool_client_room(call->client) || wqpool_is_closed(wqpool_device_pool);
}

int wqpool_wait_for_room(struct wqpool_io_call *call)
{
	int err;

	if (call->nonblocking || !wqpool_waiter_enter(wqpool_device_pool))
		return -EAGAIN;
	err = sleep_until(call, &call->client->watchers, room_or_closed);
	wqpool_waiter_leave(wqpool_device_pool);
	return err;
}

static unsigned int completions_needed(const struct wqpool_io_call *call)
{
	return call->io.min_completions - call->io.collected;
}

/* Returns true if @count jobs are done. Otherwise wake_at is reset when they are, or earlier. */
static bool done_or_ask(struct wqpool_client *client, unsigned int count)
{
	if (client->nr_done >= count)
		return true;
	WRITE_ONCE(client->wake_at, min(client->wake_at, count));
	return false;
}

static bool enough_done_or_ask(struct wqpool_io_call *call)
{
	return done_or_ask(call->client, completions_needed(call));
}

static bool answered(void *arg)
{
	struct wqpool_client *client = arg;

	return READ_ONCE(client->wake_at) == WQPOOL_NOT_AWAITED;
}

/* For a chunk at most, which the caller can collect while the next one runs. */
static bool spin_for_completions(struct wqpool_io_call *call)
{
	struct wqpool_client *client = call->client;
	bool worthwhile, done;

	spin_lock(&client->lock);
	worthwhile = wqpool_spin_worthwhile(&client->spin);
	done = worthwhile && done_or_ask(client, min(completions_needed(call), WQPOOL_CHUNK));
	spin_unlock(&client->lock);
	if (!done && !(worthwhile && wqpool_spin_until(answered, client)))
		return false;

	spin_lock(&client->lock);
	wqpool_spin_paid(&client->spin);
	spin_unlock(&client->lock);
	return true;
}

/* Until more is worth collecting. Another thread may still take it first. */
int wqpool_wait_for_completions(struct wqpool_io_call *call)
{
	if (past_deadline(call))
		return -ETIMEDOUT;
	if (spin_for_completions(call))
		return 0;
	return sleep_until(call, &call->client->collectors, enough_done_or_ask);
}
