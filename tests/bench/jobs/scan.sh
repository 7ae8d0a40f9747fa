# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# mem: 4G
# limit: 1500
#
# What a scan costs, for a chain of objects of 64 bytes, all held.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

# Under icount, a millisecond is a million instructions.
for objects in 1000000 10000000; do
	progress "$objects objects"
	insmod "$MODULES/strays.ko"
	measure_reader "scan-$objects" check --scan -l 0 --repeat 1 --warm-up 0 --max-memory 1G \
		-- sh -c "echo crowd $objects >/sys/module/strays/parameters/add" 2>log
	check_match "all are scanned" "^Scanned for ${objects:0:-3}[0-9]{3} objects" \
		"$(<"$OUT/scan-$objects.out")"
	read -r words ms < <(sed -n 's/.*pass 1 read \([0-9]*\) words in \([0-9]*\) ms.*/\1 \2/p' log)
	awk -v objects=$objects -v words="$words" -v ms="$ms" \
		-v kilobytes="$(figure "scan-$objects" kilobytes)" 'BEGIN {
		printf "%8d objects: %.1f instructions a word, of %d; the reader took %d MB\n",
			objects, ms * 1e6 / words, words, kilobytes * 1.024 / 1000
	}'
	rmmod strays
done
