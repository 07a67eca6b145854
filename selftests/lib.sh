# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# KTAP for shell suites. Source this file, make checks, and end with "finish".

ktap_cases=0
ktap_failures=0
echo "KTAP version 1"

# check DESCRIPTION COMMAND...: one case, which passes if the command succeeds.
# The command runs in this shell, and its output is shown only if it fails.
check() {
	local ktap_name="$1" ktap_log="/tmp/ktap.$$"
	shift

	ktap_cases=$((ktap_cases + 1))
	if [ $# -gt 0 ] && "$@" >"$ktap_log" 2>&1; then
		printf 'ok %d %s\n' "$ktap_cases" "$ktap_name"
	else
		ktap_failures=$((ktap_failures + 1))
		printf 'failed: %s\n' "$*" | awk '{ print "# " $0 }' - "$ktap_log"
		printf 'not ok %d %s\n' "$ktap_cases" "$ktap_name"
	fi
	rm -f "$ktap_log"
}

# skip DESCRIPTION [REASON]
skip() {
	ktap_cases=$((ktap_cases + 1))
	printf 'ok %d %s # SKIP %s\n' "$ktap_cases" "$1" "${2:-}"
}

# wait_for COMMAND...: poll until the command succeeds; fail after WAIT_SECONDS (60).
wait_for() {
	local ktap_deadline=$(($(date +%s) + ${WAIT_SECONDS:-60}))

	until "$@"; do
		if [ "$(date +%s)" -ge "$ktap_deadline" ]; then
			printf '# timed out waiting for: %s\n' "$*" >&2
			return 1
		fi
		sleep 0.05
	done
}

# expect_splat REGEX: announce one kernel splat, which then has to come.
expect_splat() {
	printf 'wqpool-test: expect splat: %s\n' "$1" >/dev/kmsg
}

# The plan comes last, so that a suite which dies on the way cannot pass.
finish() {
	echo "1..$ktap_cases"
	exit $((ktap_failures > 0))
}
