# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: sanitizers page-size
# parallel: yes
# What does not fit is counted exactly, and every report says so.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

insmod "$MODULES/situations.ko"
slot=$(slot_size situations)

load_memalloc top=0 max_stacks=20 cache=situations
situation chains 64
total=$((64 * 65 / 2))
unknown=$(rows | awk 'NF == 4 { print $2, $3 }')
check_eq "rows and the unknown stack make the true total" "$((total * slot)) $total" "$(rows | sum_rows slab .)"
check_match "at most twenty stacks are kept" '^(1[0-9]|20)$' "$(rows | grep -c ' run_chains ')"
check_eq "the loss is what the unknown stack holds" "$unknown" \
	"$(status_of lost_stacks_bytes) $(status_of lost_stacks)"
check_match "top warns" '^WARNING: dropped stacks: ' "$(<$FILES/top)"
situation free
check_eq "the unknown stack's frees count" 0 "$(status_of outstanding_bytes)"
unload_memalloc

load_memalloc top=0 max_stacks=1 "pid=$BASHPID" user_pages=0
situation burst 100000
check "slab pages are not counted twice without their stack" \
	test "$(status_of page_bytes)" -lt $((100000 * slot / 10))
situation free
unload_memalloc

load_memalloc top=0 max_memory_mb=3 cache=situations
situation burst 200000
read -r bytes count < <(held slab run_burst)
check "a small cap overflows" test "$count" -lt 200000
check_eq "kept and dropped objects make the true total" "$((200000 * slot)) 200000" \
	"$((bytes + $(status_of lost_objects_bytes))) $((count + $(status_of lost_objects)))"
check "memory stays under the cap" test "$(status_of memory_bytes)" -le $((3 << 20))
check_match "top warns of dropped objects" '^WARNING: dropped objects: ' "$(<$FILES/top)"
check_match "its total is a lower bound" '^Outstanding: at least ' "$(tail -n 1 $FILES/top)"
situation free
check_eq "frees empty a full table" "0 0" "$(held slab run_burst)"
put max_memory_mb 64
put control reset
situation burst 200000
check_eq "a raised cap takes them all" "$((200000 * slot)) 200000" "$(held slab run_burst)"
check_nothing_lost
