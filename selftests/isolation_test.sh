# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# Isolated CPUs and cpuset partitions. Of this boot's CPUs 0 to 3, 1 is nohz_full and 2 isolcpus.

# shellcheck source=selftests/pool_lib.sh
. "$(dirname "$0")/pool_lib.sh"

confined_to() {
	wait_for scheduled_as "0 0 0 $1" && is cpus "$1"
}

write_back() {
	put cpus "$(cat "$pool"/cpus)"
}

# Of both kinds, because the newest kernels touch kernel threads only for an isolated one.
make_and_undo_partition() {
	local group=/sys/fs/cgroup/partition kind

	echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control && mkdir "$group" &&
		echo 3 >"$group"/cpuset.cpus || return
	for kind in root isolated member; do
		echo "$kind" >"$group"/cpuset.cpus.partition &&
			grep -x "$kind" "$group"/cpuset.cpus.partition || return
	done
	rmdir "$group"
}

check "a pool with no mask loads" modprobe wqpool_puppet
put min_workers 2
check "it has workers" wait_for is idle 2
check "they keep off the isolated CPUs, as sysfs says" confined_to 0,3
check "a partition is made and undone" make_and_undo_partition
tell stream 1
check "they still keep off" confined_to 0,3
check "the mask is written back" write_back
check "which changes nothing" confined_to 0,3

put cpus 1-2
check "a mask may name isolated CPUs" confined_to 1-2
tell command anywhere
check "taking the mask away leaves them again" confined_to 0,3

put cpus 0
check "a partition comes and goes beside a busy pool" make_and_undo_partition
check "its mask holds again" confined_to 0
tell stream 0
check "the pool falls idle" wait_for is idle 2
check "a partition comes and goes beside that" make_and_undo_partition
check "sysfs shows the mask" is cpus 0
check "and is true" scheduled_as "0 0 0 0"
rmmod wqpool_puppet

# run_from_isolated_cpu FLAGS
run_from_isolated_cpu() {
	modprobe wqpool_puppet flags=$(($1 | WQPOOL_SYSFS)) && put idle_timeout_ms unlimited &&
		taskset -c 2 sh -c "echo submit >$puppet/command" && wait_for is completed 1
}

keeps_off_isolated_cpus() {
	! scheduling | grep '[12]'
}

check "an isolated CPU submits to a local pool" run_from_isolated_cpu $WQPOOL_LOCAL
check "the task ran elsewhere" keeps_off_isolated_cpus
rmmod wqpool_puppet
check "it submits to a pinned pool" run_from_isolated_cpu $WQPOOL_PINNED
check "the task ran there" scheduled_as "0 0 0 2"
finish
