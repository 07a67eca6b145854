# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Booting a guest and judging what it reports; guest/init describes the protocol.

boots=0 devices=() threads=multi
parameters=(quiet panic=-1 log_buf_len=4M printk.devkmsg=on sysrq_always_enabled kasan_multi_shot)
# On a busy host the guest's clocks seem to disagree, and it would give up the only fast one.
parameters+=(no_timer_check tsc=reliable)
# If one of QEMU's threads translates a static branch while another patches it, the passing int3
# can stay, and the guest oopses. Booting patches many, so init starts the other CPUs afterwards.
parameters+=(maxcpus=1)

# Append the plan for the suites $@ to the initramfs, and set $qemu to the command that boots it.
prepare_boot() {
	local suite console=ttyS0 ports=(ttyS1 ttyS2) serial=isa-serial memory
	local machine=(-cpu "$( ((kvm)) && echo host || echo qemu64,+rdrand)")

	if [[ $arch == aarch64 ]]; then
		console=ttyAMA0 ports=(ttyS0 ttyS1) serial=pci-serial
		machine=(-M virt -cpu cortex-a57)
	fi
	boots=$((boots + 1))
	mkdir -p "$build/etc"
	cat >"$build/etc/plan" <<-END
		boot=$boots cpus=$cpus timeout=$timeout leak_scan=$leak_scan
		verdict_port=/dev/${ports[0]} files_port=/dev/${ports[1]}
		suites='$(for suite; do echo "$suite $(guest_path "$suite")"; done)'
	END
	cpio --quiet -D "$build" -o -A -H newc -F "$build/initramfs" <<<etc/plan

	memory=$((2048 + $(stat -c %s "$build/initramfs") * 4 / 2 ** 20))
	qemu=(timeout --foreground -k 5 $((timeout * ($# + 1) + 120))
		"qemu-system-$arch" "${machine[@]}" -nodefaults -display none -no-reboot
		-accel "$( ((kvm)) && echo kvm || echo "tcg,thread=$threads")" -smp "$cpus" -m "$memory"
		-kernel "$image" -initrd "$build/initramfs" "${devices[@]}"
		-append "console=$console ${parameters[*]} ${append[*]}"
		-chardev "file,id=verdict,path=/dev/fd/3" -device "$serial,chardev=verdict"
		-chardev "file,id=files,path=/dev/fd/4" -device "$serial,chardev=files")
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

	prepare_boot "$@"
	lock_machine
	say "Booting $kernel with $cpus CPUs"
	exec 5< <(exec "${qemu[@]}" -chardev file,id=console,path=/dev/fd/6 -serial chardev:console \
		3>&1 4>"$build/out.tar.gz" 6>"$console" >&2 </dev/null)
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
	prepare_boot
	lock_machine
	exec "${qemu[@]}" -chardev stdio,id=console,signal=off -serial chardev:console \
		3>/dev/null 4>/dev/null
}
