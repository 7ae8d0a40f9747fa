# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch sanitizers
#
# Unusual frames, files that no path leads to, full tables and refusals.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

# On arm64 a handler returns into the vDSO, which is not a file.
[ "$(uname -m)" = x86_64 ] && handler_end=main || handler_end="cut"
track "$PROGRAMS/heap_calls" frames
check_owners "signal and realigned frames unwind; a deep stack is marked" "\
leak_deep heap 302 1 cut
leak_in_handler heap 300 1 $handler_end
leak_realigned heap 301 1 main"

mkdir private
# shellcheck disable=SC2016 # for the inner shell
start_server unshare -m sh -c 'mount -t tmpfs none private && cp "$1" private &&
	LD_LIBRARY_PATH=private exec "$2" serve' - "$LIBC" "$PROGRAMS/heap_calls"
rm "/proc/$SERVER_PID/cwd/private/libc.so.6"
check_match "the target's C library is deleted, in its own namespace" \
	'private/libc.so.6 \(deleted\)' "$(<"/proc/$SERVER_PID/maps")"
attach "$SERVER_PID"
ask_server 3
end_server
wait "$TRACKER"
check_owners "and is tracked all the same" "leak_on_request heap 3000 3 main"

track -z 105 -Z 110 "$PROGRAMS/heap_calls" family
check_owners "size filters are inclusive" \
	"$(awk '$3 >= 105 && $3 <= 110' <<<"$FAMILY")" .

track --max-memory 2M "$PROGRAMS/heap_calls" many
read -r _ _ _ kept _ <<<"$(owners)"
lost=$(awk '/events were dropped \(objects\)/ { print $2 }' report)
check "a full table drops blocks" test "${lost:-0}" -gt 0
check_eq "and counts every one" 40000 $((kept + lost))
check_match "and the total is a lower bound" '^Outstanding: at least' \
	"$(<report)"

"$MEMALLOC" -p 2 2>errors
check_match "a kernel thread is refused" '^2 .*no heap; add --kernel' \
	"$? $(<errors)"
