# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch
#
# Other allocators and runtimes are tracked, or refused with the reason.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

WAY=(--uprobes)
# shellcheck source=tests/heap/allocators.sh
. "$SRC/tests/heap/allocators.sh"

WAY=()
track "$PROGRAMS/heap_calls_static" family
check_owners "a static program" "$FAMILY"

"$MEMALLOC" "$PROGRAMS/heap_calls_stripped" family 2>errors
check_match "a stripped static program is refused" \
	'^2 .*heap_calls_stripped.*no symbol malloc' "$? $(<errors)"

track "$PROGRAMS/heap_embedded"
check_owners "embedded allocators count beside the C library's" "leak_embedded heap 1230 3 main"
