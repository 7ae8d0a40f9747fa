/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_REPORTS_KMEM_SUMMARY_H
#define MEMALLOC_REPORTS_KMEM_SUMMARY_H

#include "reports/gaps.h"

#define MEMALLOC_ORDERS (const_ilog2(MAX_ORDER_NR_PAGES) + 1)

enum memalloc_page_total {
	MEMALLOC_PAGE_REQUESTS,
	MEMALLOC_PAGE_FREES,
	MEMALLOC_PAGE_ALLOCATED_AND_FREED,
	MEMALLOC_PAGE_ALLOCATED_ONLY,
	MEMALLOC_PAGE_FREED_ONLY,
	MEMALLOC_PAGE_FAILURES,
	MEMALLOC_PAGE_TOTALS
};

/**
 * struct memalloc_summary - the totals of the statistics at one time
 * @status: the state, with the losses and the ledger that they came from
 * @kinds: the MEMALLOC_KMEM_* that are really being counted
 * @view: the sites that are summed
 * @elapsed_ms: since counting began
 * @slab: all slab sites together
 * @pages: the lines of the page summary
 * @orders: page allocations by order and migrate type
 * @lost_caller_rows: events that found no room for a tally of their caller
 * @lost_address_rows: events that found no room for a tally of their address
 */
struct memalloc_summary {
	struct memalloc_status status;
	u32 kinds;
	struct memalloc_view view;
	u64 elapsed_ms;
	struct memalloc_sums slab;
	struct memalloc_volume pages[MEMALLOC_PAGE_TOTALS];
	u64 orders[MEMALLOC_ORDERS][MIGRATE_TYPES];
	u64 lost_caller_rows;
	u64 lost_address_rows;
};

void memalloc_summary_take(struct memalloc_summary *summary);
void memalloc_summary_put(struct memalloc_summary *summary);
const char *memalloc_summary_migrate_name(unsigned int migrate_type);

#endif /* MEMALLOC_REPORTS_KMEM_SUMMARY_H */
