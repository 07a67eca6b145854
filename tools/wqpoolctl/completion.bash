# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# Offers the lines of standard input. Unlike "compgen -W", this never expands them.
_wqpoolctl_offer() {
	local word

	while IFS= read -r word; do
		[[ $word != "$cur"* ]] || COMPREPLY+=("$(printf %q "$word")")
	done
}

_wqpoolctl_words() {
	_wqpoolctl_offer < <(printf '%s\n' "$@")
}

_wqpoolctl_pools() {
	_wqpoolctl_offer < <(command ls /sys/kernel/wqpool 2>/dev/null)
}

_wqpoolctl_operand() {
	local word previous operands=0

	for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
		[[ $word == -* || $previous =~ $valued ]] || operands=$((operands + 1))
		previous=$word
	done

	case ${COMP_WORDS[1]}:$operands in
	hash:*)
		compopt -o default ;;
	run:0)
		_wqpoolctl_offer < <("$program" types 2>/dev/null | cut -d ' ' -f 1) ;;
	stats:0 | tasks:0 | set:0 | close:0 | reopen:0 | drain:0 | top:0)
		_wqpoolctl_pools ;;
	set:*)
		[[ $cur != = && $prev != = ]] || return 0
		compopt -o nospace
		_wqpoolctl_words {capacity,min_workers,queue_depth,max_waiters,nice}= \
			{fifo_priority,idle_timeout_ms,stall_timeout_ms,cpus,closed,timing}= ;;
	esac
}

_wqpoolctl() {
	local program=$1 cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]}
	local valued='^(-[nsifodt]|--(count|string|input|file|output-size|delay|timeout))$'

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $prev == help ]]; then
		_wqpoolctl_words types run hash stats tasks set close reopen drain top \
			--help --version
		return
	fi

	case ${COMP_WORDS[1]}:$prev in
	hash:-a | hash:--algorithm)
		_wqpoolctl_words md5 sha{1,224,256,384,512} sha3-{256,512} blake2b ;;
	run:-[if] | run:--input | run:--file)
		compopt -o default ;;
	*)
		if [[ $cur == -* ]]; then
			_wqpoolctl_words --help
			_wqpoolctl_offer < <("$program" help "${COMP_WORDS[1]}" 2>/dev/null |
				sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
		elif [[ ${COMP_WORDS[1]} == hash || ! $prev =~ $valued ]]; then
			_wqpoolctl_operand
		fi ;;
	esac
}

complete -F _wqpoolctl wqpoolctl
