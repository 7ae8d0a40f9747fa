/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which page frames are tracked, and which of those start a run.
 *
 * Frames go in groups of 64. Only a group with a tracked frame has a record, so
 * the map's size follows what is tracked, and not the host's RAM. The record's
 * two words are the two bitmaps.
 *
 * Every call needs the guard.
 */
#ifndef MEMALLOC_TABLES_PAGE_MAP_H
#define MEMALLOC_TABLES_PAGE_MAP_H

#include "tables/objects.h"

#define MEMALLOC_GROUP_ORDER 6

int memalloc_page_map_claim(struct memalloc_objects *map, unsigned long pfn,
			    unsigned long count);
void memalloc_page_map_clear(struct memalloc_objects *map, unsigned long pfn,
			     unsigned long count);
void memalloc_page_map_split(struct memalloc_objects *map, unsigned long pfn);
unsigned long memalloc_page_map_next(struct memalloc_objects *map,
				     unsigned long pfn, unsigned long end);
unsigned long memalloc_page_map_start_of(struct memalloc_objects *map,
					 unsigned long pfn);

/* With preemption off: false only if no page of an aligned block is tracked. */
static __always_inline bool
memalloc_page_map_may_hold(struct memalloc_objects *map, unsigned long pfn,
			   unsigned int order)
{
	return order > MEMALLOC_GROUP_ORDER ||
	       memalloc_objects_may_hold(map, pfn >> MEMALLOC_GROUP_ORDER);
}

#endif /* MEMALLOC_TABLES_PAGE_MAP_H */
