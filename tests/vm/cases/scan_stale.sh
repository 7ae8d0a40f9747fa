# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone host-tools
# depends: version
# limit: 400
#
# Words that are left over hide no leak from a scan, and are not named as its holder.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

SINGLES=$(by_length 2 2 20)

# The CPU that has freed the slots is the one to hand them out again.
taskset -pc 0 $BASHPID >/dev/null
insmod "$MODULES/strays.ko"
load_memalloc start=0
echo stale 400 >"$ADD"
scan_to_json check --repeat 1 --warm-up 0 -- sh -c "echo lost_slab 1 >$ADD"
check_match "one object behind an old word is a suspect" \
	'^3 Inconclusive: 256 B in this run, from make_lost_slab.* the only pointers to 1 of' \
	"$status $(lead)"
check_eq "which is probable, and has no holder" "0 1 256B nothing" \
	"$(for name in lost_count probable_count probable_size held_by; do
		field $name make_lost_slab
	done | xargs)"

echo stale 400 >"$ADD"
scan_to_json check --repeat 1 --warm-up 0 -- sh -c "echo lost_slab 200 >$ADD"
check "an array of freed objects points to many of 200" \
	test "$(sum_of make_lost_slab probable_count)" -gt 20
check_found "but all are found" make_lost_slab 200

# These get the same slots, and the old words are gone with their module.
rmmod strays
insmod "$MODULES/strays.ko"
scan_to_json check --repeat 3 --warm-up 0 --settle 0 -t 9 -- sh -c "echo held_list 100 >$ADD"
check_eq "objects on a list are not even probable" "0 0 strays_list [strays]" \
	"$(of make_held_list '"\(map(.lost_count) | add) \(map(.probable_count) | add) \(max_by(.objects).held_by)"')"
rmmod strays
taskset -pc 0-$(($(nproc --all) - 1)) $BASHPID >/dev/null

echo +memory >"$CGROUPS/cgroup.subtree_control"
busy_host
for ((left = $(by_length 10 60 1200); left > 0; left -= 10)); do
	progress "busy for $left s more"
	sleep 10
done
end_loads

insmod "$MODULES/strays.ko"
printf "echo lost_%s 300 >$ADD\n" "${LOST[@]}" >plant
scan_to_json check --repeat 1 --warm-up 0 -t 50 -- sh -e plant
for kind in "${LOST[@]}"; do
	check_found "on a host that has been busy, $kind" "make_lost_$kind" 300
done
found=0
for ((try = 0; try < SINGLES; try++)); do
	scan_to_json check --repeat 1 --warm-up 0 -- sh -c "echo lost_slab 1 >$ADD"
	found=$((found + $(count_found make_lost_slab)))
done
check "$found of $SINGLES single objects are found" test $((found >= SINGLES - 1)) = 1
