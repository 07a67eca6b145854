# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317,SC2329
# wqpoolctl hash: published vectors, and then side by side with coreutils.

. ./wqpoolctl.sh

gnu=/usr/gnu/bin
algorithm=sha256
nl='
'

# same DESCRIPTION SCRIPT: with "sum" as either program, the output and status agree.
same() {
	if [ -x $gnu/sha256sum ]; then
		check "$1" compare "$2"
	else
		skip "$1" 'no coreutils'
	fi
}

compare() {
	(sum() { wqpoolctl hash -a "$algorithm" "$@"; } && eval "$1") >ours
	echo "status $?" >>ours
	(sum() { "$gnu/${program:-${algorithm}sum}" "$@"; } && eval "$1") >theirs
	echo "status $?" >>theirs
	cmp theirs ours || { diff -a theirs ours; return 1; }
}

# vector ALGORITHM DIGEST-OF-ABC, from RFC 1321, FIPS 180-4, FIPS 202 and RFC 7693
vector() {
	ctl 0 "$2  abc" hash -a "$1" abc
}

modprobe wqpool
printf abc >abc
: >empty
head -c 200000 /dev/urandom >random

vector md5 900150983cd24fb0d6963f7d28e17f72
vector sha1 a9993e364706816aba3e25717850c26c9cd0d89d
vector sha224 23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7
abc=ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
vector sha256 $abc
vector sha384 "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded163\
1a8b605a43ff5bed8086072ba1e7cc2358baeca134c825a7"
vector sha512 "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"
vector sha3-256 3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532
vector sha3-512 "b751850b1a57168a5693cd924b6b096e08f621827444f70d884f5d0240d2712e\
10e116e9192af3c91a7ec57647e3934057340b4cf408d5a56592f8274eec53f0"
vector blake2b "ba80a53f981c4d0d6a2797b69f12f6e94c212f14685ac4b74b12bb6fdbffa2d1\
7d87c5392aab792dc252d5de4533cc9518d38aa8dbf1925ab92386edd4009923"
ctl 0 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  empty' hash empty

# The digests of these two are from sha256sum and md5sum.
truncate -s 100000000 large
printf end >>large
ctl 0 'ef171c2238d26c46fbd75d08d3d2cd6b89e81b805c4f5605f0bf03f2fc50d27f  large' hash large
stream='{ head -c 17000000 /dev/zero; echo end; } | wqpoolctl hash -a md5'
script 'a stream that outgrows memory' 0 '3ec4e0a631fb3a2dc648b74aade36f3b  -' "$stream"
script 'a stream with nowhere to go' 1 '*cannot hold a copy in /absent*TMPDIR*' \
	"export TMPDIR=/absent; $stream"
mkdir small
mount -t tmpfs -o size=20m small small
script 'an endless stream stops short of a full disk' 1 "*No space*TMPDIR*$abc  abc" \
	'TMPDIR=small wqpoolctl hash /dev/zero abc'
check 'and leaves nothing' gives 0 '' ls -A small
umount small

ctl 2 "*unknown algorithm 'crc'*sha512*" hash -a crc abc
ctl 2 '*need -c*' hash --quiet abc
ctl 2 '*do not go with --check*' hash -cz abc
ctl 2 '*no --text*' hash --tag -t abc

for algorithm in md5 sha1 sha224 sha384 sha512; do
	same "$algorithm" 'sum --tag random >list; cat list; sum -c list'
done
algorithm=blake2b program=b2sum
same blake2b 'sum --tag random >list; cat list; sum -c list'
algorithm=sha256 program=

same 'argument order' 'sum random abc empty random abc'
same 'a pipe' 'cat random | sum'
same 'a pipe among files, twice' 'echo text | sum abc - empty -'
same 'a file on standard input, twice' 'sum - - <random'
same 'standard input part read' '{ dd bs=7 count=1 of=/dev/null; sum; wc -c; } <random'
same 'procfs on standard input' 'sum </proc/version'
same 'closed standard input' 'sum abc - <&-'
same 'procfs, sysfs and devices' 'sum /proc/version abc /sys/devices/system/cpu/online /dev/null'
mkfifo first second
same 'pipes filled in turn' '{ cat random >first; cat abc >second; } & sum first abc second'
same 'directories and missing files' 'sum . abc absent "" abc/x empty'
same 'a full disk' 'sum abc >/dev/full'

mkdir odd
for name in "new${nl}line" 'back\slash' "$(printf 'car\rriage')" "$(printf '\377\033c')" -dash \
	' lead' 'trail ' '*star' 'a) = b' '#hash'; do
	echo "$name" >"odd/$name"
done
for options in -t -b -z --tag '--tag -z'; do
	same "odd names with $options" "cd odd; sum $options -- *"
done
for options in -t -b --tag; do
	same "checking them with $options" "cd odd; sum $options -- * | sum -c --quiet --strict"
done
same 'a verdict on a name with a newline' 'sum odd/new* | sum -c'
check 'a terminal gets no control codes' gives 0 '*odd/\\xff\\x1bc?' \
	on_terminal 80 24 wqpoolctl hash odd/*c

mkdir many
for i in $(seq 1100); do
	echo "$i" >"many/$i"
done
same 'more files than the ring holds' 'sum many/*'
long=$(printf '%0200d' 0)
ln -s many "$long"
same 'four processes print to one pipe' \
	'{ for i in 1 2 3 4; do sum "$long"/[12]?? & done; wait; } | sort'
wqpoolctl hash "$long"/[12]?? >list
same 'four processes print verdicts to one pipe' \
	'{ for i in 1 2 3 4; do sum -c list & done; wait; } | sort'
same 'more files than descriptors' 'ulimit -n 12; sum many/1? /proc/version many/2?? /dev/null'
wqpoolctl set device capacity=1 queue_depth=0
same 'a pool with no queue' 'sum many/1? /proc/version many/2?'
wqpoolctl set device capacity=4 queue_depth=1024
read -r quota </sys/module/wqpool/parameters/user_bytes
echo 100 >/sys/module/wqpool/parameters/user_bytes
same 'a small quota' 'sum many/1??'
echo "$quota" >/sys/module/wqpool/parameters/user_bytes

cp abc secret
chmod 0 secret
chmod 666 /dev/wqpool
check 'an unreadable file' gives 1 "*secret: Permission denied?$abc  abc" \
	su nobody -c 'wqpoolctl hash secret abc'
check 'more files than a user may hold' gives 0 100 \
	su nobody -c 'ulimit -n 12; wqpoolctl hash many/1?? | wc -l'

# list DESCRIPTION FORMAT: a list, from printf with the digest of abc as every argument.
list() {
	# shellcheck disable=SC2059
	printf "$2" $abc $abc >list
	same "$1" 'sum -c list; echo $?; sum -c --strict --status list'
}
list 'CRLF, comments and blank lines' '# made today\r\n%s  abc\r\n\r\n\n%s *abc\r\n'
list 'no final newline' '%s  abc\n%s  abc'
list 'BSD and OpenSSL tags' 'SHA256 (abc) = %s\nSHA256(abc)= %s\n'
list 'one space' '%s abc\n%s\tabc\n'
list 'mixed separators' '%s  abc\n%s abc\n'
list 'indentation' '  %s  abc\n\t\\%s  abc\n'
list 'a bad escape' '%s  abc\n\\%s  a\\bc\n'
list 'short and long digests' '%.63s  abc\n%s0  abc\n'
list 'no name' '%s\n%s \n'
list 'another algorithm' '%s  abc\nMD5 (abc) = %.32s\n'
list 'a signature' '\55----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n%s  abc\n%s  abc\n'
same 'upper case' "echo $abc | tr a-f A-F | sed 's/\$/  abc/' | sum -c"

printf '%s\n' "$abc  abc" "$abc  empty" "$abc  absent" junk "$abc  ." >mixed
printf '%s\n' "$abc  absent" >gone
printf '%s\n' "$abc  abc" >good
for options in '' --quiet --status --warn --ignore-missing '--status --quiet'; do
	same "-c $options on failures" "sum -c $options mixed"
done
same '--ignore-missing with nothing left' 'sum -c --ignore-missing gone'
same '--ignore-missing with something left' 'cat gone good | sum -c --ignore-missing'
same 'several lists' 'sum -c good absent . empty good'
same 'a list that names standard input' "echo '$abc  -' >list; sum -c list <abc; sum -c <list"

ctl 1 '*mixed: 4: improperly formatted*1 line*2 listed files*1 computed*' hash -cw mixed
ctl 1 '*line 1: it looks like SHA256, not MD5; use -a sha256*' hash -a md5 -c good
script 'a byte order mark' 0 'abc: OK' "{ printf '\357\273\277'; cat good; } | wqpoolctl hash -c"
script 'CR line ends' 1 '*change them to LF*' "cat good good | tr '\n' '\r' | wqpoolctl hash -c"
script 'trailing blanks' 1 '*ends in a blank*' "echo '$abc  abc ' | wqpoolctl hash -c"
script 'UTF-16' 1 '*UTF-16*' "printf '\377\376b\0a\0\n\0' | wqpoolctl hash -c"
script 'a list made with -z' 1 '*without -z*' 'wqpoolctl hash -z abc empty | wqpoolctl hash -c'

shows_progress() {
	truncate -s 1024G large
	# shellcheck disable=SC2094
	{ wait_for grep -sq 'hashing large' screen; printf '\003'; } |
		on_terminal 80 24 wqpoolctl hash large >screen
	[ $? = 130 ] && grep -q 'hashing large' screen && wqpoolctl drain --timeout 60 device
}
check 'long work shows progress, and ^C cancels it' shows_progress

finish
