#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Wherever the memory runs out, report says so, and blames nothing else.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

STEP_KB=128
MOST_KB=$((256 * 1024))

# sweep ARGUMENT...: raise the limit until the report is right. Print any other outcome.
sweep() {
	local kb status error refusals=0

	"$MEMALLOC" report "$@" >want 2>/dev/null || return
	for ((kb = least_kb; kb < MOST_KB; kb += STEP_KB)); do
		(ulimit -v $kb && exec "$MEMALLOC" report "$@") >got 2>error
		status=$? error=$(grep -v ': warning: ' error)
		if [ $status = 0 ] && cmp -s want got; then
			echo "refused $((refusals > 0)), then right"
			return
		fi
		((refusals++))
		[[ $status = 2 && $error = *"out of memory"* && $error != *$'\n'* ]] ||
			echo "$kb KiB: status $status: $error"
	done
}

build_synthesize
"$SYNTHESIZE" run 1000 3 20 >/dev/null 2>&1
tar -xzf run.tar.gz memalloc.db

# Below this, the program is not even started.
least_kb=1024
until (ulimit -v $least_kb && exec "$MEMALLOC" -V) >/dev/null || ((least_kb > MOST_KB)); do
	((least_kb += STEP_KB))
done 2>/dev/null

# Most of this range goes on loading libarchive.
check_eq "a package" "refused 1, then right" "$(STEP_KB=512 sweep run.tar.gz)"
for format in text json folded pprof prometheus; do
	check_eq "a database, as $format" "refused 1, then right" \
		"$(sweep --format $format memalloc.db)"
done
