# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The addon of tools/vm/run for the dm-crypt rows of "make bench". Both contestants are built
# from the same source with the same options. The rest comes with Debian's kernel.

# shellcheck source=tools/drivers/build.sh
. "$top/tools/drivers/build.sh"

build_addon() {
	"$vm/need" dmsetup fio
	prepare_copies
	copy_and_convert "$dm_crypt"
	build_copies
}

pack_addon() {
	pack_copies
	add_programs /usr/bin "$(type -P fio)"
	# Some of its libraries may lie outside the default path, such as a newer libstdc++.
	cp /etc/ld.so.cache "$root/etc"
	cp -t "$module_dir" "$kernel_dir"/modules/kernel/drivers/{md/dm-mod,block/brd}.ko* \
		"$kernel_dir"/modules/kernel/crypto/{xts,crypto_null}.ko*
}
