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

/* In place of a page frame to move to. */
#define MEMALLOC_NOWHERE ULONG_MAX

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
bool memalloc_pages_claim(struct memalloc_pages *pages, unsigned long pfn,
			  unsigned long count);
struct memalloc_record memalloc_pages_cut(struct memalloc_pages *pages,
					  unsigned long pfn,
					  unsigned long count,
					  unsigned long to);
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

/* Under the guard: publishes a run that the map shows already. */
static __always_inline bool
memalloc_pages_publish(struct memalloc_pages *pages, unsigned long pfn,
		       struct memalloc_record record)
{
	struct memalloc_record stale = {};

	if (unlikely(!memalloc_objects_add(pages->objects,
					   MEMALLOC_KEY_PAGE(pfn), record,
					   &stale.what))) {
		memalloc_page_map_clear(&pages->map, pfn,
					memalloc_record_size(record) >>
						PAGE_SHIFT);
		return false;
	}
	if (unlikely(stale.what))
		memalloc_counters_release(pages->counters, stale);
	return true;
}

/* Under the guard: starts a run, which the caller counts. False without room. */
static __always_inline bool memalloc_pages_add(struct memalloc_pages *pages,
					       unsigned long pfn,
					       struct memalloc_record record)
{
	unsigned long count = memalloc_record_size(record) >> PAGE_SHIFT;
	u64 bit = memalloc_page_map_bit(pfn);

	/* Most runs are one page. */
	if (unlikely(count != 1 ||
		     memalloc_page_map_mark(&pages->map, pfn, bit, bit)) &&
	    !memalloc_pages_claim(pages, pfn, count))
		return false;
	return memalloc_pages_publish(pages, pfn, record);
}

/*
 * Under the guard: takes a range out of the runs and their counters. Returns as
 * memalloc_pages_cut(), and zero if nothing was tracked.
 */
static __always_inline struct memalloc_record
memalloc_pages_remove(struct memalloc_pages *pages, unsigned long pfn,
		      unsigned long count)
{
	unsigned long key = MEMALLOC_KEY_PAGE(pfn);
	struct memalloc_record run = {};

	if (memalloc_objects_may_hold(pages->objects, key))
		run = memalloc_objects_take(pages->objects, key,
					    count << PAGE_SHIFT);
	/* While sampling, most frees are of one page that has no record. */
	if (!run.what && count == 1 && !memalloc_page_map_has(&pages->map, pfn))
		return run;
	if (unlikely(!run.what))
		return memalloc_pages_cut(pages, pfn, count, MEMALLOC_NOWHERE);
	if (likely(count == 1))
		memalloc_page_map_unmark(&pages->map, pfn,
					 memalloc_page_map_bit(pfn));
	else
		memalloc_page_map_clear(&pages->map, pfn, count);
	memalloc_counters_release(pages->counters, run);
	return run;
}

#endif /* MEMALLOC_TABLES_PAGES_H */
