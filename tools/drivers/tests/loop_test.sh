#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317,SC2329 # The checks are called by name.
# Converted loop after the stock one. It has a task for each I/O cgroup, and one for the root.

# shellcheck source=tools/drivers/tests/lib.sh
. "$(dirname "$0")/lib.sh"

cgroups=/sys/fs/cgroup

# attach VARIANT FILE
attach() {
	modprobe "loop-$1" && truncate -s $((2 * data_kib))K "$2" && losetup /dev/loop0 "$2"
}

# detach VARIANT
detach() {
	losetup -d /dev/loop0 && unload "loop_$1"
}

# in_own_cgroup COMMAND...
in_own_cgroup() {
	local cgroup

	cgroup=$(mktemp -d "$cgroups"/stream.XXXXXX) && echo 0 >"$cgroup/cgroup.procs" && "$@"
}

write_from_cgroups() {
	echo +io >"$cgroups"/cgroup.subtree_control &&
		in_streams in_own_cgroup dd if="$data" of=/dev/loop0 oflag=direct &&
		rmdir "$cgroups"/stream.*
}

make_data
check "the stock driver attaches a file" attach stock /tmp/stock
check "it writes" write_data /dev/loop0
check "it unloads" detach stock

# One run of a task serves all the requests that wait, so there can be fewer runs than requests.
check "the converted driver attaches a file" attach converted /tmp/converted
check "it writes, on a pool" on_pool loop0 1 write_data /dev/loop0
check "its file is the stock one's" cmp /tmp/stock /tmp/converted
check "it reads the data back, on a pool" on_pool loop0 1 holds_data /dev/loop0
make_data
check "it writes for four cgroups at once, on a pool" on_pool loop0 4 write_from_cgroups
check "their data is whole" holds_data /dev/loop0
make_data
check "it takes an ext2, on a pool" on_pool loop0 1 store_file /dev/loop0
check "it unloads" detach converted

check "the stock driver attaches that file" attach stock /tmp/converted
check "it reads the ext2" holds_file /dev/loop0
check "it unloads again" detach stock
finish
