# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# These give the same output and status untraced and launched.

# shellcheck source=tests/heap/jobs.bash
. "$SRC/tests/heap/jobs.bash"

for name in git gcc python3 perl sqlite3 redis nginx; do
	check_launched $name
done
