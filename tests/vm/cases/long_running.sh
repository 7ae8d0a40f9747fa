# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: sanitizers
# limit: 400
#
# Cgroups and modules come and go, and memalloc stays the same size and loses
# nothing: as the service, and tracking exactly with every owner.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

ROUNDS=4
CGROUPS=$(by_length 500 1000 5000)
LOADS=$(by_length 5 25 125)

come_and_go() {
	local load

	"$PROGRAMS/containers" $(($1 * CGROUPS)) "$CGROUPS" || fail "containers run"
	for ((load = 0; load < LOADS; load++)); do
		insmod "$MODULES/named_cache.ko" "name=cache_$1_$load"
		rmmod named_cache
	done
	progress "round $1"
}

resident_kb() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status"
}

# steady NAME READER: the second half adds little to what the first reached.
steady() {
	local round own=() resident=()

	for ((round = 0; round < ROUNDS; round++)); do
		come_and_go $round
		own+=("$(status_of memory_bytes)")
		resident+=("$(resident_kb "$2")")
	done
	echo "$1: own ${own[*]}; reader ${resident[*]} KB; $(status_of known_sites) sites"
	check "$1 stays the same size" test "${own[-1]}" -lt $((own[1] + (4 << 20)))
	check "and so does its reader" test "${resident[-1]}" -lt $((resident[1] + 16384))
	check_eq "it loses nothing" "0 0 0 0" "$(for loss in objects stacks owners missed_frees; do
		status_of lost_$loss
	done | xargs)"
}

"$MEMALLOC" service --folder state -i 1 2>log &
service=$!
wait_until test -s state/memalloc.prom
steady "the service" $service
kill -TERM $service
check "it ends well" wait $service

insmod "$MODULES/situations.ko"
start_reader --by cgroup --max-memory 32M --no-user-pages -i 2
situation burst 1000
steady "exact tracking" "$reader_pid"
# A sweep spares what an open report shows, and only growth brings the next one.
for ((round = ROUNDS; round < 3 * ROUNDS; round++)); do
	made=$(sed -n '1s/.* sites=\([0-9]*\) .*/\1/p' $FILES/snapshot)
	known=$(status_of known_sites)
	[ "$known" -ge $((made / 2)) ] || break
	come_and_go $round
done
check "most of its $made sites are gone" test "$known" -lt $((made / 2))
check_eq "what was held all along is still exact" \
	"$((1000 * $(slot_size situations))) 1000" "$(held slab run_burst)"
end_reader TERM
check_ending "the reader has followed it"
