// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A census, for programs. docs/census.md has the members.
 */
#include "output/census.h"
#include "output/json_parts.h"

static const struct {
	const char *key, *count;
} tables[TABLE_COUNT] = {
	[TABLE_KINDS] = { "kinds" },
	[TABLE_CACHES] = { "caches", "objects" },
	[TABLE_VMALLOC] = { "vmalloc_callers", "areas" },
	[TABLE_PAGE_POOLS] = { "page_pools", "pages_in_flight" },
	[TABLE_DYING_CGROUPS] = { "dying_cgroups", "cgroups" },
	[TABLE_HOLDERS] = { "holders" },
};

static struct json_object *describe_shape(const struct shape *shape)
{
	struct json_object *object =
		json_record(shape, COLUMN(shape, cache), COLUMN(shape, kind),
			    COLUMN(shape, share), COLUMN(shape, bytes),
			    COLUMN(shape, error_bytes), COLUMN(shape, holder));
	struct json_object *list =
		json_set(object, "points_to", json_new_array());

	for (size_t i = 0; i < shape->pointer_count; i++)
		json_append(list, json_record(&shape->points_to[i],
					      COLUMN(shape_pointer, offset),
					      COLUMN(shape_pointer, target)));
	list = json_set(object, "held_by", json_new_array());
	for (size_t i = 0; i < shape->holder_count; i++)
		json_append(list, json_record(&shape->held_by[i],
					      COLUMN(shape_holder, way),
					      COLUMN(shape_holder, share)));
	if (shape->likely_stack)
		json_parts_stack(
			NULL,
			json_set(object, "likely_stack", json_new_object()),
			shape->likely_stack,
			1U << (shape->cache ? ALLOCATOR_SLAB : ALLOCATOR_PAGE));
	return object;
}

struct json_object *census_abnormal_json(const struct census *census)
{
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < census->abnormal_count; i++)
		json_append(list,
			    json_record(&census->abnormal[i],
					COLUMN_AS("name", abnormality, what),
					COLUMN(abnormality, bytes),
					COLUMN(abnormality, next)));
	return list;
}

int census_print_json(FILE *out, const struct census *census)
{
	struct json_object *root = json_document("memalloc-census"), *list;

	json_set(root, "host", census->profile->hostname);
	json_set(root, "kernel", census->profile->kernel_release);
	json_set(root, "time_ms", census->profile->time_ms);
	json_set(root, "complete", json_flag(!census->was_interrupted));
	json_set(root, "passes", census->passes);
	json_set(root, "total_bytes", census->total_bytes);
	list = json_set(root, "notes", json_new_array());
	for (size_t i = 0; i < census->note_count; i++)
		json_append(list, census->notes[i]);
	for (int table = 0; table < TABLE_COUNT; table++) {
		list = json_set(root, tables[table].key, json_new_array());
		/* A table that counts nothing ends the columns early. */
		for (size_t i = 0; i < census->tables[table].count; i++)
			json_append(list,
				    json_record(&census->tables[table].items[i],
						COLUMN(census_row, name),
						COLUMN(census_row, bytes),
						COLUMN(census_row, note),
						COLUMN_AS(tables[table].count,
							  census_row, count)));
	}
	list = json_set(root, "shapes", json_new_array());
	for (size_t i = 0; i < census->shape_count; i++)
		json_append(list, describe_shape(&census->shapes[i]));
	json_set(root, "abnormal", census_abnormal_json(census));
	json_set(root, "next", census->next);
	return json_print(out, root);
}
