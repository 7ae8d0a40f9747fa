# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Bash completion for memalloc. Commands and options come from its own help.

# _memalloc_offer WORDS. Unlike compgen -W, this never expands them, and the
# names of tasks and cgroups are anyone's to choose.
_memalloc_offer() {
	local word

	while IFS= read -r word; do
		[[ -z $word || $word != "$current"* ]] ||
			printf -v "COMPREPLY[${#COMPREPLY[@]}]" %q "$word"
	done <<<"$1"
}

# _memalloc_values OPTION: list what it can take, one value a line.
_memalloc_values() {
	case $1 in
	--by) printf '%s\n' stack module cache cgroup command allocator holder ;;
	--allocators) printf '%s\n' slab page vmalloc percpu ;;
	--format) printf '%s\n' text json folded pprof prometheus html paste ;;
	--sort) printf '%s\n' size peak calls temporaries ;;
	--module) cut -d ' ' -f 1 /proc/modules - <<<kernel ;;
	--cache) find /sys/kernel/slab -mindepth 1 -maxdepth 1 ! -name ':*' \
		-printf '%P\n' ;;
	--cgroup) find /sys/fs/cgroup -type d -printf '/%P\n' ;;
	--comm) cat /proc/[0-9]*/comm ;;
	-p | --pid) find /proc -maxdepth 1 -name '[0-9]*' -printf '%P\n' ;;
	esac 2>/dev/null
}

_memalloc() {
	local current=$2 previous=$3 help commands i

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		! declare -F _command_offset >/dev/null || _command_offset $((i + 1))
		return
	done

	help=$("$1" --help 2>/dev/null)
	commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
	if ((COMP_CWORD > 1)) && grep -qxF -e "${COMP_WORDS[1]}" <<<"$commands"; then
		help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null)
	fi

	if [[ $current = -* ]]; then
		_memalloc_offer "$(sed -n 's/^  .\{4\}\(--[a-z-]*\).*/\1/p' <<<"$help")"
	elif [[ $previous = -* ]]; then
		_memalloc_offer "$(_memalloc_values "$previous")"
	elif ((COMP_CWORD == 1)); then
		_memalloc_offer "$commands"
	fi
}

complete -o default -F _memalloc memalloc
