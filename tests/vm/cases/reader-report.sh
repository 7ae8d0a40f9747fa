# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch page-size
# gate: 6.1
#
# The main command's report: its layout, its bytes and its filters.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

load_hunts
small=$(slot_size kmalloc-32) large=$(slot_size kmalloc-2k)
leak="echo small 100 >$HUNTS/run; (echo large 7 >$HUNTS/run)"

mkdir folder
reader -i 60 -t 1000 -o folder --kernel -- bash -c "$leak"
check_ending "the end of a workload ends the reader"
mapfile -t lines <<<"$out"
check_match "the first line names the pid" \
	'^Attaching to kernel allocators for pid [0-9]+, Ctrl\+C to quit\.$' \
	"${lines[0]}"
check_match "the heading has the time" \
	'^Memory Allocate Summary Report-1 {24}Time:[0-9/]{10} [0-9:]{8}$' \
	"${lines[1]}"
check_eq "Top N is the number asked for" \
	"Top 1000 stacks with outstanding allocations:" "${lines[3]}"
check_eq "a workload's leak is exact" "$((100 * small))B 100" \
	"$(field alloc_size hunt_small) $(field alloc_count hunt_small)"
check_eq "and so is its child's" "$((7 * large))B 7" \
	"$(field alloc_size hunt_large) $(field alloc_count hunt_large)"
check_match "the owner is the fixture's function" \
	'^hunt_small\+0x[0-9a-f]+ \[hunts\]$' "$(field owner hunt_small)"
# KASAN's red zones double the slot.
kb=$((large / 1024))
check_eq "the sizes are distributed" "${kb}KB-$((2 * kb))KB  7" \
	"$(field alloc_distribution hunt_large)"
sizes=$(sed -n 's/^alloc_size *//p' <<<"$out")
check_eq "the largest stack comes first" "$(sort -rn <<<"$sizes")" "$sizes"
check "-o writes the same text under the default name" \
	cmp reader.out folder/memalloc-[0-9]*-[0-9]*.txt

load_memalloc start=0
reader -i 60 -t 1000 -z ${kb}k -Z $((kb + 1))KiB --allocators slab --kernel -- bash -c "$leak"
check_eq "size filters keep what is within them, and nothing else" "7 " \
	"$(field alloc_count hunt_large) $(field alloc_count hunt_small)"

reader -i 60 --by module --module hunts --kernel -- bash -c "$leak"
check_match "--by module sums the module's stacks" \
	"^ +$((100 * small + 7 * large))B +107 +0B  hunts$" "$out"
check_no_match "--module leaves the others out" 'B  kernel$' "$out"

reader -i 60 --min-age 1h --kernel -- bash -c "$leak"
check_match "--min-age leaves the young out" '^Outstanding: 0 B in 0 ' "$out"

fill="printf '%1000000s' x >"
reader -i 60 --kernel -- bash -c "$fill first"
check_match "a file's pages are marked" '^class +(page_cache|user)$' "$out"
reader -i 60 -t 1000 --no-user-pages --kernel -- bash -c "$fill second"
check_status "--no-user-pages runs" 0
check_no_match "--no-user-pages leaves them out" \
	'^class +.*(page_cache|user)' "$out"
