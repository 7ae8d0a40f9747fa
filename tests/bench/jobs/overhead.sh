# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
#
# What exact tracking with the default settings adds to each load, against what
# bcc's memleak adds.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

declare -A TARGET=([kmalloc]=25 [stacks]=15 [pages]=15 [fork]=12 [files]=12
	[tcp]=12)
loads=${LOADS:-$ALL_LOADS}

measure untraced $loads
load_memalloc $PARAMS
measure memalloc $loads
check_nothing_lost
cp /proc/memalloc/status "$OUT/status"

echo "Instructions a round. The ratio is what bcc adds over what memalloc adds."
for load in $loads; do
	echo "$load" "${TARGET[$load]}" "$(figure untraced $load)" \
		"$(figure memalloc $load)" "$(figure bcc-untraced $load)" \
		"$(figure bcc $load)"
done | awk '
	BEGIN {
		row = "%-8s %9s %9s %8s %9s %6s %6s %s\n"
		printf row, "load", "untraced", "memalloc", "added", "bcc",
			"ratio", "target", ""
	}
	{
		added = $4 - $3
		bcc = ratio = "-"
		verdict = ""
		if (NF == 6 && added > 0) {
			bcc = $6
			ratio = sprintf("%.1f", ($6 - $5) / added)
			verdict = ($6 - $5) / added >= $2 ? "met" : "MISSED"
		}
		printf row, $1, $3, $4, sprintf("%.1f%%", 100 * added / $3),
			bcc, ratio, $2, verdict
	}'
grep '^unwind' "$OUT/status"
