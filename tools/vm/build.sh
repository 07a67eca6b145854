# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Building our modules and programs for a guest, and packing its initramfs.

# make_modules DIRECTORY KDIR MAKE-ARGUMENT...
# Before 6.13 Kbuild writes beside a module's sources, so each kernel gets a tree of links.
make_modules() {
	mkdir -p "$1"
	cp -rsf "$top"/{Kbuild,kmod,uapi} "$1"
	find "$1" -xtype l -delete
	make -C "$2" M="$1" -j"$(nproc)" WQPOOL_TESTS=1 "${@:3}" modules
}

# compile_afresh DIRECTORY KERNEL-DIRECTORY MAKE-ARGUMENT...: print nothing but the warnings,
# which a file that is up to date would not give.
compile_afresh() {
	local make_args

	read -ra make_args <"$2/make-args" || return
	rm -rf "$1"
	make_modules "$1" "$2/build" -s "${make_args[@]}" WQPOOL_DEBUG=1 "${@:3}"
}

build_modules() {
	local suite kunit=()

	for suite in "${suites[@]}"; do
		[[ $suite != kunit/* ]] || kunit+=("$(basename "${suite%@*}")")
	done
	step "building the modules" "$build/modules.log" make_modules "$build/modules" "$kdir" \
		"${make_args[@]}" WQPOOL_KUNIT="${kunit[*]}" WQPOOL_DEBUG="$debug" WQPOOL_GCOV="$gcov"
	grep -i -A 4 'warning:' "$build/modules.log" >&2 || true
}

# Print the options for a 32-bit program. GCC 16 may lack the libraries, but the system's gcc has
# them. Debian's gcc-multilib would supply <asm/...>, but it conflicts with cross compilers.
m32_options() {
	"$vm/need" gcc libc6-dev-i386
	"$vm/need" "lib32gcc-$(/usr/bin/gcc -dumpversion)-dev"
	echo -m32 -idirafter /usr/include/x86_64-linux-gnu -B/usr/lib32 \
		"-B$(dirname "$(/usr/bin/gcc -m32 -print-libgcc-file-name)")" \
		"$([[ $cc != gcc ]] || echo -fno-link-libatomic)"
}

make_programs() {
	local make=(make -j"$(nproc)" CC="$cc") lib32=$user/tools32/libwqpool.a source

	[[ $arch == x86_64 ]] || make+=(LDFLAGS=-static)
	"${make[@]}" -C "$top/tools" O="$user/tools" || return
	((${#programs[@]})) || return 0
	if [[ $m32 ]]; then
		"${make[@]}" -C "$top/tools" O="$user/tools32" CC="$cc $m32" "$lib32" || return
	fi
	source=${KSRC:-$("$vm/kernel" source-7.3)} || return
	"${make[@]}" -C "$top/selftests" O="$user/selftests" KSRC="$source" M32="$m32" \
		LIB="$user/tools/libwqpool.a" LIB32="$lib32" PROGRAMS="${programs[*]}"
}

# Programs depend on the compiler alone, so kernels share them.
build_programs() {
	local suite file m32=''

	user=$top/build/programs-$($cc --version | cache_key) programs=()
	for suite in "${suites[@]}"; do
		file=$(guest_path "$suite")
		case $file in
		/selftests/*_test32) m32=$(m32_options) ;&
		/selftests/*_test) programs+=("${file##*/}") ;;
		esac
	done
	for file in "$top"/selftests/*.c; do
		[[ $file == *_test.c || ${suites[*]} != *selftests/* ]] ||
			programs+=("$(basename "$file" .c)")
	done
	mkdir -p "$user/tools"
	[[ $mode == shell || ${suites[*]} =~ selftests/|\.sh ]] || return 0
	lock 7 "$user/lock" "another build in $user"
	step "building the programs" "$user/log" make_programs
	exec 7<&-
	grep -i -A 4 'warning:' "$user/log" >&2 || true
}

# add_programs GUEST-DIRECTORY FILE...: copy them with the libraries that they need.
add_programs() {
	(($# > 1)) || return 0
	cp -t "$root$1" "${@:2}"
	{ ldd "${@:2}" 2>/dev/null || true; } |
		sed -nE '/libwqpool/d; s|^\t(.* => )?(/.*) \(0x.*|\2|p' | sort -u |
		xargs -r cp -L --parents -t "$root"
}

# add_built_modules DIRECTORY: all that Kbuild made there.
add_built_modules() {
	local module

	while read -r module; do
		module=${module##*/}
		"${cross}strip" -g -o "$module_dir/${module%.*}.ko" "$1/${module%.*}.ko"
	done <"$1/modules.order"
}

add_modules() {
	local stock=$kernel_dir/modules

	add_built_modules "$build/modules"
	[[ ! -d $stock ]] ||
		cp -t "$module_dir" "$stock"/modules.builtin* "$stock"/kernel/drivers/block/loop.ko* \
			"$stock"/kernel/fs/{fuse/fuse,overlayfs/overlay}.ko* \
			"$stock"/kernel/{,lib/,arch/x86/}crypto/{,lib}{md5,sha,blake2b,sm3}*.ko*
}

index_modules() {
	find "$module_dir" -name '*.xz' -exec xz -d {} +
	touch "$module_dir"/modules.{order,builtin,builtin.modinfo}
	depmod -b "$root" "${module_dir##*/}"
}

add_userland() {
	local tools suite

	mapfile -t tools < <(find "$user/tools" -maxdepth 1 -type f -executable ! -name '*.so*')
	add_programs /usr/bin "${tools[@]}"
	add_programs /selftests "${programs[@]/#/$user/selftests/}"
	find "$user/tools" -maxdepth 1 -name '*.so*' -exec cp -Pt "$root/usr/lib" {} +
	if [[ $arch == x86_64 ]]; then
		mapfile -t tools < <(type -P {md5,sha1,sha224,sha256,sha384,sha512,b2}sum \
			xargs bash split chrt)
		add_programs /usr/gnu/bin "${tools[@]}"
		# glibc loads this when a thread exits or is cancelled.
		cp "$(gcc -print-file-name=libgcc_s.so.1)" "$root/usr/lib"
		cp "$(type -P busybox)" "$root/bin"
	else
		cp "$kernel_dir/busybox" "$root/bin"
	fi

	tar -C "$top" -c --exclude='*.[ch]' selftests | tar -C "$root" -x
	for suite in "${suites[@]}"; do
		[[ $suite == *.sh ]] || continue
		install -Dt "$root$(dirname "$(guest_path "$suite")")" "$(dirname "$suite")"/*.sh
	done
}

build_initramfs() {
	local root=$build/root release module_dir variable

	release=$(sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$kdir/include/generated/utsrelease.h")
	module_dir=$root/lib/modules/$release
	rm -rf "$root"
	mkdir -p "$root"/{bin,sbin,dev,etc,files,out,proc,root,run,selftests,sys,tmp} \
		"$root"/usr/{bin,sbin,lib,gnu/bin} "$module_dir"
	add_modules
	add_userland
	[[ ! $addon ]] || pack_addon
	index_modules
	install "$vm/guest/init" "$root"
	((${#files[@]} == 0)) || cp -L --backup=numbered -t "$root/files" -- "${files[@]}"
	for variable in "${environment[@]}"; do
		printf "export '%s'\n" "${variable//\'/\'\\\'\'}"
	done >"$root/etc/environment"
	chmod -R a+rX "$root"
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$build/initramfs"
	rm -r "$root"
}
