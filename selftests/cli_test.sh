# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317,SC2329
# Every command of wqpoolctl but hash.

. ./wqpoolctl.sh

pool=/sys/kernel/wqpool/device
parameters=/sys/module/wqpool/parameters
esc=$(printf '\033')

is() {
	local value

	read -r value <"$pool/$1" && [ "$value" = "$2" ]
}

settings_are() {
	local setting

	for setting; do
		is "${setting%=*}" "${setting#*=}" || { echo "not $setting"; return 1; }
	done
}

as_nobody() {
	su nobody -c "$*"
}

# Without the module
ctl 0 'wqpoolctl [0-9]*.*.*' --version
ctl 0 'usage: *types*run*hash*stats*tasks*set*close*reopen*drain*top*' --help
for command in types run hash stats tasks set close reopen drain top; do
	ctl 0 "usage: wqpoolctl $command*" $command --help
done
ctl 2 'usage: *'
ctl 2 "*unknown command 'bogus'*--help*" bogus
ctl 2 "*unknown option '--bogus'*stats --help*" stats --bogus
ctl 2 "*unknown option '-y'*" stats --json -yj
ctl 2 "*'-n' needs a value*" run nop -n
ctl 2 '*no TYPE*' run
ctl 2 '*COUNT*' run -n 0 nop
ctl 2 '*COUNT*' run -n 18446744073709551616 nop
ctl 2 "*'5s' is not a whole number*" run sleep 5s
ctl 2 '*at most 4*' run nop 0 0 0 0 0
ctl 2 '*one way*' run -s a echo b
ctl 2 '*not KEY=VALUE*' set device capacity
ctl 2 "*no setting called 'cap'*" set device cap=1
ctl 2 '*a statistic*' set device busy=1
ctl 2 '*no POOL*' close
ctl 2 '*SECONDS*' drain --timeout nan device
ctl 2 '*SECONDS*' top -d 0
ctl 2 "*unexpected argument 'b'*" stats a b
for command in types 'run nop' stats tasks 'set device timing=1' 'close device' \
	'drain device' top; do
	# shellcheck disable=SC2086
	ctl 1 '*not loaded*modprobe wqpool*' $command
done

modprobe wqpool capacity=2 queue_depth=4

ctl 0 'nop *echo *sleep *MS*hash *takes a file*' types
script 'a full disk is a failure' 1 '*cannot write*No space*' 'wqpoolctl stats >/dev/full'
script 'so is a closed output' 1 '*cannot write*' 'wqpoolctl run echo a >&-'
check 'the device needs permission' gives 1 "*no permission*group 'wqpool'*" \
	as_nobody wqpoolctl run nop
check 'set needs root' gives 1 '*no permission*root' as_nobody wqpoolctl set device timing=1
check 'tasks needs root' gives 1 '*no permission*root' as_nobody wqpoolctl tasks
check 'stats needs nothing' gives 0 'device*capacity 2*' as_nobody wqpoolctl stats device

# run
read -r before <$pool/completed
ctl 0 'nop: 500 succeeded, 0 failed in *tasks/s)' run -n 500 nop
check 'the pool ran exactly those' wait_for is completed $((before + 500))
ctl 0 '' run -q sleep 0x10
ctl 0 'hello 42' run echo hello 42
ctl 0 '616263' run -x -s abc echo
ctl 0 'ba7816bf*f20015ad' run -x -s abc hash
ctl 1 '*0 succeeded, 3 failed*3 tasks failed: Input/output error (EIO)' run -n 3 fail 5 10
ctl 1 '*(ENOSPC)' run fail ENOSPC
ctl 1 '*(ERANGE)*check the arguments*60000*' run sleep 60001
ctl 1 '*(EOVERFLOW)*--output-size' run -o 1 echo long
ctl 1 "*unknown type 'bogus'*wqpoolctl types*" run bogus
ctl 1 '*takes no file*' run -f /init nop
ctl 1 '*(EOPNOTSUPP)*--input*' run -f /proc/version hash
ctl 1 '*absent: No such file*' run -i absent echo
ctl 1 '*over the limit*' run -i /dev/zero echo
head -c 20000 /dev/urandom >data
script 'input comes back unchanged' 0 '' 'wqpoolctl run -i - echo <data | cmp - data'
script 'a file is handed over' 0 "$(sha256sum <data | cut -c -64)" 'wqpoolctl run -xf data hash'
script 'each task has its own output' 0 '*40 word' 'wqpoolctl run -qn 40 echo word | uniq -c'
check 'messages are escaped' gives 1 "*'\\\\x1bc'*" wqpoolctl run "${esc}c"
check 'a terminal gets binary output in hex' gives 0 '1b63?' \
	on_terminal 80 24 wqpoolctl run -s "${esc}c" echo

read -r quota <$parameters/user_bytes
echo 10000 >$parameters/user_bytes
ctl 0 '*30 succeeded*' run -n 30 -o 4000 sleep 1
ctl 1 '*quota of 10000 bytes*' run -o 10001 nop
wqpoolctl run -o 9000 sleep 60000 &
holder=$!
wait_for is busy 1
wqpoolctl run -o 9000 nop 2>waiter.log &
waiter=$!
check 'run says that it waits for quota' wait_for grep -q 'waiting.*quota' waiter.log
kill $holder
check 'and goes on when there is some' wait $waiter
echo "$quota" >$parameters/user_bytes

# set
ctl 0 '' set device min_workers=3 capacity=3 timing=1 nice=-3 fifo_priority=0
check 'settings grow together' settings_are capacity=3 min_workers=3 timing=1 nice=-3
ctl 1 "*cpus cannot be 'x'; it takes a list*" set device capacity=1 min_workers=1 \
	fifo_priority=5 cpus=x
check 'a refused value undoes the rest' settings_are capacity=3 min_workers=3 nice=-3
ctl 1 "*capacity cannot be ''*" set device capacity=
ctl 0 '' set device capacity=2 min_workers=0 idle_timeout_ms=unlimited
check 'settings shrink together' settings_are capacity=2 min_workers=0
ctl 1 "*no pool is called 'bogus'*" set bogus timing=1
ctl 1 '*no pool is called*' close ../wqpool/device

# stats and top
wqpoolctl run -q sleep 1
ctl 0 'device*now *totals *settings *wait *mean*run *mean*' stats device
ctl 0 '{*"device": {*"capacity": 2,*"unlimited",*"nice": -3,*"cpus": "0*"run_max_ns": *}?}' \
	stats --json device
ctl 1 '*no pool is called*' stats --json bogus
wqpoolctl run -n 1000000 sleep 5 &
load=$!
wait_for is busy 2
check 'top measures' wait_for gives 0 '*busy *idle *queued *wait [0-9]*(measured)*' \
	wqpoolctl top -d 0.2
wqpoolctl set device timing=0
check 'top marks estimates' wait_for gives 0 '*wait ~*(estimated*' wqpoolctl top -d 0.2
kill $load
ctl 0 '' drain device

# A stuck pool
wqpoolctl set device stall_timeout_ms=100
wqpoolctl run -n 5 sleep 60000 &
stuck=$!
wait_for is stalled 2
why="*every worker is busy, with 3 queued*2 tasks stalled*in sleep*process $stuck (wqpoolctl)*"
ctl 0 "POOL*device*stalled*sleep*$stuck (wqpoolctl)$why" tasks device
ctl 0 "$why" stats
ctl 1 "*timed out with 5 tasks$why" drain --timeout 0.1 device
script 'a pipe gets no colour' 1 '' "wqpoolctl top -n 2 -d 0.01 | grep '$esc'"

# top_until COLUMNS ROWS TEXT KEY STATUS: once top shows the text, type the key.
top_until() {
	rm -f screen
	# shellcheck disable=SC2094
	{ wait_for grep -sq "$3" screen; printf %b "$4"; } |
		on_terminal "$1" "$2" wqpoolctl top device >screen
	[ $? = "$5" ] && grep -q "$3" screen && tail -c 8 screen | grep -qF '[?1049l'
}
check 'top draws, and quits on q' top_until 80 24 'tasks stalled' q 0
check 'top restores the screen on ^C' top_until 20 24 queued '\03' 130
check 'top makes a table on a short screen' top_until 80 5 'BUSY IDLE QUEUED' q 0
kill $stuck
ctl 0 '' drain --timeout 60 device
wqpoolctl set device stall_timeout_ms=unlimited

# close and reopen
on_terminal 80 24 wqpoolctl run -n 1000000 sleep 5 >closed.log &
load=$!
check 'run shows progress' wait_for grep -q 'of 1000000 tasks done' closed.log
ctl 0 '' close device
wait $load
check 'a close fails a run' [ $? = 1 ]
check 'which accounts for every task' grep -q ' 0 failed, [0-9]* not submitted' closed.log
ctl 1 "*closed; 'wqpoolctl reopen device'*" run nop
ctl 1 '*closed*reopen*' hash data
ctl 0 '*! closed*' stats device
ctl 0 '' reopen device
ctl 0 '' run -q nop

script 'the epoll example finishes each task once' 0 100 'epoll >log && sort -u log | wc -l'

finish
