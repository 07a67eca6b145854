# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# The minimal, the interrupt-driven and the compressing sample.

# shellcheck source=selftests/pool_lib.sh
. "$(dirname "$0")/pool_lib.sh"

pool=/sys/kernel/wqpool/irq-sample

frames_add_up() {
	dmesg | awk '/wqpool_irq: .* interrupts/ { print; ok = $(NF - 5) == $(NF - 3) + $(NF - 1) }
		END { exit !ok }'
}

# compress FROM
compress() {
	rm -f /tmp/out.gz
	modprobe wqpool_gzip from="$1" to=/tmp/out.gz && rmmod wqpool_gzip
}

# round_trip FILE [FROM]
round_trip() {
	compress "${2:-$1}" && gunzip </tmp/out.gz >/tmp/out && cmp /tmp/out "$1"
}

fails() {
	! "$@"
}

test_gzip() {
	# Blocks that take very different times, so that they end out of order.
	for _ in 1 2 3 4; do
		head -c 40000 /dev/urandom
		head -c 70000 /dev/zero
		seq 10000
	done >/tmp/mixed
	: >/tmp/empty
	mkfifo /tmp/pipe
	check "gunzip restores a compressed file" round_trip /tmp/mixed
	check "which was smaller" test "$(wc -c </tmp/out.gz)" -lt $(($(wc -c </tmp/mixed) / 2))
	check "and an empty one" round_trip /tmp/empty
	cat /tmp/mixed >/tmp/pipe &
	check "and a pipe" round_trip /tmp/mixed /tmp/pipe
	check "no file is overwritten" fails modprobe wqpool_gzip from=/tmp/empty to=/tmp/mixed
	check "a missing input is an error" fails compress /tmp/missing
	rm /tmp/mixed /tmp/empty /tmp/pipe /tmp/out
}

check "minimal loads" modprobe wqpool_minimal
check "its task runs" wait_for logged "hello from pool minimal"
check "minimal unloads" rmmod wqpool_minimal
check "its pool is gone" test ! -e /sys/kernel/wqpool/minimal

check "irq loads" modprobe wqpool_irq
check "frames are handled" wait_for at_least completed 100
check "by real-time workers" scheduled_as "1 50 0 $(cat /sys/devices/system/cpu/online)"
echo 50000 >/sys/module/wqpool_irq/parameters/work_us
check "overload drops frames" wait_for at_least rejected $(($(cat $pool/rejected) + 50))
check "and the backlog stays bounded" test "$(cat $pool/unfinished)" -le 10
check "irq unloads under load" rmmod wqpool_irq
check "each frame was handled or dropped" frames_add_up

if [ -e "/lib/modules/$(uname -r)/wqpool_gzip.ko" ]; then
	test_gzip
else
	skip "gzip" "the kernel has no deflate"
fi
finish
