#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# MINUTES of everything that is random, from SEED. The cycles, calls and tasks are in
# proportion to the time, and a slow machine overruns rather than do fewer.
# shellcheck shell=dash disable=SC2317,SC2329 # The checks are called by name.
. "$(dirname "$0")/lib.sh"

seconds=$((${MINUTES:-30} * 60))
end=$(($(date +%s) + seconds))
cycles=$((1000 * seconds / 1800))
calls=$((1000000 * seconds / 1800))
tasks=${TORTURE_TASKS:-$((20000000 * seconds / 1800))}
log=/tmp/soak.log

# Every eighth runs requests, which load their type's module and double the cycle's cost.
cycle() {
	modprobe wqpool min_workers=$(($1 % 3 == 0)) || return
	if [ $(($1 % 8)) = 0 ]; then
		wqpoolctl run -n 8 nop >/dev/null && rmmod wqpool_basic || return
	fi
	rmmod wqpool
}

# Most of a cycle would otherwise be spent waiting for grace periods.
load_and_unload() {
	local count

	echo 1 >/sys/kernel/rcu_expedited
	for count in $(seq "$cycles"); do
		cycle "$count" || return
	done
	echo 0 >/sys/kernel/rcu_expedited
	echo "# $cycles cycles in $(($(date +%s) + seconds - end)) s" >>"$log"
}

# with_device COMMAND...
with_device() {
	modprobe wqpool && "$@" >>"$log" || return
	# shellcheck disable=SC2046 # One word a module, the newest first.
	rmmod $(grep -o '^wqpool[^ ]*' /proc/modules)
}

# It gets the time that is left, and at least half of all.
torture() {
	local left=$((end - $(date +%s)))

	TORTURE_SECONDS=$((left > seconds / 2 ? left : seconds / 2)) TORTURE_TASKS=$tasks \
		sh "$(dirname "$0")/torture_test.sh" | tee /tmp/torture.log
	grep '^# .* tasks checked' /tmp/torture.log >>"$log" && ! grep -q '^not ok' /tmp/torture.log
}

# The torture module counts the tasks of its current run as it goes.
show_progress() {
	local tasks

	while sleep 20; do
		tasks=$(cat /sys/module/wqpool_torture/parameters/tasks 2>/dev/null)
		echo "# $(($(date +%s) + seconds - end)) s: $1${tasks:+; $tasks in this run}"
	done
}

# stage DESCRIPTION COMMAND...
stage() {
	local ticker

	show_progress "$1" &
	ticker=$!
	check "$@"
	kill $ticker
}

stage "$cycles cycles of load and unload" load_and_unload
stage "$calls fuzzed calls" with_device fuzz_device "$calls"
stage "$((seconds / 15)) s of stress on the device" with_device stress_device $((seconds / 15))
stage "torture of the pool, with $tasks tasks or more" torture
cat "$log"
finish
