// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints allocator statistics as JSON. Addresses are hexadecimal strings.
 */
#include "output/json_parts.h"
#include "output/kmem.h"

static struct json_object *list_rows(const struct kmem *kmem,
				     const struct kmem_view *view,
				     const struct kmem_table *table,
				     bool of_slab, bool by_address)
{
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < kmem_rows_shown(view, table); i++) {
		const struct kmem_row *row = &table->rows[i];
		const struct kmem_site *site = &kmem->sites[row->site];
		struct json_object *object = json_append(
			list, json_record(row, COLUMN(kmem_row, hits),
					  COLUMN(kmem_row, bytes)));

		json_set(object, "caller", site->caller);
		if (view->raw_ip)
			json_set(object, "ip", json_hex(site->ip));
		if (by_address)
			json_set(object, of_slab ? "address" : "pfn",
				 (of_slab ? json_hex :
					    json_number)(row->address));
		if (of_slab) {
			json_set(object, "requested_bytes", row->asked_bytes);
			json_set(object, "cross_cpu_frees",
				 row->cross_cpu_frees);
			json_set(object, "fragmentation_percent",
				 kmem_fragmentation(row->asked_bytes,
						    row->bytes));
		} else {
			json_set(object, "order", site->order);
			json_set(object, "migrate_type",
				 kmem->pages.migrate_types[site->migrate_type]);
			json_set(object, "gfp", site->gfp_names);
		}
	}
	return list;
}

static void add_slab(struct json_object *object, const struct kmem *kmem,
		     const struct kmem_view *view)
{
	const struct kmem_slab *slab = &kmem->slab;
	struct json_object *summary = json_set(
		object, "summary",
		json_record(
			slab, COLUMN(kmem_slab, allocations),
			COLUMN_AS("requested_bytes", kmem_slab, asked_bytes),
			COLUMN_AS("allocated_bytes", kmem_slab, given_bytes),
			COLUMN(kmem_slab, freed_bytes),
			COLUMN(kmem_slab, cross_cpu_frees),
			COLUMN(kmem_slab, cross_node_allocations)));

	json_set(summary, "wasted_bytes",
		 slab->given_bytes - slab->asked_bytes);
	json_set(summary, "fragmentation_percent",
		 kmem_fragmentation(slab->asked_bytes, slab->given_bytes));
	if (view->callers)
		json_set(object, "callers",
			 list_rows(kmem, view, &slab->callers, true, false));
	if (view->addresses)
		json_set(object, "addresses",
			 list_rows(kmem, view, &slab->addresses, true, true));
}

static void add_order(const struct kmem *kmem, struct json_object *array,
		      const struct kmem_table *callers, uint32_t order)
{
	for (size_t type = 0; type < kmem->pages.migrate_type_count; type++) {
		uint64_t hits = kmem_hits_of(kmem, callers, order, type);
		struct json_object *object;

		if (!hits)
			continue;
		object = json_append(array, json_new_object());
		json_set(object, "order", order);
		json_set(object, "migrate_type",
			 kmem->pages.migrate_types[type]);
		json_set(object, "hits", hits);
	}
}

static void add_pages(struct json_object *object, const struct kmem *kmem,
		      const struct kmem_view *view)
{
	const struct kmem_pages *pages = &kmem->pages;
	const struct kmem_page_tables *tables = view->live ? &pages->live :
							     &pages->ever;
	struct json_object *part =
		json_set(object, "summary", json_new_object());

	for (int i = 0; i < KMEM_PAGE_TOTALS; i++)
		json_set(part, kmem_page_total_names[i],
			 json_record(&pages->totals[i],
				     COLUMN(kmem_amount, count),
				     COLUMN(kmem_amount, bytes)));
	json_set(object, "live", view->live);
	part = json_set(object, "orders", json_new_array());
	for (uint32_t order = 0; order < KMEM_ORDERS; order++)
		add_order(kmem, part, &tables->callers, order);
	if (view->callers)
		json_set(object, "callers",
			 list_rows(kmem, view, &tables->callers, false, false));
	if (view->addresses)
		json_set(object, "frames",
			 list_rows(kmem, view, &tables->frames, false, true));
}

int kmem_print_json(FILE *out, const struct kmem *kmem,
		    const struct kmem_view *view)
{
	const struct profile *profile = kmem->profile;
	struct json_object *root = json_new_object(), *lost;

	json_set(root, "elapsed_ms", kmem->elapsed_ms);
	json_set(root, "complete", json_flag(!view->cut_short));
	if (view->slab)
		add_slab(json_set(root, "slab", json_new_object()), kmem, view);
	if (view->pages)
		add_pages(json_set(root, "page", json_new_object()), kmem,
			  view);
	lost = json_set(root, "lost", json_new_object());
	for (size_t i = 0; i < profile->loss_count; i++)
		json_set(lost, profile->losses[i].name,
			 profile->losses[i].count);
	json_parts_losses(root, profile);
	return json_print(out, root);
}
