# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# The pool's torture test, for TORTURE_SECONDS in all, from SEED.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

third=$((${TORTURE_SECONDS:-12} / 3))
seed=${SEED:-1}
race_delay=/sys/module/wqpool/parameters/race_delay
total=0

# torture RACE_DELAY PARAMETER...
torture() {
	local tasks

	[ ! -e "$race_delay" ] || echo "$1" >"$race_delay"
	shift
	modprobe wqpool_torture seconds="$third" "$@" || return
	read -r tasks </sys/module/wqpool_torture/parameters/tasks
	total=$((total + tasks))
	rmmod wqpool_torture && [ "$tasks" -gt 0 ]
}

check "the module loads" modprobe wqpool
check "every operation, seed $seed" torture 50 seed="$seed"
check "with wide race windows, seed $((seed + 1))" torture 2 seed=$((seed + 1))
check "a flood of tasks, seed $((seed + 2))" torture 1000 seed=$((seed + 2)) flood=1
echo "# $total tasks checked"
finish
