// SPDX-License-Identifier: GPL-2.0
/* Marks and finds tracked page frames, one group at a time. */
#include <linux/bitops.h>
#include <linux/mmzone.h>

#include "tables/page_map.h"

static __always_inline unsigned long next_group(unsigned long pfn)
{
	return round_down(pfn, MEMALLOC_GROUP_PAGES) + MEMALLOC_GROUP_PAGES;
}

/* The frames from @pfn up to @end, or up to the end of its group. */
static __always_inline u64 bits_of(unsigned long pfn, unsigned long end)
{
	return (end < next_group(pfn) ? memalloc_page_map_bit(end) : 0) -
	       memalloc_page_map_bit(pfn);
}

/**
 * memalloc_page_map_clear() - mark a range as untracked
 * @map: the map
 * @pfn: the first page
 * @count: how many
 */
void memalloc_page_map_clear(struct memalloc_objects *map, unsigned long pfn,
			     unsigned long count)
{
	unsigned long end = pfn + count;

	for (; pfn < end; pfn = next_group(pfn))
		memalloc_page_map_unmark(map, pfn, bits_of(pfn, end));
}

/**
 * memalloc_page_map_claim() - mark a range as one run, all of it or none
 * @map: the map
 * @pfn: the first page
 * @count: how many
 *
 * Return: 0, -EEXIST if some page is tracked already, or -ENOMEM.
 */
int memalloc_page_map_claim(struct memalloc_objects *map, unsigned long pfn,
			    unsigned long count)
{
	unsigned long end = pfn + count, at;
	u64 start = memalloc_page_map_bit(pfn);
	int err;

	for (at = pfn; at < end; at = next_group(at), start = 0) {
		err = memalloc_page_map_mark(map, at, bits_of(at, end), start);
		if (unlikely(err)) {
			memalloc_page_map_clear(map, pfn, at - pfn);
			return err;
		}
	}
	return 0;
}

/**
 * memalloc_page_map_split() - let a new run start at a tracked page
 * @map: the map
 * @pfn: the page
 */
void memalloc_page_map_split(struct memalloc_objects *map, unsigned long pfn)
{
	unsigned long key = MEMALLOC_HIDE_KEY(pfn >> MEMALLOC_GROUP_ORDER);
	struct memalloc_chain chain = memalloc_hash_lock(&map->hash, key);
	struct memalloc_node *before;
	struct memalloc_object *group =
		memalloc_objects_search(&chain, key, &before);

	if (group)
		group->record.when |= memalloc_page_map_bit(pfn) &
				      group->record.what;
	memalloc_hash_unlock(&chain);
}

static struct memalloc_record read_group(struct memalloc_objects *map,
					 unsigned long pfn)
{
	if (!memalloc_page_map_may_hold(map, pfn, 0))
		return (struct memalloc_record){};
	return memalloc_objects_find(map, pfn >> MEMALLOC_GROUP_ORDER);
}

/**
 * memalloc_page_map_next() - find the first tracked page of a range
 * @map: the map
 * @pfn: the first page
 * @end: the page after the last
 *
 * Return: That page, or @end.
 */
unsigned long memalloc_page_map_next(struct memalloc_objects *map,
				     unsigned long pfn, unsigned long end)
{
	u64 tracked;

	for (; pfn < end; pfn = next_group(pfn)) {
		tracked = read_group(map, pfn).what & bits_of(pfn, end);
		if (tracked)
			return round_down(pfn, MEMALLOC_GROUP_PAGES) +
			       __ffs(tracked);
	}
	return end;
}

/**
 * memalloc_page_map_start_of() - find where a tracked page's run starts
 * @map: the map
 * @pfn: the page
 *
 * Return: The nearest start at or below @pfn; at the least, its region's first
 * page.
 */
unsigned long memalloc_page_map_start_of(struct memalloc_objects *map,
					 unsigned long pfn)
{
	u64 starts;

	BUILD_BUG_ON(MAX_ORDER_NR_PAGES < MEMALLOC_GROUP_PAGES);
	for (;; pfn--) {
		starts = read_group(map, pfn).when &
			 (2 * memalloc_page_map_bit(pfn) - 1);
		pfn = round_down(pfn, MEMALLOC_GROUP_PAGES);
		if (starts)
			return pfn + __fls(starts);
		if (IS_ALIGNED(pfn, MAX_ORDER_NR_PAGES))
			return pfn;
	}
}
