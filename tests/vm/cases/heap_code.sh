# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version uprobes page-size
# limit: 400
#
# A target that reads or patches a probed file finds what it would untraced.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

CODE=$PROGRAMS/heap_code PACKED=$PROGRAMS/libheap_packed.so
LEAKS="leak_block heap 1000 1 main
leak_mapping mmap 65536 1 main"

# check_tracked NAME OUTPUT [BLIND SPOT] [LEAKS]
check_tracked() {
	check_eq "$1: the target survives" survived "$2"
	check_eq "$1: its blind spots" "${3:-none}" "$(blind_spots)"
	check_owners "$1: the rest is tracked" "${4-$LEAKS}"
}

# launched NAME BLIND-SPOT STEP...
launched() {
	track "$CODE" "${@:3}"
	check_tracked "$1" "$(grep -x survived report || cat errors)" "$2"
}

# attached NAME BLIND-SPOT STEP...: the steps before "wait" run untraced. The
# target checks again once the tracker has gone.
attached() {
	local line

	start_server "$CODE" "${@:3}" check leak wait check wait
	attach "$SERVER_PID"
	ask_server 1
	kill -INT "$TRACKER"
	wait "$TRACKER"
	echo >&"${SERVER[1]}"
	read -r -u "${SERVER[0]}" line
	end_server
	check_tracked "$1" "${line/ready/survived}" "$2"
}

WAY=(--uprobes)
load_memalloc start=0

launched "a launched program maps libc" "" map "$LIBC" check leak
attached "libc is mapped before the attach" "" map "$LIBC" map "$LIBC" wait
attached "libc is mapped after the attach" "" wait map "$LIBC"
track -z 3000 -Z 3000 "$CODE" map "$PACKED" load "$PACKED" check
check_tracked "a library is mapped as data and then loaded" \
	"$(grep -x survived report)" "" "leak_in_library heap 3000 1 main"

patched="libc.so.6: munmap was patched by the program, so what it releases may be shown as held"
launched "a launched program patches munmap" "$patched" munmap write check leak
attached "munmap is patched before the attach" "$patched" munmap write wait
attached "munmap is patched after the attach" "$patched" wait munmap write
if "$CODE" munmap poke &>/dev/null; then
	attached "munmap is patched through /proc" "$patched" munmap poke wait
else
	skip "munmap is patched through /proc" "this kernel lets only a debugger do that"
fi
launched "munmap is left writable" "$patched" munmap unlock check leak

# The kernel takes any 0xcc at a probe's place for the probe's own.
attached "a patch looks like breakpoints" "$patched" wait munmap disguise
check "the module can be unloaded once that target has gone" \
	wait_until rmmod memalloc 2>/dev/null
load_memalloc start=0

# The kernel puts no breakpoints into a writable mapping.
start_server "$CODE" munmap unlock wait
attach "$SERVER_PID"
end_server
wait "$TRACKER"
check_match "a function on a writable page is a blind spot" \
	'\bmmap(64)? has no breakpoint' "$(blind_spots)"

for function in munmap free; do
	"$MEMALLOC" leaks --uprobes --settle 0 "$CODE" $function write churn >report
	check_eq "with $function patched, growth is inconclusive" 3 $?
done
