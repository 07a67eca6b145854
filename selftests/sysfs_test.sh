# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# What a pool shows and takes: sysfs, /proc/driver/wqpool, the stall report and the tracepoints.

# shellcheck source=selftests/pool_lib.sh
. "$(dirname "$0")/pool_lib.sh"

all_cpus=$(cat /sys/devices/system/cpu/online)
tracing=/sys/kernel/tracing

# shows FILE=VALUE...
shows() {
	local pair

	for pair; do
		is "${pair%%=*}" "${pair#*=}" || return
	done
}

# takes FILE VALUE...
takes() {
	local file="$1" value
	shift

	for value; do
		put "$file" "$value" && is "$file" "$value" || return
	done
}

# refuses FILE VALUE...: and any text that is not a number.
refuses() {
	local file="$1" before value
	shift

	read -r before <"$pool/$file"
	for value in "" nonsense 1x 1.5 4294967296 "$@"; do
		echo "writing '$value'"
		fails_with Invalid put "$file" "$value" && is "$file" "$before" || return
	done
}

submit() {
	local count="$1"

	while [ $((count -= 1)) -ge 0 ]; do
		tell command submit || return
	done
}

# listed COUNT REGEX: that many lines of /proc/driver/wqpool match, with spaces for its tabs.
listed() {
	cat /proc/driver/wqpool
	[ "$(tr '\t ' ' _' </proc/driver/wqpool | grep -Ecx "$2")" = "$1" ]
}

# traced COUNT REGEX
traced() {
	[ "$(grep -Ec "wqpool_$2" "$tracing"/trace)" = "$1" ] || { cat "$tracing"/trace; return 1; }
}

named() {
	[ "$(for pid in $(worker_pids); do cat "/proc/$pid/comm"; done | sort | xargs)" = "$1" ]
}

check "the module loads" modprobe wqpool
check "and starts no worker" listed 0 '.*'
check "only root reads /proc/driver/wqpool" test "$(stat -c %a /proc/driver/wqpool)" = 400

pool=/sys/kernel/wqpool/default
check "the default pool has its limits" shows capacity=256 queue_depth=unlimited
check "it has no writable file" test -z "$(find $pool -type f -perm -200)"
chmod u+w $pool/queue_depth
check "even after a chmod" fails_with "not permitted" put queue_depth 1

pool=/sys/kernel/wqpool/puppet
check "a pool that opts in loads" modprobe wqpool_puppet
check "it shows its settings" shows capacity=2 queue_depth=100 min_workers=0 max_waiters=0 \
	idle_timeout_ms=1000 stall_timeout_ms=30000 nice=0 fifo_priority=0 closed=0 timing=0 \
	cpus="$(cat /sys/devices/system/cpu/possible)"
check "and zeroes for the rest" shows workers=0 busy=0 idle=0 queued=0 unfinished=0 waiters=0 \
	submitted=0 completed=0 failed=0 cancelled=0 rejected=0 stalled=0 spawned=0 reaped=0 \
	oopsed=0 timed=0 wait_ns=0 wait_max_ns=0 run_ns=0 run_max_ns=0
chmod u+w $pool/completed
check "statistics cannot be written" fails_with "not permitted" put completed 1

put capacity unlimited
check "an unlimited capacity is the largest" is capacity 4096
check "capacity takes good values" takes capacity 1 4096 2
check "capacity refuses bad ones" refuses capacity 0 -1 4097 2147483648
check "min_workers refuses bad ones" refuses min_workers 3 -1 unlimited
check "queue_depth takes good values" takes queue_depth 0 unlimited 3
check "queue_depth refuses bad ones" refuses queue_depth -1
check "max_waiters takes good values" takes max_waiters 5 0
check "max_waiters refuses bad ones" refuses max_waiters -1
for file in idle_timeout_ms stall_timeout_ms; do
	check "$file takes good values" takes $file 1 unlimited
	check "$file refuses bad ones" refuses $file 0 -1
done
check "nice takes good values" takes nice -20 19 0
check "nice refuses bad ones" refuses nice -21 20
check "fifo_priority takes good values" takes fifo_priority 1 99 0
check "fifo_priority refuses bad ones" refuses fifo_priority -1 100
check "cpus takes good values" takes cpus 0 "$all_cpus"
check "cpus refuses bad ones" refuses cpus 99999 1-0 -1
for file in closed timing; do
	check "$file takes good values" takes $file 1 0
	check "$file refuses bad ones" refuses $file 2 -1 10
done

echo 1 >$tracing/events/wqpool/enable
put timing 1
tell hold 1
check "the pool takes capacity plus depth" submit 5
check "and no more" fails_with "temporarily unavailable" submit 1
check "a queued task is cancelled" tell command cancel
check "the counts follow" wait_for shows workers=2 busy=2 idle=0 queued=2 unfinished=4 \
	submitted=5 cancelled=1 rejected=1 spawned=2
check "busy workers are listed" \
	listed 2 'puppet [0-9]+ busy [0-9]+ puppet_task_\[wqpool_puppet\] - -'
check "workers are named for their pool" named "puppet/0 puppet/1"

put stall_timeout_ms 1
check "stalls are counted" wait_for is stalled 2
check "and reported by name" wait_for logged "wqpool: puppet: .*puppet_task.* stalled"
check "and listed" listed 2 'puppet [0-9]+ stalled [1-9][0-9]* puppet_task.*'
put stall_timeout_ms unlimited

put fifo_priority 9
put cpus 0
check "priority and mask reach running workers" scheduled_as "1 9 0 0"
put nice -4
check "nice replaces the priority" shows nice=-4 fifo_priority=0
check "in the workers too" scheduled_as "0 0 -4 0"
put cpus "$all_cpus"
for pid in $(worker_pids); do
	renice 6 -p "$pid" && taskset -p 1 "$pid"
done >/dev/null
check "workers accept renice and taskset" scheduled_as "0 0 6 0"
if [ -x /usr/gnu/bin/chrt ]; then
	worker_pids | xargs -n 1 /usr/gnu/bin/chrt --rr --pid 7
	check "and chrt" scheduled_as "2 7 6 0"
else
	skip "and chrt" "the guest has none"
fi

put capacity 3
check "growth starts a queued task" wait_for is busy 3
put closed 1
check "a closed pool refuses" fails_with shutdown submit 1
put closed 0
tell result -5
tell hold 0
check "the tasks end" wait_for shows completed=4 failed=4 timed=4 idle=3 unfinished=0
check "their times were measured" test "$(cat $pool/run_ns)" -gt "$(cat $pool/run_max_ns)" \
	-a "$(cat $pool/wait_ns)" -gt "$(cat $pool/wait_max_ns)"
check "idle workers are listed" listed 3 'puppet [0-9]+ idle - - - -'
put idle_timeout_ms 1
check "a shorter idle timeout applies at once" wait_for shows workers=0 reaped=3
echo 0 >$tracing/events/wqpool/enable

check "submits are traced" traced 5 'submit: pool=puppet task=.* fn=puppet_task'
check "starts are traced" traced 4 'start: pool=puppet task=.* fn=puppet_task'
check "ends are traced" traced 4 'end: pool=puppet task=.* fn=puppet_task.* result=-5$'
check "cancels are traced" traced 1 'cancel: pool=puppet task=.* fn=puppet_task'
check "spawns are traced" traced 3 'spawn: pool=puppet worker=[1-9]'
check "reaps are traced" traced 3 'reap: pool=puppet worker=[1-9]'

put min_workers 2
check "min_workers starts workers" wait_for is idle 2
check "which take the first names again" wait_for named "puppet/0 puppet/1"
check "capacity cannot go below it" refuses capacity 1
put min_workers 0
check "lowering it lets them go" wait_for is workers 0
put queue_depth 0
tell hold 1
check "depth 0 takes the capacity" submit 3
check "and nothing beyond" fails_with "temporarily unavailable" submit 1

tell linger 1
rmmod wqpool_puppet &
check "a destroy closes the pool" wait_for is closed 1
check "for good" fails_with "being destroyed" wqpoolctl reopen puppet
tell hold 0
check "the pool is destroyed" wait $!
check "its directory goes" test ! -e $pool
check "and its threads" test -z "$(grep -ls ^puppet/ /proc/[0-9]*/comm)"

check "a pool for reclaim loads" modprobe wqpool_puppet flags=$((32 | 64))
check "it keeps its reserve" refuses min_workers 0

put closed 1
check "root's close drops nothing that a driver queues" tell command queue
check "those tasks run" wait_for is completed 2
tell command reopen
check "the driver does not undo root's close" is closed 1
tell command close
check "nor root the driver's" fails_with busy put closed 0
tell command reopen
check "the pool opens when both have" is closed 0
rmmod wqpool_puppet

check "an ordered pool loads" modprobe wqpool_puppet flags=$((64 | 256))
check "it cannot be resized" fails_with "is ordered" wqpoolctl set puppet capacity=4
chmod u+w $pool/capacity
check "even after a chmod" fails_with "not permitted" put capacity 4
check "its capacity is 1" is capacity 1
check "its other settings can change" takes queue_depth 5
finish
