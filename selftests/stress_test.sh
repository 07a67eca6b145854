#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# STRESS_SECONDS of clients under signals, kills and modules that come and go, from SEED.
. "$(dirname "$0")/lib.sh"

modprobe wqpool
check "${STRESS_SECONDS:=4} s of stress with seed ${SEED:-1}" stress_device "$STRESS_SECONDS"
finish
