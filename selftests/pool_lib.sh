# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For suites that watch the pool in directory $pool, by default that of kmod/tests/puppet.c.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2034
readonly WQPOOL_FREEZABLE=16 WQPOOL_SYSFS=64 WQPOOL_LOCAL=512 WQPOOL_PINNED=1024
pool=/sys/kernel/wqpool/puppet
puppet=/sys/module/wqpool_puppet/parameters

# is FILE VALUE
is() {
	local value

	read -r value <"$pool/$1" && [ "$value" = "$2" ] && return
	echo "$1 is $value, not $2"
	return 1
}

at_least() {
	[ "$(cat "$pool/$1")" -ge "$2" ]
}

put() {
	echo "$2" >"$pool/$1"
}

# tell PARAMETER VALUE
tell() {
	echo "$2" >"$puppet/$1"
}

# fails_with MESSAGE COMMAND...
fails_with() {
	local message="$1"
	shift

	! "$@" 2>/tmp/error && cat /tmp/error && grep -q "$message" /tmp/error
}

logged() {
	dmesg | grep -Eq "$1"
}

worker_pids() {
	awk -v pool="${pool##*/}" '$1 == pool { print $2 }' /proc/driver/wqpool
}

# "POLICY PRIORITY NICE CPUS" for each different way in which the workers are scheduled.
scheduling() {
	local pid

	for pid in $(worker_pids); do
		awk 'NR == 1 { head = $41 " " $40 " " $19 } /^Cpus_allowed_list/ { print head, $2 }' \
			"/proc/$pid/stat" "/proc/$pid/status" 2>/dev/null
	done | sort -u
}

scheduled_as() {
	local found

	found=$(scheduling)
	echo "the workers have: $found"
	[ "$found" = "$1" ]
}
