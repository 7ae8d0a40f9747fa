# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # the inner shells expand these
# tags: alone host-tools
# depends: version
# gate: 6.1
# limit: 400
#
# check finds rare leaks and pinned pages, and serves a test suite as kmemleak would.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

RUN=/sys/module/oversights/parameters/run

# checked COMMAND OPTION...
checked() {
	progress "check $*"
	reader check --settle 0 "${@:2}" -- sh -c "$1"
}

load_memalloc start=0
insmod "$MODULES/oversights.ko"

checked "echo lose_nth 4 >$RUN"
check_match "1 MiB that every fourth run loses is a leak" \
	'^1 Leak: .* from oversight_lose_nth' "$status $(lead)"
checked "echo keep_nth 4 >$RUN"
check_match "so is 1 MiB that it keeps, after more runs" \
	'^1 Leak: 256\.0 KiB a run, from oversight_keep_nth.* 8 of 32 runs' "$status $(lead)"

checked "dd if=/dev/zero of=/dev/oversights bs=$((16 * PAGE)) count=1 status=none" -n 4
check_eq "pinned pages are a leak, to the byte" "1 $((16 * PAGE))B in 16 allocations" \
	"$status $(field per_run 'Top 1 stack')"
checked "head -c $((8 * PAGE)) /dev/zero >victim; echo page_cache 8 >$RUN; rm victim" -n 4
check_eq "so is page cache that outlives its file" "1 $((8 * PAGE))B in 8 allocations" \
	"$status $(field per_run 'Top 1 stack')"

# Prints the status, the findings, and the size of the objects that lead the first.
findings() {
	echo "$status $(sed -n 's/^finding  *//p' <<<"$out" | xargs) $(field cache 'Top 1 stack' |
		grep -o '[0-9k]*$')"
}

checked "for i in 1 2 3 4 5; do echo parent 0 >$RUN; done" -n 1 --warm-up 0
check_eq "a test that runs once loses parents with their parts: one finding, root first" \
	"1 1 1 1 1 64" "$(findings)"
checked "echo parent 1 >$RUN" -n 4
check_eq "the same if they are kept" "1 1 1 1 1 64" "$(findings)"

checked "echo lose 3 >$RUN; echo >>runs; [ \$(wc -l <runs) -lt 2 ]" -o failed.txt
check_match "a run that fails gives 2, and what was lost so far" \
	'^2 Leak: .* from oversight_lose.* nothing points to 6 .* up to run 2, which ended with status 1' \
	"$status $(lead)"
check "which is also in the file" grep -q '^Leak: ' failed.txt

checked true -n 3 --module never_loaded
check_match "a module that was never loaded is an error" '^2 .* no module named never_loaded' \
	"$status $err"

printf '# Known.\r\nleak:^oversight_lose$\r\n' >known
checked "echo lose 2 >$RUN" -n 3 --warm-up 0 --suppressions known
check_status "a suppressed leak is clean" 0
check_match "and is counted" '^Not counted: 6 allocations, of 768 B, by leak:\^oversight_lose\$$' "$out"

checked "echo buffers 200 >$RUN" -n 3 --frees-of oversight_buffers
check_match "--frees-of names who frees the others" '^oversight_buffers\+' \
	"$(field freed_by oversight_buffers)"

reader check --scan
check_match "without a command, there must be a tracking" '^2 .* no tracking is under way' "$status $err"
echo start >/proc/memalloc/control
echo lose 7 >$RUN
reader check --scan
check_match "with one, it shows what a test has lost" \
	'^1 Leak: .* from oversight_lose.* nothing points to 7 ' "$status $(lead)"
echo reset >/proc/memalloc/control
echo keep 7 >$RUN
reader check --scan
check_match "and after a reset, the next test is clean" '^0 Clean: no object is lost' "$status $(lead)"
