#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Converted erofs with a pool for each CPU, which its hotplug callbacks create and destroy.
# shellcheck shell=dash disable=SC2317,SC2329 # The checks are called by name.

# shellcheck source=tools/drivers/tests/erofs_lib.sh
. "$(dirname "$0")/erofs_lib.sh"

online=/sys/devices/system/cpu/cpu1/online
pools=erofs_worker_

# set_online STATE: the pool of CPU 1 must follow.
set_online() {
	echo "$1" >"$online" &&
		[ "$(find /sys/kernel/wqpool -maxdepth 1 -name "${pools}1" | wc -l)" = "$1" ]
}

read_on_cpu_1() (
	read -r self _ </proc/self/stat
	taskset -p 2 "$self" && reads_originals_on "${pools}1"
)

check "a disk takes the image" add_image
check "the driver loads" modprobe erofs-percpu
check "it reads the files that the image was made of, on those pools" reads_originals_on "$pools*"
if [ -e $online ]; then
	check "a CPU goes, with its pool" set_online 0
	check "the others read the files" reads_originals_on "$pools*"
	check "the CPU comes back, with a new pool" set_online 1
	check "it reads the files, on that pool" read_on_cpu_1
else
	skip "a CPU goes and comes back" "one CPU"
fi
check "the driver unloads" unload erofs_percpu null_blk
finish
