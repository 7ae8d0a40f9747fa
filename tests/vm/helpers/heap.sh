# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# For heaps that are tracked by uprobes.
# shellcheck source=tests/heap/lib.bash
. "$SRC/tests/heap/lib.bash"
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

randomize_addresses

# start_server COMMAND...: start "heap_calls serve" as $SERVER_PID.
start_server() {
	coproc SERVER { exec "$@"; }
	read -r -u "${SERVER[0]}"
}

# ask_server TIMES: make it leak 1000 bytes so many times.
ask_server() {
	local i

	for ((i = 0; i < $1; i++)); do
		echo >&"${SERVER[1]}"
		read -r -u "${SERVER[0]}"
	done
}

# Closing its input ends it, and so its tracker too.
end_server() {
	local pid=$SERVER_PID input=${SERVER[1]}

	exec {input}>&-
	wait "$pid"
}

# attach PID [OPTION...]: track it in the background, as $TRACKER.
attach() {
	: >report
	: >errors
	"$MEMALLOC" -i 60 -t 1000 -p "$@" >report 2>errors &
	TRACKER=$!
	wait_until test -s report -o -s errors
	[ ! -s report ] || return 0
	fail "memalloc attaches" "$(<errors)"
	exit 0
}

# The kilobytes of code that a process has a changed copy of.
patched_kb() {
	awk '$1 ~ /-/ { code = $2 ~ /x/ && $6 ~ /^\// }
		code && $1 == "Anonymous:" { sum += $2 }
		END { print sum + 0 }' "/proc/$1/smaps"
}

# The bytes of a process's C library that differ from the file. The kernel may
# keep a page's copy after restoring it, so patched_kb cannot tell.
changed_bytes() {
	local range offset path start size

	read -r range _ offset _ _ path \
		< <(grep -m 1 'r-xp.*/libc\.so' "/proc/$1/maps")
	start=$((16#${range%-*})) size=$((16#${range#*-} - start))
	dd if="/proc/$1/mem" of=code bs=64K iflag=skip_bytes,count_bytes \
		skip=$start count=$size status=none || return
	cmp -l -n $size code "$path" 0 $((16#$offset)) 2>&1 | wc -l
}
