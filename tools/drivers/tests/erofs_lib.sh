# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For the suites on erofs, which decompresses on a pool when a read ends in an interrupt.

# shellcheck source=tools/drivers/tests/lib.sh
. "$(dirname "$0")/lib.sh"

sums=/files/erofs.md5
always_in_background=2

add_image() {
	add_disks && dd if=/files/erofs.img of=/dev/nullb0 bs=1M conv=fsync
}

# Four readers at once.
sum_files() {
	echo $always_in_background >/sys/fs/erofs/nullb0/sync_decompress &&
		find . -type f -print0 | xargs -0 -n 16 -P 4 md5sum >>/tmp/sums
}

reads_originals() {
	rm -f /tmp/sums
	mounted erofs /dev/nullb0 sum_files && [ "$(sort /tmp/sums)" = "$(sort $sums)" ]
}

# reads_originals_on POOL-PATTERN: only the smallest files are not compressed.
reads_originals_on() {
	on_pool "$1" $(($(wc -l <$sums) / 2)) reads_originals
}
