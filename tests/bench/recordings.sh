#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: recordings.sh [STACKS [PERCENT]]
#
# Measures the reader on a made-up day at one interval a minute, in which PERCENT
# (10) of the STACKS (10000) change in each interval. It runs on the host, and
# needs GNU time and the built page.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/../host/lib.bash"

# measure NAME COMMAND...
measure() {
	/usr/bin/time -o times -f '%U %S %M' "${@:2}" >/dev/null 2>errors ||
		{ cat errors && exit 1; }
	awk -v name="$1" '{ printf "%-20s %6.1f s CPU %6.0f MiB\n", name, $1 + $2, $3 / 1024 }' times
}

build_synthesize
measure "record and pack" "$SYNTHESIZE" day "${1:-10000}" 1440 "${2:-10}"
for format in text json folded pprof prometheus html; do
	measure "report $format" "$MEMALLOC" report day.tar.gz --format $format
done
measure diff "$MEMALLOC" diff day.tar.gz
du -h day.tar.gz
tar -tvzf day.tar.gz | awk '{ printf "%.1f MiB\t%s\n", $3 / 1048576, $NF }'
