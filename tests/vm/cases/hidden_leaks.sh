# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # the loads expand these, in each round
# tags: alone host-tools
# depends: version
# limit: 400
#
# leaks finds the leaks that hide behind turnover, a cache's flag or a process's pages.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

# check_leak NAME FUNCTION OPTION...
check_leak() {
	progress "$1"
	reader leaks -d 5 --settle 0 "${@:3}"
	check_match "$1" "^1 owner" "$status $(block "Top 1 stack.*$2" | grep ^owner || echo "$out")"
	end_loads
}

load_memalloc start=0

oversight table 20000
every 0.2 oversight turn 100
reader leaks -d 5 --settle 0
check_status "a table that turns over is clean" 0
check_match "and is left out of what could have been found" '^That leaves out [0-9]+ stack' "$out"
every 0.2 oversight lose 10
check_leak "a leak beside it is found" oversight_lose

oversight table 20000
every 0.2 eval 'oversight turn 100; oversight keep 10'
check_leak "also if it is held, and without a scan" oversight_keep --no-scan -t 30
check_eq "the table is not blamed" "levelled off" "$(field verdict oversight_turn)"

oversight table 20000
every 0.2 eval 'oversight turn 100; oversight buffers 150'
check_leak "so is one buffer in 200" oversight_buffers

every 0.1 oversight flagged 1
check_leak "a cache's flag hides nothing" oversight_flagged

every 0.1 eval '(oversight pid 1)'
check_leak "nor does a stack that forks" alloc_pid

load_oversights
every 0.2 dd if=/dev/zero of=/dev/oversights bs=$((16 * PAGE)) count=1 status=none
check_leak "pinned pages of programs that have ended are a leak" 'handle_mm_fault'
# The watch may begin or end in the middle of a buffer, so check-hidden counts the bytes.
check_match "of the buffer's pages alone" "^ 1 growing .* read_zero" \
	"$(grep -o ' 1 growing' <<<"$out") $(block 'Top 1 stack' | xargs)"

ext4
every 0.1 eval 'touch disk/$round-{1..5}'
reader leaks -d 5 --settle 0 -t 20
check_status "a scan shows that new files can be reclaimed" 0
check_eq "and their inodes say so" reclaimable "$(field verdict ext4_alloc_inode)"
reader leaks -d 5 --settle 0 --no-scan
check_match "without one, they are undecided" '^3 Inconclusive: .* Next: add --reclaim' "$status $(lead)"
end_loads
ext4
every 0.1 eval '(cd disk; touch victim; oversight inode 1; mv victim $round)'
reader leaks -d 5 --settle 0
check_eq "inodes with a stray reference are a leak" "1 high" \
	"$status $(field confidence ext4_alloc_inode)"
end_loads

reader leaks -d 1 --module never_loaded
check_match "a module that was never there is an error" '^2 .* no module named never_loaded' "$status $err"

reader leaks -d 8 -- sh -c 'while :; do ls / | sort >/dev/null; sleep 0.1; done'
check_status "what a loop's children leave at their exit is no leak" 0
reader leaks -- sh -c "$PROGRAMS/heap_habits steady 60; true"
check_status "a child that leaks for as long as it runs is one" 1
