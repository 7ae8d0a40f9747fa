// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the frees of memory that is older than the tracking, by cache and by the
 * stack that frees. Without them, a pool whose objects outlive the watch would
 * look just like a leak.
 */
#include "compat/pages.h"
#include "slab/caches.h"
#include "tracker/old_frees.h"
#include "tracker/tracker.h"

/* @size is 0 if it cannot be known without a record. */
static void count(struct memalloc_ledger *ledger,
		  enum memalloc_allocator allocator,
		  const struct kmem_cache *cache, size_t size,
		  const struct memalloc_call *call)
{
	const struct memalloc_origin origin = memalloc_origin_of(call);
	struct memalloc_filter *filter =
		rcu_dereference_sched(memalloc_tracker.filter);
	struct memalloc_site_key key = {
		.cache = cache ? memalloc_cache_token(cache) : 0,
		.allocator = allocator,
		.flags = MEMALLOC_SITE_OLD_FREES,
		.weight = 1,
	};
	struct memalloc_site_facts facts = {};
	struct memalloc_site *site;

	if ((filter->min_size || filter->max_size) &&
	    !(size && memalloc_filter_wants_size(filter, size)))
		return;
	if (filter->caches[0] &&
	    !(cache && memalloc_filter_wants_cache(filter, cache)))
		return;
	key.stack = memalloc_unwind(&ledger->unwinder, &origin);
	if (key.stack == ledger->stacks.own)
		return;

	site = memalloc_sites_find(&ledger->sites, &key);
	if (!site && allocator == MEMALLOC_SLAB)
		facts.cache = memalloc_labels_intern(
			&ledger->labels, memalloc_cache_name(cache));
	if (!site)
		site = memalloc_sites_intern(&ledger->sites, &key, &facts);
	if (site)
		memalloc_counters_allocate(&ledger->counters, site->slot, size);
	else
		memalloc_lose(ledger->losses, MEMALLOC_LOST_OWNERS, 0);
}

/**
 * memalloc_old_object_freed() - count a free that found no record
 * @ledger: the tables
 * @key: a slab, vmalloc or percpu object that is about to be freed; it may be
 *	invalid
 * @call: the hooked call that frees it, or NULL under a tracepoint
 *
 * Context: Any, under the guard.
 */
void memalloc_old_object_freed(struct memalloc_ledger *ledger,
			       unsigned long key,
			       const struct memalloc_call *call)
{
	const void *object = (void *)key;
	const struct kmem_cache *cache;

	if (key == MEMALLOC_KEY_PERCPU(key)) {
		count(ledger, MEMALLOC_PERCPU, NULL, 0, call);
	} else if (is_vmalloc_addr(object)) {
		count(ledger, MEMALLOC_VMALLOC, NULL, 0, call);
	} else if (virt_addr_valid(object)) {
		cache = memalloc_cache_of(object);
		count(ledger, MEMALLOC_SLAB, cache,
		      cache ? memalloc_cache_slot_size(cache) : 0, call);
	}
}

/**
 * memalloc_old_pages_freed() - the same for pages, unless they were a user's
 * @ledger: the tables
 * @pfn: the first page, whose flags are not yet cleared
 * @size: the bytes of all of them
 *
 * Context: The free's tracepoint, under the guard.
 */
void memalloc_old_pages_freed(struct memalloc_ledger *ledger, unsigned long pfn,
			      size_t size)
{
	/* Only page cache and anonymous pages ever have PG_uptodate. */
	if (!compat_page_flag(pfn_to_page(pfn), PG_uptodate))
		count(ledger, MEMALLOC_PAGE, NULL, size, NULL);
}
