#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: scan.sh [SCENARIO...]
#
# Scans these scenarios while they run, or all the clean ones of the kernel's, in a
# guest of KERNEL (6.1). None may have a lost object.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

SCENARIOS=${*:-$(awk '/^[^#]/ && $3 == "-" && $1 !~ /^heap_/ { printf "%s ", $1 }' \
	"$SRC/tests/data/corpus/index")}
export SCENARIOS
GUEST_ENV=SCENARIOS LIMIT=300 "$VM/run.sh" "${KERNEL:-6.1}" "$SRC/tests/corpus/scan-guest.sh"
