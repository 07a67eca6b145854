#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Converted erofs after the stock one.
# shellcheck shell=dash

# shellcheck source=tools/drivers/tests/erofs_lib.sh
. "$(dirname "$0")/erofs_lib.sh"

check "a disk takes the image" add_image

check "the stock driver loads" modprobe erofs-stock
check "it reads the files that the image was made of" reads_originals
check "it unloads" unload erofs_stock

check "the converted driver loads" modprobe erofs-converted
check "it reads the same, on a pool" reads_originals_on erofs_worker
check "it unloads" unload erofs_converted null_blk
finish
