# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version page-size
# limit: 300
# gate: 6.1
#
# A census names a driver's old leaks, with no module loaded.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

census
check_json "all of RAM is in some kind" '([.kinds[].bytes] | add) == .total_bytes and
	(.total_bytes / 2147483648 - 1 | fabs) < 0.001'
check_json "nothing on an idle host is abnormal" '.abnormal == []'
unknown=$(jq '[.kinds[] | select(.name | startswith("unknown")).bytes] | add // 0' <<<"$out")

hoard listed 100000
hoard lost 60000
hoard indexed 40000
hoard pages $(((100 << 20) / PAGE))
hoard lost_pages $(((50 << 20) / PAGE / 4))
hoard areas 10

census -t 100
# The fixture's init function has called vmalloc, and has been freed since.
check_no_match "a caller whose code is gone is not shown by its address" 'ffff' "$out"
# Free pages on the CPUs' lists are counted at another moment, and the lists move.
check_json "raw pages are in no line of meminfo" ".kinds[] |
	select(.name | startswith(\"unknown\")) | ((.bytes - $unknown) / 150 / 1048576 - 1 | fabs) < 0.1"
# An area's list of pages is an area of the same caller's, if it is over a page.
list=$(((10 << 20) * 8 / PAGE))
check_json "a caller of vmalloc is named, to the byte" ".vmalloc_callers[0] |
	.name == \"hoard_area [hoard]\" and
	.bytes == 104857600 + 10 * $((list > PAGE ? (list + PAGE - 1) / PAGE * PAGE : 0))"
check_json "all three are abnormal, and lead on" '[.abnormal[].next | sub("rnd-[0-9]+-"; "")] | sort ==
	["census --cache kmalloc-512", "census --pages", "leaks --allocators vmalloc -d 10m"]'

census --cache kmalloc-512
check_shape "objects on a list have their share and its head" 50 "^$(variable hoard_pending)$"
check_shape "lost objects are held by nothing" 30 '^nothing$'
check_shape "those in an xarray are traced to the variable behind it" 20 \
	"^$(variable hoard_device) > kmalloc-.* > radix_tree_node$"
check_json "their pointers are named" \
	'[.shapes[:2][].points_to[].target] | any(test("list")) and any(. == "hoard_retry [hoard]")'
check_json "in one pass, from 4,000 samples" '.passes == 1 and (.notes[0] | test(" (39..|4000) objects"))'
check_no_match "no contents and no address are shown" 'no report may|ffff' "$out"
reader census --cache kmalloc-512 -t 3
echo "$out" >"$OUT/$CASE.txt"
check_match "the text says so too" '^held_by +nothing$' "$out"

census --pages
check_json "pages are traced to the driver" ".shapes[0] | (.bytes / 104857600 - 1 | fabs) < 0.08
	and (.held_by[0].way | test(\"^$(variable hoard_device) > .* > vmalloc\"))"
check_json "and lost blocks are told from them" '.shapes[1] |
	(.bytes / 52428800 - 1 | fabs) < 0.1 and .held_by[0].way == "nothing"'
check "no module was loaded" test ! -e /proc/memalloc
