#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: recordings.sh [STACKS [PERCENT [INTERVALS [OWNERS]]]]
#
# Measures the reader on a made-up recording of so many INTERVALS (1440, a day), in
# each of which PERCENT (10) of the STACKS (10000) change. OWNERS gives it deep stacks
# and that many cgroups; see synthesize.c. It runs on the host, and needs GNU time and
# the built page.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/../host/lib.bash"

# measure NAME COMMAND...
measure() {
	/usr/bin/time -o times -f '%U %S %M' "${@:2}" >/dev/null 2>errors ||
		{ cat errors && exit 1; }
	awk -v name="$1" '{ printf "%-24s %6.2f s CPU %6.0f MiB\n", name, $1 + $2, $3 / 1024 }' times
}

build_synthesize
measure "record and pack" "$SYNTHESIZE" day "${1:-10000}" "${3:-1440}" "${2:-10}" top "${4:-0}"
measure "report, package" "$MEMALLOC" report day.tar.gz
measure "diff, package" "$MEMALLOC" diff day.tar.gz
mkdir folder
for day in {1..7}; do
	ln day.tar.gz "folder/service-2026020${day}T000000Z.tar.gz"
done
measure "report, folder of seven" "$MEMALLOC" report folder

echo "From the bare database:"
tar -xzf day.tar.gz memalloc.db
for format in text json folded pprof prometheus html paste; do
	measure "report $format" "$MEMALLOC" report memalloc.db --format $format
done
measure "report -t 0" "$MEMALLOC" report memalloc.db -t 0
for owner in module cache cgroup command allocator; do
	measure "report --by $owner" "$MEMALLOC" report memalloc.db --by $owner
done
for format in text json; do
	measure "diff $format" "$MEMALLOC" diff memalloc.db --format $format
done
du -h day.tar.gz
tar -tvzf day.tar.gz | awk '{ printf "%.1f MiB\t%s\n", $3 / 1048576, $NF }'
