# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# mem: 4G
# limit: 1500
#
# What a scan costs: with much memory to read, and with many objects to look for.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

# measure_scan NAME KIND COUNT: scan for so many objects of strays.c.
measure_scan() {
	insmod "$MODULES/strays.ko"
	measure_reader "scan-$1" check --scan -l 0 --repeat 1 --warm-up 0 --max-memory 1G \
		-- sh -c "echo $2 $3 >/sys/module/strays/parameters/add" 2>log
	check_match "$1: all are scanned" "^Scanned for ${3:0:-3}[0-9]{3} objects" \
		"$(<"$OUT/scan-$1.out")"
	awk -v name="$1" -v own="$(figure "scan-$1" own_instructions)" \
		-v kilobytes="$(figure "scan-$1" kilobytes)" '
		/: read [0-9]+ words/ { passes++; words += $(NF - 4) }
		/ words more$/ { again += $(NF - 2) }
		END {
			printf "%-12s %d passes over %d million words, and %.1f%% of one again;", name,
				passes, words / passes / 1e6, 100 * again * passes / words
			printf " %.1f instructions a word; %d MB\n", own / words, kilobytes * 1.024 / 1000
		}' log
	rmmod strays
}

measure_scan "1 million" crowd 1000000
measure_scan "10 million" crowd 10000000
insmod "$MODULES/hoard.ko"
echo listed 4194304 >/sys/module/hoard/parameters/add
measure_scan "2 GiB" held_list 1000
