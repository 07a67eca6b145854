# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
# The pool's torture test, for TORTURE_SECONDS in all, from SEED. A fifth of the time goes to a flood
# of few operations. The mixes of all then go on until they have checked TORTURE_TASKS.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

seconds=${TORTURE_SECONDS:-15}
flood=$(((seconds + 4) / 5))
mixed=$(((seconds - flood) / 2))
seed=${SEED:-1}
race_delay=/sys/module/wqpool/parameters/race_delay
total=0

# run_module RACE_DELAY PARAMETER...
run_module() {
	local tasks

	[ ! -e "$race_delay" ] || echo "$1" >"$race_delay"
	shift
	modprobe wqpool_torture "$@" || return
	read -r tasks </sys/module/wqpool_torture/parameters/tasks
	total=$((total + tasks))
	rmmod wqpool_torture && [ "$tasks" -gt 0 ]
}

# torture DESCRIPTION RACE_DELAY PARAMETER...
torture() {
	local description="$1"
	shift

	check "$description, seed $seed" run_module "$@" seed="$seed"
	seed=$((seed + 1))
}

check "the module loads" modprobe wqpool
torture "a flood of tasks" 1000 seconds=$flood flood=1
echo "# $total tasks checked in the flood"
total=0
torture "every operation" 50 seconds=$mixed
torture "with wide race windows" 2 seconds=$mixed
while [ "$total" -lt "${TORTURE_TASKS:-0}" ] && [ "$ktap_failures" = 0 ]; do
	torture "more after $total tasks" 1000 seconds=$((mixed / 10 + 1))
done
echo "# $total tasks checked in the mixes"
finish
