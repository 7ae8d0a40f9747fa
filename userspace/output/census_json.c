// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A census, for programs. docs/census.md has the members.
 */
#include "output/census.h"
#include "output/json_parts.h"

#define JSON_VERSION 1

static const struct {
	const char *key, *count;
} tables[TABLE_COUNT] = {
	[TABLE_KINDS] = { "kinds" },
	[TABLE_CACHES] = { "caches", "objects" },
	[TABLE_VMALLOC] = { "vmalloc_callers", "areas" },
	[TABLE_PAGE_POOLS] = { "page_pools", "pages_in_flight" },
	[TABLE_DYING_CGROUPS] = { "dying_cgroups", "cgroups" },
};

static void add_table(struct json_object *root, const struct census *census,
		      enum census_table table)
{
	struct json_object *list = json_set_array(root, tables[table].key);

	for (size_t i = 0; i < census->tables[table].count; i++) {
		const struct census_row *row = &census->tables[table].items[i];
		struct json_object *object = json_append_object(list);

		json_set_text(object, "name", row->name);
		json_set_number(object, "bytes", row->bytes);
		if (tables[table].count)
			json_set_number(object, tables[table].count,
					row->count);
		json_set_text(object, "note", row->note);
	}
}

static void describe_shape(struct json_object *object,
			   const struct shape *shape)
{
	struct json_object *list;

	json_set_text(object, "cache", shape->cache);
	json_set_text(object, "kind", shape->kind);
	json_set_real(object, "share", shape->share);
	json_set_number(object, "bytes", shape->bytes);
	json_set_number(object, "error_bytes", shape->error_bytes);
	list = json_set_array(object, "points_to");
	for (size_t i = 0; i < shape->pointer_count; i++) {
		struct json_object *pointer = json_append_object(list);

		json_set_number(pointer, "offset", shape->points_to[i].offset);
		json_set_text(pointer, "target", shape->points_to[i].target);
	}
	list = json_set_array(object, "held_by");
	for (size_t i = 0; i < shape->holder_count; i++) {
		struct json_object *holder = json_append_object(list);

		json_set_text(holder, "way", shape->held_by[i].way);
		json_set_real(holder, "share", shape->held_by[i].share);
	}
	if (shape->likely_stack)
		json_parts_stack(json_set_object(object, "likely_stack"),
				 shape->likely_stack,
				 1U << (shape->cache ? ALLOCATOR_SLAB :
						       ALLOCATOR_PAGE));
}

int census_print_json(FILE *out, const struct census *census)
{
	struct json_object *root = json_new_object(), *list;
	const struct profile *profile = census->profile;

	json_set_text(root, "format", "memalloc-census");
	json_set_number(root, "version", JSON_VERSION);
	json_set_text(root, "host", profile->hostname);
	json_set_text(root, "kernel", profile->kernel_release);
	json_set_number(root, "time_ms", profile->time_ms);
	json_set_flag(root, "complete", !census->was_interrupted);
	json_set_number(root, "passes", census->passes);
	json_set_number(root, "total_bytes", census->total_bytes);
	list = json_set_array(root, "notes");
	for (size_t i = 0; i < census->note_count; i++)
		json_append(list, json_text(census->notes[i]));
	for (int table = 0; table < TABLE_COUNT; table++)
		add_table(root, census, table);
	list = json_set_array(root, "shapes");
	for (size_t i = 0; i < census->shape_count; i++)
		describe_shape(json_append_object(list), &census->shapes[i]);
	list = json_set_array(root, "abnormal");
	for (size_t i = 0; i < census->abnormal_count; i++) {
		struct json_object *object = json_append_object(list);

		json_set_text(object, "name", census->abnormal[i].what);
		json_set_number(object, "bytes", census->abnormal[i].bytes);
		json_set_text(object, "next", census->abnormal[i].next);
	}
	json_set_text(root, "next", census->next);
	return json_print(out, root);
}
