// SPDX-License-Identifier: GPL-2.0
/* Marks and finds tracked page frames, one group at a time. */
#include <linux/bitops.h>
#include <linux/mmzone.h>

#include "tables/page_map.h"

#define GROUP_PAGES BIT(MEMALLOC_GROUP_ORDER)

/* A group, with its bucket locked. @link points to its record, or to NULL. */
struct group {
	struct memalloc_chain chain;
	struct memalloc_node **link;
	u64 tracked;
	u64 starts;
};

static __always_inline unsigned long key_of(unsigned long pfn)
{
	return MEMALLOC_DISGUISE(pfn >> MEMALLOC_GROUP_ORDER);
}

static __always_inline void open_group(struct memalloc_objects *map,
				       unsigned long pfn, struct group *group)
{
	unsigned long key = key_of(pfn);
	struct memalloc_record record = {};

	group->chain = memalloc_hash_lock(&map->hash, key);
	group->link = &group->chain.first;
	while (*group->link && (*group->link)->key != key)
		group->link = &(*group->link)->next;
	if (*group->link)
		record = memalloc_object_of(*group->link)->record;
	group->tracked = record.what;
	group->starts = record.when;
}

/* Stores the bitmaps. Returns false if a new group found no room. */
static __always_inline bool close_group(struct memalloc_objects *map,
					unsigned long pfn, struct group *group)
{
	struct memalloc_object *object = NULL;

	if (*group->link) {
		object = memalloc_object_of(*group->link);
	} else if (group->tracked) {
		object = memalloc_pool_get(&map->pool);
		if (object)
			memalloc_hash_link(&group->chain, &object->node,
					   key_of(pfn));
	}
	if (object && group->tracked) {
		WRITE_ONCE(object->record.what, group->tracked);
		object->record.when = group->starts;
	} else if (object) {
		WRITE_ONCE(*group->link, object->node.next);
		memalloc_pool_put(&map->pool, object);
	}
	memalloc_hash_unlock(&group->chain);
	return object || !group->tracked;
}

static __always_inline u64 bit_of(unsigned long pfn)
{
	return BIT_ULL(pfn % GROUP_PAGES);
}

static __always_inline unsigned long next_group(unsigned long pfn)
{
	return round_down(pfn, GROUP_PAGES) + GROUP_PAGES;
}

/* The frames from @pfn up to @end, or up to the end of its group. */
static __always_inline u64 bits_of(unsigned long pfn, unsigned long end)
{
	return (end < next_group(pfn) ? bit_of(end) : 0) - bit_of(pfn);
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
	struct group group;

	for (; pfn < end; pfn = next_group(pfn)) {
		open_group(map, pfn, &group);
		group.tracked &= ~bits_of(pfn, end);
		group.starts &= group.tracked;
		close_group(map, pfn, &group);
	}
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
	struct group group;
	bool taken;

	for (at = pfn; at < end; at = next_group(at)) {
		open_group(map, at, &group);
		taken = group.tracked & bits_of(at, end);
		if (likely(!taken)) {
			group.tracked |= bits_of(at, end);
			group.starts |= at == pfn ? bit_of(pfn) : 0;
		}
		if (unlikely(!close_group(map, at, &group) || taken)) {
			memalloc_page_map_clear(map, pfn, at - pfn);
			return taken ? -EEXIST : -ENOMEM;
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
	struct group group;

	open_group(map, pfn, &group);
	group.starts |= bit_of(pfn) & group.tracked;
	close_group(map, pfn, &group);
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
			return round_down(pfn, GROUP_PAGES) + __ffs(tracked);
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

	BUILD_BUG_ON(MAX_ORDER_NR_PAGES < GROUP_PAGES);
	for (;; pfn--) {
		starts = read_group(map, pfn).when & (2 * bit_of(pfn) - 1);
		pfn = round_down(pfn, GROUP_PAGES);
		if (starts)
			return pfn + __fls(starts);
		if (IS_ALIGNED(pfn, MAX_ORDER_NR_PAGES))
			return pfn;
	}
}
