# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# A heap's tracking has a budget of its own, and says when it slows its target.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

cap() {
	cat /proc/memalloc/max_memory_mb
}

WAY=(--uprobes)
load_memalloc start=0 max_memory_mb=1

track "$PROGRAMS/heap_calls" many
check_match "the module's setting is the default cap" \
	'events were dropped \(objects\)' "$(<report)"
echo 64 >/proc/memalloc/max_memory_mb

"$MEMALLOC" -i 60 --max-memory 2M --comm nobody >kernel &
holder=$!
wait_until test -s kernel
track "$PROGRAMS/heap_calls" many
check_match "another holder's cap is not the heap's" 'Lost events: 0\.$' \
	"$(<report)"

start_server "$PROGRAMS/heap_calls" serve
attach "$SERVER_PID" --max-memory 32M
check_eq "the heap's cap is not the other holder's" 2 "$(cap)"
used=$(grep -o 'memory_bytes=[0-9]*' /proc/memalloc/snapshot)
ask_server 100
check_eq "nor is its memory" "${used:-unknown}" \
	"$(grep -o 'memory_bytes=[0-9]*' /proc/memalloc/snapshot)"
kill $holder
wait $holder
end_server
wait "$TRACKER"
check_owners "its leaks count" "leak_on_request heap 100000 100 main"
check_empty "a target that seldom allocates gets no warning" errors

"$PROGRAMS/heap_family" busy &
attach $!
wait_until test -s errors
check_match "a busy one does, before the first report is due" \
	"tracking takes about [0-9]+% of the CPU time .*--duration" \
	"$(<errors)"
