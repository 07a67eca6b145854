#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Loading and unloading wqpool.ko, and its parameters.
# shellcheck shell=dash disable=SC2317,SC2329 # The checks are called by name.
. "$(dirname "$0")/lib.sh"

pool=/sys/kernel/wqpool/device
parameters=/sys/module/wqpool/parameters

is() {
	[ "$(cat "$1")" = "$2" ]
}

fails() {
	! "$@"
}

threads() {
	[ "$(cat /proc/[0-9]*/comm 2>/dev/null | grep -cE '^(device|default)/')" = "$1" ]
}

nothing_left() {
	[ ! -e /dev/wqpool ] && [ ! -e /sys/kernel/wqpool ] && [ ! -e /proc/driver/wqpool ] &&
		[ ! -e /sys/module/wqpool ] && wait_for threads 0
}

refused() {
	! modprobe wqpool "$@" && dmesg | tail -n 5 | grep "wqpool: .*${1%%=*}" && nothing_left
}

has_parameters() {
	local pair

	modprobe wqpool "$@" || return
	for pair; do
		is "$pool/${pair%=*}" "${pair#*=}" || return
	done
}

keeps_its_value() {
	local before

	before=$(cat "$1") && ! echo "$2" >"$1" && is "$1" "$before"
}

check "the module loads" modprobe wqpool
check "the device is root's alone" test "$(stat -c %A:%u /dev/wqpool)" = crw-------:0
check "the capacity is the number of CPUs" is $pool/capacity "$(nproc)"
check "doing nothing starts no thread" threads 0
check "doing nothing loads no type" fails grep ^wqpool_ /proc/modules
check "a user limit cannot be 0" keeps_its_value $parameters/user_requests 0
check "a user limit cannot be a word" keeps_its_value $parameters/user_bytes many

exec 5</dev/wqpool
check "rmmod is refused while the device is open" fails rmmod wqpool
exec 5<&-
check "rmmod works after the close" rmmod wqpool
check "nothing is left" nothing_left

check "parameters set the pool" has_parameters capacity=3 queue_depth=5 min_workers=2 \
	max_waiters=7 idle_timeout_ms=3600000
check "min_workers start at once" threads 2
wqpoolctl run -n 3 sleep 60000 >/dev/null 2>&1 &
check "requests run" wait_for is $pool/busy 3
check "rmmod of a busy type is refused" fails rmmod wqpool_basic
check "rmmod is refused while requests run" fails rmmod wqpool
kill -9 $!
wait
check "rmmod works after the client is killed" wait_for rmmod wqpool_basic
check "rmmod does not wait for the idle timeout" rmmod wqpool
check "no worker is left" nothing_left

check "the largest capacity is accepted" has_parameters capacity=4096
rmmod wqpool
check "unlimited is accepted" has_parameters queue_depth=unlimited idle_timeout_ms=unlimited
rmmod wqpool

check "a capacity past the maximum is refused" refused capacity=4097
check "a capacity of 2^31 is refused" refused capacity=2147483648
check "a negative capacity is refused" refused capacity=-1
check "a word for a number is refused" refused queue_depth=deep
check "a number past 32 bits is refused" refused max_waiters=4294967296
check "min_workers above the capacity is refused" refused min_workers=3 capacity=2
check "a user limit of 0 is refused" refused user_bytes=0
finish
