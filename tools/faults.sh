# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The faults that tools/mutants plants.

fault 'wake-up: by a worker that leaves tasks behind' kunit/run pool/run.c \
	'/^	preempt_disable/{n;s/wqpool_kick_and_unlock(shard)/raw_spin_unlock(\&shard->lock)/}'
fault 'wake-up: by a submit' kunit/submit pool/submit.c \
	's/wqpool_kick_and_unlock(shard)/raw_spin_unlock(\&shard->lock)/'
fault 'wake-up: by a batch' kunit/submit pool/submit.c \
	'/^static unsigned int submit_chunk/,/^}/s/unlock_shard(shard)/raw_spin_unlock(\&shard->lock)/'
fault 'wake-up: after a resize' kunit/pool pool/limits.c \
	'/^void wqpool_apply_limits/,/^}/{/wqpool_review_workers/d}'
fault 'wake-up: after a cancel' kunit/cancel pool/cancel.c \
	's/wqpool_unlock_shard(shard)/raw_spin_unlock(\&shard->lock)/'
fault 'wake-up: after an oops' kunit/oops pool/watchdog.c \
	'/^static void recover_from_oops/,/^}/{/wqpool_review_workers/d}'
fault 'wake-up: of sleepers at a close' kunit/pool pool/limits.c \
	'/^static void shut/,/^}/{/wqpool_review_admission/d}'
fault 'wake-up: of a cancelled sleep' kunit/cancel pool/current.c \
	's/if (READ_ONCE(run->napping))/if (false)/'
fault 'wake-up: of the spawner after a failure' kunit/spawn pool/manager.c \
	'/wqpool_retry_spawn/d'
fault 'wake-up: of the reaper by a surplus worker' kunit/spawn pool/chores.c \
	's/ || usable_workers(shard) > capacity(shard))/)/'
fault 'wake-up: of the watchdog, again' kunit/run pool/watchdog.c \
	's/if (wqpool_nr_workers(shard) > shard->nr_idle)/if (false)/'
fault 'wake-up: of the watchdog, by the tick' kunit/deadline@local pool/tick.c \
	's/if (shard->totals.spawned)/if (false)/'
fault 'wake-up: of a flusher by a cancel' kunit/wait pool/cancel.c \
	's/wqpool_finish_runs(shard, epoch, 1)/shard->finished += epoch == epoch/'
fault 'wake-up: behind a long task' kunit/shard pool/tick.c \
	's/if (shard->stuck_ticks >= .*) {/if (false) {/'
fault 'wake-up: of a run that was parked on another CPU' kunit/shard pool/run.c \
	's/wqpool_kick_and_unlock(home)/raw_spin_unlock(\&home->lock)/'
fault 'wake-up: of pollers at a refund' selftests/poll dev/quota.c \
	's/was_full = quota->refused || /was_full = /'
fault 'wake-up: of a collector by a bad request' selftests/client dev/submit.c \
	'/wqpool_client_notify(client, false)/d'
fault 'wake-up: by a failed collection' selftests/poll dev/client.c \
	'/^void wqpool_client_untake/,/^}/{/wqpool_client_notify/d}'
fault 'wake-up: of a type that waits for its pins' selftests/types dev/registry.c \
	's/if (waitqueue_active(&unpinned))/if (false)/'

fault 'stealing: a backlog calls no help' kunit/shard pool/help.c \
	's/if (shard->local && shard->task_ns >= MOVABLE_TASK_NS)/if (false)/; s/|| has_stood_still(shard))$/)/'
fault 'stealing: nobody is invited' kunit/hog pool/help.c \
	's/invited = !helper->stopping/invited = false \&\& !helper->stopping/'
fault 'stealing: from a pinned pool' kunit/hog pool/pool.c \
	's/shard->local = pool->flags & WQPOOL_LOCAL/shard->local = per_cpu/'
fault 'stealing: no turn for a starved queue' kunit/hog pool/visit.c \
	's/if (starved)$/if (false)/'
fault 'stealing: a reserve worker stays at home' kunit/spawn pool/help.c \
	's/shard->still_ticks >= STARVED_TICKS/false/'
fault 'stealing: a running run stays in its old table' kunit/shard pool/home.c \
	's/to->id) && runner)/to->id) \&\& runner \&\& false)/'
fault 'stealing: a batch is never recalled by the tick' kunit/post@local pool/tick.c \
	'/wqpool_recall_batches/d'
fault 'stealing: a recall forgets the tasks that ran' kunit/post@pinned pool/batch.c \
	's/if (index)$/if (false)/'
fault 'stealing: a batch spans two flushes' kunit/post@local pool/batch.c \
	's/ && task->epoch == epoch//'

fault 'slots: one too many' kunit/budget pool/slots.c \
	's/limits.capacity) - budget->slots_charged/& + 1/'
fault 'slots: unused ones are not called in' kunit/budget pool/slots.c \
	's/if (first_to_wait && /if (false \&\& first_to_wait \&\& /'
fault 'slots: a granted one never comes back' kunit/spawn pool/tick.c \
	's/if (give_back)/if (false \&\& give_back)/'
fault 'slots: those beside a grant never come back' kunit/budget pool/tick.c \
	's/: wqpool_owes_slot(shard)/: false/'
fault 'slots: an idle worker keeps its own' kunit/budget pool/slots.h \
	's/return shard->running < shard->slots_charged/return false \&\& shard->running/'
fault 'slots: a busy worker keeps its own' kunit/budget pool/visit.c \
	's/if (wqpool_has_free_slot(shard) && !list_empty/if (false \&\& !list_empty/'
fault 'slots: a shrink leaves them in use' kunit/budget pool/slots.c \
	's/spare_slots(budget) < 0 ? 0 : //'
fault 'slots: growth grants none' kunit/budget pool/slots.c \
	'/^void wqpool_review_slots/,/^}/{/grant_slots/d}'

fault 'credit: is not called in' kunit/budget pool/credit.c \
	'/^void wqpool_call_in_credit/,/^}/s/wqpool_return_credit(shard);/(void)shard;/'
fault 'credit: is kept after it was called in' kunit/pool pool/credit.c \
	'/shard->credit = 0/d'
fault 'credit: an overdraft is not reported' kunit/budget pool/submit.c \
	's/(wqpool_unfinished(shard) > shard->charged/(false/'
fault 'credit: overdrawn for good' kunit/budget pool/credit.c \
	'/WRITE_ONCE(budget->overdrawn, false)/d'
fault 'credit: a freed place is not reported' kunit/budget pool/run.c \
	's/if (unlikely(wqpool_room_is_awaited(shard->budget)))/if (false)/'
fault 'credit: a sleeper is never due' kunit/budget pool/admit.c \
	's/ && budget->finished < sleeper->due//'

fault 'recheck: that the last run has ended' kunit/run pool/run.c \
	's/if (likely(!runner))/if (true)/'
fault 'recheck: for later tasks, in a drain' kunit/shard pool/flush.c \
	's/return !unfinished;/return !unfinished || pool->cpu_mask;/'
fault 'recheck: for earlier flushes' kunit/wait pool/flush.c \
	's/if (!list_is_first(&flush->node, &pool->flushes))/if (false)/'
fault 'recheck: that the next task is as old as the flush' kunit/wait pool/flush.c \
	's/queue_first(shard)->epoch != epoch/false/'
fault 'recheck: that a group is not cancelled' kunit/group pool/accept.h \
	's/if (offer->cancelled && /if (false \&\& /'
fault 'recheck: the result, when a wait gives up' kunit/budget pool/waiter.c \
	'/raw_spin_lock_irq/{n;s/if (!wqpool_waiter_done(waiter))/if (true)/}'
fault 'recheck: for an earlier run, at a cancel' kunit/wait pool/cancel.c \
	's/runner ? &runner->waiters : &waiters/runner ? \&waiters : \&waiters/'
fault 'recheck: that a dying pool arms no timer' kunit/delayed pool/accept.h \
	's/rules == RULES_RESERVE && READ_ONCE(pool->dying)/false/'
fault 'recheck: that a client still has room' selftests/types dev/submit.c \
	's/if (count > wqpool_client_room(client))/if (false)/'
fault 'recheck: that a type is still there' selftests/types dev/submit.c \
	's/if (READ_ONCE(run->reg->gone))/if (false)/'
fault 'recheck: that a type has not oopsed' selftests/oops dev/job.c \
	's/if (unlikely(READ_ONCE(reg->broken)))/if (false)/'

fault 'reference: to a group, while it is cancelled' kunit/group features/group.c \
	'/^void wqpool_group_cancel/,/^}/{/unfinished++/d;s/put_and_unlock(group)/raw_spin_unlock(\&group->lock)/}'
fault 'reference: to the thread of a worker' selftests/oops pool/manager.c \
	's/get_task_struct(thread)/thread/; s/kthread_stop_put/kthread_stop/'
fault 'reference: to the module of a type' selftests/types dev/registry.c \
	's/ || !try_module_get(reg->owner)//; s/module_put(.*owner)/(void)0/'
fault 'reference: to a client, while it closes' selftests/client dev/client.c \
	's/client->released && !client->unfinished/!client->unfinished/'
fault 'reference: to a file, never dropped' selftests/files dev/job.c \
	's/if (jobs\[i\]->file)/if (false)/'

fault 'bound: capacity, for workers that exist' kunit/pool pool/wake.h \
	's/return shard->running < shard->slots;/return true;/'
fault 'bound: admission' kunit/submit pool/credit.c \
	's/+ depth - budget->charged/& + 1/'
fault 'bound: admission, after a shrink' kunit/pool pool/limits.c \
	'/^void wqpool_apply_limits/,/^}/{/wqpool_review_admission/d}'
fault 'bound: growth, by the backlog' kunit/spawn pool/chores.c \
	's/min_t(u64, useful - workers, \(.*\));/\1;/'
fault 'bound: the delay of the reaper' kunit/deadline pool/chores.c \
	's/oldest->since + /&HZ + /'
fault 'bound: the period of the watchdog' kunit/deadline pool/chores.c \
	's|(HZ / 4)|(2 * HZ)|'
fault 'bound: the bytes of a user' selftests/limits dev/quota.c \
	's/(u64)quota->bytes + bytes <=/quota->bytes <=/'
fault 'bound: the output of a type' selftests/types dev/job.c \
	's/call->out_len > call->out_size || //'

fault 'check: whose credentials read a file' selftests/files dev/file.c \
	's/override_creds(hold_cred(job->cred))/NULL/; /revert_creds/{N;d}'
fault 'check: who mounted an overlay' selftests/files dev/file.c \
	's/inode->i_sb->s_user_ns == &init_user_ns/true/'
fault 'check: the layer under an overlay' selftests/files dev/file.c \
	's/inode = d_real_inode(.*/return true;/'

fault 'lane: a run takes no room' kunit/lane features/lane.c \
	'/lane->room\(--\|++\);/d'
fault 'lane: the end of a run starts nothing' kunit/lane features/lane.c \
	'/^static void end_run/,/^}/{/_change(shard/d}'
fault 'lane: a pause leaves the front queued' kunit/lane features/lane.c \
	's/if (!lane->pauses++ && lane->front)/if (!lane->pauses++ \&\& false)/'
fault 'lane: a flush counts later tasks' kunit/lane features/lane.c \
	's/run->number <= flush->last && //'
fault 'lane: a cancel lets tasks start' kunit/lane features/lane.c \
	'/^	\(pause\|resume\)(shard, lane);/d'
fault 'lane: a refusal keeps its pin' kunit/lane features/lane.c \
	'/\.refuse = unpin/d'
fault 'lane: a run outlives it' kunit/lane features/lane.c \
	's/WRITE_ONCE(run->owner, NULL)/(void)run/'
fault 'lane: its backlog calls no help' kunit/lane pool/pool.h \
	's/ + READ_ONCE(shard->behind)//'
fault 'lane: a parked front calls for help' kunit/lane pool/pool.h \
	's/return queued ? \(.*\) : 0;/return \1;/'
fault 'lane: a close splits a batch' kunit/lane features/lane.c \
	's/done ? RULES_SEEN_OPEN : //'
fault 'lane: held tasks go behind sleepers' kunit/lane pool/hold.c \
	's/task, before->node.next)/task, \&shard->queue)/'
fault 'lane: destroy leaves it paused' kunit/lane pool/pool.c \
	'/wqpool_queue_set_aside/d'

fault 'sequence: delivers out of turn' kunit/sequence features/sequence.c \
	's/&oldest->progress) & FINISHED/& || true/'
fault 'sequence: two deliver at once' kunit/sequence features/sequence.c \
	's/sequence->delivered == sequence->submitted/sequence->taken == sequence->submitted/'
fault 'sequence: the window is one too wide' kunit/sequence features/sequence.c \
	's/return sequence->window /&+ 1 /'
fault 'sequence: a flush ends before the callback' kunit/sequence features/sequence.c \
	's/sequence->taken - 1, flags/sequence->taken, flags/'
fault 'sequence: an early result is missed' kunit/sequence features/sequence.c \
	's/bool given = .*/bool given = false;/'
fault 'sequence: a cancel interrupts nobody' kunit/sequence features/sequence.c \
	'/wqpool_interrupt_runs/d'
fault 'sequence: a cancel reaches done' kunit/sequence features/sequence.c \
	'/run->interrupted, false/d'
fault 'sequence: an oops is not delivered' kunit/oops features/sequence.c \
	's/&task_hooks, stask->fn/NULL, stask->fn/'
fault 'sequence: an oops in done stops it' kunit/oops features/sequence.c \
	's/&done_hooks, sequence->done/NULL, sequence->done/'

fault 'on_room: the end of a run is not reported' kunit/room pool/pool.h \
	's/ || READ_ONCE(budget->refused)//'
fault 'on_room: a close is not reported' kunit/room pool/admit.c \
	's/ > 0 || wqpool_is_closed(budget->pool))/ > 0)/'
fault 'on_room: it outlives the pool' kunit/room pool/pool.c \
	's/flush_work(&pool->room_work)/cancel_work(\&pool->room_work)/'
fault 'on_room: a window is not reported' kunit/room features/sequence.c \
	'/sequence->refused |=/d'

fault 'urgent: a batch goes first' kunit/urgent@local features/urgent.c \
	'/wqpool_recall_batches/d'
fault 'urgent: the newest is remembered too long' kunit/urgent features/urgent.c \
	's/shard->last_urgent == task/false/'
fault 'urgent: the backlog starves' kunit/urgent features/urgent.c \
	's/<= MAX_PASSES/<= 2 * MAX_PASSES/'
fault 'urgent: a queued task stays behind' kunit/urgent features/urgent.c \
	's/if (err == -EALREADY) {/if (false) {/'

fault 'state: is not freed' kunit/state pool/manager.c \
	's/if (worker->pool->worker_exit)/if (false)/'
fault 'state: NULL is taken for one' kunit/state pool/manager.c \
	's/ ?: ERR_PTR(-ENOMEM);/;/'
