# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # reader() sets status and out
#
# Other allocators and runtimes.

track "$PROGRAMS/heap_leaks" throw
check_match "libstdc++'s new can throw" '^caught 6$' "$(<report)"
check_owners "and the counts hold" "$NINE"

for name in jemalloc.so.2 tcmalloc_minimal.so.4 mimalloc.so.2; do
	library=/usr/lib/$(uname -m)-linux-gnu/lib$name
	if [ ! -e "$library" ]; then
		skip "$name" "it is not installed"
		continue
	fi
	track env LD_PRELOAD="$library" "$PROGRAMS/heap_calls" family
	check_owners "$name: each call counts once" "$FAMILY"
	check_method "$name"
	check_no_match "$name: its own mappings do not" ' mmap ' "$(owners .)"
	check_match "$name is what was called" \
		"^stack_name .*\[lib${name%%.*}" "$(<report)"
	# Debian's mimalloc aborts where the others throw.
	if [[ $name = mimalloc* ]]; then
		reader check --heap "${WAY[@]}" -- env LD_PRELOAD="$library" "$PROGRAMS/heap_mi_heap"
		check_match "$name: a heap of the program's own is a blind spot" \
			'^3 .*heap_mi_heap: it calls mi_heap_' "$status ${out//$'\n'/ }"
		track env LD_PRELOAD="$library" "$PROGRAMS/heap_leaks"
	else
		track env LD_PRELOAD="$library" "$PROGRAMS/heap_leaks" throw
		check_match "$name: its new can throw" '^caught 6$' "$(<report)"
	fi
	check_owners "$name: nine C++ leaks" "$NINE"
	track env LD_PRELOAD="$library" "$PROGRAMS/heap_calls" threads
	check_owners "$name: threads" "leak_in_thread heap 40000 1000 whole"
	track env LD_PRELOAD="$library" "$PROGRAMS/heap_detours" own_names
	check_owners "$name: its own names, which come and go with it" \
		"leak_by_own_name heap 640 1 main"
done

if [ -e "$PROGRAMS/heap_calls_musl" ]; then
	track "$PROGRAMS/heap_calls_musl" family
	check_owners "musl: each call counts once" "$FAMILY" .
	check_method musl
	track "$PROGRAMS/heap_calls_musl" threads
	check_owners "musl: threads" "leak_in_thread heap 40000 1000 cut"
else
	skip musl "there is no musl-gcc for this architecture"
fi

if [ -e "$PROGRAMS/heap_go" ]; then
	track "$PROGRAMS/heap_go"
	check_eq "Go survives" survived "$(<errors)"
	check_owners "its calls of malloc count" "leak_from_go heap 2400 4 cut"
	check_match "its own heap is a blind spot" \
		"^Blind spot: heap_go: Go's own heap" "$(<report)"
else
	skip Go "there is no Go for this architecture"
fi
