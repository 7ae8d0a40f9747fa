// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format json: a whole profile, by stack and by owner.
 */
#include "output/export.h"
#include "output/json_parts.h"

static void describe_stack(struct json_stream *stream,
			   struct json_object *object,
			   const struct ranking *ranking, const struct row *row)
{
	struct json_object *sizes = json_set(object, "sizes", json_new_array());
	uint64_t objects[MEMALLOC_SIZE_CLASSES];

	ranking_sizes(ranking, row, objects);
	for (int i = 0; i < MEMALLOC_SIZE_CLASSES; i++) {
		struct json_object *size;

		if (!objects[i])
			continue;
		size = json_append(sizes, json_new_object());
		json_set(size, "from_bytes", 1ULL << i);
		json_set(size, "objects", objects[i]);
	}
	json_set(object, "id", row->stack->id);
	json_set(object, "classes",
		 json_parts_names(class_names, row->classes));
	json_parts_stack(stream, object, row->stack, row->allocators);
}

static void write_rows(struct json_stream *stream,
		       const struct profile *profile, const char *key,
		       enum grouping grouping)
{
	struct ranking ranking;

	ranking_build(&ranking, profile, grouping);
	json_stream_array(stream, key);
	for (size_t i = 0; i < ranking.row_count && !ferror(stream->out); i++) {
		const struct row *row = &ranking.rows[i];
		struct json_object *object =
			json_parts_fields(profile, row, false);

		json_set(object, "name", row->name);
		if (row->stack)
			describe_stack(stream, object, &ranking, row);
		if (grouping == BY_CGROUP &&
		    notes_find(&profile->removed_cgroups, row->name))
			json_set(object, "removed", json_flag(true));
		json_stream_add(stream, object);
	}
	ranking_free(&ranking);
}

int json_export(FILE *out, const struct report *report)
{
	struct json_object *head = json_document("memalloc-profile");
	const struct profile *profile = report->profile;
	struct json_stream stream;
	struct ranking ranking;

	ranking_build(&ranking, profile, BY_ALLOCATOR);
	json_parts_summary(head, &ranking, report->origin);
	ranking_free(&ranking);
	stream = json_stream_begin(out, head);
	write_rows(&stream, profile, "stacks", BY_STACK);
	write_rows(&stream, profile, "allocators", BY_ALLOCATOR);
	write_rows(&stream, profile, "modules", BY_MODULE);
	write_rows(&stream, profile, "caches", BY_CACHE);
	write_rows(&stream, profile, "cgroups", BY_CGROUP);
	write_rows(&stream, profile, "commands", BY_COMMAND);
	write_rows(&stream, profile, "holders", BY_HOLDER);
	json_stream_array(&stream, "freed");
	for (size_t i = 0; i < profile->freed_count; i++) {
		const struct freed *freed = &profile->freed[i];
		struct json_object *object = json_record(
			freed, COLUMN(freed, bytes), COLUMN(freed, objects));

		json_set(object, "stack", freed->stack->id);
		json_parts_stack(&stream,
				 json_set(object, "by", json_new_object()),
				 freed->by, 0);
		json_stream_add(&stream, object);
	}
	json_stream_end(&stream);
	return 0;
}
