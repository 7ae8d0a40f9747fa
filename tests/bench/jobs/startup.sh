# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The reader's instructions and peak memory up to the end of its first report,
# with the loading of the module. bcc's are only up to its attaching. Time spent
# asleep counts for neither.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

measure_start start 'Outstanding:*' "$MEMALLOC" || exit 0
kill "$STARTED"
wait

for name in instructions kilobytes; do
	echo "$name $(figure start $name) $(figure bcc-start $name)"
done | awk -v target=10 '
	BEGIN {
		row = "%-12s %12s %12s %6s %s\n"
		printf row, "start-up", "memalloc", "bcc", "ratio", "target"
	}
	NF == 2 { printf row, $1, $2, "-", "-", target }
	NF == 3 {
		printf row, $1, $2, $3, sprintf("%.1f", $3 / $2),
			target ($3 / $2 >= target ? " met" : " MISSED")
	}'
