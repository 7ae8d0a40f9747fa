# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Holds memalloc against the ledger of random_load.c.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

# Page tables, and the descriptors of areas, are not in the fixture's ledger.
random_rows() {
	rows | grep -E ' (random_allocate|step|step_in_interrupt) ' |
		grep -Ev '^page .* (_*p[tmu4][ed]_alloc|stack_depot|kasan_)' |
		grep -Ev '^(slab|vmalloc) .* _*pcpu_' |
		grep -Ev '^slab .* (_*vmalloc|_*get_vm_area|alloc_vmap_area)'
}

# check_random_load STEPS SEED
check_random_load() {
	local -A bytes_of count_of
	local allocator count bytes

	needs_function_hooks
	load_with_unwinder top=0
	insmod "$MODULES/random_load.ko" "steps=$1" "seed=$2"
	while read -r allocator count bytes; do
		[[ $bytes == [0-9]* ]] || bytes=$((count * $(slot_size "$bytes")))
		bytes_of[$allocator]=$((${bytes_of[$allocator]:-0} + bytes))
		count_of[$allocator]=$((${count_of[$allocator]:-0} + count))
	done </sys/module/random_load/parameters/held

	random_rows >rows
	for allocator in slab page vmalloc percpu; do
		check_eq "$allocator agrees with the ledger" \
			"${bytes_of[$allocator]} ${count_of[$allocator]}" \
			"$(sum_rows $allocator . <rows)" || grep "^$allocator" rows
	done
	check_match "soft interrupts took part" ' on_timer ' "$(<rows)"
	check_match "hard interrupts took part" ' on_hard_interrupt ' "$(<rows)"

	put control stop
	rmmod random_load
	check_eq "nothing is left once it has freed all" "0 0" \
		"$(random_rows | sum_rows '.*' .)"
	check_nothing_lost
	check_unwinder
}
