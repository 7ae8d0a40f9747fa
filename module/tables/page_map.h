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
#define MEMALLOC_GROUP_PAGES BIT(MEMALLOC_GROUP_ORDER)

int memalloc_page_map_claim(struct memalloc_objects *map, unsigned long pfn,
			    unsigned long count);
void memalloc_page_map_clear(struct memalloc_objects *map, unsigned long pfn,
			     unsigned long count);
void memalloc_page_map_split(struct memalloc_objects *map, unsigned long pfn);
unsigned long memalloc_page_map_next(struct memalloc_objects *map,
				     unsigned long pfn, unsigned long end);
unsigned long memalloc_page_map_start_of(struct memalloc_objects *map,
					 unsigned long pfn);

static __always_inline u64 memalloc_page_map_bit(unsigned long pfn)
{
	return BIT_ULL(pfn % MEMALLOC_GROUP_PAGES);
}

static __always_inline bool memalloc_page_map_has(struct memalloc_objects *map,
						  unsigned long pfn)
{
	return memalloc_objects_find(map, pfn >> MEMALLOC_GROUP_ORDER).what &
	       memalloc_page_map_bit(pfn);
}

/*
 * Marks @bits of @pfn's group as tracked, and @starts too. Returns as
 * memalloc_page_map_claim().
 */
static __always_inline int memalloc_page_map_mark(struct memalloc_objects *map,
						  unsigned long pfn, u64 bits,
						  u64 starts)
{
	unsigned long key = MEMALLOC_HIDE_KEY(pfn >> MEMALLOC_GROUP_ORDER);
	struct memalloc_chain chain = memalloc_hash_lock(&map->hash, key);
	struct memalloc_node *before;
	struct memalloc_object *group =
		memalloc_objects_search(&chain, key, &before);
	int err = 0;

	if (!group) {
		group = memalloc_pool_get(&map->pool);
		if (likely(group))
			memalloc_hash_link(&chain, &group->node, key);
		else
			err = -ENOMEM;
	} else if (unlikely(group->record.what & bits)) {
		err = -EEXIST;
	} else {
		bits |= group->record.what;
		starts |= group->record.when;
	}
	if (likely(!err)) {
		WRITE_ONCE(group->record.what, bits);
		group->record.when = starts;
	}
	memalloc_hash_unlock(&chain);
	return err;
}

/* Marks @bits of @pfn's group as untracked. */
static __always_inline void
memalloc_page_map_unmark(struct memalloc_objects *map, unsigned long pfn,
			 u64 bits)
{
	unsigned long key = MEMALLOC_HIDE_KEY(pfn >> MEMALLOC_GROUP_ORDER);
	struct memalloc_chain chain = memalloc_hash_lock(&map->hash, key);
	struct memalloc_node *before;
	struct memalloc_object *group =
		memalloc_objects_search(&chain, key, &before);

	if (group && (group->record.what & ~bits)) {
		WRITE_ONCE(group->record.what, group->record.what & ~bits);
		group->record.when &= ~bits;
	} else if (group) {
		memalloc_hash_unlink(&chain, &group->node, before);
		memalloc_pool_put(&map->pool, group);
	}
	memalloc_hash_unlock(&chain);
}

/* With preemption off: false only if no page of an aligned block is tracked. */
static __always_inline bool
memalloc_page_map_may_hold(struct memalloc_objects *map, unsigned long pfn,
			   unsigned int order)
{
	return order > MEMALLOC_GROUP_ORDER ||
	       memalloc_objects_may_hold(map, pfn >> MEMALLOC_GROUP_ORDER);
}

#endif /* MEMALLOC_TABLES_PAGE_MAP_H */
