// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints allocator statistics for people, in the columns that perf kmem has.
 */
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/units.h"
#include "output/kmem.h"
#include "output/text.h"

#define RULE_WIDTH 105
#define CALLER_WIDTH 34
/* Longer names push their row out, and do not widen the rest. */
#define COLUMN_MAX 72
/* The orders that every kernel has are always listed. */
#define USUAL_ORDERS 11

struct printer {
	FILE *out;
	const struct kmem *kmem;
	const struct kmem_view *view;
};

static const char *const page_total_labels[KMEM_PAGE_TOTALS] = {
	[KMEM_REQUESTS] = "Total allocation requests",
	[KMEM_FREES] = "Total free requests",
	[KMEM_ALLOCATED_AND_FREED] = "Total alloc+freed requests",
	[KMEM_ALLOCATED_ONLY] = "Total alloc-only requests",
	[KMEM_FREED_ONLY] = "Total free-only requests",
	[KMEM_FAILURES] = "Total allocation failures",
};

static void pad(FILE *out, int used, int width)
{
	fprintf(out, "%*s", used < width ? width - used : 0, "");
}

static void widen(int *width, const char *text)
{
	size_t length = strnlen(text, COLUMN_MAX);

	if (length > (size_t)*width)
		*width = (int)length;
}

static int print_caller(const struct printer *p, const struct kmem_row *row)
{
	const struct kmem_site *site = &p->kmem->sites[row->site];

	if (p->view->raw_ip)
		return fprintf(p->out, "0x%" PRIx64, site->ip);
	return escape_print(p->out, site->caller);
}

static void print_table_end(const struct printer *p,
			    const struct kmem_table *table)
{
	size_t hidden = table->count - kmem_rows_shown(p->view, table);

	if (hidden)
		fprintf(p->out, " ... %zu more\n", hidden);
	if (!table->count)
		fputs(" No allocations.\n", p->out);
	text_rule(p->out, "-", RULE_WIDTH);
	fputc('\n', p->out);
}

static void print_slab_table(const struct printer *p,
			     const struct kmem_table *table, bool by_address)
{
	size_t shown = kmem_rows_shown(p->view, table);
	int width = CALLER_WIDTH;

	for (size_t i = 0; i < shown && !by_address && !p->view->raw_ip; i++)
		widen(&width, p->kmem->sites[table->rows[i].site].caller);
	text_rule(p->out, "-", RULE_WIDTH);
	fprintf(p->out, " %-*s | %-17s | %-17s | %-8s | %-9s | Frag\n", width,
		by_address ? "Alloc Ptr" : "Callsite", "Total_alloc/Per",
		"Total_req/Per", "Hit", "Ping-pong");
	text_rule(p->out, "-", RULE_WIDTH);
	for (size_t i = 0; i < shown; i++) {
		const struct kmem_row *row = &table->rows[i];

		fputc(' ', p->out);
		pad(p->out,
		    by_address ? fprintf(p->out, "0x%" PRIx64, row->address) :
				 print_caller(p, row),
		    width);
		fprintf(p->out, " | %10" PRIu64 "/%-6" PRIu64, row->bytes,
			row->bytes / (row->hits ?: 1));
		fprintf(p->out, " | %10" PRIu64 "/%-6" PRIu64, row->asked_bytes,
			row->asked_bytes / (row->hits ?: 1));
		fprintf(p->out, " | %8" PRIu64 " | %9" PRIu64 " | %6.3f%%\n",
			row->hits, row->cross_cpu_frees,
			kmem_fragmentation(row->asked_bytes, row->bytes));
	}
	print_table_end(p, table);
}

static void print_slab(const struct printer *p)
{
	const struct kmem_slab *slab = &p->kmem->slab;
	FILE *out = p->out;

	if (p->view->callers)
		print_slab_table(p, &slab->callers, false);
	if (p->view->addresses)
		print_slab_table(p, &slab->addresses, true);

	fputs("SUMMARY (SLAB allocator)\n========================\n", out);
	fprintf(out, "Total bytes requested: %" PRIu64 "\n", slab->asked_bytes);
	fprintf(out, "Total bytes allocated: %" PRIu64 "\n", slab->given_bytes);
	fprintf(out, "Total bytes freed:     %" PRIu64 "\n", slab->freed_bytes);
	fprintf(out, "Net total bytes allocated: %" PRIu64 "\n",
		slab->given_bytes - slab->freed_bytes);
	fprintf(out,
		"Total bytes wasted on internal fragmentation: %" PRIu64 "\n",
		slab->given_bytes - slab->asked_bytes);
	fprintf(out, "Internal fragmentation: %.3f%%\n",
		kmem_fragmentation(slab->asked_bytes, slab->given_bytes));
	fprintf(out, "Cross CPU frees: %" PRIu64 "/%" PRIu64 "\n",
		slab->cross_cpu_frees, slab->allocations);
	fprintf(out, "Cross node allocations: %" PRIu64 "/%" PRIu64 "\n\n",
		slab->cross_node_allocations, slab->allocations);
}

static void print_page_row(const struct printer *p, const struct kmem_row *row,
			   int gfp_width)
{
	const struct kmem_site *site = &p->kmem->sites[row->site];
	const char *type = p->kmem->pages.migrate_types[site->migrate_type];

	fprintf(p->out, " %16llu | %9" PRIu64 " | %5u | ", row->bytes / KIB,
		row->hits, site->order);
	pad(p->out, escape_print(p->out, type), 11);
	fputs(" | ", p->out);
	pad(p->out, escape_print(p->out, site->gfp_names), gfp_width);
	fputs(" | ", p->out);
	print_caller(p, row);
	fputc('\n', p->out);
}

static void print_page_table(const struct printer *p,
			     const struct kmem_table *table, bool by_frame)
{
	size_t shown = kmem_rows_shown(p->view, table);
	int width = 0;

	widen(&width, "GFP flags");
	for (size_t i = 0; i < shown; i++)
		widen(&width, p->kmem->sites[table->rows[i].site].gfp_names);
	text_rule(p->out, "-", RULE_WIDTH);
	if (by_frame)
		fprintf(p->out, " %-12s |", "PFN");
	fprintf(p->out, " %5s alloc (KB) | %-9s | Order | %-11s | %-*s | %s\n",
		p->view->live ? "Live" : "Total", "Hits", "Mig.type", width,
		"GFP flags", "Callsite");
	text_rule(p->out, "-", RULE_WIDTH);
	for (size_t i = 0; i < shown; i++) {
		if (by_frame)
			fprintf(p->out, " %12" PRIu64 " |",
				table->rows[i].address);
		print_page_row(p, &table->rows[i], width);
	}
	print_table_end(p, table);
}

static void print_orders(const struct printer *p,
			 const struct kmem_table *callers)
{
	const struct kmem_pages *pages = &p->kmem->pages;
	uint32_t orders = USUAL_ORDERS;

	for (size_t i = 0; i < callers->count; i++) {
		if (p->kmem->sites[callers->rows[i].site].order >= orders)
			orders =
				p->kmem->sites[callers->rows[i].site].order + 1;
	}
	fputs("Order", p->out);
	for (size_t type = 0; type < pages->migrate_type_count; type++) {
		pad(p->out, (int)strnlen(pages->migrate_types[type], 13), 14);
		escape_print(p->out, pages->migrate_types[type]);
	}
	for (uint32_t order = 0; order < orders; order++) {
		fprintf(p->out, "\n%5u", order);
		for (size_t type = 0; type < pages->migrate_type_count;
		     type++) {
			uint64_t hits =
				kmem_hits_of(p->kmem, callers, order, type);

			if (hits)
				fprintf(p->out, " %13" PRIu64, hits);
			else
				fprintf(p->out, " %13s", ".");
		}
	}
	fputs("\n\n", p->out);
}

static void print_pages(const struct printer *p)
{
	const struct kmem_pages *pages = &p->kmem->pages;
	const struct kmem_page_tables *tables = p->view->live ? &pages->live :
								&pages->ever;

	if (p->view->callers)
		print_page_table(p, &tables->callers, false);
	if (p->view->addresses)
		print_page_table(p, &tables->frames, true);

	fputs("SUMMARY (page allocator)\n========================\n", p->out);
	for (int i = 0; i < KMEM_PAGE_TOTALS; i++)
		fprintf(p->out, "%-30s: %16" PRIu64 "   [ %16llu KB ]\n",
			page_total_labels[i], pages->totals[i].count,
			pages->totals[i].bytes / KIB);
	fputc('\n', p->out);
	print_orders(p, &tables->callers);
}

static void print_losses(FILE *out, const struct kmem *kmem)
{
	const struct profile *profile = kmem->profile;
	uint64_t lost = profile_lost_events(profile);

	text_blind_spots(out, profile);
	fprintf(out, "Counted for %s. Lost events: %" PRIu64 ".\n",
		units_time(kmem->elapsed_ms).text, lost);
	for (size_t i = 0; i < profile->loss_count; i++) {
		if (profile->losses[i].count)
			text_line(out, "  %s: %" PRIu64,
				  profile->losses[i].name,
				  profile->losses[i].count);
	}
	if (lost)
		fprintf(out, "Figures are lower bounds.%s\n",
			notes_find(&profile->blind_spots, MEMALLOC_LOW_MEMORY) ?
				"" :
				" More memory helps: --max-memory.");
}

void kmem_print_text(FILE *out, const struct kmem *kmem,
		     const struct kmem_view *view)
{
	const struct printer printer = { out, kmem, view };

	if (view->slab)
		print_slab(&printer);
	if (view->pages)
		print_pages(&printer);
	print_losses(out, kmem);
	if (view->cut_short)
		fputs("The recording was cut short, or is still being written.\n",
		      out);
}
