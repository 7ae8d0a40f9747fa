// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * report.json: a run's history, in the form that the browser page reads.
 * Frames are indexes into one table of names, and intervals hold only changes.
 */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/heap_facts.h"
#include "model/judgement.h"
#include "model/outline.h"
#include "model/trend.h"
#include "output/export.h"
#include "output/json_parts.h"

#define JSON_VERSION 1
#define FRAME_INLINED 1
#define FRAME_UNLOADED 2

/* Each distinct text once, in the order of first use. */
struct name_table {
	struct profile *texts;
	struct map places;
	const char **items;
	size_t count;
};

/* The last reading's sites of each series, as lists through next[]. */
struct members {
	uint32_t *first;
	uint32_t *next;
};

static uint64_t since_start(const struct report *report, uint64_t time_ms)
{
	uint64_t start_ms = report->origin->start_ms;

	return time_ms > start_ms ? time_ms - start_ms : 0;
}

static void describe_run(struct json_object *run, const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct origin *origin = report->origin;
	char *facts = heap_facts_describe(profile);
	struct json_object *notes;

	json_set_text(run, "host", profile->hostname ?: "");
	json_set_text(run, "kernel", profile->kernel_release ?: "");
	json_set_text(run, "scope", origin_scope(profile));
	json_set_text(run, "command", origin->command);
	json_set_text(run, "reader", origin->version);
	json_set_number(run, "start_ms", origin->start_ms);
	if (origin->stopped_ms)
		json_set_number(run, "stopped_ms",
				since_start(report, origin->stopped_ms));
	json_set_number(run, "sample_bytes", origin_sample_bytes(profile));
	json_set_number(run, "thinned", 1ULL << report->history->halvings);
	json_set_flag(run, "complete", origin->complete);
	json_set_flag(run, "lower_bound", profile_is_lower_bound(profile));
	json_parts_filters(run, profile);
	json_parts_context(run, profile, origin);
	notes = json_set_array(run, "notes");
	json_parts_lines(notes, origin->summary);
	json_parts_lines(notes, facts);
	free(facts);
}

static void describe_gaps(struct json_object *gaps, const struct report *report)
{
	for (size_t i = 0; i < report->history->gap_count; i++) {
		const struct gap *gap = &report->history->gaps[i];
		struct json_object *object = json_append_object(gaps);

		json_set_number(object, "from_ms",
				since_start(report, gap->from_ms));
		json_set_number(object, "to_ms",
				since_start(report, gap->to_ms));
		json_set_text(object, "reason", gap->reason);
	}
}

static void describe_owners(struct json_object *owners,
			    const struct report *report, enum grouping by)
{
	struct json_object *list = json_set_array(owners, grouping_name(by));
	struct ranking ranking;

	ranking_build(&ranking, report->profile, by);
	for (size_t i = 0; i < ranking.row_count; i++) {
		const struct row *row = &ranking.rows[i];
		uint64_t first_bytes =
			history_first_bytes(report->history, by, row->name);
		struct json_object *object;

		if (i >= ranking.live_count && !first_bytes)
			continue;
		object = json_append_object(list);
		json_set_text(object, "name", row->name);
		json_set_number(object, "bytes", row->counts.bytes);
		json_set_number(object, "objects", row->counts.objects);
		json_set_number(object, "first_bytes", first_bytes);
	}
	ranking_free(&ranking);
}

static struct json_object *describe_head(const struct report *report)
{
	struct json_object *head = json_new_object(), *owners;

	json_set_text(head, "format", "memalloc-report");
	json_set_number(head, "version", JSON_VERSION);
	describe_run(json_set_object(head, "recording"), report);
	json_parts_losses(head, report->profile);
	describe_gaps(json_set_array(head, "gaps"), report);
	owners = json_set_object(head, "owners");
	for (enum grouping by = BY_MODULE; by <= BY_COMMAND; by++)
		describe_owners(owners, report, by);
	return head;
}

static struct json_object *name_index(struct name_table *table,
				      const char *text)
{
	const char *kept = profile_intern(table->texts, text);

	if (map_get(&table->places, (uintptr_t)kept) == MAP_NONE) {
		map_set(&table->places, (uintptr_t)kept, table->count);
		*ARRAY_APPEND(table->items, table->count) = kept;
	}
	return json_number(map_get(&table->places, (uintptr_t)kept));
}

static void write_frames(struct json_stream *stream,
			 const struct profile *names)
{
	struct name_table table = { .texts = profile_new() };

	json_stream_array(stream, "frames");
	for (size_t i = 0; i < names->frame_count; i++) {
		const struct frame *frame = names->frames[i];
		unsigned int flags = frame->inlined * FRAME_INLINED +
				     frame->unloaded * FRAME_UNLOADED;
		struct json_object *fields = json_new_array();

		json_append(fields, name_index(&table, frame->symbol));
		json_append(fields, name_index(&table, frame->module));
		json_append(fields, json_number(frame->offset));
		if (frame->file || flags) {
			char *source = frame->file ? alloc_printf("%s:%u",
								  frame->file,
								  frame->line) :
						     NULL;

			json_append(fields, name_index(&table, source ?: ""));
			free(source);
		}
		if (flags)
			json_append(fields, json_number(flags));
		json_stream_add(stream, fields);
	}
	json_stream_array(stream, "names");
	for (size_t i = 0; i < table.count; i++)
		json_stream_add(stream, json_text(table.items[i]));
	free(table.items);
	map_clear(&table.places);
	profile_free(table.texts);
}

static void set_frames(struct json_object *object, const struct stack *stack)
{
	struct json_object *frames;

	if (stack->truncated)
		json_set_flag(object, "truncated", true);
	if (stack->interrupt)
		json_set_flag(object, "interrupt", true);
	frames = json_set_array(object, "frames");
	for (uint32_t i = 0; i < stack->depth; i++)
		json_append(frames, json_number(stack->frames[i]->index));
}

static void describe_stack(struct json_object *object,
			   const struct series *series)
{
	const struct stack *stack = series->stack;

	json_set_hex(object, "id", stack->name_identity);
	json_set_text(object, "allocator", allocator_name(series->allocator));
	json_set_text(object, "class", class_name(series->class));
	json_set_text(object, "module", stack->module);
	if (stack->owner < stack->depth)
		json_set_number(object, "owner", stack->owner);
	set_frames(object, stack);
	if (!series->freer)
		return;
	object = json_set_object(object, "freed_stack");
	json_set_number(object, "objects", series->freed_objects);
	set_frames(object, series->freer);
}

static void set_sizes(struct json_object *object, const uint64_t *objects)
{
	struct json_object *sizes = json_set_array(object, "sizes");

	for (int i = 0; i < MEMALLOC_SIZE_CLASSES; i++) {
		struct json_object *pair;

		if (!objects[i])
			continue;
		pair = json_new_array();
		json_append(pair, json_number(i));
		json_append(pair, json_number(objects[i]));
		json_append(sizes, pair);
	}
}

/* Each name once. Names are interned, so the address of one stands for it. */
static void list_names(struct json_object *object, const char *key,
		       size_t offset, const struct profile *profile,
		       uint32_t first, const uint32_t *next)
{
	struct json_object *list = json_set_array(object, key);
	struct map seen = {};

	for (uint32_t i = first; i != MAP_NONE; i = next[i]) {
		const char *name =
			*(const char **)((char *)profile->sites[i] + offset);

		if (!name || map_get(&seen, (uintptr_t)name) != MAP_NONE ||
		    (offset != offsetof(struct site, cache) &&
		     !profile->sites[i]->counts.objects))
			continue;
		map_set(&seen, (uintptr_t)name, 0);
		json_append(list, json_text(name));
	}
	map_clear(&seen);
}

static void list_stack_ids(struct json_object *object,
			   const struct profile *profile, uint32_t first,
			   const uint32_t *next)
{
	struct json_object *list = json_set_array(object, "stack_ids");
	struct map seen = {};

	for (uint32_t i = first; i != MAP_NONE; i = next[i]) {
		uint32_t id = profile->sites[i]->stack->id;

		if (map_get(&seen, id) == MAP_NONE)
			json_append(list, json_number(id));
		map_set(&seen, id, 0);
	}
	map_clear(&seen);
}

/* The page gives this one as it is, since it would round another way. */
static void describe_trend(struct json_object *object,
			   const struct trend *trend)
{
	json_parts_trend(object, trend);
	json_set_signed(object, "rate", trend_rate(trend));
}

/* Returns their sum, and in @verdict the worst that their stacks were given. */
static struct counts describe_sites(struct json_object *object,
				    const struct profile *profile,
				    uint32_t first, const uint32_t *next,
				    enum verdict *verdict)
{
	uint64_t sizes[MEMALLOC_SIZE_CLASSES] = {};
	const struct stack *judged = NULL;
	struct counts sum = {};

	for (uint32_t i = first; i != MAP_NONE; i = next[i]) {
		const struct site *site = profile->sites[i];

		counts_add(&sum, &site->counts);
		sizes[site->size_class] += site->counts.objects;
		if (!judged ||
		    site->stack->trend.verdict > judged->trend.verdict)
			judged = site->stack;
	}
	list_names(object, "caches", offsetof(struct site, cache), profile,
		   first, next);
	list_names(object, "commands", offsetof(struct site, comm), profile,
		   first, next);
	list_names(object, "cgroups", offsetof(struct site, cgroup), profile,
		   first, next);
	list_stack_ids(object, profile, first, next);
	set_sizes(object, sizes);
	json_parts_proof(object, profile, &sum, judged);
	json_parts_habits(object, profile, &sum);
	json_set_number(object, "allocs", sum.allocs);
	json_set_number(object, "alloc_bytes", sum.alloc_bytes);
	if (profile->sampled)
		json_set_number(object, "error_bytes",
				counts_error_bytes(&sum));
	if (profile->has_ages && sum.objects)
		json_set_number(object, "oldest_ms", sum.oldest_ms);
	*verdict = judged ? judged->trend.verdict : VERDICT_NONE;
	if (*verdict != VERDICT_NONE)
		describe_trend(json_set_object(object, "trend"),
			       &judged->trend);
	return sum;
}

/* After leaks or check, a stack without a verdict must not get one here. */
static struct samples sample_unless_judged(const struct report *report)
{
	if (trend_is_judged(report->profile) ||
	    !strcmp(report->origin->command ?: "", "check"))
		return (struct samples){};
	return history_sample(report->history, OUTLINE_POINTS_MAX);
}

static struct members find_members(const struct report *report)
{
	const struct profile *profile = report->profile;
	size_t series_count = report->history->series_count;
	struct members members = {
		.first = alloc_zeroed(series_count, sizeof(uint32_t)),
		.next = alloc_zeroed(profile->site_count, sizeof(uint32_t)),
	};

	for (size_t i = 0; i < series_count; i++)
		members.first[i] = MAP_NONE;
	for (size_t i = 0; i < profile->site_count; i++) {
		uint32_t series =
			history_series_of(report->history, profile->sites[i]);

		if (series == MAP_NONE)
			continue;
		members.next[i] = members.first[series];
		members.first[series] = i;
	}
	return members;
}

static void write_stacks(struct json_stream *stream,
			 const struct report *report)
{
	struct members members = find_members(report);
	struct samples samples = sample_unless_judged(report);

	json_stream_array(stream, "stacks");
	for (size_t i = 0; i < report->history->series_count; i++) {
		struct json_object *object = json_new_object();
		enum verdict verdict = VERDICT_NONE;
		struct counts counts;

		describe_stack(object, &report->history->series[i]);
		counts = describe_sites(object, report->profile,
					members.first[i], members.next,
					&verdict);
		if (samples.count >= OUTLINE_POINTS_MIN)
			verdict = outline_judge(&(struct outline){
				samples.bytes + i * samples.count,
				samples.count, counts,
				report->history->series[i].class });
		/* That may be true of its stack, of which this is a part. */
		if (verdict == VERDICT_CHURN && counts.objects &&
		    counts_share_freed(&counts) < JUDGEMENT_CHURN_SHARE)
			verdict = VERDICT_LEVELLED_OFF;
		if (verdict != VERDICT_NONE)
			json_set_text(object, "verdict", verdict_name(verdict));
		json_stream_add(stream, object);
	}
	free(samples.bytes);
	free(members.first);
	free(members.next);
}

/* Millions of plain numbers: json-c would make an object of each. */
static void write_intervals(struct json_stream *stream,
			    const struct report *report)
{
	const struct history *history = report->history;
	size_t next = 0;

	json_stream_array(stream, "intervals");
	for (size_t i = 0; i < history->point_count; i++) {
		const struct point *point = &history->points[i];

		json_stream_next(stream);
		fprintf(stream->out,
			"{\"time_ms\":%" PRIu64 ",\"backing_bytes\":%" PRIu64
			",\"lost\":%" PRIu64 ",\"error_bytes\":%" PRIu64
			",\"elapsed_ms\":%" PRIu64 "%s,\"changes\":[",
			since_start(report, point->time_ms),
			point->backing_bytes, point->lost_events,
			point->error_bytes, point->elapsed_ms,
			point->is_restart ? ",\"restart\":true" : "");
		for (size_t j = 0; j < point->change_count; j++) {
			const struct change *change = &history->changes[next++];

			fprintf(stream->out, "%s%u,%" PRId64 ",%" PRId64,
				j ? "," : "", change->series, change->bytes,
				change->objects);
		}
		fputs("]}", stream->out);
	}
}

int history_json_export(FILE *out, const struct report *report)
{
	struct json_stream stream;

	json_stream_begin(&stream, out, describe_head(report));
	write_frames(&stream, report->history->names);
	write_stacks(&stream, report);
	write_intervals(&stream, report);
	json_stream_end(&stream);
	return 0;
}
