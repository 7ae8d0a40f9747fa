/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Predicts which free slot or page a CPU will hand out next. The allocators reuse what
 * was freed last, so such a slot holds one object after another, until one of them
 * leaks.
 */
#ifndef REFS_SLOTS_H
#define REFS_SLOTS_H

#include "inspect/free_slots.h"

/* Set @map, and zero the rest. */
struct slots {
	struct address_map *map;
	/* Private: the per-CPU address of the list of free movable pages, once it is known. */
	uint64_t page_list;
};

/* The address of the next object; or 0. With @skip, that of one which comes soon after. */
uint64_t slots_next_object(struct slots *slots, uint64_t cache, size_t cpu,
			   unsigned int skip);

/* The same for a struct page. With @skip, it counts from the cold end of the CPU's list. */
uint64_t slots_next_page(struct slots *slots, bool is_movable, size_t cpu,
			 unsigned int skip);

#endif /* REFS_SLOTS_H */
