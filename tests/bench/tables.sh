#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Times the module's tables on the host, which needs two idle cores and 600 MB.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

make -s -C "$SRC/tests/tables" TIMING=1 "O=$WORK/tables-timing"
"$WORK/tables-timing/tables"
