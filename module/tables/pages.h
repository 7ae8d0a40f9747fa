/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pages are not freed as they were allocated: blocks are split, trimmed and
 * moved without an event. So a record covers a run of pages, and a free cuts
 * its own range out of whatever runs it meets.
 *
 * The object table holds each record under its run's first page. The page map
 * leads there from the other pages.
 */
#ifndef MEMALLOC_TABLES_PAGES_H
#define MEMALLOC_TABLES_PAGES_H

#include <linux/mmzone.h>

#include "tables/counters.h"
#include "tables/losses.h"
#include "tables/page_map.h"

#define MEMALLOC_REGION_LOCKS 64

struct memalloc_region_lock {
	raw_spinlock_t lock; /* Guards cutting the runs of some regions. */
} ____cacheline_aligned;

/**
 * struct memalloc_pages - the runs of tracked pages
 * @map: which pages are tracked
 * @objects: holds the runs' records
 * @counters: told of every run that goes or shrinks
 * @losses: told of every run that is lost
 * @regions: a region is one largest buddy block; no run crosses its edge
 */
struct memalloc_pages {
	struct memalloc_objects map;
	struct memalloc_objects *objects;
	struct memalloc_counters *counters;
	struct memalloc_losses __percpu *losses;
	struct memalloc_region_lock regions[MEMALLOC_REGION_LOCKS];
};

int memalloc_pages_init(struct memalloc_pages *pages,
			struct memalloc_growth *growth);
bool memalloc_pages_add(struct memalloc_pages *pages, unsigned long pfn,
			struct memalloc_record record);
struct memalloc_record memalloc_pages_remove(struct memalloc_pages *pages,
					     unsigned long pfn,
					     unsigned long count);
struct memalloc_record memalloc_pages_evict(struct memalloc_pages *pages,
					    unsigned long pfn);
void memalloc_pages_move(struct memalloc_pages *pages, unsigned long from,
			 unsigned long to, unsigned long count);

/* How many of @count pages from @pfn lie in its region. */
static inline unsigned long memalloc_pages_in_region(unsigned long pfn,
						     unsigned long count)
{
	return min_t(unsigned long, count,
		     MAX_ORDER_NR_PAGES - pfn % MAX_ORDER_NR_PAGES);
}

#endif /* MEMALLOC_TABLES_PAGES_H */
