# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
# limit: 600
#
# One boot of tests/bench/rivals.sh: the loads as the kernel is, and perhaps with memalloc.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

loads='kmalloc fork files tcp'
measure booted $loads
[ -z "$RIVAL" ] || exit 0
load_memalloc
measure memalloc $loads
check_nothing_lost
