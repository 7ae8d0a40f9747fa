#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: record.sh [SCENARIO...]
#
# Runs these scenarios, or all, in a guest of KERNEL (6.1), and keeps the evidence of each
# in tests/data/corpus, for the unit test "corpus" to judge. With SMP=1 ICOUNT=5, the
# time that a guest is idle takes none.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

CORPUS=$SRC/tests/data/corpus
SCENARIOS=${*:-$(awk '/^[^#]/ { printf "%s ", $1 }' "$CORPUS/index")}
DRIVERS=$("$SRC/tests/corpus/drivers.sh")
mkdir -p "$WORK/runs"
RESULTS=$(mktemp -d "$WORK/runs/corpus.XXXXXX")
export SCENARIOS DRIVERS RESULTS

status=0
GUEST_ENV="SCENARIOS DRIVERS" LIMIT=900 "$VM/run.sh" "${KERNEL:-6.1}" "$SRC/tests/corpus/guest.sh" ||
	status=$?
for package in "$RESULTS"/out/*.tar.gz; do
	tar -xzmf "$package" -C "$RESULTS" memalloc.db
	sqlite3 "$RESULTS/memalloc.db" \
		"SELECT rtrim(text, char(10)) FROM attachments WHERE name = 'evidence'" |
		gzip -9n >"$CORPUS/$(basename "$package" .tar.gz).gz"
done
echo "The reports are in $RESULTS/out."
exit $status
