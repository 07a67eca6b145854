# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# The pool's torture test, for TORTURE_SECONDS in all, from SEED. FLOOD_PERCENT of the time goes
# to the mix that runs the most tasks.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

seconds=${TORTURE_SECONDS:-12}
flood=$((seconds * ${FLOOD_PERCENT:-34} / 100))
mixed=$(((seconds - flood) / 2))
seed=${SEED:-1}
race_delay=/sys/module/wqpool/parameters/race_delay
total=0

# torture RACE_DELAY PARAMETER...
torture() {
	local tasks

	[ ! -e "$race_delay" ] || echo "$1" >"$race_delay"
	shift
	modprobe wqpool_torture "$@" || return
	read -r tasks </sys/module/wqpool_torture/parameters/tasks
	total=$((total + tasks))
	rmmod wqpool_torture && [ "$tasks" -gt 0 ]
}

check "the module loads" modprobe wqpool
check "every operation, seed $seed" torture 50 seed="$seed" seconds=$mixed
check "with wide race windows, seed $((seed + 1))" torture 2 seed=$((seed + 1)) seconds=$mixed
check "a flood of tasks, seed $((seed + 2))" \
	torture 1000 seed=$((seed + 2)) seconds=$flood flood=1
echo "# $total tasks checked"
finish
