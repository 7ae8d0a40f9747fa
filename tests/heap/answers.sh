# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# A heap's peak, calls and resident size, and its samples.

# figures FUNCTION LABEL...
figures() {
	local label

	for label in "${@:2}"; do
		field "$label" "owner +$1\+"
	done | xargs
}

reader "${WAY[@]}" -i 60 -t 20 --sort calls --package -o habits -- "$ANSWERS" habits
check_eq "calls, temporaries and the peak have their stacks" \
	"5000 5000 0B; 10 0 300000B; 3 0 0B when the whole heap peaked; this stack has gained since; 1 0 700B" \
	"$(for name in in_passing at_peak after_peak leak_early; do
		figures $name calls temporaries peak_size
	done | sed '$!s/$/;/' | xargs)"
check_match "and their totals" '^Peak: 293.7 KiB .* Calls: 5014, of which 5000 were temporary' "$out"
reader report habits.tar.gz --sort peak -t 0
check_eq "a package ranks by the peak" "at_peak leak_early" \
	"$(awk -F '[ +]+' '$1 == "owner" { print $2 }' <<<"$out" | xargs)"
check_eq "and JSON has it all" "300700 5000" "$("$MEMALLOC" report habits.tar.gz --format json |
	jq -r '"\(.total.peak_bytes) \(.total.temporaries)"')"

reader "${WAY[@]}" -i 60 --package -o resident -- "$ANSWERS" resident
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
