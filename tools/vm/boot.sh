# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Booting a guest and judging what it reports; guest/init describes the protocol.

boots=0 devices=() threads=multi
parameters=(quiet panic=-1 log_buf_len=4M printk.devkmsg=on sysrq_always_enabled kasan_multi_shot)
# On a busy host the guest's clocks seem to disagree, and it would give up the only fast one.
qemu_parameters=(no_timer_check tsc=reliable)
# If one of QEMU's threads translates a static branch while another patches it, the passing int3
# can stay, and the guest oopses. Booting patches many, so init starts the other CPUs afterwards.
qemu_parameters+=(maxcpus=1)

# Set $emulator to the command that boots the initramfs with its console on $1, "terminal" or
# "log" (descriptor 6), and $ports to the guest's names for descriptors 3 and 4.
qemu_command() {
	local console=ttyS0 serial=isa-serial chardev=file,path=/dev/fd/6
	local machine=(-cpu "$( ((kvm)) && echo host || echo qemu64,+rdrand)") node

	ports=(ttyS1 ttyS2)
	if [[ $arch == aarch64 ]]; then
		console=ttyAMA0 ports=(ttyS0 ttyS1) serial=pci-serial
		machine=(-M virt -cpu cortex-a57)
	fi
	[[ $1 == log ]] || chardev=stdio,signal=off
	for ((node = 0; nodes > 1 && node < nodes; node++)); do
		machine+=(-object "memory-backend-ram,id=ram$node,size=$((memory / nodes))M"
			-numa "node,memdev=ram$node,cpus=$((node * cpus / nodes))-$(((node + 1) * cpus / nodes - 1))")
	done
	emulator=("qemu-system-$arch" "${machine[@]}" -nodefaults -display none -no-reboot
		-accel "$( ((kvm)) && echo kvm || echo "tcg,thread=$threads")"
		-smp "$cpus,sockets=$nodes" -m "$((memory / nodes * nodes))"
		-kernel "$image" -initrd "$build/initramfs" "${devices[@]}"
		-append "console=$console ${parameters[*]} ${qemu_parameters[*]} ${append[*]}"
		-chardev "file,id=verdict,path=/dev/fd/3" -device "$serial,chardev=verdict"
		-chardev "file,id=files,path=/dev/fd/4" -device "$serial,chardev=files"
		-chardev "$chardev,id=console" -serial chardev:console)
}

# Likewise for User Mode Linux. It signals its whole process group as it ends, and at a reboot it
# would start again.
native_command() {
	local console=null,fd:6

	ports=(tty1 tty2) halt=poweroff
	[[ $1 == log ]] || console=fd:0,fd:1
	emulator=(setsid -w "$image" "mem=${memory}M" "ncpus=$cpus" seccomp=on "uml_dir=$build"
		"initrd=$build/initramfs" con=null "con0=$console" "con1=null,fd:3" "con2=null,fd:4"
		"${parameters[@]}" panic=0 "${append[@]}")
}

# prepare_boot CONSOLE SUITE...: append the plan to the initramfs, and set $emulator.
prepare_boot() {
	# A reboot ends QEMU, and unlike a power-off needs no ACPI.
	local suite ports halt=reboot memory

	memory=$((2048 + $(stat -c %s "$build/initramfs") * 4 / 2 ** 20))
	if [[ $kernel == native-* ]]; then native_command "$1"; else qemu_command "$1"; fi
	shift
	emulator=(timeout --foreground -k 5 $((timeout * ($# + 1) + 120)) "${emulator[@]}")

	boots=$((boots + 1))
	mkdir -p "$build/etc"
	cat >"$build/etc/plan" <<-END
		boot=$boots cpus=$cpus timeout=$timeout leak_scan=$leak_scan halt=$halt
		verdict_port=/dev/${ports[0]} files_port=/dev/${ports[1]}
		suites='$(for suite; do echo "$suite $(guest_path "$suite")"; done)'
	END
	cpio --quiet -D "$build" -o -A -H newc -F "$build/initramfs" <<<etc/plan
}

# Guests that share the processors starve each other into false hangs and false figures.
lock_machine() {
	lock 9 /tmp/wqpool-qemu.lock "another guest to finish"
}

indent() {
	sed 's/^/    /'
}

# judge SUITE LOG STATUS
judge() {
	local suite=$1 log=$2 options=() ok bad skip problem splats verdict=ok

	case $suite in
	kunit/*) options=(-v 'indent=    ') ;;
	*.sh) options=(-v plain=1) ;;
	boot | kmemleak) options=(-v plain=0) ;;
	esac
	read -r ok bad skip problem < <(awk "${options[@]}" -v status="$3" -f "$vm/ktap.awk" "$log")
	[[ $bad ]] || die "cannot judge $log"
	((bad == 0)) || [[ $suite == *.sh ]] || ((verbose)) ||
		{ grep -vE '^ *ok [0-9]|^# +(RUN|OK) |^$' "$log" || true; } | tail -n 100 | indent

	# A record is "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT", with some bytes escaped.
	sed -Ei '/^ /d; s/^[0-9]+,[0-9]+,([0-9]+),[^;]*;/[000000\1] /
		s/^\[0*([0-9]+)([0-9]{6}\])/[\1.\2/
		s/\\x0a/\n/g; s/\\x09/\t/g; s/\\x5c/\\/g' "${log%.log}.dmesg"
	if ! splats=$(awk -f "$vm/splats.awk" "${log%.log}.dmesg"); then
		indent <<<"$splats"
		bad=$((bad + 1)) problem+="${problem:+; }kernel log"
	fi

	passed=$((passed + ok)) failed=$((failed + bad)) skipped=$((skipped + skip))
	((bad == 0)) || verdict=FAIL problem+="${problem:+; }see ${log#"$top"/}"
	[[ $suite != boot || $verdict != ok ]] || return 0
	printf '%-4s %-28s %4d ok %3d skipped %4d s%s\n' "$verdict" "$suite" "$ok" "$skip" \
		$((SECONDS - began)) "${problem:+  ($problem)}"
}

# Read the verdict port. Set $complete if the guest got to its end.
follow() {
	local line part='' log status began=$SECONDS sink=/dev/null live=0

	while ((SECONDS - began < timeout + 60)); do
		status=0
		IFS= read -rt 30 line || status=$?
		if ((status > 128)); then
			part+=$line
			say "     $current: $((SECONDS - began)) s"
			continue
		fi
		((status == 0)) || return 0
		line=$part$line part=

		case $line in
		'@@ begin '*)
			current=${line#@@ begin } began=$SECONDS
			log=$build/logs/${current//\//-}.log sink=$log live=$verbose
			[[ $current != *.sh ]] || live=1
			truncate -s 0 "$log" "${log%.log}.dmesg" ;;
		'@@ kmsg')
			sink=${log%.log}.dmesg live=0 ;;
		'@@ end '*)
			judge "$current" "$log" "${line#@@ end }"
			current=shutdown sink=/dev/null ;;
		'@@ done')
			complete=1 ;;
		*)
			printf '%s\n' "$line" >>"$sink"
			((live == 0)) || printf '%s\n' "$line" ;;
		esac
	done
}

# boot SUITE...
boot() {
	local console=$build/logs/console-$((boots + 1)).log current=boot complete=0 log

	prepare_boot log "$@"
	lock_machine
	say "Booting $kernel with $cpus CPUs"
	exec 5< <(exec "${emulator[@]}" 3>&1 4>"$build/out.tar.gz" 6>"$console" >&2 </dev/null)
	guest=$!
	trap 'kill "$guest" 2>/dev/null' EXIT
	follow <&5
	((complete)) || kill "$guest" 2>/dev/null || true
	wait "$guest" || true
	trap - EXIT
	exec 5<&- 9<&-

	if ((complete)); then
		tar -xzf "$build/out.tar.gz" -C "$build/out" -m --no-same-owner
		return
	fi
	log=$build/logs/${current//\//-}.log
	[[ ! -e $log ]] || tail -n 20 "$log" | indent
	sed '/sysrq: Show/,$d' "$console" | tail -n 60 | indent
	echo "FAIL $current: the guest hung or died; see ${console#"$top"/}"
	failed=$((failed + 1))
}

boot_shell() {
	prepare_boot terminal
	lock_machine
	exec "${emulator[@]}" 3>/dev/null 4>/dev/null
}
