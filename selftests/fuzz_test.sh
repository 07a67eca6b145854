#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# FUZZ_CALLS fuzzed ioctls and settings, from SEED.
. "$(dirname "$0")/lib.sh"

modprobe wqpool
check "${FUZZ_CALLS:=20000} fuzzed calls with seed ${SEED:-1}" fuzz_device "$FUZZ_CALLS"
finish
