// SPDX-License-Identifier: GPL-2.0-or-later
#include "evidence.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "kernel/tagged.h"
#include "store/evidence.h"

struct parser {
	struct tagged text;
	struct watch *watch;
	struct profile *profile;
	struct frame *frames;
	size_t frame_count;
};

static void read_pairs(struct parser *parser, const char *key, int64_t *values)
{
	const char *text = tagged_text(&parser->text, key) ?: "";
	unsigned int i;
	int64_t value;
	int used;

	memset(values, 0, MEMALLOC_COHORTS * sizeof(*values));
	for (; sscanf(text, "%u:%" SCNd64 ",%n", &i, &value, &used) == 2;
	     text += used)
		values[i] = value;
}

static void read_series(struct parser *parser, const char *key, int64_t *series)
{
	read_pairs(parser, key, series);
	for (unsigned int i = 1; i < MEMALLOC_COHORTS; i++)
		series[i] += series[i - 1];
}

static void read_counts(struct parser *parser, const char *key,
			uint32_t *counts)
{
	int64_t values[MEMALLOC_COHORTS];

	read_pairs(parser, key, values);
	for (unsigned int i = 0; i < MEMALLOC_COHORTS; i++)
		counts[i] = values[i];
}

static const struct stack *read_stack(struct parser *parser)
{
	const char *text = tagged_text(&parser->text, "frames");
	struct frame frames[MEMALLOC_DEPTH_MAX * 4];
	struct stack stack = {
		.id = parser->profile->stack_count,
		.owner = tagged_u32(&parser->text, "owner"),
		.module = tagged_text(&parser->text, "module"),
	};
	unsigned int i;
	int used;

	if (!text)
		return NULL;
	for (; sscanf(text, "%u,%n", &i, &used) == 1; text += used)
		frames[stack.depth++] = parser->frames[i];
	return profile_add_stack(parser->profile, &stack, frames);
}

static void read_stack_series(struct parser *parser)
{
	struct stack_series *series = ARRAY_APPEND(parser->watch->series,
						   parser->watch->series_count);
	struct tagged *text = &parser->text;

	series->kind = tagged_u64(text, "kind");
	series->pool = tagged_u32(text, "pool");
	series->class = class_from_name(tagged_text(text, "class"));
	series->command = tagged_u64(text, "command");
	series->cgroup = tagged_u64(text, "cgroup");
	series->checked = tagged_u64(text, "checked");
	series->counts.bytes = tagged_u64(text, "bytes");
	series->counts.objects = tagged_u64(text, "objects");
	series->counts.allocs = tagged_u64(text, "allocs");
	read_counts(parser, "died", series->died);
	read_counts(parser, "alive", series->alive);
	read_series(parser, "held", series->bytes);
	series->scan = (struct scanned){
		tagged_u64(text, "lost"),      tagged_u64(text, "lost_bytes"),
		tagged_u64(text, "probable"),  tagged_u64(text, "lost_root"),
		tagged_u32(text, "root_kind"), tagged_u32(text, "distance"),
		tagged_u64(text, "holder"),    tagged_u64(text, "shared"),
	};
	series->stack = read_stack(parser);
	series->identity = series->stack ? series->stack->identity : 0;
}

static void read_record(struct parser *parser)
{
	struct tagged *text = &parser->text;
	struct watch *watch = parser->watch;

	if (tagged_is(text, "life")) {
		read_stack_series(parser);
	} else if (tagged_is(text, "freer")) {
		struct freer *freer =
			ARRAY_APPEND(watch->freers, watch->freer_count);

		freer->pool = tagged_u32(text, "pool");
		freer->stack = read_stack(parser);
		read_series(parser, "freed", freer->freed);
	} else if (tagged_is(text, "frame")) {
		*ARRAY_APPEND(parser->frames,
			      parser->frame_count) = (struct frame){
			.symbol = profile_intern(parser->profile,
						 tagged_text(text, "symbol")),
			.module = profile_intern(parser->profile,
						 tagged_text(text, "module")),
			.offset = tagged_u64(text, "offset"),
		};
	} else if (tagged_is(text, "pool")) {
		uint32_t i = watch_pool(
			watch,
			allocator_from_name(tagged_text(text, "allocator")),
			tagged_text(text, "cache"));

		read_series(parser, "size", watch->pools[i].size);
	} else if (tagged_is(text, "balance")) {
		struct balance *balance =
			&watch->balances[tagged_u32(text, "id")];

		balance->is_measured = true;
		balance->is_whole = tagged_u64(text, "whole");
		read_series(parser, "used", balance->used);
		read_series(parser, "tracked", balance->tracked);
	} else {
		for (const struct column *field = evidence_fields; field->name;
		     field++)
			column_set_number(field, &watch->is,
					  tagged_u64(text, field->name));
	}
}

int evidence_parse(const char *text, struct watch *watch,
		   struct profile *profile)
{
	struct parser parser = { .watch = watch, .profile = profile };
	FILE *stream = fmemopen((char *)text, strlen(text), "r");

	watch_init(watch, 0, WATCH_STEP_MIN_MS);
	tagged_init(&parser.text, stream, EVIDENCE_NAME, false);
	while (tagged_next(&parser.text))
		read_record(&parser);
	fclose(stream);
	free(parser.frames);
	return tagged_finish(&parser.text);
}
