# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: 6.1
# builds: release
#
# During an upgrade, the last release's reader meets this module, and this reader
# meets that release's module. Each command works, or refuses and says why.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

if [ ! -e "$RELEASE/memalloc.ko" ]; then
	skip "$CASE" "this checkout's history lacks the last release"
	exit 0
fi
export MEMALLOC_DEBUG_PATH=$PROGRAMS/heap_debug

# try_pair NAME: with $MEMALLOC and $MEMALLOC_MODULE.
try_pair() {
	load_memalloc start=0
	start_reader -i 60 --module named_cache
	insmod "$MODULES/named_cache.ko" name=mixed
	end_reader TERM
	check_eq "$1: the kernel is counted to the byte" \
		"0 $((100 * $(slot_size mixed)))B" "$status $(field alloc_size named_cache_fill)"
	rmmod named_cache

	reader kmem --slab --caller --format json -- insmod "$MODULES/named_cache.ko"
	check_eq "$1: kmem counts" 100 "$(jq '.slab.callers[] |
		select(.caller | startswith("named_cache_fill")).hits' <<<"$out")"
	rmmod named_cache

	reader peak --format json -- sh -c '/bin/true; exit 7'
	check_eq "$1: peak follows both processes" "7 7 0" \
		"$status $(jq -r '"\(.exit_status) \(.missed_processes)"' <<<"$out")"
	reader io --format json -- dd if=/dev/vda of=/dev/null bs=4096 count=5 iflag=direct
	check_eq "$1: io counts" 20480 "$(jq .totals.all.bytes <<<"$out")"
	reader -i 60 -t 1000 -- "$PROGRAMS/heap_calls" family
}

MEMALLOC=$RELEASE/userspace/memalloc try_pair "old reader"
check_eq "old reader: a heap is counted to the byte" "0 101B" \
	"$status $(field alloc_size leak_malloc)"
unload_memalloc

MEMALLOC_MODULE=$RELEASE/memalloc.ko try_pair "old module"
check_match "old module: a heap is refused, with the cure" \
	'^2 memalloc: .*another release.*rmmod memalloc' "$status $err"
