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

static int prepare_tables(struct memalloc_kmem *kmem, u32 kinds,
			  struct memalloc_growth *growth)
{
	size_t sites = memalloc_growth_reserve(SITE_RESERVE_BYTES, 32);
	size_t addresses = memalloc_growth_reserve(ADDRESS_RESERVE_BYTES, 16);

	if ((kinds & MEMALLOC_KMEM_SLAB) &&
	    memalloc_tallies_init(&kmem->slab_sites, sites, growth))
		return -ENOMEM;
	if ((kinds & MEMALLOC_KMEM_ADDRESSES) &&
	    memalloc_tallies_init(&kmem->addresses, addresses, growth))
		return -ENOMEM;
	if (!kmem->page_events)
		kmem->page_events = memalloc_budget_alloc_percpu(
			&memalloc_budget, sizeof(*kmem->page_events));
	return kmem->page_events ? 0 : -ENOMEM;
}

/**
 * memalloc_kmem_prepare() - make the tables, before a filter asks for them
 * @kmem: the ledger's
 * @kinds: what the filter will ask for; may be nothing
 * @growth: the ledger's
 *
 * Context: Process. May sleep. The caller serializes.
 * Return: 0 or -ENOMEM.
 */
int memalloc_kmem_prepare(struct memalloc_kmem *kmem, u32 kinds,
			  struct memalloc_growth *growth)
{
	if (!kinds)
		return 0;
	if (prepare_tables(kmem, kinds, growth))
		return -ENOMEM;
	if (!kmem->kinds)
		kmem->started = jiffies;
	/* Pairs with the acquire in memalloc_kmem_kinds(). */
	smp_store_release(&kmem->kinds, kmem->kinds | kinds);
	return 0;
}

/* Context: Process, once nobody uses them. */
void memalloc_kmem_destroy(struct memalloc_kmem *kmem)
{
	memalloc_tallies_destroy(&kmem->slab_sites);
	memalloc_tallies_destroy(&kmem->addresses);
	memalloc_budget_free_percpu(&memalloc_budget, kmem->page_events,
				    sizeof(*kmem->page_events));
}

/*
 * Each CPU has its own tally of a site, or all CPUs would write to the same busy
 * tally.
 */
static unsigned long site_key(u32 slot, unsigned int cpu)
{
	return (unsigned long)cpu << MEMALLOC_SITE_BITS | slot;
}

static void count_at_site(struct memalloc_kmem *kmem, u32 slot,
			  struct memalloc_tally *change)
{
	change->node.key = site_key(slot, raw_smp_processor_id());
	memalloc_tallies_add(&kmem->slab_sites, change, true);
}

/**
 * memalloc_kmem_site_tally() - add up a counted slab site's tallies
 * @kmem: the ledger's
 * @site: the site
 *
 * Context: Process.
 * Return: The sums, and a call site.
 */
struct memalloc_tally memalloc_kmem_site_tally(struct memalloc_kmem *kmem,
					       const struct memalloc_site *site)
{
	struct memalloc_tally all = {}, part;
	int cpu;

	for_each_possible_cpu(cpu) {
		part = memalloc_tallies_find(&kmem->slab_sites,
					     site_key(site->slot, cpu));
		memalloc_sums_add(&all.sums, &part.sums);
		all.latest = all.latest ?: part.latest;
	}
	/* A tally that began late sees the frees of earlier objects. */
	all.sums.freed_bytes = min(all.sums.freed_bytes, all.sums.bytes);
	return all;
}

/**
 * memalloc_kmem_allocated() - count an allocation that was recorded
 * @kmem: the ledger's
 * @kinds: what the filter asks for
 * @site: its site, which is counted
 * @event: the rest
 *
 * Context: Any, under the guard.
 */
void memalloc_kmem_allocated(struct memalloc_kmem *kmem, u32 kinds,
			     const struct memalloc_site *site,
			     const struct memalloc_kmem_event *event)
{
	struct memalloc_tally change = { .sums.hits = 1,
					 .sums.bytes = event->bytes };
	unsigned long key = event->key;

	kinds &= memalloc_kmem_kinds(kmem);
	if (site->key.allocator == MEMALLOC_PAGE) {
		key = MEMALLOC_KEY_PAGE(key);
		change.variant = site->key.request;
	} else if (kinds & MEMALLOC_KMEM_SLAB) {
		change.latest = event->call_site;
		change.sums.asked_bytes = min(event->asked_bytes, event->bytes);
		change.sums.cross_node_hits = event->node != NUMA_NO_NODE &&
					      event->node != numa_node_id();
		count_at_site(kmem, site->slot, &change);
	}
	change.node.key = key;
	change.latest = site->slot;
	if (kinds & MEMALLOC_KMEM_ADDRESSES)
		memalloc_tallies_add(&kmem->addresses, &change, true);
}

static bool was_counted(const struct memalloc_sites *sites,
			struct memalloc_record record)
{
	return record.what && memalloc_site_is_counted(memalloc_sites_get(
				      sites, memalloc_record_site(record)));
}

/**
 * memalloc_kmem_freed() - count the free of a recorded object
 * @kmem: the ledger's
 * @sites: the ledger's
 * @key: the object
 * @record: what was known of it
 *
 * Context: Any, under the guard.
 */
void memalloc_kmem_freed(struct memalloc_kmem *kmem,
			 const struct memalloc_sites *sites, unsigned long key,
			 struct memalloc_record record)
{
	u32 kinds = memalloc_kmem_kinds(kmem);
	struct memalloc_tally change = {
		.sums.freed_bytes = memalloc_record_size(record),
		.sums.cross_cpu_frees = memalloc_record_cpu(record) !=
					(u16)raw_smp_processor_id(),
	};

	if (!(kinds & MEMALLOC_KMEM_SLAB) || !was_counted(sites, record))
		return;
	count_at_site(kmem, memalloc_record_site(record), &change);
	change.node.key = key;
	if (kinds & MEMALLOC_KMEM_ADDRESSES)
		memalloc_tallies_add(&kmem->addresses, &change, false);
}

static void count_volume(struct memalloc_volume __percpu *volume, size_t bytes)
{
	this_cpu_inc(volume->count);
	this_cpu_add(volume->bytes, bytes);
}

/**
 * memalloc_kmem_pages_freed() - count the free of any block of pages
 * @kmem: the ledger's
 * @sites: the ledger's
 * @bytes: the block's size
 * @record: the part of it that was recorded, or zeroes
 *
 * Context: Any, under the guard.
 */
void memalloc_kmem_pages_freed(struct memalloc_kmem *kmem,
			       const struct memalloc_sites *sites, size_t bytes,
			       struct memalloc_record record)
{
	if (!(memalloc_kmem_kinds(kmem) & MEMALLOC_KMEM_PAGE))
		return;
	count_volume(&kmem->page_events->frees, bytes);
	if (was_counted(sites, record))
		this_cpu_inc(kmem->page_events->matched_frees);
}

/**
 * memalloc_kmem_pages_failed() - count a request that got nothing
 * @kmem: the ledger's
 * @bytes: what it asked for
 *
 * Context: Any.
 */
void memalloc_kmem_pages_failed(struct memalloc_kmem *kmem, size_t bytes)
{
	if (memalloc_kmem_kinds(kmem) & MEMALLOC_KMEM_PAGE)
		count_volume(&kmem->page_events->failures, bytes);
}
