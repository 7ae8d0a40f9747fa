// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format json: a whole profile, by stack and by owner.
 */
#include "output/export.h"
#include "output/json_parts.h"

#define JSON_VERSION 1

static void set_counts(struct json_object *object,
		       const struct profile *profile,
		       const struct counts *counts)
{
	json_set_number(object, "bytes", counts->bytes);
	json_set_number(object, "objects", counts->objects);
	json_set_number(object, "allocs", counts->allocs);
	json_set_number(object, "alloc_bytes", counts->alloc_bytes);
	json_parts_habits(object, profile, counts);
	if (profile->sampled)
		json_set_number(object, "error_bytes",
				counts_error_bytes(counts));
	if (profile->has_ages && counts->objects) {
		json_set_number(object, "oldest_ms", counts->oldest_ms);
		json_set_number(object, "newest_ms", counts->newest_ms);
	}
}

static void set_sizes(struct json_object *object, const struct ranking *ranking,
		      const struct row *row)
{
	struct json_object *sizes = json_set_array(object, "sizes");
	uint64_t objects[MEMALLOC_SIZE_CLASSES];

	ranking_sizes(ranking, row, objects);
	for (int i = 0; i < MEMALLOC_SIZE_CLASSES; i++) {
		struct json_object *size;

		if (!objects[i])
			continue;
		size = json_append_object(sizes);
		json_set_number(size, "from_bytes", 1ULL << i);
		json_set_number(size, "objects", objects[i]);
	}
}

static struct json_object *describe_row(const struct ranking *ranking,
					const struct row *row)
{
	struct json_object *object = json_new_object(), *classes;

	json_set_number(object, "id", row->stack->id);
	set_counts(object, ranking->profile, &row->counts);
	classes = json_set_array(object, "classes");
	for (int i = 0; i < CLASS_COUNT; i++) {
		if (row->classes & 1U << i)
			json_append(classes, json_text(class_name(i)));
	}
	set_sizes(object, ranking, row);
	json_parts_proof(object, ranking->profile, &row->counts, row->stack);
	if (row->stack->trend.verdict != VERDICT_NONE)
		json_parts_trend(json_set_object(object, "trend"),
				 &row->stack->trend);
	json_parts_stack(object, row->stack, row->allocators);
	return object;
}

static void write_owners(struct json_stream *stream,
			 const struct profile *profile, const char *key,
			 enum grouping grouping)
{
	struct ranking ranking;

	ranking_build(&ranking, profile, grouping);
	json_stream_array(stream, key);
	for (size_t i = 0; i < ranking.row_count; i++) {
		struct json_object *object = json_new_object();

		json_set_text(object, "name", ranking.rows[i].name);
		if (grouping == BY_CGROUP &&
		    notes_find(&profile->removed_cgroups, ranking.rows[i].name))
			json_set_flag(object, "removed", true);
		set_counts(object, profile, &ranking.rows[i].counts);
		json_parts_proof(object, profile, &ranking.rows[i].counts,
				 NULL);
		json_stream_add(stream, object);
	}
	ranking_free(&ranking);
}

static void write_freed(struct json_stream *stream,
			const struct profile *profile)
{
	json_stream_array(stream, "freed");
	for (size_t i = 0; i < profile->freed_count; i++) {
		const struct freed *freed = &profile->freed[i];
		struct json_object *object = json_new_object();

		json_set_number(object, "stack", freed->stack->id);
		json_set_number(object, "bytes", freed->bytes);
		json_set_number(object, "objects", freed->objects);
		json_parts_stack(json_set_object(object, "by"), freed->by, 0);
		json_stream_add(stream, object);
	}
}

int json_export(FILE *out, const struct report *report)
{
	const struct profile *profile = report->profile;
	struct json_object *head = json_new_object();
	struct json_stream stream;
	struct ranking ranking;

	ranking_build(&ranking, profile, BY_STACK);
	json_set_text(head, "format", "memalloc-profile");
	json_set_number(head, "version", JSON_VERSION);
	json_parts_summary(head, &ranking, report->origin);
	json_stream_begin(&stream, out, head);

	json_stream_array(&stream, "stacks");
	for (size_t i = 0; i < ranking.row_count && !ferror(out); i++)
		json_stream_add(&stream,
				describe_row(&ranking, &ranking.rows[i]));
	ranking_free(&ranking);

	write_owners(&stream, profile, "allocators", BY_ALLOCATOR);
	write_owners(&stream, profile, "modules", BY_MODULE);
	write_owners(&stream, profile, "caches", BY_CACHE);
	write_owners(&stream, profile, "cgroups", BY_CGROUP);
	write_owners(&stream, profile, "commands", BY_COMMAND);
	write_freed(&stream, profile);
	json_stream_end(&stream);
	return 0;
}
