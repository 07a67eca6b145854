# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# wqpool on a kernel that has neither sysfs nor the crypto API.

. ./wqpoolctl.sh

printf abc >abc
check "the kernel has no sysfs" gives 1 '' grep sysfs /proc/filesystems
check "the module loads" modprobe wqpool
check "a driver uses it" modprobe wqpool_minimal
check "requests run" wqpoolctl run -n 10 sleep 1
ctl 1 '*this kernel has no sha256*' hash abc
finish
