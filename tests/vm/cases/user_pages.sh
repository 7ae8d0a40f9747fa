# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone
# depends: version page-size
# gate: 6.1
#
# Page cache and anonymous pages are marked, and keep their stack when they are
# moved or split. Thread stacks count as vmalloc.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

needs_function_hooks
mkdir small huge
mount -t tmpfs tmpfs small
load_memalloc top=0 "pid=$BASHPID" children=1 statistics=page,addresses

# The page cache that write() has filled.
cached() {
	rows | sum_rows page "page_cache .*(generic_perform_write|shmem_write_begin) "
}

frames() {
	awk '$1 == "live_frame" { print $2 }' $FILES/allocations
}

# Two files that take turns page by page: without one, the other is full of holes.
printf -v block "%${PAGE}s" ''
for ((i = 0; i < 1000; i++)); do
	printf %s "$block" >&3
	printf %s "$block" >&4
done 3>small/kept 4>small/dropped
put control stop
rm small/dropped
holds() { [ "$(cached)" = "$1" ]; }
wait_until holds "$((1000 * PAGE)) 1000"
check_eq "a file's pages are page cache" "$((1000 * PAGE)) 1000" "$(cached)"
check_match "anonymous pages are marked" '^page [0-9]+ [0-9]+ user .* _*handle_mm_fault ' "$(rows)"

if kernel_has CONFIG_COMPACTION; then
	# Compaction fills the highest holes with the lowest pages. So there must be more
	# holes above the file than pages below it, which are few in a fresh guest.
	LC_ALL=C perl -e 'open $a, ">small/filler"; open $b, ">small/holes";
		$small = "x" x 16384; $large = $small x 31;
		syswrite($a, $small), syswrite($b, $large) for 1 .. 150'
	# Compaction cannot use the holes that stay on the per-CPU lists.
	fraction=(/proc/sys/vm/percpu_pagelist_*fraction)
	echo 100000 >"${fraction[0]}"
	rm small/holes
	echo 0 >"${fraction[0]}"
	frames >before
	echo 1 >/proc/sys/vm/compact_memory
	moved=$(frames | grep -cvxFf before)
	if ((moved > 20)); then
		pass "compaction moves $moved of them"
	else
		skip "compaction moves them" "this time the kernel chose other pages"
	fi
	check_eq "they keep their stack" "$((1000 * PAGE)) 1000" "$(cached)"
else
	skip "pages keep their stack when they move" "this kernel has no compaction"
fi

put user_pages 0
check_no_match "user_pages=0 leaves both out" '^page [0-9]+ [0-9]+ (user|page_cache) ' "$(rows)"
put user_pages 1
umount small
wait_until holds "0 0"
check_eq "moved pages are seen to be freed" "0 0" "$(cached)"

if mount -t tmpfs -o huge=always tmpfs huge 2>/dev/null &&
	huge=$(cat /sys/kernel/mm/transparent_hugepage/hpage_pmd_size 2>/dev/null); then
	put control start
	dd if=/dev/zero of=huge/file bs="$huge" count=1 status=none
	put control stop
	check_eq "a huge page is one allocation" "$huge 1" "$(cached)"
	truncate -s $((3 * PAGE)) huge/file
	bytes=$(($(stat -c '%b * %B' huge/file)))
	if kernel_is_before 5.10; then
		skip "truncating splits it" "this kernel may keep the whole page"
	else
		check "truncating splits it" test "$bytes" -lt "$huge"
	fi
	wait_until holds "$bytes 1"
	check_eq "what is left keeps its stack" "$bytes 1" "$(cached)"
	umount huge
else
	skip "a split huge page keeps its stack" "this kernel has no huge pages"
fi

if kernel_has CONFIG_VMAP_STACK; then
	# The first few come from a cache of stacks that were allocated earlier.
	for i in {1..8}; do sleep 100 & done
	put control start
	put control reset
	for i in {1..12}; do sleep 100 & done
	put control stop
	read -r bytes count < <(held vmalloc copy_process)
	check "new tasks hold their stacks" test "$count" -ge 8 -a "$count" -le 13
	check_match "each is a power of two" "^$((bytes / count / 1024))KB-[0-9]+KB +$count\$" \
		"$(grep -A4 '^allocator  *vmalloc' $FILES/top | sed -n 's/^alloc_distribution *//p')"
else
	skip "new tasks hold their stacks" "this kernel does not vmalloc them"
fi
check_nothing_lost
