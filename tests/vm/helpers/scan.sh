# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# For the cases of --scan.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

ADD=/sys/module/strays/parameters/add
# The ways in which strays.c loses an object.
LOST=(slab large vmalloc percpu pages vmap cycle orphan)

# scan COMMAND ARGUMENT...: as reader does, with --scan.
scan() {
	progress "$1 --scan"
	SCANS=$((${SCANS:-0} + 1))
	# Above the loads, or a guest's two slow CPUs would leave it next to nothing.
	busybox renice -15 -p "$BASHPID"
	reader "$1" --scan "${@:2}"
	busybox renice 0 -p "$BASHPID"
	echo "$out" >"$OUT/$CASE-$SCANS.txt"
	grep '^Scanned' <<<"$out"
}

# scan_to_json COMMAND ARGUMENT...: the same, with scan.tar.gz and scan.json.
scan_to_json() {
	rm -f scan.tar.gz
	scan "$1" --package -o scan "${@:2}"
	"$MEMALLOC" report --format json scan.tar.gz >scan.json
}

# of FUNCTION FILTER: jq on the array of the stacks that it calls an allocator from. The
# records that vmalloc and vmap make for themselves are left out.
of() {
	jq -r --arg name "$1" "[.stacks[] | select(.owner == \$name and
		(.allocators == [\"vmalloc\"] or all(.frames[]; .symbol | test(\"^_*(v[mz]alloc|vmap$)\") | not)))] | $2" scan.json
}

# sum_of FUNCTION KEY
sum_of() {
	of "$1" "map(.$2) | add // 0"
}

# count_found FUNCTION: its objects that are lost, or probably so.
count_found() {
	of "$1" 'map(.lost_count + .probable_count) | add // 0'
}

# check_found NAME FUNCTION LEAST: it has so many objects, 98% of them are found, and
# no holder is named.
check_found() {
	local planted found

	planted=$(sum_of "$2" objects) found=$(count_found "$2")
	check_eq "$1: $found of $planted are found, and $(sum_of "$2" lost_count) proved" "1 nothing" \
		"$((planted >= $3 && 100 * found >= 98 * planted)) $(of "$2" 'max_by(.objects).held_by')"
}

# check_nothing_is_lost NAME
check_nothing_is_lost() {
	if grep -q '^Scanned for .*: nothing points to 0,' <<<"$out"; then
		pass "$1"
	else
		fail "$1" "$err" "$(awk -v RS= '/lost_count +[1-9]/' <<<"$out")"
	fi
}
