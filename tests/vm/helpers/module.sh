# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Reads the module's own reports, as a script of a user's would.

FILES=/proc/memalloc
# An accuracy case runs as the module ships. Its twin NAME_verify sets this.
: "${UNWINDER:=}"

# Print "ALLOCATOR BYTES COUNT CLASS FUNCTION..." for each stack of a report.
# One that is cut short fails the case, or it would read as nothing held.
# shellcheck disable=SC2120
rows() {
	awk '
	function finish() { if (row) print row; row = "" }
	/^Top [0-9]+ stack$/ { finish(); class = "other" }
	$1 == "allocator" { allocator = $2 }
	$1 == "alloc_size" { bytes = $2; sub(/B$/, "", bytes) }
	$1 == "alloc_count" { count = $2 }
	$1 == "class" { class = $2 }
	$1 == "stack_info:" { row = allocator " " bytes " " count " " class }
	$1 ~ /^0x/ { sub(/[+.].*/, "", $2); row = row " " $2 }
	$1 == "Outstanding:" { whole = 1 }
	END { finish(); exit !whole }' "${1:-$FILES/top}" ||
		fail "the report in ${1:-top} is whole"
}

# sum_rows ALLOCATOR REGEX: print "BYTES COUNT" of the rows that match, on input.
sum_rows() {
	awk -v allocator="$1" -v pattern="$2" '
	$1 ~ "^(" allocator ")$" && $0 " " ~ pattern { bytes += $2; count += $3 }
	END { printf "%.0f %.0f\n", bytes, count }'
}

# held ALLOCATOR FUNCTION: print "BYTES COUNT" of the stacks through FUNCTION.
held() {
	rows | sum_rows "$1" " ($2) "
}

# status_of KEY
status_of() {
	local key value

	while read -r key value; do
		[ "$key" = "$1:" ] || continue
		echo "$value"
		return
	done <$FILES/status
	fail "status has $1"
}

# put FILE VALUE
put() {
	echo "$2" >"$FILES/$1"
}

# situation NAME COUNT: see situations.c. It runs in the calling shell.
situation() {
	echo "$1 ${2:-0}" >/sys/module/situations/parameters/run
}

check_nothing_lost() {
	check_eq "nothing is lost" 0 "$(status_of lost)" ||
		grep '^lost_' $FILES/status
}

# load_with_unwinder [PARAMETER...]
load_with_unwinder() {
	load_memalloc "$@" ${UNWINDER:+"unwinder=$UNWINDER"}
}

check_unwinder() {
	check "stacks were recalled" test "$(status_of unwind_hits)" -gt 0
	if [ -z "$UNWINDER" ]; then
		check_eq "by the default unwinder alone" "remember 0" \
			"$(<$FILES/unwinder) $(status_of unwind_compared)"
		return
	fi
	check "the two unwinders were compared" test "$(status_of unwind_compared)" -gt 0
	check_eq "the two unwinders agree" 0 "$(status_of unwind_disagreements)"
}

# Ends a case that needs every hook, on a kernel built without the means.
needs_function_hooks() {
	kernel_has CONFIG_KRETPROBES && return
	skip "$CASE" "this kernel has no function hooks"
	exit 0
}
