#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Time the pool and its peers in turn on the running kernel, as root, and write every sample to
# $OUT/bench.tsv. ROWS, an extended regex, picks rows.
# See Documentation/performance.rst.
set -eu

: "${OUT:=/out}" "${ROWS:=}" "${REPEATS:=7}"
# In the test guest the shell would otherwise prefer its own applets to coreutils.
gnu=/usr/gnu/bin
[ -d $gnu ] || gnu=/usr/bin
bench=/sys/module/wqpool_bench/parameters
results=$OUT/bench.tsv
cpus=$(nproc)
workqueues='unbound per-cpu per-cpu-spread'
peers="$workqueues kthread_worker kthread-per-cpu"
rings='io_uring io_uring-coop io_uring-defer'

# Each measurer takes the contestant first, and sets $ns.

# kernel PEER SCENARIO PRODUCERS TASKS CAPACITY SIZE WORK_NS
kernel() {
	case "$1 $2" in
	'ideal sleep') ns=$(($7 / $5)); return ;;
	'none flushers') set -- "$flushed" "$2" "$3" "$4" "$5" 1 "$7" ;;
	esac
	echo "$2 $1 $3 $4 $5 $6 $7" >$bench/trial
	read -r ns wakeups switches <$bench/trial
}

# nops CONTESTANT COUNT BATCH [CLIENTS]
nops() {
	case $1 in
	one-client) ns=$(wqpool-bench device "$2" "$3") ;;
	wqpoolctl) ns=$(wqpool-bench command "$2" "wqpoolctl run -q -n $2 nop") ;;
	*) ns=$(wqpool-bench "$@") ;;
	esac
}

# files CONTESTANT COUNT BYTES
files() {
	local dir="$work/$2" command='wqpoolctl hash'

	if [ ! -d "$dir" ]; then
		mkdir "$dir"
		head -c $(($2 * $3)) /dev/urandom | (cd "$dir" && $gnu/split -a 4 -b "$3")
		(cd "$dir" && printf '%s\n' * | tee ../"$2.list" | xargs $gnu/sha256sum) |
			sort >"$dir.sums"
	fi
	[ "$1" = wqpoolctl ] || command="-P $cpus -n $((($2 + cpus - 1) / cpus)) $gnu/sha256sum"
	: >"$work/got"
	ns=$(wqpool-bench command "$2" "cd $dir && $gnu/xargs $command <$dir.list >>$work/got")
	# Parallel writers may cut each other's lines, but not change their length.
	[ "$(wc -c <"$work/got")" = "$(wc -c <"$dir.sums")" ]
	[ "$1" != wqpoolctl ] || sort "$work/got" | cmp - "$dir.sums"
}

# begin_row NAME: fails if ROWS leaves it out.
begin_row() {
	echo "$1" | grep -Eq -- "$ROWS" && echo "# $1"
}

# record ROW CONTESTANT NS SIDE
record() {
	printf 'time\t%s\t%s\t%s\t%s\n' "$@" >>"$results"
}

# row NAME OURS PEERS MEASURER ARGUMENT...
row() {
	local name="$1" ours="$2" others="$3" measurer="$4" contestant round=0 side

	begin_row "$name" || return 0
	shift 4
	while [ $((round += 1)) -le "$REPEATS" ]; do
		side=ours
		for contestant in $ours - $others; do
			[ "$contestant" != - ] || { side=peer; continue; }
			"$measurer" "$contestant" "$@"
			record "$name" "$contestant" "$ns" $side
		done
	done
}

# map_crypt CONTESTANT CIPHER: make /dev/mapper/CONTESTANT. All share one RAM disk.
map_crypt() {
	local target="crypt-$1" cipher='cipher_null-ecb -' options=''

	[ "$2" = null ] || cipher="aes-xts-plain64 $(echo key | sha256sum | cut -d ' ' -f 1)"
	# No pool can beat a driver that hands nothing over.
	[ "$1" != no-queue-bound ] ||
		target=crypt-stock options='2 no_read_workqueue no_write_workqueue'
	dmsetup create "$1" --table "0 8192 $target $cipher 0 /dev/ram0 0 $options"
}

# fio_turns DIRECTION JOBS CONTESTANT...: print "CONTESTANT NS" for each turn.
# One fio runs them all, because it takes longer to start than a turn lasts.
fio_turns() {
	local direction="$1" jobs="$2" contestant round=0
	shift 2

	while [ $((round += 1)) -le "$REPEATS" ]; do
		for contestant; do
			printf '[%s]\nstonewall\nfilename=/dev/mapper/%s\n' "$contestant" "$contestant"
		done
	done >"$work/turns"
	fio --rw="rand$direction" --numjobs="$jobs" --bs=4k --direct=1 --ioengine=psync --thread \
		--time_based --ramp_time=50ms --runtime=300ms --norandommap --gtod_reduce=1 \
		--disk_util=0 --group_reporting --minimal --output="$work/fio" "$work/turns"
	# Requests each second: read, and written.
	awk -F ';' '{ printf "%s %d\n", $3, 1e9 / ($8 + $49) }' "$work/fio"
}

# crypt_row CIPHER DIRECTION JOBS OURS
crypt_row() {
	local name="dm-crypt, $1, $2, $3 job" contestants="$4 stock" contestant side

	[ "$3" = 1 ] || name=${name}s
	begin_row "$name" || return 0
	modprobe -a brd xts crypto_null dm-crypt-stock dm-crypt-converted
	for contestant in $contestants; do
		map_crypt "$contestant" "$1"
	done
	# A RAM disk has no pages until it is written.
	dd if=/dev/urandom of=/dev/mapper/converted bs=1M count=4 oflag=direct status=none
	# shellcheck disable=SC2086
	fio_turns "$2" "$3" $contestants >"$work/samples"
	while read -r contestant ns; do
		if [ "$contestant" = stock ]; then side=peer; else side=ours; fi
		record "$name" "$contestant" "$ns" $side
	done <"$work/samples"
	[ "$(cat /sys/kernel/wqpool/kcryptd-*/completed)" -gt 0 ]
	# shellcheck disable=SC2086
	dmsetup remove $contestants
	rmmod dm_crypt_converted
}

# events NAME PEERS ARGUMENT...: wake-ups and context switches for each 1,000 tasks
events() {
	local name="$1" others="$2" peer

	echo "events: $name" | grep -Eq -- "$ROWS" || return 0
	shift 2
	echo 1 >$bench/count
	for peer in pool local $others; do
		kernel "$peer" "$@"
		printf 'events\t%s\t%s\t%s\t%s\n' "$name" "$peer" "$wakeups" "$switches" >>"$results"
	done
	echo 0 >$bench/count
}

bursts() {
	local ours='local-post local pool'

	row 'burst, empty' "$ours pool-batch" "$peers" kernel burst 1 50000 16 1 0
	row 'burst, empty, each CPU' "$ours" "$peers" kernel burst "$cpus" 50000 16 1 0
	row 'burst, 500 empty, each CPU' "$ours" "$peers" kernel burst "$cpus" 500 "$cpus" 1 0
	row 'burst, 0.5 us' "$ours" "$peers" kernel burst 1 20000 "$cpus" 1 500
	row 'burst, 3 us' "$ours" "$peers" kernel burst 1 3000 64 1 3000
	row 'burst, 0.5 us, each CPU' "$ours" "$peers" kernel burst "$cpus" 20000 64 1 500
	# User Mode Linux cannot interrupt itself.
	[ $native = 1 ] || row 'burst, from interrupts' "$ours" "$peers" kernel irq 1 50000 16 256 0
	row 'queue full, empty' 'local pool' "$workqueues" kernel full 1 50000 2 1 0
	row 'queue full, 0.8 us, each CPU' 'local pool' "$workqueues" kernel full "$cpus" 20000 16 1 800
}

chains() {
	local ours='local-post local pool'

	row 'tree, 2 us' "$ours" "$peers" kernel tree 1 8191 "$cpus" 1 2000
	row 'fill 16 pages, each CPU' "$ours" "$peers" kernel pages "$cpus" 32000 16 16 0
	row 'fill 100 pages, each CPU' "$ours" "$peers" kernel pages "$cpus" 32000 "$cpus" 100 0
	row 'requeue, 1 task, each CPU' "$ours" "$peers" kernel requeue "$cpus" 50000 "$cpus" 1 0
	row 'requeue, 24 tasks, each CPU' "$ours" "$peers" kernel requeue "$cpus" 50000 16 24 0
}

waits() {
	row 'one and wait' 'local pool' "$peers" kernel round-trip 1 4000 "$cpus" 1 0
	row 'one and its completion, each CPU' 'local pool' "$peers" \
		kernel completion "$cpus" 8000 "$cpus" 1 0
	row 'one and flush' 'local pool' "$peers" kernel fan-out 1 4000 "$cpus" 1 0
	row '12 short and flush' 'local pool pool-parallel_for' "$peers" \
		kernel fan-out 1 6000 "$cpus" 12 500
	row '256 of 20 us and flush' 'local pool pool-parallel_for' 'unbound per-cpu-spread' \
		kernel fan-out 1 1024 "$cpus" 256 20000
}

features() {
	local ours='local pool'

	row 'sequence, 1 us' "$ours" padata kernel sequence 1 20000 "$cpus" 1024 1000
	row 'sequence, 1 us, each CPU' "$ours" padata kernel sequence "$cpus" 20000 "$cpus" 1024 1000
	row 'sequence, 20 us' "$ours" padata kernel sequence 1 2000 "$cpus" 1024 20000
	row '10000 lanes, 1 us' "$ours" "$workqueues" kernel lanes 1 30000 "$cpus" 10000 1000
	row '10000 lanes, 1 us, each CPU' "$ours" "$workqueues" \
		kernel lanes "$cpus" 30000 "$cpus" 10000 1000
	row '10000 lanes, 20 us' "$ours" "$workqueues" kernel lanes 1 12000 "$cpus" 10000 20000
}

long_tasks() {
	row 'CPU-bound, 100 us' 'local pool' 'ideal unbound' kernel burst 1 500 "$cpus" 1 100000
	row 'a tenth sleep, each CPU' 'local pool' "$workqueues" \
		kernel tenth-sleeps "$cpus" 10000 256 100 500
	row 'sleeps, capacity 200' 'local pool' 'ideal unbound' kernel sleep 1 2000 200 1 10000000
	row 'sleeps, capacity 1000, cold' 'local pool' 'unbound per-cpu-spread threads' \
		kernel cold-sleep 1 5000 1000 1 10000000
	row 'one each ms, CPU time' 'local pool' 'unbound per-cpu' kernel trickle 1 100 "$cpus" 1 0
	row 'first after 2 s' default schedule_work kernel first-task 1 2 1 2000 0
	row 'start beside 8 hogs, p99' 'pinned pool' 'unbound per-cpu kthread-per-cpu' \
		kernel latency 1 400 2 99 0
}

housekeeping() {
	local ours='local pool' others='unbound per-cpu' flushed

	row 'cancel, backlog 20000' "$ours" "$others" kernel cancel 1 20000 1 20000 0
	row 'create and destroy' "$ours" per-cpu-sysfs kernel create 1 100 "$cpus" 1 0
	row 'create beside 1000' "$ours" per-cpu-sysfs kernel create 1 100 "$cpus" 1000 0
	for flushed in $ours; do
		row "1000 in flush, $flushed" "$flushed" none kernel flushers 1 50000 2 1001 0
	done
	row 'delayed, arm and cancel' "$ours" "$others" kernel delayed-cancel 1 20000 2 1 0
	row 'delayed, modify' "$ours" "$others" kernel delayed-modify 1 20000 2 1 0
	row 'delayed, arm and run' "$ours" "$others" kernel delayed-expire 1 20000 2 1 0
}

userspace() {
	row 'device, batch of 1' device "$rings" nops 4096 1
	row 'device, batch of 32' device "$rings" nops 65536 32
	row 'device, batch of 256' device "$rings" nops 131072 256
	row 'wqpoolctl run -n' wqpoolctl "$rings" nops 262144 256
	row 'device, 8 clients' device one-client nops 131072 32 8
	row 'device, 64 clients' device one-client nops 131072 32 64
	row 'hash, 10000 files of 1 KiB' wqpoolctl xargs-sha256sum files 10000 1024
	row 'hash, 8 files of 8 MiB' wqpoolctl xargs-sha256sum files 8 8388608
}

dm_crypt() {
	local direction jobs

	for direction in read write; do
		for jobs in 1 2 16; do
			crypt_row null $direction $jobs 'converted no-queue-bound'
			crypt_row AES $direction $jobs converted
		done
	done
}

[ -d $bench ] || modprobe wqpool_bench
work=$(mktemp -d)
trap 'rm -rf "$work"; rmmod wqpool_bench' EXIT
if grep -q 'User Mode Linux' /proc/cpuinfo; then
	native=1 machine='User Mode Linux'
else
	native=0 machine=$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)
	machine="$machine, idle=$(grep -o 'idle=[a-z]*' /proc/cmdline | cut -d = -f 2 | grep . || echo normal)"
fi
printf 'machine\tLinux %s, %s CPUs, %s\n' "$(uname -r)" "$cpus" "$machine" >"$results"

bursts
chains
waits
features
long_tasks
housekeeping
# Its system calls are too slow to time the device, and it has no tracepoints.
if [ $native = 0 ]; then
	userspace
	events 'burst, empty' "$peers" burst 1 50000 16 1 0
	events 'queue full' "$workqueues" full 1 50000 2 1 0
	events 'one and wait' "$peers" round-trip 1 2000 "$cpus" 1 0
fi
# Only a guest with the addon tools/drivers/bench.sh has this.
[ ! -e "/lib/modules/$(uname -r)/dm-crypt-converted.ko" ] || dm_crypt

grep -q '^[te]' "$results" || { echo "No row matches ROWS=$ROWS" >&2; exit 1; }
