# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Copying drivers from the kernel's source, converting them and building them out of tree, for
# the addons of tools/vm/run. Each variant, such as "stock", is a directory and a set of modules.

dm_crypt=drivers/md/dm-crypt.c

# Set $linux to the kernel's source, $copies to where it is edited, $objects to where it is built.
prepare_copies() {
	linux=$("$vm/kernel" "source-${kernel#*-}")
	copies=$build/drivers/source objects=$build/drivers/objects
	rm -rf "$copies"
	install -D -m 644 -t "$copies" "$top/tools/drivers/Kbuild"
}

# copy_source VARIANT PATH...
copy_source() {
	mkdir -p "$copies/$1"
	(cd "$linux" && cp -r --parents -t "$copies/$1" "${@:2}")
}

# name_target VARIANT: call its dm-crypt "crypt-VARIANT", so that all can be loaded at once.
name_target() {
	sed -Ei "s/^(\t\.name\s*= \"crypt)[^\"]*/\1-$1/" "$copies/$1/$dm_crypt"
}

# copy_and_convert PATH...: make the variants "stock" and "converted". One path is $dm_crypt.
copy_and_convert() {
	local variant

	for variant in stock converted; do
		copy_source $variant drivers/md/dm-audit.h "$@"
		name_target $variant
	done
	say "Converting $*"
	# What is left for a person is listed, and stays as it is: the drivers must work regardless.
	env -C "$copies/converted" "$top/tools/convert/run" "$@" >&2 || (($? == 1)) ||
		die "the conversion failed"
}

build_copies() {
	local file

	# The copies are new in each run, but only those that differ need compiling.
	find "$copies" -type f -printf '%P\n' | while read -r file; do
		cmp -s {"$copies","$objects"}/"$file" ||
			install -D -m 644 {"$copies","$objects"}/"$file"
	done
	step "building the drivers" "$build/drivers.log" make -C "$kdir" M="$objects" \
		-j"$(nproc)" "${make_args[@]}" WQPOOL="$top" \
		KBUILD_EXTRA_SYMBOLS="$build/modules/Module.symvers" modules
}

pack_copies() {
	add_built_modules "$objects"
	add_programs /usr/bin "$(type -P dmsetup)"
	# The guest has no udev, so dmsetup must make the device nodes.
	environment+=(DM_DISABLE_UDEV=1)
}
