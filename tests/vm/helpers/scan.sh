# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# For the cases of --scan.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

ADD=/sys/module/strays/parameters/add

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

# of FUNCTION FILTER: jq on the array of the stacks that it calls an allocator from.
of() {
	jq -r --arg name "$1" "[.stacks[] | select(.owner == \$name and
		(.allocators == [\"vmalloc\"] or all(.frames[]; .symbol | test(\"^_*v[mz]alloc\") | not)))] | $2" scan.json
}

# sum_of FUNCTION KEY
sum_of() {
	of "$1" "map(.$2) | add // 0"
}

# check_nothing_is_lost NAME
check_nothing_is_lost() {
	if grep -q '^Scanned for .*: nothing points to 0,' <<<"$out"; then
		pass "$1"
	else
		fail "$1" "$err" "$(awk -v RS= '/lost_count +[1-9]/' <<<"$out")"
	fi
}
