# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# The minimal and the interrupt-driven sample.

# shellcheck source=selftests/pool_lib.sh
. "$(dirname "$0")/pool_lib.sh"

pool=/sys/kernel/wqpool/irq-sample

frames_add_up() {
	dmesg | awk '/wqpool_irq: .* interrupts/ { print; ok = $(NF - 5) == $(NF - 3) + $(NF - 1) }
		END { exit !ok }'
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
finish
