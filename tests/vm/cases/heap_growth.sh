# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: uprobes
#
# A process that grows in a way that is easy to miss, or that ends badly.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

load_memalloc start=0

WAY=(--uprobes)
# shellcheck source=tests/heap/growth.sh
. "$SRC/tests/heap/growth.sh"
"$HABITS" crash 120 &
reader leaks -p $!
check_match "also of a process that was attached to" "^3 .*pid $! was killed by signal 6" \
	"$status $(grep ^Inconclusive <<<"$out")"
