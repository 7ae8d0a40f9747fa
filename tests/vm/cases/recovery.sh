# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: preemption sanitizers
# parallel: yes
# gate: debug
#
# A burst that fills the cap is given back, and tracking goes on by itself.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

CAP_MB=24

own_memory_is_below() {
	[ "$(status_of memory_bytes)" -lt "$1" ]
}

known_is_below() {
	[ "$(status_of "known_$1")" -lt "$2" ]
}

insmod "$MODULES/situations.ko"
slot=$(slot_size situations)
load_memalloc top=0 max_memory_mb=$CAP_MB cache=situations
idle=$(status_of memory_bytes)

situation burst 700000
check "a burst of objects fills the cap" test "$(status_of lost_objects)" -gt 0
situation free
check "its room is given back" wait_until own_memory_is_below $((idle + (3 << 20)))

lost=$(status_of lost)
situation stacks 8192
check_eq "new stacks are then kept" "8192 $((8192 * slot)) 8192 $lost" \
	"$(rows | grep -c ' run_stacks ') $(held slab run_stacks) $(status_of lost)"
unload_memalloc

# Held open, a report keeps its sites and stacks; but only its own.
load_memalloc top=0 max_memory_mb=8 cache=situations
situation chains 16
exec 3<$FILES/top
situation stacks 32768
check "a burst of stacks fills the cap" test "$(status_of lost_stacks)" -gt 0
situation free
check "they are swept away" wait_until known_is_below stacks 100
check_eq "a report that was open is whole" "$((136 * slot)) 136" \
	"$(rows /dev/stdin <&3 | sum_rows slab run_chains)"
exec 3<&-

lost=$(status_of lost)
situation chains 64
check_eq "and others take their place" "64 $((2080 * slot)) 2080 $lost" \
	"$(rows | grep -c ' run_chains ') $(held slab run_chains) $(status_of lost)"
