/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Statistics of the slab and page allocators.
 */
#ifndef MODEL_KMEM_H
#define MODEL_KMEM_H

#include "model/profile.h"

#define KMEM_ORDERS 20

/* Where allocations were made and, for pages, what they asked for. */
struct kmem_site {
	/* "foo_submit+0x34 [foo]" */
	char *caller;
	/* 0 if the kernel hides it, or the recording left it out. */
	uint64_t ip;
	uint32_t order;
	uint32_t migrate_type;
	uint64_t gfp;
	char *gfp_names;
};

struct kmem_row {
	/* An index into the sites. For an address, its latest allocation's. */
	uint32_t site;
	/* An object's address or a page frame number; 0 in a caller's row. */
	uint64_t address;
	uint64_t bytes;
	uint64_t hits;
	/* These two are for slab only. */
	uint64_t asked_bytes;
	uint64_t cross_cpu_frees;
};

struct kmem_table {
	struct kmem_row *rows;
	size_t count;
};

struct kmem_slab {
	bool tracked;
	uint64_t allocations;
	uint64_t asked_bytes;
	uint64_t given_bytes;
	uint64_t freed_bytes;
	uint64_t cross_cpu_frees;
	uint64_t cross_node_allocations;
	struct kmem_table callers;
	struct kmem_table addresses;
};

struct kmem_amount {
	uint64_t count;
	uint64_t bytes;
};

enum kmem_page_total {
	KMEM_REQUESTS,
	KMEM_FREES,
	KMEM_ALLOCATED_AND_FREED,
	KMEM_ALLOCATED_ONLY,
	KMEM_FREED_ONLY,
	KMEM_FAILURES,
	KMEM_PAGE_TOTALS,
};

struct kmem_page_tables {
	struct kmem_table callers;
	struct kmem_table frames;
};

struct kmem_pages {
	bool tracked;
	struct kmem_amount totals[KMEM_PAGE_TOTALS];
	/* Everything that was allocated, and what is still held. */
	struct kmem_page_tables ever;
	struct kmem_page_tables live;
	/* By the kernel's own number for each. */
	char **migrate_types;
	size_t migrate_type_count;
};

struct kmem {
	uint64_t elapsed_ms;
	bool has_addresses;
	struct kmem_site *sites;
	size_t site_count;
	struct kmem_slab slab;
	struct kmem_pages pages;
	/* Holds only the losses and the blind spots. */
	struct profile *profile;
};

enum kmem_key {
	KMEM_BY_PTR,
	KMEM_BY_CALLSITE,
	KMEM_BY_BYTES,
	KMEM_BY_HIT,
	KMEM_BY_PINGPONG,
	KMEM_BY_FRAG,
	KMEM_BY_PAGE,
	KMEM_BY_ORDER,
	KMEM_BY_MIGTYPE,
	KMEM_BY_GFP,
	KMEM_KEYS,
};

struct kmem_order {
	enum kmem_key keys[KMEM_KEYS];
	size_t count;
};

/* What the summaries and the module call each total: "allocated_only". */
extern const char *const kmem_page_total_names[KMEM_PAGE_TOTALS];

/* The share of the bytes given that was not asked for, in percent. */
double kmem_fragmentation(uint64_t asked_bytes, uint64_t given_bytes);

/* The hits of one order and migrate type in a table of callers. */
uint64_t kmem_hits_of(const struct kmem *kmem, const struct kmem_table *callers,
		      uint32_t order, uint32_t migrate_type);

/* Leave one row for each caller, and for pages each order, type and flags. */
void kmem_merge_callers(struct kmem *kmem);

/* Read a comma list of keys. Logs why not, and returns -1. */
int kmem_order_parse(const char *text, struct kmem_order *order);

/* Refuse a key that means nothing to the allocators that are shown. */
int kmem_order_check(const struct kmem_order *order, bool slab, bool pages);

/* Largest first: by the keys that apply to a table, then by its default. */
void kmem_sort(struct kmem *kmem, const struct kmem_order *order);

void kmem_clear(struct kmem *kmem);

#endif /* MODEL_KMEM_H */
