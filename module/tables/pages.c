// SPDX-License-Identifier: GPL-2.0
/*
 * Adds, cuts and moves runs of pages.
 *
 * Whoever allocates or frees a whole run owns all of its pages, so needs no lock.
 * Parts of one run can be freed on several CPUs at once: cutting takes the
 * region's lock, and updates a piece's bits in the map before it publishes the
 * piece's record, since from then on the piece's owner may free it whole.
 */
#include <linux/sizes.h>

#include "tables/pages.h"

#define MAP_RESERVE_BYTES SZ_1M

static unsigned long run_length(struct memalloc_record record)
{
	return memalloc_record_size(record) >> PAGE_SHIFT;
}

/**
 * memalloc_pages_init() - make a table with no runs
 * @pages: zeroed, but for the three tables that it points to; its map is to be
 *	destroyed even after a failure
 * @growth: asked to refill and rehash the map, or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_pages_init(struct memalloc_pages *pages,
			struct memalloc_growth *growth)
{
	unsigned int i;

	for (i = 0; i < MEMALLOC_REGION_LOCKS; i++)
		raw_spin_lock_init(&pages->regions[i].lock);
	return memalloc_objects_init(&pages->map, MAP_RESERVE_BYTES, growth);
}

/* Keeps @count pages of a released run, which the map shows as a run at @pfn. */
static void keep_part(struct memalloc_pages *pages, unsigned long pfn,
		      unsigned long count, struct memalloc_record whole)
{
	struct memalloc_record part = memalloc_counters_hold_part(
		pages->counters, whole, count << PAGE_SHIFT);

	if (memalloc_pages_publish(pages, pfn, part))
		return;
	memalloc_counters_release(pages->counters, part);
	memalloc_lose(pages->losses, MEMALLOC_LOST_OBJECTS,
		      count << PAGE_SHIFT);
}

static void keep_moved_part(struct memalloc_pages *pages, unsigned long to,
			    unsigned long count, struct memalloc_record whole)
{
	if (memalloc_page_map_claim(&pages->map, to, count))
		memalloc_lose(pages->losses, MEMALLOC_LOST_OBJECTS,
			      count << PAGE_SHIFT);
	else
		keep_part(pages, to, count, whole);
}

/*
 * Cuts up to @count pages, from the tracked page @pfn on, out of their run.
 * Returns a record for the pages that were cut, which lie at @to if anywhere.
 */
static struct memalloc_record cut_run(struct memalloc_pages *pages,
				      unsigned long pfn, unsigned long count,
				      unsigned long to)
{
	unsigned long start = memalloc_page_map_start_of(&pages->map, pfn);
	unsigned long before = pfn - start, rest;
	struct memalloc_record run;

	run = memalloc_objects_take(pages->objects, MEMALLOC_KEY_PAGE(start),
				    0);
	if (run.what)
		memalloc_counters_release(pages->counters, run);
	/* Only a double free gets here. It must not take us out of bounds. */
	if (run_length(run) <= before) {
		memalloc_page_map_clear(&pages->map, pfn, 1);
		return (struct memalloc_record){};
	}

	rest = run_length(run) - before;
	count = min(count, rest);
	memalloc_page_map_clear(&pages->map, pfn, count);
	if (before)
		keep_part(pages, start, before, run);
	if (rest > count) {
		memalloc_page_map_split(&pages->map, pfn + count);
		keep_part(pages, pfn + count, rest - count, run);
	}
	if (to != MEMALLOC_NOWHERE)
		keep_moved_part(pages, to, count, run);
	run.what = memalloc_record_what(count << PAGE_SHIFT,
					memalloc_record_site(run));
	return run;
}

static raw_spinlock_t *region_lock(struct memalloc_pages *pages,
				   unsigned long pfn)
{
	return &pages->regions[pfn / MAX_ORDER_NR_PAGES % MEMALLOC_REGION_LOCKS]
			.lock;
}

/**
 * memalloc_pages_cut() - cut a range out of whatever runs it meets
 * @pages: the table
 * @pfn: the first page
 * @count: how many; they lie within one region
 * @to: where they have moved, or MEMALLOC_NOWHERE
 *
 * Context: Any, under the guard.
 * Return: The first run met, with the size of all that was cut.
 */
struct memalloc_record memalloc_pages_cut(struct memalloc_pages *pages,
					  unsigned long pfn,
					  unsigned long count, unsigned long to)
{
	unsigned long end = pfn + count;
	unsigned long at = memalloc_page_map_next(&pages->map, pfn, end);
	raw_spinlock_t *lock = region_lock(pages, pfn);
	struct memalloc_record all = {}, cut;

	if (at == end)
		return all;
	raw_spin_lock(lock);
	/* Search again under the lock: another CPU may have dropped these pages. */
	while ((at = memalloc_page_map_next(&pages->map, at, end)) < end) {
		cut = cut_run(pages, at, end - at,
			      to == MEMALLOC_NOWHERE ? to : to + (at - pfn));
		if (all.what)
			all.what += memalloc_record_what(
				memalloc_record_size(cut), 0);
		else if (cut.what)
			all = cut;
		at += run_length(cut) ?: 1;
	}
	raw_spin_unlock(lock);
	return all;
}

/**
 * memalloc_pages_claim() - mark a new run in the map, and drop any stale one there
 * @pages: the table
 * @pfn: its first page
 * @count: how many pages; they lie within one region
 *
 * Context: Any, under the guard.
 * Return: false if there is no room for it.
 */
bool memalloc_pages_claim(struct memalloc_pages *pages, unsigned long pfn,
			  unsigned long count)
{
	int err = memalloc_page_map_claim(&pages->map, pfn, count);
	struct memalloc_record stale;

	if (unlikely(err == -EEXIST)) {
		stale = memalloc_pages_cut(pages, pfn, count, MEMALLOC_NOWHERE);
		memalloc_lose(pages->losses, MEMALLOC_LOST_MISSED_FREES,
			      memalloc_record_size(stale));
		err = memalloc_page_map_claim(&pages->map, pfn, count);
	}
	return !err;
}

/**
 * memalloc_pages_evict() - remove the record of a run that is still allocated
 * @pages: the table
 * @pfn: the run's first page
 *
 * The caller does not own these pages. If their owner frees them meanwhile, it
 * finds no record and waits for the region's lock, so the pages cannot be
 * allocated again before their old bits are cleared.
 *
 * Context: Any, under the guard.
 * Return: The record, which the caller releases; zero if there was none.
 */
struct memalloc_record memalloc_pages_evict(struct memalloc_pages *pages,
					    unsigned long pfn)
{
	raw_spinlock_t *lock = region_lock(pages, pfn);
	struct memalloc_record run;

	raw_spin_lock(lock);
	run = memalloc_objects_take(pages->objects, MEMALLOC_KEY_PAGE(pfn), 0);
	memalloc_page_map_clear(&pages->map, pfn, run_length(run));
	raw_spin_unlock(lock);
	return run;
}

/**
 * memalloc_pages_move() - follow pages that migrate
 * @pages: the table
 * @from: the first old page
 * @to: the first new page, which stops being charged to whoever got it
 * @count: how many; each range lies within one region
 *
 * Context: Any, under the guard.
 */
void memalloc_pages_move(struct memalloc_pages *pages, unsigned long from,
			 unsigned long to, unsigned long count)
{
	memalloc_pages_remove(pages, to, count);
	memalloc_pages_cut(pages, from, count, to);
}
