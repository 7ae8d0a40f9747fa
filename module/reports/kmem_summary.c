// SPDX-License-Identifier: GPL-2.0
/* Adds the statistics of every counted site up. */
#include "reports/kmem_summary.h"

/* The kernel's own list is not exported. */
const char *memalloc_summary_migrate_name(unsigned int migrate_type)
{
	static const char *const names[MIGRATE_TYPES] = {
		[MIGRATE_UNMOVABLE] = "Unmovable",
		[MIGRATE_MOVABLE] = "Movable",
		[MIGRATE_RECLAIMABLE] = "Reclaimable",
		[MIGRATE_HIGHATOMIC] = "HighAtomic",
#ifdef CONFIG_CMA
		[MIGRATE_CMA] = "CMA",
#endif
#ifdef CONFIG_MEMORY_ISOLATION
		[MIGRATE_ISOLATE] = "Isolate",
#endif
	};

	return names[migrate_type] ?: "Other";
}

static void add_volume(struct memalloc_volume *to, u64 count, u64 bytes)
{
	to->count += count;
	to->bytes += bytes;
}

static void add_page_site(struct memalloc_summary *summary,
			  struct memalloc_site *site)
{
	struct memalloc_totals totals = memalloc_counters_read(site);
	u32 order = min_t(u32, memalloc_site_order(site), MEMALLOC_ORDERS - 1);

	add_volume(&summary->pages[MEMALLOC_PAGE_REQUESTS], totals.allocs,
		   totals.alloc_bytes);
	/* A free can reach a site before its allocation has. */
	add_volume(&summary->pages[MEMALLOC_PAGE_ALLOCATED_ONLY],
		   max_t(s64, totals.objects, 0), max_t(s64, totals.bytes, 0));
	summary->orders[order][memalloc_site_migrate_type(site)] +=
		totals.allocs;
}

static void add_sites(struct memalloc_summary *summary)
{
	struct memalloc_ledger *ledger = summary->status.ledger;
	struct memalloc_site *site;
	struct memalloc_tally tally;
	u32 slot;

	memalloc_for_each_site(site, &ledger->sites, slot,
			       summary->view.end_id) {
		cond_resched();
		if (!memalloc_site_is_counted(site))
			continue;
		if (site->key.allocator == MEMALLOC_PAGE) {
			add_page_site(summary, site);
			continue;
		}
		tally = memalloc_kmem_site_tally(&ledger->kmem, site);
		memalloc_sums_add(&summary->slab, &tally.sums);
	}
}

static void add_shared(struct memalloc_volume *to,
		       const struct memalloc_volume *shared)
{
	add_volume(to, READ_ONCE(shared->count), READ_ONCE(shared->bytes));
}

/*
 * Frees go on while the counters are read. So that the figures still add up, the bytes
 * that were allocated and freed are worked out from the sites, which were read first.
 */
static void add_page_events(struct memalloc_volume *pages,
			    struct memalloc_page_events __percpu *events)
{
	struct memalloc_volume *both =
		&pages[MEMALLOC_PAGE_ALLOCATED_AND_FREED];
	struct memalloc_volume *held = &pages[MEMALLOC_PAGE_ALLOCATED_ONLY];
	struct memalloc_volume *requests = &pages[MEMALLOC_PAGE_REQUESTS];
	struct memalloc_volume *failures = &pages[MEMALLOC_PAGE_FAILURES];
	struct memalloc_volume *frees = &pages[MEMALLOC_PAGE_FREES];
	int cpu;

	for_each_possible_cpu(cpu) {
		both->count +=
			READ_ONCE(per_cpu_ptr(events, cpu)->matched_frees);
		add_shared(frees, &per_cpu_ptr(events, cpu)->frees);
		add_shared(failures, &per_cpu_ptr(events, cpu)->failures);
	}
	both->bytes = requests->bytes - min(held->bytes, requests->bytes);
	frees->count = max(frees->count, both->count);
	frees->bytes = max(frees->bytes, both->bytes);
	add_volume(&pages[MEMALLOC_PAGE_FREED_ONLY], frees->count - both->count,
		   frees->bytes - both->bytes);
	add_volume(requests, failures->count, failures->bytes);
}

/* Statistics exist only for allocators that are being tracked, without sampling. */
static u32 counted_kinds(const struct memalloc_status *status)
{
	const struct memalloc_settings *settings = status->settings;
	u32 allocators = settings->allocators & status->coverage.working;
	u32 kinds = settings->filter.statistics;

	if (!status->ledger || settings->filter.sample_bytes)
		return 0;
	if (!(allocators & BIT(MEMALLOC_SLAB)))
		kinds &= ~MEMALLOC_KMEM_SLAB;
	if (!(allocators & BIT(MEMALLOC_PAGE)))
		kinds &= ~MEMALLOC_KMEM_PAGE;
	return kinds;
}

/**
 * memalloc_summary_take() - sum the statistics of the tracking under way
 * @summary: zeroed; to be put
 *
 * Context: Process. May sleep.
 */
void memalloc_summary_take(struct memalloc_summary *summary)
{
	struct memalloc_ledger *ledger;
	struct memalloc_kmem *kmem;

	memalloc_control_status(&summary->status);
	summary->kinds = counted_kinds(&summary->status);
	if (!summary->kinds)
		return;
	ledger = summary->status.ledger;
	kmem = &ledger->kmem;
	summary->elapsed_ms = jiffies64_to_msecs(jiffies - kmem->started);

	memalloc_counters_flush(&ledger->counters);
	memalloc_view_open(&summary->view, &ledger->views, &ledger->sites);
	add_sites(summary);
	add_page_events(summary->pages, kmem->page_events);
	memalloc_gaps_take(&summary->status);
	summary->lost_caller_rows = memalloc_tallies_dropped(&kmem->slab_sites);
	summary->lost_address_rows = memalloc_tallies_dropped(&kmem->addresses);
}

/* Context: Process. May sleep. */
void memalloc_summary_put(struct memalloc_summary *summary)
{
	memalloc_view_close(&summary->view);
	memalloc_control_status_put(&summary->status);
}
