/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pages are not freed as they were allocated: blocks are split, trimmed and
 * moved without an event. So a record covers a run of pages, and a free cuts
 * its own range out of whatever runs it meets.
 *
 * Beside the records, which the object table holds under each run's first page,
 * one byte for each page frame says whether it starts a run, continues one, or
 * is not tracked. The free of an untracked page reads that byte and no more.
 */
#ifndef MEMALLOC_TABLES_PAGES_H
#define MEMALLOC_TABLES_PAGES_H

#include <linux/mmzone.h>

#include "tables/counters.h"
#include "tables/losses.h"
#include "tables/objects.h"

#define MEMALLOC_SECTION_SHIFT 15
#define MEMALLOC_SECTION_PAGES BIT(MEMALLOC_SECTION_SHIFT)
#define MEMALLOC_REGION_LOCKS 64

/* The bytes of each section that has memory; NULL for a hole. */
struct memalloc_page_map {
	size_t count;
	u8 *sections[];
};

struct memalloc_region_lock {
	raw_spinlock_t lock; /* Guards cutting the runs of some regions. */
} ____cacheline_aligned;

/**
 * struct memalloc_pages - the runs of tracked pages
 * @map: a byte for each page frame
 * @map_is_short: a page had no byte, as after memory hotplug
 * @objects: holds the runs' records
 * @counters: told of every run that goes or shrinks
 * @losses: told of every run that is lost
 * @growth: asked to extend the map
 * @regions: a region is one largest buddy block; no run crosses its edge
 */
struct memalloc_pages {
	struct memalloc_page_map __rcu *map;
	bool map_is_short;
	struct memalloc_objects *objects;
	struct memalloc_counters *counters;
	struct memalloc_losses __percpu *losses;
	struct memalloc_growth *growth;
	struct memalloc_region_lock regions[MEMALLOC_REGION_LOCKS];
};

int memalloc_pages_init(struct memalloc_pages *pages);
void memalloc_pages_destroy(struct memalloc_pages *pages);
bool memalloc_pages_refill(struct memalloc_pages *pages);

bool memalloc_pages_add(struct memalloc_pages *pages, unsigned long pfn,
			struct memalloc_record record);
struct memalloc_record memalloc_pages_remove(struct memalloc_pages *pages,
					     unsigned long pfn,
					     unsigned long count);
void memalloc_pages_move(struct memalloc_pages *pages, unsigned long from,
			 unsigned long to, unsigned long count);

/* How many of @count pages from @pfn lie in its region. */
static inline unsigned long memalloc_pages_in_region(unsigned long pfn,
						     unsigned long count)
{
	return min_t(unsigned long, count,
		     MAX_ORDER_NR_PAGES - pfn % MAX_ORDER_NR_PAGES);
}

/* With preemption off: a page's byte, zero if it is untracked; or NULL. */
static __always_inline u8 *memalloc_pages_state(struct memalloc_pages *pages,
						unsigned long pfn)
{
	struct memalloc_page_map *map = rcu_dereference_sched(pages->map);
	unsigned long index = pfn >> MEMALLOC_SECTION_SHIFT;
	u8 *section;

	if (unlikely(index >= map->count))
		return NULL;
	section = READ_ONCE(map->sections[index]);
	return likely(section) ? section + pfn % MEMALLOC_SECTION_PAGES : NULL;
}

#endif /* MEMALLOC_TABLES_PAGES_H */
