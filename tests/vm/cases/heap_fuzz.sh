# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch preemption sanitizers races
#
# Random requests and unwind tables harm neither the kernel, the target nor the
# counts.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

load_memalloc start=0
check_match "spoilt tables are refused, and every round counts exactly" \
	'^30 rounds, [1-9][0-9]+ tables refused$' \
	"$("$PROGRAMS/heap_fuzz" /proc/memalloc/heap 1 30 2>&1)"
unload_memalloc
check_all_memory_is_back
