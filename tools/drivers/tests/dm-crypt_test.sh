#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317,SC2329 # The checks are called by name.
# Converted dm-crypt beside the stock one, with each option that changes where its work runs.

# shellcheck source=tools/drivers/tests/lib.sh
. "$(dirname "$0")/lib.sh"

aes='aes-xts-plain64'
pools='kcryptd-*'

map_both() {
	map_crypt stock /dev/nullb0 "$@" && map_crypt converted /dev/nullb1 "$@"
}

same_ciphertext() {
	write_data /dev/mapper/stock && read_data /dev/nullb0 /tmp/stock &&
		read_data /dev/nullb1 /tmp/converted && cmp /tmp/stock /tmp/converted
}

# compare WRITES-ON-THE-POOL CIPHER [OPTION]...
compare() {
	local write_tasks="$1"
	shift

	make_data
	check "$*: both drivers map a disk" map_both "$@"
	check "$*: the converted one writes" \
		on_pool "$pools" "$write_tasks" write_data /dev/mapper/converted
	check "$*: its ciphertext is the stock one's" same_ciphertext
	check "$*: it reads the data back, on a pool" \
		on_pool "$pools" $requests holds_data /dev/mapper/converted
	check "$*: the devices go" dmsetup remove stock converted
}

file_system() {
	make_data
	map_crypt converted /dev/nullb0 "$aes" && map_crypt stock /dev/nullb0 "$aes" &&
		on_pool "$pools" 1 store_file /dev/mapper/converted &&
		holds_file /dev/mapper/stock && dmsetup remove stock converted
}

check "the disks appear" add_disks
check "the drivers load" modprobe -a aes crypto_null dm-crypt-stock dm-crypt-converted

compare $requests $aes
compare $requests cipher_null-ecb
compare $requests $aes same_cpu_crypt
compare $requests $aes submit_from_crypt_cpus high_priority
# Writes are then encrypted by their submitter, but reads must still leave the interrupt.
compare 0 $aes no_read_workqueue no_write_workqueue
check "the stock driver reads an ext2 that the converted one wrote" file_system

check "the drivers unload" unload dm_crypt_converted dm_crypt_stock null_blk
finish
