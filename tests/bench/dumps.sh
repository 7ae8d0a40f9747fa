#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: dumps.sh [GIB...]
#
# Measures censuses of a dump, on the host. For each size (2), a guest of Debian's 6.1
# fills that much with the kernel's own memory. The host needs a little more than
# that of RAM, and of room in $TMPDIR. Times are the best of ROUNDS (5).
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=tests/vm/debian.sh
. "$VM/debian.sh"

CENSUS=("$WORK/reader-amd64/memalloc" census --dump elf)

# As /proc/slabinfo counts them: all objects, less those on the lists of partial slabs.
DRGN_TOTALS='
from drgn.helpers.linux.list import list_for_each_entry as each
for cache in each("struct kmem_cache", prog["slab_caches"].address_of_(), "list"):
	node = cache.node[0]
	free = sum(slab.objects.value_() - slab.inuse.value_()
		   for slab in each("struct slab", node.partial.address_of_(), "slab_list"))
	print(cache.name.string_().decode(), node.total_objects.counter.value_() - free)
'

# measure NAME COMMAND...: sets us to its best wall time, and leaves its output in out.
measure() {
	local round start took

	for ((round = 0; round < ${ROUNDS:-5}; round++)); do
		start=${EPOCHREALTIME/./}
		/usr/bin/time -o peak -f %M "${@:2}" >out 2>errors || die "$1 failed: $(<errors)"
		took=$((${EPOCHREALTIME/./} - start))
		((round && us <= took)) || us=$took
	done
	awk -v name="$1" -v us="$us" -v ram="$ram_mib" '{
		printf "%-28s %8.3f s %7.1f MiB, %5.2f%% of RAM\n",
			name, us / 1e6, $1 / 1024, 100 * $1 / 1024 / ram }' peak
}

# ratio TEXT DIVIDEND DIVISOR
ratio() {
	awk -v text="$1" -v a="$2" -v b="$3" 'BEGIN { printf "  %s: %.2f\n", text, a / b }'
}

measure_cache() {
	local plain one

	measure "one plain read" dd if=elf of=/dev/null bs=256K
	plain=$us
	measure "census --cache, 1 thread" "${CENSUS[@]}" --cache kmalloc-512 --threads 1
	one=$us
	ratio "times one plain read" "$one" "$plain"
	measure "census --cache, 2 threads" "${CENSUS[@]}" --cache kmalloc-512 --threads 2
	ratio "times as fast as one" "$one" "$us"
}

measure_totals() {
	local ours rival counts

	measure census "${CENSUS[@]}"
	ours=$us
	counts="census $(awk '$4 == "kmalloc-512" { print $3; exit }' out)"
	printf 'kmem -s\nexit\n' >commands
	measure "crash, kmem -s" crash -s -i commands "$DEBUG_IMAGE" elf
	rival=$us
	counts+=", crash $(awk '$NF == "kmalloc-512" { print $3 }' out)"
	echo "$DRGN_TOTALS" >totals.py
	# By itself, drgn finds no kernel in a dump that has only physical addresses.
	DRGN_USE_LIBKDUMPFILE_FOR_ELF=1 measure drgn drgn -q -c elf -s "$DEBUG_IMAGE" totals.py
	counts+=", drgn $(awk '$1 == "kmalloc-512" { print $2 }' out)"
	ratio "the faster of those, in times of a census" $((us < rival ? us : rival)) "$ours"
	echo "  objects in kmalloc-512: $counts"
}

# All that the reader does, from its start to its report, over the words of its passes.
count_instructions() {
	valgrind --tool=callgrind --callgrind-out-file=/dev/null \
		"${CENSUS[@]}" --cache kmalloc-512 --threads 1 -l 0 2>errors >out
	ratio "instructions for each word" "$(sed -n 's/.*Collected : //p' errors)" \
		"$(sed -n 's/.* read \([0-9]*\) words in .*/\1/p' errors |
			awk '{ sum += $1 } END { printf "%.0f", sum }')"
}

select_kernel 6.1
DEBUG_IMAGE=$(debian_debug_image)
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
for gib in "${@:-2}"; do
	mkdir "$SCRATCH/$gib"
	cd "$SCRATCH/$gib"
	ram_mib=$((gib * 1050 + 512))
	MEM=${ram_mib}M GIB=$gib DUMPS=$PWD GUEST_ENV="GIB DUMPS" RESULTS=$PWD \
		"$VM/run.sh" 6.1 "$SRC/tests/bench/dumps-guest.sh" >log || die "$(<log)"
	echo "== A dump of $ram_mib MiB, with $(<out/used) GiB in use"
	rm -r out
	sync elf
	measure_cache
	measure_totals
	count_instructions
	rm elf
done
