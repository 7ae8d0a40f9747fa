# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154,SC2016 # reader() sets status, out and err
#
# Calls that go round the usual way, and programs that are run in unusual ways.

DETOURS=$PROGRAMS/heap_detours

for way in deepbind dlmopen; do
	reader check --heap "${WAY[@]}" -- "$DETOURS" $way "$PROGRAMS/libheap_deep.so" leak
	check_match "a leak under $way is found" \
		'^1 Leak: 97.7 KiB a run, from leak_in_library.* high; 100 blocks' "$status $(lead)"
	reader check --heap "${WAY[@]}" -- "$DETOURS" $way "$PROGRAMS/libheap_deep.so" free
	check_match "and its frees are seen" '^0 Clean' "$status $(lead)"
done
track --sample-bytes 1000 "$DETOURS" dlmopen "$PROGRAMS/libheap_deep.so" leak
check_owners "so it is when the heap is sampled" "leak_in_library heap 100000 100 main"
reader check --heap "${WAY[@]}" -- "$DETOURS" aliases
check_match "the C library's inner names, and its handle, lead to the same calls" \
	'^1 Leak: .*; 2 blocks never freed, of 3.0 KiB' "$status $(lead)"

for way in system popen execl fexecve posix_spawn; do
	track "$DETOURS" $way "$PROGRAMS/heap_calls" family
	check_owners "a program that $way() runs is tracked" "$FAMILY"
done
track "$DETOURS" system printf '"[%s]"' "\"it's\"" '"$0"' '$#'
check_match "with its command as it was given" "^\[it's\]\[sh\]\[0\]" "$(<report)"

track "$DETOURS" generated
rm -f "/tmp/perf-$(<errors).map"
check_owners "generated code is named, and unwound" "leak_generated heap 555 1 main"
