# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What the suites of wqpoolctl share. They run in a scratch directory.

. ./lib.sh

scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch" || exit
export TERM=xterm

# gives STATUS PATTERN COMMAND...: it exits so, and all that it prints matches the glob.
gives() {
	local status="$1" pattern="$2" output got
	shift 2

	output=$("$@" 2>&1)
	got=$?
	printf 'status %d: %s\n' $got "$output"
	# shellcheck disable=SC2254
	case $got:$output in
	"$status":$pattern) ;;
	*) return 1 ;;
	esac
}

# ctl STATUS PATTERN ARGUMENT...: a case named after its command line.
ctl() {
	local status="$1" pattern="$2"
	shift 2

	check "$* gives $status" gives "$status" "$pattern" wqpoolctl "$@"
}

# script DESCRIPTION STATUS PATTERN SCRIPT
script() {
	check "$1" gives "$2" "$3" eval "$4"
}
