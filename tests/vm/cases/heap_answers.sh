# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# limit: 400
#
# A heap's peak, calls and resident size, its samples, and check --heap.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

# figures FUNCTION LABEL...
figures() {
	local label

	for label in "${@:2}"; do
		field "$label" "owner +$1\+"
	done | xargs
}

load_memalloc start=0

for way in "" --uprobes; do
	reader $way -i 60 -t 20 --sort calls --package -o "habits$way" -- "$ANSWERS" habits
	check_eq "calls, temporaries and the peak have their stacks $way" \
		"5000 5000 0B; 10 0 300000B; 3 0 0B when the whole heap peaked; this stack has gained since; 1 0 700B" \
		"$(for name in in_passing at_peak after_peak leak_early; do
			figures $name calls temporaries peak_size
		done | sed '$!s/$/;/' | xargs)"
	check_match "and their totals" '^Peak: 293.7 KiB .* Calls: 5014, of which 5000 were temporary' "$out"
done
reader report habits.tar.gz --sort peak -t 0
check_eq "a package ranks by the peak" "at_peak leak_early" \
	"$(awk -F '[ +]+' '$1 == "owner" { print $2 }' <<<"$out" | xargs)"
check_eq "and JSON has it all" "preload 300700 5000" "$("$MEMALLOC" report habits.tar.gz --format json |
	jq -r '"\(.heap.method) \(.total.peak_bytes) \(.total.temporaries)"')"

reader -i 60 --package -o resident -- "$ANSWERS" resident
check_eq "resident growth is split into blocks, shared memory and stacks" "16 8 4" \
	"$("$MEMALLOC" report resident.tar.gz --format json | jq -r '.heap |
		[.resident_blocks_bytes, .resident_shared_bytes, .resident_stacks_bytes] |
		map(. / 1048576 | round) | join(" ")')"

# check_samples NAME: 10,000 blocks of 200 bytes are 500 samples, give or take 22.
check_samples() {
	local size error

	out=$(<report)
	read -r size error < <(figures leak_small alloc_size sampling_error | tr -d B)
	check "$1: $size +- $error is near 2000000" test \
		$((size % 4000 == 0 && size > 1500000 && size < 2500000 && error > 70000 && error < 100000)) = 1
	check_eq "a large block is exact, and what was freed is gone" "1048576B 0B; " \
		"$(figures leak_large alloc_size sampling_error); $(figures in_passing alloc_size)"
}
track --sample-bytes 4000 "$ANSWERS" many
check_samples launched
start_server "$ANSWERS" many late
attach "$SERVER_PID" --sample-bytes 4000
end_server
wait "$TRACKER"
check_samples attached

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
