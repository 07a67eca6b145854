# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# Suspend and CPU hotplug under load.

# shellcheck source=selftests/pool_lib.sh
. "$(dirname "$0")/pool_lib.sh"

cpus=/sys/devices/system/cpu
last=$(($(nproc) - 1))

makes_progress() {
	wait_for at_least completed $(($(cat "$pool"/completed) + 20))
}

all_ran() {
	is unfinished 0 && is completed "$(cat "$puppet"/accepted)" && is completed "$(cat "$puppet"/ran)"
}

nothing_is_lost() {
	tell stream 0 && wait_for all_ran
}

suspend() {
	echo 1 >/sys/module/suspend/parameters/pm_test_delay &&
		echo freezer >/sys/power/pm_test &&
		echo freeze >/sys/power/state &&
		echo none >/sys/power/pm_test
}

test_suspend() {
	check "a freezable pool loads" \
		modprobe wqpool_puppet flags=$((WQPOOL_FREEZABLE | WQPOOL_SYSFS)) stream=1
	check "it has a backlog" wait_for at_least queued 50
	check "the system suspends" suspend
	# Each of the two workers may have taken a task just as the freeze began.
	check "nothing started meanwhile" test "$(cat $puppet/ran_frozen)" -le 2
	check "it carries on" makes_progress
	check "nothing is lost in a suspend" nothing_is_lost

	put idle_timeout_ms 500
	check "idle workers are reaped across a suspend" suspend
	check "and are gone" wait_for is workers 0
	rmmod wqpool_puppet

	check "an ordinary pool loads" modprobe wqpool_puppet stream=1
	check "the system suspends again" suspend
	check "that pool kept running" test "$(cat $puppet/ran_frozen)" -gt 2
	rmmod wqpool_puppet
}

test_nested_suspend() {
	local pool=/sys/kernel/wqpool/nested

	check "freezable tasks wait for freezable tasks, with flags $1" \
		modprobe wqpool_nested flags="$1"
	check "they are under way" makes_progress
	check "the system suspends all the same" suspend
	check "they carry on" makes_progress
	check "and none is lost" rmmod wqpool_nested
}

# with_backlog TYPE POOL COUNT: start that many requests, each of 20 ms.
with_backlog() {
	local pool="/sys/kernel/wqpool/$2"

	wqpoolctl run -n "$3" "$1" 20 >"/tmp/$1.log" 2>&1 &
	wait_for at_least queued 50
}

all_succeed() {
	wait "$1" || { cat /tmp/awake*.log; return 1; }
}

test_device_suspend() {
	local pool=/sys/kernel/wqpool/device sleeper hasher shared own drained

	check "types that notice a suspend load" modprobe wqpool_awake
	put capacity 3
	truncate -s 1024G /tmp/endless
	wqpoolctl run sleep 60000 &
	sleeper=$!
	wqpoolctl hash /tmp/endless &
	hasher=$!
	check "a long sleep and an endless read run" wait_for is busy 2
	check "the device has a backlog" with_backlog awake device 400
	shared=$!
	check "so has a type's own pool" with_backlog awake_own awake_own 400
	own=$!
	check "and one that its driver drains" with_backlog awake_drained awake_drained 150
	drained=$!
	check "the system suspends in spite of them" suspend
	check "the long requests go on" kill $sleeper $hasher
	check "no request started meanwhile" all_succeed $shared
	check "in the type's own pool either" all_succeed $own
	check "the drain ran its requests first" all_succeed $drained
	wait
	rm /tmp/endless /tmp/awake*.log
}

online() {
	echo "$1" >$cpus/cpu$last/online
}

cycle_while_resizing() {
	local capacity

	for capacity in 8 1 4; do
		put capacity "$capacity" &
		online 0 && wait $! && makes_progress && online 1 || return
	done
}

regrow() {
	nothing_is_lost && wait_for is workers 0 && tell stream 1 && makes_progress
}

test_hotplug() {
	check "a pool loads" modprobe wqpool_puppet stream=1
	put idle_timeout_ms 50
	put fifo_priority 7
	check "a CPU goes off and on during load and resizing" cycle_while_resizing
	check "the workers may use it again" wait_for scheduled_as "1 7 0 0-$last"

	put cpus $last
	check "the workers are bound to it" scheduled_as "1 7 0 $last"
	check "the mask's only CPU goes off" online 0
	check "tasks still run" makes_progress
	check "a mask with no CPU online is refused" fails_with Invalid put cpus $last
	check "new workers start without it" regrow
	check "it comes back" online 1
	check "priority and mask hold again" scheduled_as "1 7 0 $last"
	check "the workers are reaped and regrown" regrow
	check "priority and mask still hold" wait_for scheduled_as "1 7 0 $last"
	check "nothing is lost in hotplug" nothing_is_lost
	online 1
	rmmod wqpool_puppet
}

submit_on_last() {
	taskset -c $last sh -c "echo submit >$puppet/command"
}

has_worker_on_last() {
	scheduling | grep -x "0 0 0 $last"
}

# test_shard_hotplug FLAGS
test_shard_hotplug() {
	check "a pool with flags $1 loads" modprobe wqpool_puppet flags=$(($1 | WQPOOL_SYSFS)) hold=1
	put idle_timeout_ms unlimited
	for _ in 1 2 3 4 5; do submit_on_last; done
	check "the last CPU has a backlog" wait_for is queued 3
	check "it goes off" online 0
	tell hold 0
	check "its tasks run elsewhere" wait_for all_ran
	check "it comes back" online 1
	check "so do its workers" has_worker_on_last
	rmmod wqpool_puppet
}

torture_with_hotplug() {
	modprobe wqpool_torture seconds=4 hotplug=1 seed="${SEED:-1}" &
	until grep -qs live /sys/module/wqpool_torture/initstate || ! kill -0 $! 2>/dev/null; do
		online 0 && online 1 || return
	done
	wait $! && rmmod wqpool_torture
}

if [ -e /sys/power/pm_test ]; then
	test_suspend
	for flags in 0 $WQPOOL_LOCAL $WQPOOL_PINNED; do
		test_nested_suspend "$flags"
	done
	test_device_suspend
else
	skip "suspend" "needs CONFIG_PM_DEBUG"
fi
if [ $last -gt 0 ] && [ -e $cpus/cpu$last/online ]; then
	test_hotplug
	test_shard_hotplug $WQPOOL_LOCAL
	test_shard_hotplug $WQPOOL_PINNED
	check "the torture passes while a CPU comes and goes" torture_with_hotplug
else
	skip "hotplug" "needs a CPU that can go offline"
fi
check "the module is still usable" modprobe wqpool_puppet
finish
