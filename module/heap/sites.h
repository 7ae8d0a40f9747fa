/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_SITES_H
#define MEMALLOC_HEAP_SITES_H

#include <linux/mutex.h>
#include <linux/xarray.h>
#include <memalloc/abi.h>
#include <memalloc/heap.h>

#include "base/budget.h"
#include "heap/tally.h"

/* A stack as it was just unwound. */
struct heap_trace {
	u16 depth;
	bool truncated;
	u64 frames[MEMALLOC_HEAP_DEPTH];
};

struct heap_stack {
	struct heap_stack *next_in_bucket;
	struct heap_site *sites;
	u32 id;
	u32 hash;
	u16 depth;
	bool truncated;
	u64 frames[];
};

struct heap_site {
	struct heap_site *next_of_stack;
	struct heap_stack *stack;
	u32 id;
	u16 allocator;
	u16 size_class;
	struct heap_counts counts;
};

/**
 * struct heap_sites - a session's stacks and sites, which only ever grow
 * @lock: guards additions to everything here; lookups take no lock
 * @buckets: stacks by hash
 * @stacks: stacks by id
 * @sites: sites by id
 * @stack_count: ids given out
 * @site_count: ids given out
 * @unknown: stack 0, which has every site from the start
 * @budget: the session's
 * @tally: the sum of the sites
 */
struct heap_sites {
	struct mutex lock; /* guards additions */
	struct heap_stack **buckets;
	struct xarray stacks;
	struct xarray sites;
	u32 stack_count;
	u32 site_count;
	struct heap_stack *unknown;
	struct memalloc_budget *budget;
	struct heap_tally tally;
};

/* How many blocks one of this site and size stands for. Mappings are all recorded. */
static inline u32 heap_sites_weight(const struct heap_sites *sites,
				    const struct heap_site *site, u64 size)
{
	if (site->allocator == MEMALLOC_HEAP_MAPPINGS)
		return 1;
	return memalloc_heap_weight(sites->tally.sample_bytes, size);
}

int memalloc_heap_sites_init(struct heap_sites *sites,
			     struct memalloc_budget *budget);
void memalloc_heap_sites_destroy(struct heap_sites *sites);
struct heap_stack *memalloc_heap_sites_stack(struct heap_sites *sites,
					     const struct heap_trace *trace);
struct heap_site *memalloc_heap_sites_get(struct heap_sites *sites,
					  struct heap_stack *stack,
					  unsigned int allocator, u64 size);
struct heap_stack *memalloc_heap_sites_stack_by_id(struct heap_sites *sites,
						   u32 id);
u32 memalloc_heap_sites_count(struct heap_sites *sites);

#endif /* MEMALLOC_HEAP_SITES_H */
