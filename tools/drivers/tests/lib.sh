# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Disks, data and I/O for the suites on real drivers.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../../../selftests/lib.sh"

data=/tmp/data
slice_kib=512
# Four streams of I/O run at once, each on its own slice of the data and with its own block size.
block_kibs='4 8 64 512'
data_kib=0 requests=0
for kib in $block_kibs; do
	data_kib=$((data_kib + slice_kib)) requests=$((requests + slice_kib / kib))
done
mkdir -p /mnt

# /dev/nullb0 and /dev/nullb1: RAM disks that complete requests in a hard interrupt, like real ones.
add_disks() {
	modprobe null_blk nr_devices=2 gb=1 memory_backed=1 irqmode=2
}

print_random_data() {
	head -c $((data_kib * 1024)) /dev/urandom
}

# New for each case, so that what an earlier one left on a disk cannot pass.
make_data() {
	print_random_data >$data
}

# in_streams COMMAND...: run it for each slice at once, with dd's operands for that slice appended.
in_streams() {
	local kib offset=0 pid pids='' status=0

	for kib in $block_kibs; do
		"$@" bs="$kib"k count=$((slice_kib / kib)) skip=$((offset / kib)) \
			seek=$((offset / kib)) conv=notrunc status=none &
		pids="$pids $!" offset=$((offset + slice_kib))
	done
	for pid in $pids; do
		wait "$pid" || status=1
	done
	return $status
}

# write_data DEVICE
write_data() {
	in_streams dd if=$data of="$1" oflag=direct
}

# read_data DEVICE FILE
read_data() {
	rm -f "$2"
	in_streams dd if="$1" of="$2" iflag=direct
}

# holds_data DEVICE
holds_data() {
	read_data "$1" /tmp/read && cmp $data /tmp/read
}

# mounted TYPE DEVICE COMMAND...: run the command in that file system.
mounted() {
	local status

	mount -t "$1" "$2" /mnt || return
	shift 2
	(cd /mnt && "$@")
	status=$?
	umount /mnt && return $status
}

# store_file DEVICE: through the page cache and writeback.
store_file() {
	mke2fs "$1" $((2 * data_kib)) && mounted ext2 "$1" cp $data file
}

# holds_file DEVICE
holds_file() {
	mounted ext2 "$1" cmp $data file
}

# total POOL-PATTERN STATISTIC
total() {
	# shellcheck disable=SC2086
	cat /sys/kernel/wqpool/$1/$2 | awk '{ sum += $1 } END { print sum + 0 }'
}

has_run() {
	[ "$(total "$1" completed)" -ge "$2" ]
}

# on_pool POOL-PATTERN TASKS COMMAND...: the command must make the pools run at least so many.
on_pool() {
	local pools="$1" goal=$(($(total "$1" completed) + $2))
	shift 2

	# A task ends a moment after the request that it completes.
	"$@" && WAIT_SECONDS=10 wait_for has_run "$pools" $goal
}

# map_crypt VARIANT DISK CIPHER [OPTION]...: make /dev/mapper/VARIANT.
map_crypt() {
	local variant="$1" disk="$2" cipher="$3" key=-
	shift 3

	[ "$cipher" = cipher_null-ecb ] || key=$(echo key | sha256sum | cut -d ' ' -f 1)
	dmsetup create "$variant" \
		--table "0 $((4 * data_kib)) crypt-$variant $cipher $key 0 $disk 0 $# $*"
}

# unload MODULE...: their pools must go with them.
unload() {
	rmmod "$@" && ! find /sys/kernel/wqpool -mindepth 1 -maxdepth 1 | grep -Ev '/(default|device)$'
}
