# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # reader() sets status, out and err
#
# check --heap, and its suppressions.

reader check --heap -- "$ANSWERS" runtime
check_match "the runtime's own blocks are no leak" '^0 Clean: ' "$status $(grep -v '^1$' <<<"$out")"
reader check --heap -- "$PROGRAMS/heap_leaks"
check_match "nor are those of the C++ library" '^1 Leak: .*; 33 blocks never freed' "$status $(lead)"
for ending in return _exit kill; do
	reader check --heap -- "$ANSWERS" habits $ending
	check_match "a leak is found after $ending" \
		'^1 Leak: 14.6 KiB a run, from after_peak.* high; 4 blocks never freed, of 15.3 KiB, from 2 stacks' \
		"$status $(lead)"
done
printf '\xef\xbb\xbf# known\r\n  leak:^after_*k$\r\n\r\nleak:early' >known
reader check --heap --suppressions known -- "$ANSWERS" habits
check_eq "suppressions clear it, and are counted" "0
Not counted: 3 blocks, of 14.6 KiB, by leak:^after_*k$
Not counted: 1 block, of 700 B, by leak:early" "$status
$(grep '^Not counted' <<<"$out")"
reader check --heap --suppressions known -- "$ANSWERS" habits kill
check_status "a program that was killed is never clean" 3
echo 'leak:^early' >known
reader check --heap --suppressions known -- "$ANSWERS" habits
check_match "a pattern that is tied must match there" '^1 Leak: .*; 4 blocks' "$status $(lead)"
printf 'leak:a\nrace:b\n' >known
reader check --heap --suppressions known -- "$ANSWERS" habits
check_match "a bad line is named" "^2 .*known:2: expected leak:PATTERN, not 'race:b'" "$status $err"
