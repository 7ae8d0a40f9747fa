# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: 6.1
# builds: tracker
#
# A module built without heap, peak and io holds none of their code, tracks the
# kernel as the whole one does, and has the reader say what is missing.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

OPTIONAL=' (heap_|memalloc_(heap|meter|slots|tree|io)_)\S*\s+\[memalloc\]'

load_memalloc start=0
check_match "the whole module has their code" "$OPTIONAL" "$(grep -F '[memalloc]' /proc/kallsyms)"
ls /proc/memalloc >whole
unload_memalloc

MEMALLOC_MODULE=$TRACKER_MODULE load_memalloc start=0
check_no_match "this one has none" "$OPTIONAL" "$(grep -F '[memalloc]' /proc/kallsyms)"
check_eq "and lacks only their files" "heap io peak" \
	"$(find /proc/memalloc -mindepth 1 -printf '%P\n' | sort | comm -3 whole - | xargs)"

start_reader -i 60 --module named_cache
insmod "$MODULES/named_cache.ko" name=alone
end_reader TERM
check_eq "it counts to the byte" "$((100 * $(slot_size alone)))B" \
	"$(field alloc_size named_cache_fill)"
check_match "kmem works" '^Total bytes allocated: [1-9]' "$("$MEMALLOC" kmem -- true)"

for part in HEAP:--uprobes PEAK:peak IO:io; do
	reader "${part#*:}" true
	check_match "${part%:*} is refused, with its switch" \
		"^2 memalloc: .*built without .*MEMALLOC_${part%:*}=y" "$status $err"
done
