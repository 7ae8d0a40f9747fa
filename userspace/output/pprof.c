// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format pprof: a heap profile with Go's four sample types, a sample for each
 * site. The field numbers are those of pprof's profile.proto.
 */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "output/export.h"
#include "output/names.h"
#include "output/protobuf.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING_TABLE,
	PROFILE_TIME_NANOS = 9,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_SAMPLE_TYPE,

	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT,

	SAMPLE_LOCATION_ID = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_STR,

	MAPPING_ID = 1,
	MAPPING_FILENAME = 5,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING_ID,
	LOCATION_LINE = 4,

	LINE_FUNCTION_ID = 1,
	LINE_LINE,

	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILENAME = 4,
};

/* Fields may come in any order, so each item is written when it is first used. */
struct pprof {
	struct protobuf profile, item, part;
	/* Only numbers the strings. */
	struct profile *strings;
	struct map mapping_map, function_map;
};

static uint64_t string_id(struct pprof *pprof, const char *text)
{
	size_t known = pprof->strings->string_count;
	uint32_t id = profile_number_text(pprof->strings, text ?: "");
	char *repaired;

	if (id < known)
		return id;
	repaired = names_repair(text ?: "");
	protobuf_string(&pprof->profile, PROFILE_STRING_TABLE, repaired);
	free(repaired);
	return id;
}

static void add_value_type(struct pprof *pprof, unsigned int field,
			   const char *type, const char *unit)
{
	protobuf_number(&pprof->item, VALUE_TYPE_TYPE, string_id(pprof, type));
	protobuf_number(&pprof->item, VALUE_TYPE_UNIT, string_id(pprof, unit));
	protobuf_nest(&pprof->profile, field, &pprof->item);
}

/* has_functions keeps pprof from looking for the binary. */
static uint64_t mapping_id(struct pprof *pprof, const char *module)
{
	uint64_t name = string_id(pprof, module);
	uint32_t id = map_get(&pprof->mapping_map, name);

	if (id != MAP_NONE)
		return id;
	id = pprof->mapping_map.count + 1;
	map_set(&pprof->mapping_map, name, id);
	protobuf_number(&pprof->item, MAPPING_ID, id);
	protobuf_number(&pprof->item, MAPPING_FILENAME, name);
	protobuf_number(&pprof->item, MAPPING_HAS_FUNCTIONS, true);
	protobuf_nest(&pprof->profile, PROFILE_MAPPING, &pprof->item);
	return id;
}

/* Without a system name, pprof shows the name as it is. */
static uint64_t function_id(struct pprof *pprof, const struct frame *frame)
{
	char *function = names_function(frame);
	uint64_t name = string_id(pprof, function);
	uint64_t file = string_id(pprof, frame->file);
	uint32_t id = map_get(&pprof->function_map, name << 32 | file);

	free(function);
	if (id != MAP_NONE)
		return id;
	id = pprof->function_map.count + 1;
	map_set(&pprof->function_map, name << 32 | file, id);
	protobuf_number(&pprof->item, FUNCTION_ID, id);
	protobuf_number(&pprof->item, FUNCTION_NAME, name);
	protobuf_number(&pprof->item, FUNCTION_FILENAME, file);
	protobuf_nest(&pprof->profile, PROFILE_FUNCTION, &pprof->item);
	return id;
}

/* Locations have no address, so those of different hosts merge by name. */
static void add_location(struct pprof *pprof, uint64_t id,
			 const struct frame *frame)
{
	uint64_t mapping = mapping_id(pprof, frame->module);
	uint64_t function = function_id(pprof, frame);

	protobuf_number(&pprof->item, LOCATION_ID, id);
	protobuf_number(&pprof->item, LOCATION_MAPPING_ID, mapping);
	protobuf_number(&pprof->part, LINE_FUNCTION_ID, function);
	protobuf_number(&pprof->part, LINE_LINE, frame->line);
	protobuf_nest(&pprof->item, LOCATION_LINE, &pprof->part);
	protobuf_nest(&pprof->profile, PROFILE_LOCATION, &pprof->item);
}

static void add_label(struct pprof *pprof, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	protobuf_number(&pprof->part, LABEL_KEY, string_id(pprof, key));
	protobuf_number(&pprof->part, LABEL_STR, string_id(pprof, text));
	protobuf_nest(&pprof->item, SAMPLE_LABEL, &pprof->part);
}

static void add_sample(struct pprof *pprof, const struct profile *profile,
		       const struct site *site)
{
	const struct stack *stack = site->stack;

	for (uint32_t i = 0; i < stack->depth; i++)
		protobuf_varint(&pprof->part, stack->frames[i]->index + 1);
	if (!stack->depth)
		protobuf_varint(&pprof->part, profile->frame_count + 1);
	protobuf_nest(&pprof->item, SAMPLE_LOCATION_ID, &pprof->part);

	protobuf_varint(&pprof->part, site->counts.allocs);
	protobuf_varint(&pprof->part, site->counts.alloc_bytes);
	protobuf_varint(&pprof->part, site->counts.objects);
	protobuf_varint(&pprof->part, site->counts.bytes);
	if (profile->scan.count) {
		protobuf_varint(&pprof->part, site->counts.lost_objects);
		protobuf_varint(&pprof->part, site->counts.lost_bytes);
	}
	protobuf_nest(&pprof->item, SAMPLE_VALUE, &pprof->part);

	add_label(pprof, "allocator", allocator_names[site->allocator]);
	add_label(pprof, "class", class_names[site->class]);
	add_label(pprof, "module", stack->module);
	add_label(pprof, "cache", site->cache);
	add_label(pprof, "cgroup", site->cgroup);
	add_label(pprof, "command", site->comm);
	add_label(pprof, "holder", stack->trend.holder);
	add_label(pprof, "held_by", stack->trend.held_by);
	add_label(pprof, "host", profile->hostname);
	protobuf_nest(&pprof->profile, PROFILE_SAMPLE, &pprof->item);
}

static void add_comment(struct pprof *pprof, char *text)
{
	protobuf_varint(&pprof->part, string_id(pprof, text));
	free(text);
}

static void add_comments(struct pprof *pprof, const struct profile *profile)
{
	add_comment(pprof, alloc_printf("Lost events: %" PRIu64,
					profile_lost_events(profile)));
	for (size_t i = 0; i < profile->blind_spots.count; i++) {
		const struct note *spot = &profile->blind_spots.items[i];

		add_comment(pprof, alloc_printf("Blind spot: %s: %s",
						spot->name, spot->text));
	}
	protobuf_nest(&pprof->profile, PROFILE_COMMENT, &pprof->part);
}

static void add_header(struct pprof *pprof, const struct profile *profile)
{
	/* The table's first string must be the empty one. */
	string_id(pprof, "");
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "alloc_objects", "count");
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "alloc_space", "bytes");
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "inuse_objects", "count");
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "inuse_space", "bytes");
	if (profile->scan.count) {
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, "lost_objects",
			       "count");
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, "lost_space",
			       "bytes");
	}
	protobuf_number(&pprof->profile, PROFILE_DEFAULT_SAMPLE_TYPE,
			string_id(pprof, "inuse_space"));
	add_value_type(pprof, PROFILE_PERIOD_TYPE, "space", "bytes");
	protobuf_number(&pprof->profile, PROFILE_PERIOD,
			origin_sample_bytes(profile) ?: 1);
	protobuf_number(&pprof->profile, PROFILE_TIME_NANOS,
			profile->time_ms * NS_PER_MS);
	add_comments(pprof, profile);
}

static int write_gzip(FILE *out, const struct protobuf *message)
{
	/* zlib's default level would take as long as all the rest of the report. */
	gzFile file = gzdopen(dup(fileno(out)), "w1");
	bool is_written = file &&
			  gzfwrite(message->bytes, message->length, 1, file);

	if (gzclose(file) == Z_OK && is_written)
		return 0;
	return errno == ENOMEM ? log_error("out of memory") :
				 log_error("cannot write the profile: %m");
}

int pprof_export(FILE *out, const struct report *report)
{
	static const struct frame unknown = { .symbol = NAMES_UNKNOWN_STACK };
	const struct profile *profile = report->profile;
	struct pprof pprof = { .strings = profile_new() };
	int err;

	add_header(&pprof, profile);
	for (size_t i = 0; i < profile->frame_count; i++)
		add_location(&pprof, i + 1, profile->frames[i]);
	add_location(&pprof, profile->frame_count + 1, &unknown);
	for (size_t i = 0; i < profile->site_count; i++) {
		const struct site *site = profile->sites[i];

		if (site->class != CLASS_BACKING &&
		    (site->counts.bytes || site->counts.objects ||
		     site->counts.allocs))
			add_sample(&pprof, profile, site);
	}
	err = write_gzip(out, &pprof.profile);

	protobuf_release(&pprof.profile);
	protobuf_release(&pprof.item);
	protobuf_release(&pprof.part);
	map_clear(&pprof.mapping_map);
	map_clear(&pprof.function_map);
	profile_free(pprof.strings);
	return err;
}
