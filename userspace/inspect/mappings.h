/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The pages that the kernel has mapped outside its direct map, other than vmalloc and
 * per-CPU memory. Such a page can be in use though nothing points to its struct page or
 * its direct-map address.
 */
#ifndef INSPECT_MAPPINGS_H
#define INSPECT_MAPPINGS_H

#include "base/map.h"
#include "inspect/memory.h"

struct mapped_page {
	uint64_t address, pfn;
};

/* All zeroes is empty. */
struct mappings {
	/* In the order of their virtual addresses. */
	struct mapped_page *pages;
	size_t count;
	/* From a frame number to its index in @pages. */
	struct map by_pfn;
	/* The vmap() areas, sorted. Their users may keep only a pointer into the area. */
	struct area *areas;
	size_t area_count;
	/* The kernel's page tables could be followed. */
	bool is_known;
};

/* False under Xen, for one, where a table's entries are not physical addresses. */
bool mappings_can_follow(struct memory *memory);

/*
 * Fill in @pages, if @is_known is set. It also marks the frames of page tables and of
 * the vmemmap in memory->pages.
 */
void mappings_find(struct mappings *mappings, struct memory *memory);
void mappings_free(struct mappings *mappings);

/* Whether it is certain that no page is mapped at the address now. */
bool mappings_is_unmapped(const struct mappings *mappings,
			  struct memory *memory, uint64_t address);

static inline const struct area *
mappings_area_at(const struct mappings *mappings, uint64_t address)
{
	return area_at(mappings->areas, mappings->area_count, address);
}

/* The first of the pages that is mapped at @address or above; or the end of them. */
const struct mapped_page *mappings_from(const struct mappings *mappings,
					uint64_t address);

#endif /* INSPECT_MAPPINGS_H */
