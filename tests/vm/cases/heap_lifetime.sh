# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version sanitizers
# gate: debug
#
# A heap is followed through fork, exec and dlopen, and joined with -p.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

track "$PROGRAMS/heap_calls" descendants "$PROGRAMS/heap_calls_static" family
check_owners "children count, inherited blocks once, and exec releases" \
	"$(LC_ALL=C sort <<<"$FAMILY
leak_in_child heap 202 1 main
leak_in_parent heap 201 1 main
leak_in_vfork heap 203 1 main")"

track "$PROGRAMS/heap_calls" plugins "$PROGRAMS"/libheap_{plugin,other}.so
check_owners "libraries that were unloaded keep their own names" "\
leak_in_other heap 400 1 main
leak_in_plugin heap 400 1 main"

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
