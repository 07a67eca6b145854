# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317,SC2329 # "check" calls the functions.
# Use an installed wqpool in a system that has just booted. Full paths keep busybox's applets out.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

file=/usr/bin/bash

device_is() {
	udevadm settle && [ "$(stat -c '%U:%G %a' /dev/wqpool)" = "$1" ]
}

hashes_as() {
	runuser -u "$1" -- wqpoolctl hash "$file" >/tmp/got &&
		/usr/bin/sha256sum "$file" | cmp /tmp/got
}

is_refused() {
	runuser -u "$1" -- wqpoolctl hash "$file" >/tmp/got 2>/tmp/error
	[ $? = 1 ] && [ ! -s /tmp/got ] && grep "group 'wqpool'" /tmp/error
}

is_signed() {
	/sbin/modinfo -F signer "$1" | grep DKMS
}

reloads() {
	/sbin/modprobe -r wqpool_hash wqpool && [ ! -e /dev/wqpool ] && /sbin/modprobe wqpool
}

driver_loads() {
	/sbin/insmod "/srv/driver/$1.ko" && [ -d "/sys/module/wqpool/holders/$1" ] &&
		/sbin/rmmod "$1"
}

# Without the build, which is slow under emulation.
install_package() {
	touch /etc/dkms/no-autoinstall && /usr/bin/dpkg -i /srv/wqpool/build/deb/wqpool-dkms_*.deb
}

useradd --groups wqpool member
useradd outsider

check "the module was loaded at boot" test -d /sys/module/wqpool
check "DKMS signed it" is_signed wqpool
check "udev gave the device to the group" device_is "root:wqpool 660"
check "a member hashes, which loads the type" hashes_as member
check "the module unloads, and modprobe loads it" reloads
check "udev gave the new device to the group" device_is "root:wqpool 660"
check "another user is refused" is_refused outsider
check "root hashes" hashes_as root
check "a member hashes again" hashes_as member
check "a member runs a basic type" runuser -u member -- wqpoolctl run -n 3 sleep 1
check "a program linked with the installed library runs" runuser -u member -- /srv/program/epoll
check "a driver built against the installed files loads" driver_loads minimal
check "wqpool uninstalls while it is loaded" /check/stages.sh uninstall_live
check "that took the device from the group" device_is "root:root 600"
if [ "$(cat /check/route)" = deb ]; then
	check "the package installs in a running system" install_package
	check "that gave the device to the group" device_is "root:wqpool 660"
fi
finish
