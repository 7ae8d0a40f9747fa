# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
# limit: 600
#
# What tracking adds to the three real loads, at one sample in 512 KiB.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

loads=${LOADS:-fork files tcp}
# Samples are rare, and the figure is small beside the noise of a short run.
SCALE=${SCALE:-3}

measure untraced $loads
load_memalloc sample_bytes=524288 $PARAMS
measure sampled $loads
check_nothing_lost

echo "Instructions a round, with sample_bytes=524288."
for load in $loads; do
	echo "$load $(figure untraced $load) $(figure sampled $load)"
done | awk -v target=3 '
	BEGIN {
		row = "%-8s %9s %9s %8s %s\n"
		printf row, "load", "untraced", "sampled", "added", "target"
	}
	{
		added = 100 * ($3 - $2) / $2
		printf row, $1, $2, $3, sprintf("%.1f%%", added),
			target (added <= target ? "% met" : "% MISSED")
	}'
