#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: stages.sh STAGE
# What a user types, and what must hold afterwards. This runs inside the throwaway system.

set -euxo pipefail

route=$(</check/route)
kernel=$(ls /lib/modules)
packages=(wqpool-dkms wqpool-tools libwqpool0 libwqpool-dev)

# Every file with its size, and whatever names wqpool. Left out are the test's own files, logs,
# caches, the backups of other programs, and the key with which DKMS signs all modules.
survey() {
	{
		find / -xdev ! -type d -printf '%p %s %l\n' -o -name '*wqpool*' -print
		grep -rl wqpool /etc /var/lib /lib/modules/*/modules.* || true
	} | grep -vE '^/(srv|tmp|var/log|var/cache)/|^[^ ]*(-|-old)( |$)|^/var/lib/dkms/mok\.' |
		grep -vE '^/etc/\.pwd\.lock |^/var/lib/(apt|dpkg)/.* ' | sort
}

obtain_deb() {
	make -C /srv/wqpool deb
}

obtain_git() {
	cd /srv/wqpool
	git init -q
	git add -A
	git -c user.name=test -c user.email=test@localhost commit -qm 'The working tree'
	git clone file:///srv/wqpool /srv/clone
}

install_deb() {
	apt-get install -y /srv/wqpool/build/deb/*.deb
	refuses 'remove it with apt' make -C /srv/wqpool install
	refuses 'remove it with apt' make -C /srv/wqpool uninstall
}

install_git() {
	local staged=(DESTDIR='/tmp/staged root' PREFIX=/opt/wqpool)

	cd /srv/clone
	make -j"$(nproc)" install "${staged[@]}"
	test -x '/tmp/staged root/opt/wqpool/bin/wqpoolctl'
	test -f '/tmp/staged root/etc/udev/rules.d/70-wqpool.rules'
	make uninstall "${staged[@]}"
	find '/tmp/staged root' ! -type d | diff /dev/null -
	refuses 'takes root' runuser -u nobody -- make install
	refuses 'absolute paths' make install DESTDIR=relative
	survey | diff /srv/before -

	# Over an older version, of which nothing may stay but the group's members.
	echo 0.0.1 >VERSION
	make -j"$(nproc)" install
	gpasswd --add daemon wqpool
	git checkout VERSION
	make -j"$(nproc)" install
	id -nG daemon | grep -w wqpool
	find /usr /var/lib/dkms -path '*wqpool*0.0.1*' | diff /dev/null -
}

uninstall_deb() {
	apt-get remove -y "${packages[@]}"
	dkms status | diff /dev/null -
	getent group wqpool
	dpkg --purge "${packages[@]}"
}

uninstall_git() {
	make -C /srv/clone uninstall
}

# refuses MESSAGE COMMAND...
refuses() {
	! "${@:2}" 2>/tmp/error && grep "$1" /tmp/error
}

stage_obtain() {
	setpriv --dump | grep '^Capability bounding set' | grep -v sys_module
	"obtain_$route"
}

stage_install() {
	trap 'find /var/lib/dkms -path "*/build/make.log" -exec tail -n 30 {} +' EXIT
	survey >/srv/before
	"install_$route"
	dkms status | grep "^wqpool/.*, $kernel, .*: installed$"
	# The kernel's own compiler built the modules, although the default is GCC 16.
	readelf -p .comment "/lib/modules/$kernel/updates/dkms/wqpool.ko" | grep 'GCC: (Debian 12'
}

# The driver's Kbuild is the one that the manual gives.
stage_dependents() {
	local flags

	mkdir /srv/driver /srv/program
	cp /usr/src/wqpool-*/kmod/samples/minimal.c /srv/driver
	sed -n '/^\tobj-m/,/^\tKBUILD_EXTRA_SYMBOLS/s/^\t//p' \
		/srv/wqpool/Documentation/install.rst >/srv/driver/Kbuild
	chown -R nobody /srv/driver
	runuser -u nobody -- make -C "/lib/modules/$kernel/build" M=/srv/driver modules

	read -ra flags < <(pkg-config --cflags --libs libwqpool)
	cc -o /srv/program/epoll /srv/wqpool/tools/examples/epoll.c "${flags[@]}"
	ldd /srv/program/epoll | grep 'libwqpool\.so\.0 => /'
}

stage_uninstall_live() {
	"uninstall_$route"
}

stage_uninstall() {
	"uninstall_$route"
	survey | diff /srv/before -
}

"stage_$1"
