# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# A process whose heap is clean is not called clean while it gains kernel memory.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

# check_gain KIND HOLDING: attach to a process that keeps taking more of that kind.
check_gain() {
	start "$1" "$HOLD" "$1" 1 drip
	reader leaks -d 4 --settle 0 -p "${PIDS[$1]}"
	check_match "$1: the process is named, with what it gains" \
		"^3 Inconclusive.* Holder: $1 \\(pid ${PIDS[$1]}\\) in /$1: [0-9]+ $2" "$status $(lead)"
	stop_all
}

load_memalloc start=0
check_gain zombies 'zombies; [0-9]+ more, \+[0-9.]+ KiB in '
check_gain memfd 'memfds, such as '
check_gain netlink 'sockets, such as netlink socket:'

reader leaks -d 4 --settle 0 -- "$HOLD" timer 1 drip
check_match "a workload's timers are found" \
	'^3 .*Inconclusive: timer \(pid [0-9]+\) in / keeps gaining kernel memory.* POSIX timers; ' \
	"$status $(lead)"
reader leaks -d 4 --settle 0 -- "$HOLD" descriptors 1
check_match "one that opens its files and keeps them is clean" '^0 .*Clean: ' "$status $(lead)"
