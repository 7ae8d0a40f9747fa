# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
#
# What the rest of the host pays while pid= names another, idle process.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

loads=${LOADS:-$ALL_LOADS}

measure untraced $loads
sleep infinity &
load_memalloc pid=$! $PARAMS
measure filtered $loads

echo "Instructions a round, with every event filtered out."
for load in $loads; do
	echo "$load $(figure untraced $load) $(figure filtered $load)"
done | awk -v target=100 '
	BEGIN {
		row = "%-8s %9s %9s %8s %8s %s\n"
		printf row, "load", "untraced", "filtered", "added", "", "target"
	}
	{
		added = $3 - $2
		verdict = target (added <= target ? " met" : " MISSED")
		is_one_pair = $1 ~ /^(kmalloc|stacks|pages)$/
		printf row, $1, $2, $3, added,
			sprintf("%.1f%%", 100 * added / $2),
			is_one_pair ? verdict : ""
	}'
