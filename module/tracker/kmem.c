// SPDX-License-Identifier: GPL-2.0
/* Counts the tracker's slab and page events, while statistics are on. */
#include <linux/sizes.h>
#include <linux/topology.h>

#include "base/budget.h"
#include "tables/growth.h"
#include "tables/objects.h"
#include "tracker/kmem.h"

#define SITE_RESERVE_BYTES SZ_512K
#define ADDRESS_RESERVE_BYTES SZ_4M

static int prepare_tables(struct memalloc_statistics *statistics, u32 kinds,
			  struct memalloc_growth *growth)
{
	size_t sites = memalloc_growth_reserve(SITE_RESERVE_BYTES, 32);
	size_t addresses = memalloc_growth_reserve(ADDRESS_RESERVE_BYTES, 16);

	if ((kinds & MEMALLOC_STATISTICS_SLAB) &&
	    memalloc_tallies_init(&statistics->slab_sites, sites, growth))
		return -ENOMEM;
	if ((kinds & MEMALLOC_STATISTICS_ADDRESSES) &&
	    memalloc_tallies_init(&statistics->addresses, addresses, growth))
		return -ENOMEM;
	if (!statistics->page_events)
		statistics->page_events = memalloc_memory_alloc_percpu(
			sizeof(*statistics->page_events));
	return statistics->page_events ? 0 : -ENOMEM;
}

/**
 * memalloc_statistics_prepare() - make the tables, before a filter asks for them
 * @statistics: the ledger's
 * @kinds: what the filter will ask for; may be nothing
 * @growth: the ledger's
 *
 * Context: Process. May sleep. The caller serializes.
 * Return: 0 or -ENOMEM.
 */
int memalloc_statistics_prepare(struct memalloc_statistics *statistics,
				u32 kinds, struct memalloc_growth *growth)
{
	if (!kinds)
		return 0;
	if (prepare_tables(statistics, kinds, growth))
		return -ENOMEM;
	if (!statistics->kinds)
		statistics->started = jiffies;
	/* Pairs with the acquire in memalloc_statistics_kinds(). */
	smp_store_release(&statistics->kinds, statistics->kinds | kinds);
	return 0;
}

/* Context: Process, once nobody uses them. */
void memalloc_statistics_destroy(struct memalloc_statistics *statistics)
{
	memalloc_tallies_destroy(&statistics->slab_sites);
	memalloc_tallies_destroy(&statistics->addresses);
	memalloc_memory_free_percpu(statistics->page_events,
				    sizeof(*statistics->page_events));
}

/* Context: The growth worker. Returns false if memory was refused. */
bool memalloc_statistics_refill(struct memalloc_statistics *statistics)
{
	return memalloc_tallies_refill(&statistics->slab_sites) &&
	       memalloc_tallies_refill(&statistics->addresses);
}

/* Context: The growth worker. */
void memalloc_statistics_rehash(struct memalloc_statistics *statistics)
{
	memalloc_tallies_rehash(&statistics->slab_sites);
	memalloc_tallies_rehash(&statistics->addresses);
}

/**
 * memalloc_statistics_allocated() - count an allocation that was recorded
 * @statistics: the ledger's
 * @kinds: what the filter asks for
 * @site: its site, which is counted
 * @event: the rest
 *
 * Context: Any, under the guard.
 */
void memalloc_statistics_allocated(struct memalloc_statistics *statistics,
				   u32 kinds, const struct memalloc_site *site,
				   const struct memalloc_statistics_event *event)
{
	struct memalloc_sums sums = { .hits = 1, .bytes = event->bytes };
	unsigned long key = event->key, variant = 0;

	kinds &= memalloc_statistics_kinds(statistics);
	if (site->key.allocator == MEMALLOC_PAGE) {
		key = MEMALLOC_KEY_PAGE(key);
		variant = site->key.request;
	} else if (kinds & MEMALLOC_STATISTICS_SLAB) {
		sums.asked_bytes = min(event->asked_bytes, event->bytes);
		sums.cross_node_hits = event->node != NUMA_NO_NODE &&
				       event->node != numa_node_id();
		memalloc_tallies_add(&statistics->slab_sites, site->id, 0,
				     event->call_site, &sums);
	}
	if (kinds & MEMALLOC_STATISTICS_ADDRESSES)
		memalloc_tallies_add(&statistics->addresses, key, variant,
				     site->id, &sums);
}

static bool was_counted(const struct memalloc_sites *sites,
			struct memalloc_record record)
{
	return record.what && memalloc_site_is_counted(memalloc_sites_get(
				      sites, memalloc_record_site(record)));
}

/**
 * memalloc_statistics_freed() - count the free of a recorded object
 * @statistics: the ledger's
 * @sites: the ledger's
 * @key: the object
 * @record: what was known of it
 *
 * Context: Any, under the guard.
 */
void memalloc_statistics_freed(struct memalloc_statistics *statistics,
			       const struct memalloc_sites *sites,
			       unsigned long key, struct memalloc_record record)
{
	u32 kinds = memalloc_statistics_kinds(statistics);
	const struct memalloc_sums sums = {
		.freed_bytes = memalloc_record_size(record),
		.cross_cpu_frees = memalloc_record_cpu(record) !=
				   (u16)raw_smp_processor_id(),
	};

	if (!(kinds & MEMALLOC_STATISTICS_SLAB) || !was_counted(sites, record))
		return;
	memalloc_tallies_add(&statistics->slab_sites,
			     memalloc_record_site(record), 0, 0, &sums);
	if (kinds & MEMALLOC_STATISTICS_ADDRESSES)
		memalloc_tallies_add(&statistics->addresses, key, 0, 0, &sums);
}

static void count_volume(struct memalloc_volume __percpu *volume, size_t bytes)
{
	this_cpu_inc(volume->count);
	this_cpu_add(volume->bytes, bytes);
}

/**
 * memalloc_statistics_pages_freed() - count the free of any block of pages
 * @statistics: the ledger's
 * @sites: the ledger's
 * @bytes: the block's size
 * @record: the part of it that was recorded, or zeroes
 *
 * Context: Any, under the guard.
 */
void memalloc_statistics_pages_freed(struct memalloc_statistics *statistics,
				     const struct memalloc_sites *sites,
				     size_t bytes,
				     struct memalloc_record record)
{
	if (!(memalloc_statistics_kinds(statistics) & MEMALLOC_STATISTICS_PAGE))
		return;
	count_volume(&statistics->page_events->frees, bytes);
	if (was_counted(sites, record))
		count_volume(&statistics->page_events->matched_frees,
			     memalloc_record_size(record));
}

/**
 * memalloc_statistics_pages_failed() - count a request that got nothing
 * @statistics: the ledger's
 * @bytes: what it asked for
 *
 * Context: Any.
 */
void memalloc_statistics_pages_failed(struct memalloc_statistics *statistics,
				      size_t bytes)
{
	if (memalloc_statistics_kinds(statistics) & MEMALLOC_STATISTICS_PAGE)
		count_volume(&statistics->page_events->failures, bytes);
}
