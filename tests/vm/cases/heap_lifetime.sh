# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version sanitizers
# gate: debug
#
# A heap is followed through fork, exec and dlopen, and joined with -p.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

WAY=(--uprobes)
# shellcheck source=tests/heap/lifetime.sh
. "$SRC/tests/heap/lifetime.sh"

start_server "$PROGRAMS/heap_calls" serve
sleep 1000 &
bystander=$!
attach "$SERVER_PID"
check_match "the first line names the pid" "pid $SERVER_PID," "$(<report)"
ask_server 7
check "the target has breakpoints" test "$(patched_kb "$SERVER_PID")" -gt 0
check_eq "another user of its C library has none" 0 "$(patched_kb $bystander)"
end_server
check "memalloc ends with its target" wait "$TRACKER"
check_owners "-p counts from the moment it attaches" \
	"leak_on_request heap 7000 7 main" .
