// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * report.json: a run's history, in the form that the browser page reads.
 * Frames are indexes into one table of names, and intervals hold only changes.
 */
#include <inttypes.h>
#include <string.h>

#include "model/heap_facts.h"
#include "model/judgement.h"
#include "model/trend.h"
#include "output/export.h"
#include "output/json_parts.h"

#define FRAME_INLINED 1
#define FRAME_UNLOADED 2

static uint64_t since_start(const struct report *report, uint64_t time_ms)
{
	uint64_t start_ms = report->origin->start_ms;

	return time_ms > start_ms ? time_ms - start_ms : 0;
}

static struct json_object *describe_run(const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct origin *origin = report->origin;
	struct json_object *run = json_parts_run(profile, origin);
	char *facts = heap_facts_describe(profile);
	char *notes =
		alloc_printf("%s\n%s", origin->summary ?: "", facts ?: "");

	json_set(run, "scope", origin_scope(profile));
	if (origin->stopped_ms)
		json_set(run, "stopped_ms",
			 since_start(report, origin->stopped_ms));
	json_set(run, "thinned", 1ULL << report->history->halvings);
	json_set(run, "lower_bound", profile_is_lower_bound(profile));
	json_set(run, "cure", profile_cure_for_losses(profile));
	if (origin_order(origin, profile) == ORDER_PEAK)
		json_set(run, "order", "peak_bytes");
	json_set(run, "notes", json_lines(notes));
	free(notes);
	free(facts);
	return run;
}

static struct json_object *list_owners(const struct report *report,
				       enum grouping by)
{
	struct json_object *list = json_new_array();
	struct ranking ranking;

	ranking_build(&ranking, report->profile, by);
	for (size_t i = 0; i < ranking.row_count; i++) {
		const struct row *row = &ranking.rows[i];
		uint64_t first_bytes =
			history_first_bytes(report->history, by, row->name);
		struct json_object *owner;

		if (i >= ranking.live_count && !first_bytes)
			continue;
		owner = json_append(
			list,
			json_record(row, COLUMN(row, name),
				    COLUMN_AS("bytes", row, counts.bytes),
				    COLUMN_AS("objects", row, counts.objects)));
		/* Holders are traced only at the end. */
		if (by != BY_HOLDER)
			json_set(owner, "first_bytes", first_bytes);
	}
	ranking_free(&ranking);
	return list;
}

static struct json_object *describe_head(const struct report *report)
{
	struct json_object *head = json_document("memalloc-report"), *part;

	json_set(head, "recording", describe_run(report));
	json_parts_losses(head, report->profile);
	json_parts_host(head, report->profile);
	part = json_set(head, "gaps", json_new_array());
	for (size_t i = 0; i < report->history->gap_count; i++) {
		const struct gap *gap = &report->history->gaps[i];
		struct json_object *object =
			json_append(part, json_new_object());

		json_set(object, "from_ms", since_start(report, gap->from_ms));
		json_set(object, "to_ms", since_start(report, gap->to_ms));
		json_set(object, "reason", gap->reason);
	}
	part = json_set(head, "owners", json_new_object());
	for (enum grouping by = BY_MODULE; by <= BY_COMMAND; by++)
		json_set(part, grouping_name(by), list_owners(report, by));
	if (report->profile->held_count)
		json_set(part, "holder", list_owners(report, BY_HOLDER));
	return head;
}

static void write_frames(struct json_stream *stream,
			 const struct profile *names)
{
	struct profile *texts = profile_new();

	json_stream_array(stream, "frames");
	for (size_t i = 0; i < names->frame_count; i++) {
		const struct frame *frame = names->frames[i];
		int flags = frame->inlined * FRAME_INLINED +
			    frame->unloaded * FRAME_UNLOADED;
		char *source = frame->file ? alloc_printf("%s:%u", frame->file,
							  frame->line) :
					     NULL;
		struct json_object *fields = json_new_array();

		json_append(fields, profile_number_text(texts, frame->symbol));
		json_append(fields, profile_number_text(texts, frame->module));
		json_append(fields, frame->offset);
		if (source || flags)
			json_append(fields,
				    profile_number_text(texts, source ?: ""));
		if (flags)
			json_append(fields, flags);
		json_stream_add(stream, fields);
		free(source);
	}
	json_stream_array(stream, "names");
	for (size_t i = 0; i < texts->string_count; i++)
		json_stream_add(stream, json_text(texts->strings[i]));
	profile_free(texts);
}

static void set_frames(struct json_object *object, const struct stack *stack)
{
	struct json_object *frames = json_parts_calls(object, stack);

	for (uint32_t i = 0; i < stack->depth; i++)
		json_append(frames, stack->frames[i]->index);
}

/* Names are interned, so the address of one stands for it. */
static bool is_new(struct map *seen, uint64_t key)
{
	bool is_known = map_get(seen, key) != MAP_NONE;

	map_set(seen, key, 0);
	return !is_known;
}

static void describe_sites(struct json_object *object,
			   const struct ranking *ranking, const struct row *row)
{
	struct json_object *caches =
		json_set(object, "caches", json_new_array());
	struct json_object *commands =
		json_set(object, "commands", json_new_array());
	struct json_object *cgroups =
		json_set(object, "cgroups", json_new_array());
	struct json_object *ids =
		json_set(object, "stack_ids", json_new_array());
	struct json_object *sizes = json_set(object, "sizes", json_new_array());
	const struct site *site = ranking_first_site(ranking, row);
	uint64_t objects[MEMALLOC_SIZE_CLASSES];
	struct map seen[4] = {};

	for (; site; site = ranking_next_site(ranking, site)) {
		if (is_new(&seen[0], (uintptr_t)site->cache))
			json_append(caches, site->cache);
		if (site->counts.objects &&
		    is_new(&seen[1], (uintptr_t)site->comm))
			json_append(commands, site->comm);
		if (site->counts.objects &&
		    is_new(&seen[2], (uintptr_t)site->cgroup))
			json_append(cgroups, site->cgroup);
		if (is_new(&seen[3], site->stack->id))
			json_append(ids, site->stack->id);
	}
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++)
		map_clear(&seen[i]);
	ranking_sizes(ranking, row, objects);
	for (int i = 0; i < MEMALLOC_SIZE_CLASSES; i++) {
		struct json_object *pair =
			objects[i] ? json_append(sizes, json_new_array()) :
				     NULL;

		if (pair && json_append(pair, i))
			json_append(pair, objects[i]);
	}
}

static void describe_series(struct json_object *object,
			    const struct series *series)
{
	const struct stack *stack = series->stack;

	json_set(object, "id", json_hex(stack->name_identity));
	json_set(object, "allocator", allocator_names[series->allocator]);
	json_set(object, "class", class_names[series->class]);
	json_set(object, "module", stack->module);
	if (stack->owner < stack->depth)
		json_set(object, "owner", stack->owner);
	set_frames(object, stack);
	if (!series->freer)
		return;
	object = json_set(object, "freed_stack", json_new_object());
	json_set(object, "objects", series->freed_objects);
	set_frames(object, series->freer);
}

static void write_stacks(struct json_stream *stream,
			 const struct report *report)
{
	const struct history *history = report->history;
	const struct profile *profile = report->profile;
	/* Guess verdicts from the history only if the recorded command gave none itself. */
	bool is_judged = trend_is_judged(profile) || profile->host.time_ms ||
			 !strcmp(report->origin->command ?: "", "check");
	struct samples samples = is_judged ?
					 (struct samples){} :
					 history_sample(history, WATCH_STEPS);
	struct ranking ranking;
	struct map ranks = {};

	ranking_build(&ranking, profile, BY_SERIES);
	trend_sort(&ranking);
	for (size_t i = 0; i < ranking.row_count; i++)
		map_set(&ranks,
			history_series_of(history,
					  ranking_first_site(&ranking,
							     &ranking.rows[i])),
			i);
	json_stream_array(stream, "stacks");
	for (size_t i = 0; i < history->series_count; i++) {
		uint32_t rank = map_get(&ranks, i);
		struct row row =
			rank == MAP_NONE ?
				(struct row){ .first_site = MAP_NONE } :
				ranking.rows[rank];
		struct json_object *object =
			json_parts_fields(profile, &row, false);
		enum verdict verdict = row.stack ? trend_verdict(&row) :
						   VERDICT_NONE;

		describe_series(object, &history->series[i]);
		describe_sites(object, &ranking, &row);
		if (verdict >= VERDICT_GROWING)
			json_set(object, "rank", rank + 1);
		if (samples.count > JUDGEMENT_EVENTS_MIN)
			verdict = judgement_of_totals(
				&row, samples.bytes + i * samples.count,
				samples.count);
		if (verdict != VERDICT_NONE)
			json_set(object, "verdict", verdict_names[verdict]);
		json_stream_add(stream, object);
	}
	map_clear(&ranks);
	ranking_free(&ranking);
	free(samples.bytes);
}

static char *put_next(char *to, int64_t number)
{
	*to++ = ',';
	if (number < 0)
		*to++ = '-';
	return units_put_number(to, number < 0 ? -(uint64_t)number :
						 (uint64_t)number);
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

		json_stream_add(stream, NULL);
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
			char text[3 * sizeof(",-9223372036854775808")], *end;

			end = put_next(text, change->series);
			end = put_next(put_next(end, change->bytes),
				       change->objects);
			fwrite(text + !j, 1, end - text - !j, stream->out);
		}
		fputs("]}", stream->out);
	}
}

int history_json_export(FILE *out, const struct report *report)
{
	struct json_stream stream =
		json_stream_begin(out, describe_head(report));

	write_frames(&stream, report->history->names);
	write_stacks(&stream, report);
	write_intervals(&stream, report);
	json_stream_end(&stream);
	return 0;
}
