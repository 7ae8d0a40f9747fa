# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# A workload's heap under glibc: exact bytes, whole stacks, and names.

track "$PROGRAMS/heap_leaks_split"
check_owners "nine C++ leaks have their functions, bytes and stacks" "$NINE"
check_no_match "no stack ends early" '^truncated' "$(<report)"
line=$(grep -n 'the line of leak_malloc' \
	"$SRC/tests/fixtures/programs/heap_leaks.cc")
check_match "a separate debug file gives the line of the call" \
	" leak_malloc\(\)\+0x[0-9a-f]+ \[heap_leaks_split\] .*heap_leaks.cc:${line%%:*}$" \
	"$(<report)"
check_match "an inlined function has a frame" \
	' leak_inlined.* \(inlined\) ' "$(<report)"
check_match "libraries are named, and C++ is demangled" \
	' operator new\(unsigned long\)\+0x[0-9a-f]+ \[libstdc\+\+' "$(<report)"
check_match "the first frame is the function called" \
	'^stack_name +calloc\+0x0 \[libc.so.6\]' "$(<report)"

track "$PROGRAMS/heap_calls" family
check_owners "each call counts once, and no failed one does" "$FAMILY" .

track "$PROGRAMS/heap_calls" mappings
check_owners "mappings are split, replaced and moved" "\
leak_fixed mmap 65536 1 main
leak_holes mmap 458752 2 main
leak_mremap mmap 196608 1 main" .

track "$PROGRAMS/heap_calls" threads
check_owners "threads count exactly, and their arenas not at all" \
	"leak_in_thread heap 40000 1000 whole" '^(leak|run)_'
