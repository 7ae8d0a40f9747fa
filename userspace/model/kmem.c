// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merges and sorts the rows of allocator statistics.
 */
#include <string.h>

#include "base/alloc.h"
#include "model/kmem.h"

enum {
	FOR_SLAB = 1,
	FOR_PAGES = 2
};

static const struct {
	const char *name;
	int tables;
} keys[KMEM_KEYS] = {
	[KMEM_BY_PTR] = { "ptr", FOR_SLAB },
	[KMEM_BY_CALLSITE] = { "callsite", FOR_SLAB | FOR_PAGES },
	[KMEM_BY_BYTES] = { "bytes", FOR_SLAB | FOR_PAGES },
	[KMEM_BY_HIT] = { "hit", FOR_SLAB | FOR_PAGES },
	[KMEM_BY_PINGPONG] = { "pingpong", FOR_SLAB },
	[KMEM_BY_FRAG] = { "frag", FOR_SLAB },
	[KMEM_BY_PAGE] = { "page", FOR_PAGES },
	[KMEM_BY_ORDER] = { "order", FOR_PAGES },
	[KMEM_BY_MIGTYPE] = { "migtype", FOR_PAGES },
	[KMEM_BY_GFP] = { "gfp", FOR_PAGES },
};

/* perf's defaults, and then enough to make the order total. */
static const struct kmem_order slab_default = {
	{ KMEM_BY_FRAG, KMEM_BY_HIT, KMEM_BY_BYTES, KMEM_BY_PTR,
	  KMEM_BY_CALLSITE },
	5,
};

static const struct kmem_order page_default = {
	{ KMEM_BY_BYTES, KMEM_BY_HIT, KMEM_BY_PAGE, KMEM_BY_CALLSITE,
	  KMEM_BY_ORDER, KMEM_BY_MIGTYPE, KMEM_BY_GFP },
	7,
};

static const struct kmem_order identity = {
	{ KMEM_BY_CALLSITE, KMEM_BY_ORDER, KMEM_BY_MIGTYPE, KMEM_BY_GFP },
	4,
};

const char *const kmem_page_total_names[KMEM_PAGE_TOTALS] = {
	[KMEM_REQUESTS] = "allocation_requests",
	[KMEM_FREES] = "free_requests",
	[KMEM_ALLOCATED_AND_FREED] = "allocated_and_freed",
	[KMEM_ALLOCATED_ONLY] = "allocated_only",
	[KMEM_FREED_ONLY] = "freed_only",
	[KMEM_FAILURES] = "failures",
};

struct sorting {
	const struct kmem_site *sites;
	int table;
	const struct kmem_order *first;
	const struct kmem_order *then;
};

double kmem_fragmentation(uint64_t asked_bytes, uint64_t given_bytes)
{
	if (asked_bytes >= given_bytes)
		return 0;
	return 100 * (double)(given_bytes - asked_bytes) / (double)given_bytes;
}

uint64_t kmem_hits_of(const struct kmem *kmem, const struct kmem_table *callers,
		      uint32_t order, uint32_t migrate_type)
{
	uint64_t hits = 0;

	for (size_t i = 0; i < callers->count; i++) {
		const struct kmem_row *row = &callers->rows[i];
		const struct kmem_site *site = &kmem->sites[row->site];

		if (site->order == order && site->migrate_type == migrate_type)
			hits += row->hits;
	}
	return hits;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_fragmentation(const struct kmem_row *a,
				 const struct kmem_row *b)
{
	double x = kmem_fragmentation(a->asked_bytes, a->bytes);
	double y = kmem_fragmentation(b->asked_bytes, b->bytes);

	return (x > y) - (x < y);
}

static int compare_by(enum kmem_key key, const struct kmem_site *sites,
		      const struct kmem_row *a, const struct kmem_row *b)
{
	const struct kmem_site *x = &sites[a->site], *y = &sites[b->site];

	switch (key) {
	case KMEM_BY_CALLSITE:
		return compare(x->ip, y->ip) ?: strcmp(y->caller, x->caller);
	case KMEM_BY_BYTES:
		return compare(a->bytes, b->bytes);
	case KMEM_BY_HIT:
		return compare(a->hits, b->hits);
	case KMEM_BY_PINGPONG:
		return compare(a->cross_cpu_frees, b->cross_cpu_frees);
	case KMEM_BY_FRAG:
		return compare_fragmentation(a, b);
	case KMEM_BY_ORDER:
		return compare(x->order, y->order);
	case KMEM_BY_MIGTYPE:
		return compare(x->migrate_type, y->migrate_type);
	case KMEM_BY_GFP:
		return compare(x->gfp, y->gfp);
	default:
		return compare(a->address, b->address);
	}
}

static int compare_in(const struct kmem_order *order,
		      const struct sorting *sorting, const struct kmem_row *a,
		      const struct kmem_row *b)
{
	int result = 0;

	for (size_t i = 0; !result && i < order->count; i++) {
		if (keys[order->keys[i]].tables & sorting->table)
			result = compare_by(order->keys[i], sorting->sites, b,
					    a);
	}
	return result;
}

static int compare_rows(const void *a, const void *b, void *data)
{
	const struct sorting *sorting = data;

	return compare_in(sorting->first, sorting, a, b) ?:
		       compare_in(sorting->then, sorting, a, b);
}

static void sort_table(struct kmem_table *table, struct sorting *sorting)
{
	if (table->rows)
		qsort_r(table->rows, table->count, sizeof(*table->rows),
			compare_rows, sorting);
}

static void merge_table(const struct kmem *kmem, struct kmem_table *table)
{
	struct sorting sorting = { kmem->sites, FOR_SLAB | FOR_PAGES, &identity,
				   &identity };
	struct kmem_row *kept = NULL;
	size_t count = 0;

	sort_table(table, &sorting);
	for (size_t i = 0; i < table->count; i++) {
		const struct kmem_row *row = &table->rows[i];

		if (!kept || compare_in(&identity, &sorting, kept, row)) {
			kept = &table->rows[count++];
			*kept = *row;
			continue;
		}
		kept->bytes += row->bytes;
		kept->hits += row->hits;
		kept->asked_bytes += row->asked_bytes;
		kept->cross_cpu_frees += row->cross_cpu_frees;
	}
	table->count = count;
}

void kmem_merge_callers(struct kmem *kmem)
{
	merge_table(kmem, &kmem->slab.callers);
	merge_table(kmem, &kmem->pages.ever.callers);
	merge_table(kmem, &kmem->pages.live.callers);
}

void kmem_sort(struct kmem *kmem, const struct kmem_order *order)
{
	struct sorting slab = { kmem->sites, FOR_SLAB, order, &slab_default };
	struct sorting pages = { kmem->sites, FOR_PAGES, order, &page_default };

	sort_table(&kmem->slab.callers, &slab);
	sort_table(&kmem->slab.addresses, &slab);
	sort_table(&kmem->pages.ever.callers, &pages);
	sort_table(&kmem->pages.ever.frames, &pages);
	sort_table(&kmem->pages.live.callers, &pages);
	sort_table(&kmem->pages.live.frames, &pages);
}

static int add_key(struct kmem_order *order, const char *name, size_t length)
{
	enum kmem_key key = 0;

	while (key < KMEM_KEYS && (strlen(keys[key].name) != length ||
				   strncmp(keys[key].name, name, length) != 0))
		key++;
	if (key == KMEM_KEYS)
		return log_error(
			"'%.*s' is not a sort key; choose from ptr, callsite, bytes, hit, pingpong, frag, page, order, migtype and gfp",
			(int)length, name);
	for (size_t i = 0; i < order->count; i++) {
		if (order->keys[i] == key)
			return 0;
	}
	order->keys[order->count++] = key;
	return 0;
}

int kmem_order_parse(const char *text, struct kmem_order *order)
{
	do {
		size_t length = strcspn(text, ",");

		if (add_key(order, text, length))
			return -1;
		text += length;
	} while (*text++);
	return 0;
}

int kmem_order_check(const struct kmem_order *order, bool slab, bool pages)
{
	int shown = (slab ? FOR_SLAB : 0) | (pages ? FOR_PAGES : 0);

	for (size_t i = 0; i < order->count; i++) {
		if (!(keys[order->keys[i]].tables & shown))
			return log_error("the sort key '%s' needs %s",
					 keys[order->keys[i]].name,
					 slab ? "--page" : "--slab");
	}
	return 0;
}

void kmem_clear(struct kmem *kmem)
{
	for (size_t i = 0; i < kmem->site_count; i++) {
		free(kmem->sites[i].caller);
		free(kmem->sites[i].gfp_names);
	}
	for (size_t i = 0; i < kmem->pages.migrate_type_count; i++)
		free(kmem->pages.migrate_types[i]);
	free(kmem->sites);
	free(kmem->pages.migrate_types);
	profile_free(kmem->profile);
	free(kmem->slab.callers.rows);
	free(kmem->slab.addresses.rows);
	free(kmem->pages.ever.callers.rows);
	free(kmem->pages.ever.frames.rows);
	free(kmem->pages.live.callers.rows);
	free(kmem->pages.live.frames.rows);
	*kmem = (struct kmem){};
}
