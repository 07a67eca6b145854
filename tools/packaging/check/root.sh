# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# A throwaway Debian system in $root, with a stock kernel of its own.

debian_suite=bookworm
debian_packages=(linux-image-cloud-amd64 linux-headers-cloud-amd64 tiny-initramfs systemd-sysv udev
	dkms openssl build-essential pkgconf git debhelper dh-dkms)

# As root, but unable to load modules, and with mounts and processes that end with the command.
confined() {
	local command=(nice setpriv --bounding-set -sys_module --inh-caps -sys_module
		unshare --mount --pid --kill-child --mount-proc "$@")

	((EUID == 0)) || command=(sudo "${command[@]}")
	"${command[@]}"
}

# With neither the host's network nor its /dev, /run and /sys, but with its compiler.
in_root() {
	# shellcheck disable=SC2016
	confined sh -c 'mount --bind -o ro "$1" "$2" && shift 2 && exec "$@"' sh \
		"$gcc_prefix" "$root/opt/gcc" unshare --net --mount-proc --root "$root" \
		env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root \
		LC_ALL=C DEBIAN_FRONTEND=noninteractive "$@"
}

# Debian 12 has no GCC 16, so the system borrows the host's as its default compiler.
lend_gcc() {
	local driver

	require_gcc
	driver=$(realpath "$(type -P "$(gcc -v 2>&1 | sed -n 's/^COLLECT_GCC=//p')")")
	gcc_prefix=${driver%/bin/*}
	confined mkdir "$root/opt/gcc"
	printf '#!/bin/sh\nexec /opt/gcc/bin/%s --sysroot=/ "$@"\n' "${driver##*/}" |
		confined install /dev/stdin "$root/usr/local/bin/gcc"
	confined ln -s gcc "$root/usr/local/bin/cc"
	in_root gcc --version >/dev/null || die "$driver does not run on Debian $debian_suite"
}

bootstrap() {
	confined mmdebstrap --verbose --mode=root --variant=apt --architectures=amd64 --format=tar \
		--keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
		--include="${debian_packages[*]}" "$debian_suite" - "$1" >"$base.part" &&
		mv "$base.part" "$base"
}

# Set $base to an archive of the system, which is made once.
prepare_base() {
	local uri

	base=$cache/debian-$debian_suite-$(cache_key <<<"${debian_packages[*]}").tar
	mkdir -p "$cache"
	lock 7 "$base.lock" "another process to prepare $base"
	if [[ ! -e $base ]]; then
		"$vm/need" mmdebstrap debian-archive-keyring
		uri=$(mirror "$debian_suite")
		say "Installing Debian $debian_suite, once, in $base"
		step "installing Debian" "$build/bootstrap.log" bootstrap "$uri"
	fi
	exec 7<&-
}

remove_root() {
	confined rm -rf --one-file-system "$root"
}

fresh_root() {
	remove_root
	mkdir "$root"
	confined tar -C "$root" --numeric-owner -xf "$base"
	lend_gcc
}
