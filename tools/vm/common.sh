# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Shared by the scripts that run on the host.

set -euo pipefail
shopt -s nullglob inherit_errexit

vm=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$vm/../..")
cache=${WQPOOL_CACHE:-~/.cache/wqpool}
clang='clang-22'
PATH=$PATH:/usr/sbin:/sbin

# A calling make must not hand its variables and job server to the kernel's.
unset MAKEFLAGS MFLAGS MAKELEVEL

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

require_gcc() {
	local version

	version=$(gcc -dumpversion)
	((${version%%.*} >= 16)) || die "wqpool needs GCC 16 or later; gcc is $version"
}

# Print a short name for standard input.
cache_key() {
	sha256sum | cut -c 1-8
}

# lock FD FILE WHAT: hold FILE's lock until FD is closed.
lock() {
	[[ -e $2 ]] || : >"$2"
	eval "exec $1<\"\$2\""
	flock -n "$1" && return
	say "Waiting for $3..."
	flock "$1"
}

# step WHAT LOG COMMAND...: run a long command with signs of life; show its log if it fails.
step() {
	local what=$1 log=$2 ticker status=0
	shift 2

	(
		SECONDS=0
		# A read that times out, unlike sleep, leaves no child behind when it is killed.
		while ! read -rt 20 <> <(:); do
			say "  $what: $SECONDS s, $(wc -l <"$log") steps"
		done
	) >/dev/null &
	ticker=$!
	"$@" >"$log" 2>&1 || status=$?
	kill "$ticker"
	((status)) || return 0
	tail -n 60 "$log" >&2
	die "$what failed; the log is $log"
}

# Print the address of the Debian archive that has suite $1. Ubuntu's sources name none, but
# its templates for them do.
mirror() {
	local label=Debian filter=(grep -v security) uri

	[[ $1 != *-security ]] || label=Debian-Security filter=(grep security)
	# shellcheck disable=SC2016
	uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $label")
	if [[ ! $uri ]]; then
		"$vm/need" python-apt-common
		uri=$(sed -n 's/^BaseURI: //p' /usr/share/python-apt/templates/Debian.info |
			"${filter[@]}")
	fi
	echo "${uri%%$'\n'*}"
}

# Write the working tree to standard output as an archive, without history or build directory.
pack_tree() {
	tar -C "$top" -c --exclude=./.git --exclude=./build --owner=0 --group=0 .
}

passed=0 failed=0 skipped=0

# tally COMMAND...: run it, and add the totals that it ends with to ours.
tally() {
	local output status=0 failed_before=$failed
	local totals='^([0-9]+) passed, ([0-9]+) failed(, ([0-9]+) skipped)?$'

	output=$(mktemp)
	"$@" | tee "$output" || status=$?
	if [[ $(grep -E "$totals" "$output" | tail -n 1) =~ $totals ]]; then
		passed=$((passed + BASH_REMATCH[1]))
		failed=$((failed + BASH_REMATCH[2]))
		skipped=$((skipped + ${BASH_REMATCH[4]:-0}))
	fi
	rm "$output"
	((status == 0 || failed > failed_before)) || failed=$((failed + 1))
}

# quietly NAME COMMAND...: one test, which passes if the command succeeds and prints nothing.
# Descriptor 3 is for signs of life.
quietly() {
	local output

	if output=$("${@:2}" 3>&2 2>&1) && [[ ! $output ]]; then
		echo "ok   $1"
		passed=$((passed + 1))
	else
		printf '%s\n' "$output" "FAIL $1"
		failed=$((failed + 1))
	fi
}

# Print the totals and exit. A run in which nothing passed has failed.
finish() {
	if ((passed + failed == 0)); then
		echo "No test ran."
		failed=1
	fi
	printf '%d passed, %d failed' "$passed" "$failed"
	((skipped == 0)) || printf ', %d skipped' "$skipped"
	echo
	exit $((failed > 0))
}
