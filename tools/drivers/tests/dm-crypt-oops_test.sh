#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317,SC2329 # The checks are called by name.
# An oops in a task of converted dm-crypt costs one I/O error, and the device goes on.

# shellcheck source=tools/drivers/tests/lib.sh
. "$(dirname "$0")/lib.sh"

device=/dev/mapper/faulty
oops_sector=/sys/module/dm_crypt_faulty/parameters/oops_sector
bad_block=100

# each_block COMMAND...: run it for each 4 KiB block around the bad one, with dd's operands appended.
each_block() {
	local block

	for block in $(seq $((bad_block - 8)) $((bad_block + 8))); do
		"$@" bs=4k count=1 skip="$block" seek="$block" conv=notrunc status=none 2>/tmp/error ||
			echo "$block $(sed 's/.*: //' /tmp/error)"
	done
}

# fails_once DD-OPERAND...: the bug strikes in the middle of the bad block.
fails_once() {
	local errors

	expect_splat crypt_planted_bug
	echo $((bad_block * 8 + 3)) >"$oops_sector"
	errors=$(each_block dd "$@")
	echo $((data_kib * 2)) >"$oops_sector"
	echo "errors: $errors"
	[ "$errors" = "$bad_block Input/output error" ]
}

# copy_bad_block FROM TO
copy_bad_block() {
	dd if="$1" of="$2" bs=4k count=1 skip="$bad_block" seek="$bad_block" conv=notrunc status=none
}

read_fails_once() {
	rm -f /tmp/blocks /tmp/expected
	each_block dd if="$data" of=/tmp/expected
	copy_bad_block /dev/zero /tmp/expected
	fails_once if="$device" of=/tmp/blocks iflag=direct && cmp /tmp/expected /tmp/blocks
}

# Leaves in $data what the device should now hold: the bad block is as it was.
write_fails_once() {
	cp "$data" /tmp/old
	print_random_data >/tmp/new
	each_block dd if=/tmp/new of="$data"
	copy_bad_block /tmp/old "$data"
	fails_once if=/tmp/new of="$device" oflag=direct
}

has_lost_workers() {
	[ "$(total 'kcryptd-*' oopsed)" = "$1" ]
}

check "the disks appear" add_disks
check "the driver loads" modprobe -a aes dm-crypt-faulty
check "it maps a disk" map_crypt faulty /dev/nullb0 aes-xts-plain64
make_data
check "it writes" write_data $device

check "an oops in a read fails that read alone" read_fails_once
check "the pool has lost one worker" wait_for has_lost_workers 1
check "the device goes on, and the data is whole" holds_data $device

check "an oops in a write fails that write alone" write_fails_once
check "the pool has lost another" wait_for has_lost_workers 2
check "the device goes on, with every other write in place" holds_data $device

check "the device goes" dmsetup remove faulty
check "the driver unloads" unload dm_crypt_faulty null_blk
finish
