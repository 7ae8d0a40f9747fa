# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch sanitizers
# limit: 400
#
# Unusual frames, files that no path leads to, full tables and refusals.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

WAY=(--uprobes)
# shellcheck source=tests/heap/edges.sh
. "$SRC/tests/heap/edges.sh"
# shellcheck source=tests/heap/options.sh
. "$SRC/tests/heap/options.sh"
# shellcheck source=tests/heap/detours.sh
. "$SRC/tests/heap/detours.sh"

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

"$MEMALLOC" -p 2 2>errors
check_match "a kernel thread is refused" '^2 .*no heap; add --kernel' \
	"$? $(<errors)"
