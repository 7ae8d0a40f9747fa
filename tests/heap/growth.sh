# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # reader() sets status, out and err
#
# A process that grows in a way that is easy to miss, or that ends badly.

HABITS=$PROGRAMS/heap_habits

# held HABIT: the bytes and blocks of the stack that has some.
held() {
	local row="alloc_size +[1-9].*habit_$1"

	echo "$(field alloc_size "$row") $(field alloc_count "$row")"
}

reader leaks "${WAY[@]}" -- "$HABITS" segments 40
check_eq "System V segments have their stack" "1 $((40 * 65536))B 40" \
	"$status $(held segments)"
reader leaks "${WAY[@]}" -- "$HABITS" own_break 40
check_eq "so has a program's own sbrk()" "1 $((40 * 65536))B 40" \
	"$status $(held own_break)"

reader leaks "${WAY[@]}" -- "$HABITS" raw_mappings 60
check_match "growth that no stack explains is inconclusive" \
	'^3 Inconclusive: no growing stack explains \+[234]\.[0-9] MiB in pid ' \
	"$status $(grep ^Inconclusive <<<"$out")"
reader leaks "${WAY[@]}" -- "$HABITS" memfd 60
check_match "and a file in memory is named" '^3 .* the largest is /memfd:history' \
	"$status $(grep ^Inconclusive <<<"$out")"

reader leaks "${WAY[@]}" -- "$HABITS" forgetful 1
check_eq "a short program's lost blocks are counted" "3 growing 20 of 1000 blocks" \
	"$status $(field verdict habit_forgetful) $(field never_freed habit_forgetful)"

ulimit -c 0
reader leaks "${WAY[@]}" -- "$HABITS" crash 40
check_match "a crash is told, and gives 3" '^3 .*heap_habits was killed by signal 6' \
	"$status $(grep ^Inconclusive <<<"$out")"
reader "${WAY[@]}" -- "$HABITS" crash 1
check_match "the main command's report tells it too" '^Ended: .* signal 6 ' "$out"
