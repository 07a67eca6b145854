# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# Fail each allocation of creating, using and destroying a pool, in turn.

# shellcheck source=selftests/pool_lib.sh
. "$(dirname "$0")/pool_lib.sh"

failslab=/sys/kernel/debug/failslab

sweep() {
	local nth=0 failures=0

	while tell fail_nth $((nth += 1)); do
		echo "allocation $nth"
		if ! tell command allocate 2>/tmp/error; then
			cat /tmp/error
			grep -q memory /tmp/error || return
			failures=$((failures + 1))
		fi
		[ ! -e /sys/kernel/wqpool/scratch ] || return
		[ "$(cat "$puppet"/fail_nth)" = 0 ] || break
	done
	[ "$failures" -ge 5 ]
}

check "the module loads" modprobe wqpool_puppet
check "every call succeeds with memory" tell command allocate
if [ -d $failslab ]; then
	echo N >$failslab/ignore-gfp-wait
	echo 0 >$failslab/verbose
	check "each failure gives ENOMEM and leaves nothing" sweep
	echo Y >$failslab/ignore-gfp-wait
else
	skip "each failure gives ENOMEM and leaves nothing" "needs CONFIG_FAILSLAB"
fi
finish
