# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: debug
# The kernel's own allocation profiling is an independent witness of live counts.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

echo 1 >/proc/sys/vm/mem_profiling
insmod "$MODULES/known_leaks.ko"
load_with_unwinder top=0
echo leak >/proc/known_leaks
rows >ours
grep -F '[known_leaks]' /proc/allocinfo >theirs

# Cases whose call site is in the fixture itself, and that are not split.
for each in slab:{kmalloc,kmalloc_node,kmalloc_large,cache_alloc,bulk,single_then_bulk} \
	page:{alloc_page,alloc_pages,compound,zeroed_page}; do
	name=case_${each#*:}
	count=$(awk -v name="func:$name" '$5 == name { count += $2 } END { print count }' theirs)
	read -r _ ours < <(grep -v ' stack_depot' ours | sum_rows "${each%:*}" " $name ")
	check_eq "allocinfo counts $name alike" "$count" "$ours"
done
check_nothing_lost
check_unwinder
# Profiling must see the frees of what it saw allocated.
unload_memalloc
rmmod known_leaks
echo 0 >/proc/sys/vm/mem_profiling
