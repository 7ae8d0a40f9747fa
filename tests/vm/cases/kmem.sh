# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version page-size sanitizers races
# gate: 6.1
#
# "memalloc kmem" gives the exact statistics of a known run of allocations.

FIXTURE=/sys/module/kmem_load/parameters
load_memalloc start=0
insmod "$MODULES/kmem_load.ko"

"$MEMALLOC" kmem --caller --alloc --format json --package -o run -- bash -c "
	echo 1 >$FIXTURE/run; cat $FIXTURE/failures >failures" >ever.json
check_eq "kmem runs" 0 $?
"$MEMALLOC" kmem -i run.tar.gz --page --live --caller --alloc --format json \
	>live.json

# rows FILE TABLE FIELD...: the fixture's rows, each as its function and fields.
rows() {
	local IFS=,

	jq -r "$2[] | select(.caller | test(\"^load_.*kmem_load\")) |
		[(.caller | sub(\"[.+].*\"; \"\")), ${*:3}] | join(\" \")" "$1" |
		sort
}

# held TABLE FIELD...: the same for live pages, less those under slab objects.
held() {
	rows live.json ".page.$1" "${@:2}" | grep -Ev '^load_(kmalloc|cache|bulk)'
}

# Slots are 128 and 256 bytes, unless the kernel debugs them.
small=$(</sys/kernel/slab/kmalloc-128/slab_size)
large=$(</sys/kernel/slab/kmem_load/slab_size)

# slab_row HITS ASKED SLOT CROSS_CPU: the fields that these must give.
slab_row() {
	echo "$@" | awk '{ print $1, $1 * $2, $1 * $3, $4,
		sprintf("%.3f", 100 * ($3 - $2) / $3) + 0 }'
}

slab=$(rows ever.json .slab.callers .hits .requested_bytes .bytes \
	.cross_cpu_frees .fragmentation_percent)
check_match "kmalloc's bytes, hits, cross-CPU frees and fragmentation" \
	"^load_kmalloc $(slab_row 100 100 "$small" 60)$" "$slab"
check_match "a cache's" "^load_cache $(slab_row 50 200 "$large" 0)$" "$slab"
check_match "a bulk call's" "^load_bulk $(slab_row 16 200 "$large" 0)$" "$slab"

pages=$(rows ever.json .page.callers .hits ".bytes / $PAGE" .order \
	.migrate_type .gfp)
check_match "pages have their order, type and flags" \
	'^load_pages 20 80 2 Unmovable GFP_KERNEL\|__GFP_ZERO$' "$pages"
check_match "movable pages are called so" \
	'^load_movable 7 14 1 Movable GFP_KERNEL\|__GFP_MOVABLE$' "$pages"
check_match "and reclaimable ones" \
	'^load_reclaimable 3 96 5 Reclaimable GFP_KERNEL\|__GFP_RECLAIMABLE$' "$pages"
check_no_match "no flag is left as a number" '0x|^""$' \
	"$(jq '.page.callers[].gfp' ever.json)"
check_eq "--live leaves what is held, of a split block too" \
	"load_pages 2 20 load_split 3 3" \
	"$(held callers .order ".bytes / $PAGE" | xargs)"
check_eq "and lists its frames" "4 4 4 4 4 1 2" \
	"$(held frames ".bytes / $PAGE" | cut -d ' ' -f 2 | xargs)"

check_eq "failures are counted" "$(<failures)" \
	"$(jq .page.summary.failures.count ever.json)"
check_eq "the tables add up to the summaries, and nothing is lost" '[]' "$(jq -c '
	def sum(rows; field): [rows[] | field] | add;
	.slab as $s | .page.summary as $p | {
	callers: (sum($s.callers; .bytes) == $s.summary.allocated_bytes),
	addresses: (sum($s.addresses; .bytes) == $s.summary.allocated_bytes),
	asked: (sum($s.addresses; .requested_bytes) == $s.summary.requested_bytes),
	cross: (sum($s.addresses; .cross_cpu_frees) >= 60),
	pages: (sum(.page.callers; .bytes) + $p.failures.bytes ==
		$p.allocation_requests.bytes),
	frames: (sum(.page.frames; .bytes) == sum(.page.callers; .bytes)),
	orders: (sum(.page.orders; .hits) == sum(.page.callers; .hits)),
	held: ($p.allocated_only.bytes + $p.allocated_and_freed.bytes ==
		sum(.page.callers; .bytes)),
	frees: ($p.allocated_and_freed.bytes + $p.freed_only.bytes ==
		$p.free_requests.bytes),
	lost: (sum(.lost; .) == 0)} | with_entries(select(.value | not)) | keys' \
	ever.json)"

text=$("$MEMALLOC" kmem -i run.tar.gz --slab --caller -s pingpong -l 500)
check_match "a recording prints as text" \
	"^ load_kmalloc[^ ]* \[kmem_load\] +\| +${small}00/$small +\| +10000/100 +\| +100 \| +60 \| [0-9.]+%$" \
	"$text"

# This run outlives the module that allocates.
rmmod kmem_load
"$MEMALLOC" kmem --slab --caller --package -o slab -- bash -c "
	insmod $MODULES/kmem_load.ko; echo 1 >$FIXTURE/run; rmmod kmem_load" >slab.txt
check_match "a caller keeps its name after its module is unloaded" \
	"^ load_kmalloc[^ ]* \[kmem_load, unloaded\] +\| +${small}00/$small " "$(<slab.txt)"
check_no_match "--slab shows no pages" 'page allocator' "$(<slab.txt)"
for option in --page --alloc --raw-ip; do
	text=$("$MEMALLOC" kmem -i slab.tar.gz $option 2>&1)
	check_match "a recording without $option says so, with status 2" \
		"^2 .*record again with $option$" "$? $text"
done

sleep 60 &
check_match "-p leaves other processes out" '^Total bytes allocated: 0$' \
	"$("$MEMALLOC" kmem --slab -p $! -- bash -c 'ls; ls')"

# The files for people.
echo slab >/proc/memalloc/statistics
echo start >/proc/memalloc/control
text=$(cat /proc/memalloc/pages 2>&1)
check_match "with slab alone, pages fails and says what to switch on" \
	'^1 No page statistics.* with page in' "$? $text"
echo slab,page >/proc/memalloc/statistics
insmod "$MODULES/kmem_load.ko"
echo 1 >$FIXTURE/run
check_match "slab has its summary" '^Total bytes requested: [1-9][0-9]{4,}$' \
	"$(</proc/memalloc/slab)"
check_match "pages has its table of orders" '^ +5 +[0-9.]+ +\. +3 ' \
	"$(</proc/memalloc/pages)"
unload_memalloc
