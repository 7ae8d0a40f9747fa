# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone
# depends: version arch page-size
# limit: 300
# gate: 6.1
#
# A scan tells lost objects from held ones, in every way of being either.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"

PAGE_BYTES=$(awk '/^KernelPageSize/ { print $2 * 1024; exit }' /proc/self/smaps)
declare -A ROOTS=([list]=strays_list [hash]=strays_hash [xarray]=strays_xarray
	[vmalloc]=strays_vmalloc [tagged]=strays_tagged [inner]=strays_inner
	[pages]=strays_pages [areas]=strays_areas [cookies]=strays_cookies
	[percpu]=strays_percpu [vmap]=strays_maps [high]='' [segments]='')
! grep -q strays_maple "$MODULES/strays.ko" || ROOTS[maple]=strays_maple

insmod "$MODULES/strays.ko"
for kind in "${LOST[@]/#/lost_}" $(printf 'held_%s ' "${!ROOTS[@]}") hidden_{physical,frames,entries}; do
	echo "echo $kind 100 >$ADD"
done >plant
echo "echo crowd 5000 >$ADD" >>plant
scan_to_json check --repeat 3 --warm-up 0 --settle 0 --keep-caches -t 50 -- sh -e plant
check_match "lost objects give 1" \
	'^1 Leak: .* from make_lost_.* Confidence: proved; nothing points to [0-9]+ of its' "$status $(lead)"
check_eq "each stack with such objects has that verdict alone" '[["lost",null]]' \
	"$(jq -c '[.stacks[] | select(.lost_count > 0).trend | [.verdict, .confidence]] | unique' scan.json)"
check_eq "the findings that are counted are those that are numbered" \
	"$(jq '[.stacks[].trend.finding] | max' scan.json)" \
	"$(sed -n 's/^That is finding 1 of \([0-9]*\):.*/\1/p' <<<"$out")"
check_match "doubtful objects are listed" \
	'^Doubtful: [0-9]+ of stack_id [0-9]+, from make_hidden_.*: .' "$out"

for kind in "${LOST[@]}"; do
	check_found "$kind" "make_lost_$kind" 300
done
check_eq "their size is exact, and nothing holds them" \
	"$(($(sum_of make_lost_large lost_count) * 4 * PAGE_BYTES)) nothing" \
	"$(of make_lost_large '"\(map(.lost_size) | add) \(.[0].held_by)"')"
check_eq "they rank first" true "$(jq '.stacks | map(.lost_size) | . == (sort | reverse)' scan.json)"

for kind in "${!ROOTS[@]}"; do
	root=${ROOTS[$kind]}
	pattern=${root:+$root .strays.}
	kernel_has CONFIG_KALLSYMS_ALL || pattern=${root:+(data of .strays.|memory >)}
	check_match "$kind: none is lost or doubtful${root:+, and the root is $root}" \
		"^0 0 (per-CPU )?$pattern" \
		"$(of "make_held_$kind" '"\(map(.lost_count) | add) \(map(.doubtful_count) | add) \(
			max_by(.objects).held_by)"')"
done
check_match "a long list that is linked one way has its head named" \
	'^(strays_crowd|data of) .strays.$' "$(of make_crowd 'max_by(.objects).held_by')"
for kind in physical frames entries; do
	check_eq "$kind: none is lost" 0 "$(sum_of "make_hidden_$kind" lost_count)"
	check "but they are doubtful" test "$(sum_of "make_hidden_$kind" doubtful_count)" -ge 285
done
check_eq "nothing else is lost" '["strays"]' \
	"$(jq -c '[.stacks[] | select(.lost_count > 0).module] | unique' scan.json)"

scan check --repeat 1 --warm-up 0 -- sh -c "echo lost_slab 1 >$ADD"
check_match "one object, lost once, is found" '^(1 1 256B|3 0 0B 1) nothing$' \
	"$status $(for name in lost_count lost_size probable_count held_by; do field $name make_lost_slab; done | xargs)"
