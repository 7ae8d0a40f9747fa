// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints allocator statistics as JSON. Addresses are hexadecimal strings.
 */
#include "output/json_parts.h"
#include "output/kmem.h"

struct writer {
	const struct kmem *kmem;
	const struct kmem_view *view;
};

static void set_fragmentation(struct json_object *object, uint64_t asked_bytes,
			      uint64_t given_bytes)
{
	json_set_real(object, "fragmentation_percent",
		      kmem_fragmentation(asked_bytes, given_bytes));
}

static struct json_object *row_json(const struct writer *w,
				    const struct kmem_row *row)
{
	const struct kmem_site *site = &w->kmem->sites[row->site];
	struct json_object *object = json_new_object();

	json_set_text(object, "caller", site->caller);
	if (w->view->raw_ip)
		json_set_hex(object, "ip", site->ip);
	json_set_number(object, "hits", row->hits);
	json_set_number(object, "bytes", row->bytes);
	return object;
}

static void add_slab_rows(const struct writer *w, struct json_object *array,
			  const struct kmem_table *table, bool by_address)
{
	for (size_t i = 0; i < kmem_rows_shown(w->view, table); i++) {
		const struct kmem_row *row = &table->rows[i];
		struct json_object *object = row_json(w, row);

		if (by_address)
			json_set_hex(object, "address", row->address);
		json_set_number(object, "requested_bytes", row->asked_bytes);
		json_set_number(object, "cross_cpu_frees",
				row->cross_cpu_frees);
		set_fragmentation(object, row->asked_bytes, row->bytes);
		json_append(array, object);
	}
}

static void add_slab(const struct writer *w, struct json_object *object)
{
	struct json_object *summary = json_set_object(object, "summary");
	const struct kmem_slab *slab = &w->kmem->slab;

	json_set_number(summary, "allocations", slab->allocations);
	json_set_number(summary, "requested_bytes", slab->asked_bytes);
	json_set_number(summary, "allocated_bytes", slab->given_bytes);
	json_set_number(summary, "freed_bytes", slab->freed_bytes);
	json_set_number(summary, "wasted_bytes",
			slab->given_bytes - slab->asked_bytes);
	set_fragmentation(summary, slab->asked_bytes, slab->given_bytes);
	json_set_number(summary, "cross_cpu_frees", slab->cross_cpu_frees);
	json_set_number(summary, "cross_node_allocations",
			slab->cross_node_allocations);

	if (w->view->callers)
		add_slab_rows(w, json_set_array(object, "callers"),
			      &slab->callers, false);
	if (w->view->addresses)
		add_slab_rows(w, json_set_array(object, "addresses"),
			      &slab->addresses, true);
}

static void add_page_rows(const struct writer *w, struct json_object *array,
			  const struct kmem_table *table, bool by_frame)
{
	for (size_t i = 0; i < kmem_rows_shown(w->view, table); i++) {
		const struct kmem_row *row = &table->rows[i];
		const struct kmem_site *site = &w->kmem->sites[row->site];
		struct json_object *object = row_json(w, row);

		if (by_frame)
			json_set_number(object, "pfn", row->address);
		json_set_number(object, "order", site->order);
		json_set_text(object, "migrate_type",
			      w->kmem->pages.migrate_types[site->migrate_type]);
		json_set_text(object, "gfp", site->gfp_names);
		json_append(array, object);
	}
}

static void add_order(const struct kmem *kmem, struct json_object *array,
		      const struct kmem_table *callers, uint32_t order)
{
	for (size_t type = 0; type < kmem->pages.migrate_type_count; type++) {
		uint64_t hits = kmem_hits_of(kmem, callers, order, type);
		struct json_object *object;

		if (!hits)
			continue;
		object = json_new_object();
		json_set_number(object, "order", order);
		json_set_text(object, "migrate_type",
			      kmem->pages.migrate_types[type]);
		json_set_number(object, "hits", hits);
		json_append(array, object);
	}
}

static void add_pages(const struct writer *w, struct json_object *object)
{
	const struct kmem_pages *pages = &w->kmem->pages;
	const struct kmem_page_tables *tables = w->view->live ? &pages->live :
								&pages->ever;
	struct json_object *part = json_set_object(object, "summary");

	for (int i = 0; i < KMEM_PAGE_TOTALS; i++) {
		struct json_object *total =
			json_set_object(part, kmem_page_total_names[i]);

		json_set_number(total, "count", pages->totals[i].count);
		json_set_number(total, "bytes", pages->totals[i].bytes);
	}
	json_set_flag(object, "live", w->view->live);
	part = json_set_array(object, "orders");
	for (uint32_t order = 0; order < KMEM_ORDERS; order++)
		add_order(w->kmem, part, &tables->callers, order);

	if (w->view->callers)
		add_page_rows(w, json_set_array(object, "callers"),
			      &tables->callers, false);
	if (w->view->addresses)
		add_page_rows(w, json_set_array(object, "frames"),
			      &tables->frames, true);
}

int kmem_print_json(FILE *out, const struct kmem *kmem,
		    const struct kmem_view *view)
{
	const struct writer writer = { kmem, view };
	const struct profile *profile = kmem->profile;
	struct json_object *root = json_new_object(), *lost;

	json_set_number(root, "elapsed_ms", kmem->elapsed_ms);
	json_set_flag(root, "complete", !view->cut_short);
	if (view->slab)
		add_slab(&writer, json_set_object(root, "slab"));
	if (view->pages)
		add_pages(&writer, json_set_object(root, "page"));
	lost = json_set_object(root, "lost");
	for (size_t i = 0; i < profile->loss_count; i++)
		json_set_number(lost, profile->losses[i].name,
				profile->losses[i].count);
	json_parts_losses(root, profile);
	return json_print(out, root);
}
