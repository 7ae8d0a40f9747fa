# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The guest's half of record.sh: records a package of each of $SCENARIOS.
# shellcheck source=tests/corpus/scenarios.sh
. "$SRC/tests/corpus/scenarios.sh"

# At its usual priority, a scan of a busy guest would take minutes.
watch() {
	nice -n -20 "$MEMALLOC" leaks -t 10 --package -o "$scenario" "$@" \
		>"$OUT/$scenario.txt" 2>&1
	check "$scenario is recorded, with status $?" mv "$scenario.tar.gz" "$OUT"
}

echo +memory >"$CGROUPS/cgroup.subtree_control"
load_memalloc start=0
for scenario in $SCENARIOS; do
	progress "$scenario"
	"scenario_$scenario"
	end_loads
done
