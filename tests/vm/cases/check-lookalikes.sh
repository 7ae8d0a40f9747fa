# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# memalloc check: what only looks like a leak, and a leak across reloads.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

load_memalloc start=0
load_hunts

reader check -n 4 --module hunts -- bash -c \
	"for habit in replace late pool; do echo \$habit 8 >$HUNTS/run; done"
check_status "replaced memory, late frees and a full pool are clean" 0

reader check -n 4 --settle 0 -- bash -c "echo sometimes 1 >$HUNTS/run"
check_status "a leak in every other run is inconclusive" 3
check_eq "and is shown" growing "$(field verdict hunt_sometimes)"

rmmod hunts
reload="insmod $MODULES/hunts.ko leak_at_load=1 && rmmod hunts"
reader check -n 4 --warm-up 1 --settle 0 --module hunts -- sh -c "$reload"
check_match "a leak at load is proved" '^1 Leak: .* proved; ' "$status $(lead)"
check_eq "and is one stack across reloads" 5 "$(field alloc_count hunts)"
check_match "in a module that is gone" '\[hunts, unloaded\]' \
	"$(field owner hunts)"
