# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The addon of tools/vm/run for "make check-drivers".

# shellcheck source=tools/drivers/build.sh
. "$top/tools/drivers/build.sh"

[[ $kernel == debug-7.3 ]] || die "the drivers are tested on debug-7.3 only"
loop=drivers/block/loop.c

# The built-in driver would hold the device numbers. The blacklist goes by a function's name, and
# also applies to modules.
displace_builtin_loop() {
	append+=(initcall_blacklist=loop_init)
	sed -i 's/\<loop_init\>/loop_module_init/' "$copies"/{stock,converted}/$loop
}

copy_support() (
	cd "$linux" || exit
	copy_source support drivers/md/dm*.[ch] drivers/block/null_blk fs/configfs crypto/*.[ch] \
		lib/crypto/*aes.[ch]
)

plant_oops() {
	copy_source faulty drivers/md/dm-audit.h
	sed -Ef "$top/tools/drivers/oops.sed" "$copies/converted/$dm_crypt" \
		>"$copies/faulty/$dm_crypt"
	name_target faulty
}

# Kbuild gives this copy the option that makes stock erofs use a kthread_worker for each CPU.
copy_percpu_erofs() {
	mkdir "$copies/percpu"
	cp -r "$copies/converted/fs" "$copies/percpu"
}

# Source code compresses well, and its files are of all sizes.
make_erofs_image() {
	local stem=$build/drivers/erofs

	step "making the erofs image" "$stem.log" mkfs.erofs -zlz4 "$stem.img" "$linux/mm"
	(cd "$linux/mm" && find . -type f -exec md5sum {} +) >"$stem.md5"
	files+=("$stem".{img,md5})
}

build_addon() {
	"$vm/need" dmsetup erofs-utils
	prepare_copies
	copy_support
	copy_and_convert "$dm_crypt" $loop fs/erofs
	displace_builtin_loop
	plant_oops
	copy_percpu_erofs
	build_copies
	make_erofs_image
}

pack_addon() {
	pack_copies
}
