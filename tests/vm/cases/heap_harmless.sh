# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version uprobes arch preemption
# gate: 6.1
#
# A target survives whatever it does inside the allocator, and whatever becomes
# of the reader.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

for scene in contexts jumps seccomp; do
	for way in "" --uprobes; do
		track $way "$PROGRAMS/heap_hazards" $scene
		check_eq "a target survives $scene $way, and is still tracked" \
			"survived leak_afterwards heap 770 10 main" \
			"$(grep -x survived report) $(owners)"
	done
done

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
