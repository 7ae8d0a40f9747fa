# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version uprobes arch preemption
# gate: 6.1
#
# A target survives whatever it does inside the allocator, and whatever becomes
# of the reader.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

cpu_ticks() {
	awk '{ print $14 + $15 }' "/proc/$1/stat"
}

# Far longer than it takes to fill the module's queue.
has_run_on() {
	(($(cpu_ticks "$SERVER_PID") > used + 300))
}

load_memalloc start=0

WAY=(--uprobes)
# shellcheck source=tests/heap/hazards.sh
. "$SRC/tests/heap/hazards.sh"

start_server "$PROGRAMS/heap_hazards" busy
for signal in KILL INT; do
	attach "$SERVER_PID"
	check "breakpoints are in" test "$(changed_bytes "$SERVER_PID")" -gt 0
	kill -$signal "$TRACKER"
	wait "$TRACKER" 2>/dev/null
	check_eq "after SIG$signal the target's code is its own again" \
		0 "$(changed_bytes "$SERVER_PID")"
done
attach "$SERVER_PID"
kill -STOP "$TRACKER"
used=$(cpu_ticks "$SERVER_PID")
check "a target runs on while its reader is stopped" wait_until has_run_on
kill -CONT "$TRACKER"
kill -INT "$TRACKER"
wait "$TRACKER"
check_match "and what was dropped is counted" 'events were dropped \(unread\)' "$(<report)"
attach "$SERVER_PID"
check_fails "the module stays while it has probes" rmmod memalloc 2>/dev/null
kill -KILL "$TRACKER"
wait "$TRACKER" 2>/dev/null
unload_memalloc
check "a target that was in the allocator throughout survives" end_server

# cp keeps the inode, and so would keep breakpoints meant for other code.
load_memalloc start=0
# shellcheck disable=SC2016 # for the inner shell
track sh -c 'cp "$1" program && ./program family &&
	cp "$2" program && ./program jumps' - \
	"$PROGRAMS"/heap_{calls,hazards}_static
check_match "a program copied over a probed one survives" '^survived$' \
	"$(<report)"
check_match "and is a blind spot" '^Blind spot: program: .*overwritten' \
	"$(<report)"
