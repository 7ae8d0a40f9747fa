# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# Runs programs under the heap tracker, and sums up its last report.

# The C library's debug file, if installed, would take most of a case's time.
export MEMALLOC_DEBUG_PATH=$PROGRAMS/heap_debug

# The options that choose how a workload is tracked.
WAY=()
ANSWERS=$PROGRAMS/heap_answers
LIBC=$(grep -o -m 1 '/.*/libc\.so\.6' /proc/$$/maps)

# What the fixtures keep: owner, allocator, bytes, blocks, end of the stack.
FAMILY="leak_aligned_alloc heap 128 1 main
leak_calloc heap 2002 1 main
leak_failed_realloc heap 110 1 main
leak_large heap 8388608 1 main
leak_large_calloc heap 4194304 1 main
leak_malloc heap 101 1 main
leak_memalign heap 107 1 main
leak_posix_memalign heap 109 1 main
leak_realloc heap 500004 1 main
leak_realloc_null heap 103 1 main
leak_reallocarray heap 105 1 main
leak_valloc heap 108 1 main"
NINE="leak_calloc heap 6060 3 main
leak_inlined heap 27072 3 main
leak_malloc heap 3003 3 main
leak_new heap 600 3 main
leak_new_array heap 18000 3 main
leak_realloc heap 9009 3 main
leak_strdup heap 120 3 main
leak_string heap 2199 6 main
leak_vector heap 3144 6 main"

# track [OPTION...] COMMAND...: leave the output in the file "report".
track() {
	"$MEMALLOC" -i 60 -t 1000 "${WAY[@]}" "$@" >report 2>errors && return
	fail "memalloc runs $*" "$(<errors)"
	exit 0
}

# owners [REGEX] [FILE]: the last report by owner, for the fixtures' own
# functions unless a pattern is given. The last column is "main" if the stack
# passes through it, "cut" if it does not and is marked as truncated.
owners() {
	awk -v wanted="${1:-^(leak|clean)_}" '
		/^Memory Allocate/ { split("", bytes); split("", blocks) }
		/^Top [0-9]+ stack$/ { end = "whole" }
		$1 == "allocator" { allocator = $2 }
		$1 == "owner" { owner = $2; sub(/[(+.].*/, "", owner) }
		$1 == "alloc_size" { size = $2 + 0 }
		$1 == "alloc_count" { count = $2 }
		$1 == "truncated" { end = "cut" }
		$1 ~ /^0x/ && $2 ~ /^main\+/ { end = "main" }
		!NF && count {
			key = owner " " allocator
			bytes[key] += size
			blocks[key] += count
			ends[key] = end
			count = 0
		}
		END {
			for (key in bytes)
				if (key ~ wanted)
					print key, bytes[key], blocks[key], ends[key]
		}' "${2:-report}" | LC_ALL=C sort
}

# check_owners NAME WANT [REGEX]: the report has these rows, and lost nothing.
check_owners() {
	local closing

	closing=$(tail -n 1 report)
	check_eq "$1" "$2; Lost events: 0." \
		"$(owners "${3-}"); Lost ${closing##* Lost }"
}

# The blind spots of the last report, or "none". Without a report, nothing.
blind_spots() {
	awk '/^Memory Allocate/ { spots = "" }
		sub(/^Blind spot: /, "") { spots = spots $0 "\n" }
		/^Outstanding: / { whole = 1 }
		END { if (whole) printf "%s", spots ? spots : "none" }' report
}

# How the last report says that it was tracked.
method() {
	sed -n 's/^Tracked by //p' report | tail -n 1
}

# check_method NAME: the last report was tracked in the way that was chosen.
check_method() {
	local want="a preloaded library."

	[ ${#WAY[@]} = 0 ] || want=uprobes.
	check_eq "$1 is tracked by ${want%.}" "$want" "$(method)"
}
