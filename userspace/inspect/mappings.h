/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The pages that the kernel has mapped outside its direct map, other than those of
 * vmalloc and of per-CPU memory. Such a page needs no pointer of its own.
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
	/* A place in @pages, for each frame that is there. */
	struct map by_pfn;
	/* The areas that vmap() has made, by address. Their makers know only those. */
	struct area *areas;
	size_t area_count;
	/* The kernel's page tables could be followed. */
	bool is_known;
};

/* Fill in the pages. It also gives page tables and struct pages their kinds. */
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
