/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Says which free slot or page a CPU will hand out next. The allocators reuse what was
 * freed last, so such a slot sees one object after another, until a leak keeps it.
 */
#ifndef REFS_SLOTS_H
#define REFS_SLOTS_H

#include "inspect/free_slots.h"

/* All zeroes but for the atlas. */
struct slots {
	struct address_map *map;
	/* Private: the per-CPU address of the list of free movable pages, once it is known. */
	uint64_t page_list;
};

/* An object's address; or 0. With @skip, one of those that come soon after. */
uint64_t slots_next_object(struct slots *slots, uint64_t cache, size_t cpu,
			   unsigned int skip);

/* The same for a struct page. With @skip, it counts from the cold end of the CPU's list. */
uint64_t slots_next_page(struct slots *slots, bool is_movable, size_t cpu,
			 unsigned int skip);

#endif /* REFS_SLOTS_H */
