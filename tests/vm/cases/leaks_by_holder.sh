# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# Two containers that gather memory are two findings, and a package keeps their holders.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

load_memalloc start=0
start one "$HOLD" memfd 1 drip
start two "$HOLD" timer 1 drip
ONE="memfd \\(pid ${PIDS[one]}\\) in /one" TWO="timer \\(pid ${PIDS[two]}\\) in /two"
reader leaks -d 4 --settle 0 --by holder --package -o both
echo "$out" >"$OUT/$CASE.txt"
stop_all

check_match "the second line names the receiver" "^Holder: $ONE" "$(sed -n 2p <<<"$out")"
check_match "the next step is for it" "^Next: find why $ONE keeps them; they would be freed" "$out"
check_match "its row grows" "^growing +[0-9]{8,}B  $ONE\$" "$out"
check_match "so does the other's" "^growing +[0-9]+B  $TWO\$" "$out"
row=$(grep -E "^ +[0-9]+B .*  $ONE\$" <<<"$out")
reader report both.tar.gz --by holder
check_eq "the package gives the same row" "$row" "$(grep -E "^ +[0-9]+B .*  $ONE\$" <<<"$out")"
reader report both.tar.gz -t 1
check_match "the sender is only the allocator" '^command +sender\| +\(the allocating task; see holder\)' \
	"$(grep -A 1 ^command <<<"$out" | paste -sd '|')"
reader report both.tar.gz --format json
check_eq "no finding has two holders" 1 "$(jq '[.stacks[] | select(.trend.finding and .holder)] |
	group_by(.trend.finding) | map(map(.holder | sub(" in .*"; "")) | unique | length) | max' <<<"$out")"
