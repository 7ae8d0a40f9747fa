# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# limit: 400
#
# These give the same output and status untraced, launched and attached.
# shellcheck source=tests/vm/helpers/unchanged.sh
. "$SRC/tests/vm/helpers/unchanged.sh"

for name in git gcc sqlite3; do
	check_unchanged $name
done
