#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What "make demo" runs in the guest. Each step checks its own outcome.

set -eu

modules=/lib/modules/$(uname -r)
pool=/sys/kernel/wqpool/device

heading() {
	printf '\n== %s\n' "$*"
}

show() {
	printf '$ %s\n' "$*" >&2
	"$@"
}

# watch_until ATTRIBUTE VALUE: print the pool's state whenever it changes.
watch_until() {
	local name state last='' start

	start=$(cut -d ' ' -f 1 /proc/uptime)
	until case "$last " in *" $1 $2 "*) true ;; *) false ;; esac do
		state=
		for name in workers busy queued completed failed reaped; do
			read -r value <"$pool/$name"
			state="$state  $name $value"
		done
		[ "$state" = "$last" ] ||
			awk -v start="$start" -v state="$state" \
				'{ printf "%6.1f s%s\n", $1 - start, state }' /proc/uptime
		last=$state
		sleep 0.1
	done
}

heading "Load the modules into Linux $(uname -r)"
cd "$modules"
show insmod wqpool.ko capacity=3
show insmod wqpool_basic.ko
show insmod wqpool_hash.ko
show wqpoolctl types

heading "Hash the host's files in the pool's kernel threads"
cd /files
set --
for file in * .[!.]* ..?*; do
	[ ! -e "$file" ] || set -- "$@" "$file"
done
show wqpoolctl hash -- "$@" >/tmp/sums
cat /tmp/sums
/usr/gnu/bin/sha256sum -- "$@" | cmp - /tmp/sums
echo "sha256sum agrees."

heading "Run ten tasks of 500 ms, three at a time; one of them fails with EIO"
before=$(cat $pool/completed)
echo '$ wqpoolctl run -n 9 sleep 500 & wqpoolctl run fail 5 500'
wqpoolctl run -n 9 sleep 500 &
sleepers=$!
wqpoolctl run fail 5 500 &
failing=$!
watch_until completed $((before + 10))
wait $sleepers
status=0
wait $failing || status=$?
[ $status = 1 ] && [ "$(cat $pool/failed)" = 1 ] || exit 1

heading "Idle workers are reaped"
watch_until workers 0
show wqpoolctl stats

heading "Unload"
show rmmod wqpool_hash wqpool_basic wqpool
