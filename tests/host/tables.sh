#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# The module's tables, in threads of a program and under ThreadSanitizer.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

make -s -C "$SRC/tests/tables" "O=$WORK/tables"
# gcc 12's ThreadSanitizer has no room for the widest randomization of addresses.
if timeout 600 setarch -R "$WORK/tables/tables"; then
	echo "ok - the tables have no data race"
else
	echo "not ok - the tables have no data race, and end well: status $?"
	exit 1
fi
