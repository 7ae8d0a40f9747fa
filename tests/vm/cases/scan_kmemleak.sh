# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: kmemleak
# append: kmemleak=on
# limit: 400
#
# A scan finds what kmemleak finds, in the same guest and of the same objects.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"

KMEMLEAK=/sys/kernel/debug/kmemleak
KINDS=(lost_{slab,large,vmalloc,percpu,pages,cycle,orphan} hidden_physical
	held_{list,hash,xarray,maple,vmalloc,percpu,tagged,high,inner,areas,cookies,segments})

insmod "$MODULES/strays.ko"
printf "echo %s 200 >$ADD\n" "${KINDS[@]}" >plant
scan_to_json check --repeat 1 --warm-up 0 -- sh -e plant
# It reports what is 5 s old, and has not changed between two of its scans.
sleep 5
for round in 1 2 3; do
	progress "kmemleak's scan $round"
	echo scan >$KMEMLEAK
done
cp $KMEMLEAK found

for kind in "${KINDS[@]}"; do
	theirs=$(grep -c "make_$kind+" found)
	ours=$(count_found "make_$kind")
	if [[ $kind = lost_* ]]; then
		check "$kind: kmemleak finds $theirs, a scan $ours" \
			test $((ours > 0 && 100 * ours >= 98 * theirs)) = 1
	else
		check_eq "$kind: kmemleak reports $theirs, a scan none" 0 "$ours"
	fi
done
