#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: mutants.sh [REGEX]
#
# Tests the tests. In a copy of the checkout, it plants each fault of
# data/mutants whose row matches, and requires the row's test to fail.
set -uo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"

COPY=$WORK/mutant

# Prints the first failure. A fault that does not build proves nothing.
run_test() {
	local build

	build=$("$COPY/tests/vm/build.sh" 6.1 2>&1) || die "$build"
	if [[ $1 == tests/unit/* ]]; then
		make -s -j "$(nproc)" -C "$COPY/userspace" "O=${build%/*}/reader-amd64" check \
			"SUITES=$(basename "$1" .c)"
	elif [[ $1 == */* ]]; then
		MEMALLOC=${build%/*}/reader-amd64/memalloc bash "$COPY/$1"
	else
		"$COPY/tests/vm/run.sh" --no-build 6.1 "$1"
	fi 2>&1 </dev/null | awk '/^(FAIL|not ok) / && !seen++'
}

status=0
mkdir -p "$COPY"
while IFS='~' read -r fault file script test; do
	rsync -rlc --delete --exclude={.git,node_modules,build} "$SRC/" "$COPY/"
	sed -i "$script" "$COPY/$file"
	if cmp -s "$SRC/$file" "$COPY/$file"; then
		echo "not ok - $fault: the script no longer fits $file"
	elif failure=$(run_test "$test"); [ "$failure" ]; then
		echo "ok - $fault: $test says \"$failure\""
		continue
	else
		echo "not ok - $fault: $test did not fail"
	fi
	status=1
done < <(grep '^[^#]' "$SRC/tests/data/mutants" | grep -E "${1-}" | sed 's/ | /~/g')
exit $status
