#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Time the pool and its peers in turn on the running kernel, as root, and write every sample to
# $OUT/bench.tsv. ROWS, an extended regex, picks rows. See Documentation/performance.rst.
set -eu

: "${OUT:=/out}" "${ROWS:=}" "${REPEATS:=7}"
# In the test guest the shell would otherwise prefer its own applets to coreutils.
gnu=/usr/gnu/bin
[ -d $gnu ] || gnu=/usr/bin
bench=/sys/module/wqpool_bench/parameters
results=$OUT/bench.tsv
cpus=$(nproc)
workqueues='unbound per-cpu per-cpu-spread'
kernel_peers="$workqueues kthread_worker"
rings='io_uring io_uring-coop io_uring-defer'

# Each measurer takes the contestant first, and sets $ns.

# kernel PEER SCENARIO TASKS CAPACITY SIZE WORK_NS
kernel() {
	if [ "$1 $2" = 'ideal sleep' ]; then
		ns=$(($6 / $4))
		return
	fi
	echo "$2 $1 $3 $4 $5 $6" >$bench/trial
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

# row NAME TARGET OURS PEERS MEASURER ARGUMENT...
# TARGET is the least ratio of the best peer's time to ours, then any ",PEER=RATIO".
row() {
	local name="$1" target="$2" contestants="$3 $4" measurer="$5" contestant round=0

	echo "$name" | grep -Eq -- "$ROWS" || return 0
	echo "# $name"
	shift 5
	while [ $((round += 1)) -le "$REPEATS" ]; do
		for contestant in $contestants; do
			"$measurer" "$contestant" "$@"
			printf 'time\t%s\t%s\t%s\t%s\n' "$name" "$contestant" "$ns" "$target" >>"$results"
		done
	done
}

# events NAME PEERS ARGUMENT...: wake-ups and context switches for each 1,000 tasks
events() {
	local name="$1" peers="$2" peer

	echo "events: $name" | grep -Eq -- "$ROWS" || return 0
	shift 2
	echo 1 >$bench/count
	for peer in pool $peers; do
		kernel "$peer" "$@"
		printf 'events\t%s\t%s\t%s\t%s\n' "$name" "$peer" "$wakeups" "$switches" >>"$results"
	done
	echo 0 >$bench/count
}

bursts() {
	local capacity

	for capacity in 2 16 256; do
		row "burst, empty, capacity $capacity" 2,unbound=6 pool "$kernel_peers" \
			kernel burst 50000 $capacity 1 0
	done
	row 'burst, empty, by batch' 2 pool-batch "$kernel_peers" kernel burst 50000 16 1 0
	row 'burst, empty, two producers' 2,unbound=6 pool "$kernel_peers" kernel burst 50000 16 2 0
	row 'burst, empty, from interrupts' 2,unbound=6 pool "$kernel_peers" kernel irq 50000 16 256 0
	row 'burst, 0.2 us, capacity 2' 2 pool "$kernel_peers" kernel burst 20000 2 1 200
	row 'burst, 0.8 us, capacity 64' 2 pool "$kernel_peers" kernel burst 20000 64 1 800
	row 'queue full, empty' 2 pool "$workqueues" kernel full 50000 2 1 0
	row 'queue full, 0.8 us' 2 pool "$workqueues" kernel full 20000 16 1 800
}

waits() {
	local size

	row 'submit one and wait' 2 pool "$kernel_peers" kernel round-trip 2000 "$cpus" 1 0
	for size in 8 64; do
		row "$size short and wait, one by one" 1 pool "$kernel_peers" \
			kernel fan-out 6400 "$cpus" $size 500
		row "$size short and wait, by batch" 2 pool-batch "$kernel_peers" \
			kernel fan-out 6400 "$cpus" $size 500
		row "$size short and wait, parallel_for" 2 pool-parallel_for "$kernel_peers" \
			kernel fan-out 6400 "$cpus" $size 500
	done
	row 'parallel_for, 256 x 20 us' 1 pool-parallel_for 'unbound per-cpu-spread' \
		kernel fan-out 2560 "$cpus" 256 20000
}

long_tasks() {
	row 'CPU-bound, 100 us' 0.91 pool ideal kernel burst 1000 "$cpus" 1 100000
	row 'sleeps, capacity 200, warm' 0.91 pool ideal kernel sleep 6000 200 1 10000000
	row 'sleeps, capacity 1000, cold' 1 pool 'unbound per-cpu-spread threads' \
		kernel cold-sleep 20000 1000 1 10000000
	row 'one task each ms, CPU time' 0.91 pool unbound kernel trickle 300 "$cpus" 1 0
}

housekeeping() {
	row 'cancel, backlog 100' 1 pool 'unbound per-cpu' kernel cancel 20000 1 100 0
	row 'cancel, backlog 20000' 1 pool 'unbound per-cpu' kernel cancel 20000 1 20000 0
	row 'submit one and flush' 1 pool "$workqueues" kernel fan-out 2000 "$cpus" 1 0
	row 'create and destroy' 1 pool 'unbound per-cpu' kernel create 100 "$cpus" 1 0
	row 'delayed, arm and cancel' 1 pool 'unbound per-cpu' kernel delayed-cancel 20000 2 1 0
	row 'delayed, modify' 1 pool 'unbound per-cpu' kernel delayed-modify 20000 2 1 0
	row 'delayed, arm and run' 1 pool 'unbound per-cpu' kernel delayed-expire 20000 2 1 0
	row 'latency beside 8 hogs, p50' 0.91 pool 'unbound per-cpu kthread_worker' \
		kernel latency 200 16 50 0
	row 'latency beside 8 hogs, p99' 0.91 pool 'unbound per-cpu kthread_worker' \
		kernel latency 1000 16 99 0
}

userspace() {
	row 'device, batch of 1' 5 device "$rings" nops 4096 1
	row 'device, batch of 32' 2 device "$rings" nops 65536 32
	row 'device, batch of 256' 3 device "$rings" nops 131072 256
	row 'wqpoolctl run -n' 2 wqpoolctl "$rings" nops 262144 256
	row 'device, 8 clients' 0.8 device one-client nops 131072 32 8
	row 'device, 64 clients' 0.8 device one-client nops 131072 32 64
	row 'hash, 10000 files of 1 KiB' 2 wqpoolctl xargs-sha256sum files 10000 1024
	row 'hash, 8 files of 8 MiB' 1 wqpoolctl xargs-sha256sum files 8 8388608
}

[ -d $bench ] || modprobe wqpool_bench
work=$(mktemp -d)
trap 'rm -rf "$work"; rmmod wqpool_bench' EXIT
printf 'machine\tLinux %s, %s CPUs (%s), idle=%s\n' "$(uname -r)" "$cpus" \
	"$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)" \
	"$(grep -o 'idle=[a-z]*' /proc/cmdline | cut -d = -f 2 | grep . || echo normal)" >"$results"

bursts
waits
long_tasks
housekeeping
userspace
events 'burst, empty' "$kernel_peers" burst 50000 16 1 0
events 'queue full' "$workqueues" full 50000 2 1 0
events 'submit one and wait' "$kernel_peers" round-trip 2000 "$cpus" 1 0

grep -q '^[te]' "$results" || { echo "No row matches ROWS=$ROWS" >&2; exit 1; }
