# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The guest's half of scan.sh.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"
# shellcheck source=tests/corpus/scenarios.sh
. "$SRC/tests/corpus/scenarios.sh"

watch() {
	scan leaks "$@" -d 5 --settle 0 -t 5
	check_nothing_is_lost "$scenario has no lost object"
}

echo +memory >"$CGROUPS/cgroup.subtree_control"
load_memalloc start=0
for scenario in $SCENARIOS; do
	"scenario_$scenario"
	end_loads
done
