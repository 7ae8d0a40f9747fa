/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_SITES_H
#define MEMALLOC_HEAP_SITES_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/xarray.h>
#include <memalloc/abi.h>
#include <memalloc/heap.h>

#include "base/budget.h"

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
	atomic64_t bytes;
	atomic64_t objects;
	atomic64_t allocs;
	atomic64_t alloc_bytes;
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
};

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
