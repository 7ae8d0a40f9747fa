# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: bare
#
# Without kprobes, ftrace, uprobes or debugfs, the module loads, counts what
# tracepoints show it, and names what they do not.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

for option in KPROBES FUNCTION_TRACER UPROBES DEBUG_FS; do
	check_fails "the kernel lacks $option" kernel_has CONFIG_$option
done

load_memalloc module=named_cache statistics=slab,page
insmod "$MODULES/named_cache.ko" name=bare
# A cache with a constructor keeps its free pointer after each object.
check_match "slab objects are counted" '^alloc_size +26400B$' "$(<$FILES/top)"
check_no_match "no frame of the tracing shows" ' trace_[a-z_]+\+0x' \
	"$(<$FILES/top)"
check_match "status names the gaps" 'blind.*vmalloc' "$(<$FILES/status)"
for name in top modules slab pages; do
	check_match "so does $name" '^Blind spot: vmalloc: ' "$(<$FILES/$name)"
done
check_match "and allocations" '^blind name=vmalloc reason=.*,\\x20so\\x20' \
	"$(<$FILES/allocations)"
check_match "and kmem" '^Blind spot: vmalloc: ' "$("$MEMALLOC" kmem -d 1)"
check_match "the reader reports" '^Outstanding: ' "$("$MEMALLOC" -d 1)"

check_match "a launched heap is tracked" '^Outstanding: ' "$("$MEMALLOC" -- /bin/true)"
error=$("$MEMALLOC" --uprobes -- /bin/true 2>&1)
check_eq "one that needs the module is refused" 2 $?
check_match "for want of uprobes" '[Uu]probe|UPROBE' "$error"
