// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Describes a run and a stack in JSON.
 */
#include "output/json_parts.h"

#include <inttypes.h>
#include <string.h>

#include "model/fields.h"
#include "model/heap_facts.h"
#include "model/tracking.h"

struct json_object *json_parts_fields(const struct profile *profile,
				      const struct row *row, bool is_flat)
{
	struct json_object *object = json_new_object();
	struct json_object *trend = is_flat ? object : NULL;
	struct figures figures = figures_of(profile, row);

	for (const struct report_field *field = report_fields;
	     field->column.name; field++) {
		if (!field->key || !figures.holds[field->known])
			continue;
		if (field->is_in_trend && !trend)
			trend = json_set(object, "trend", json_new_object());
		json_set(field->is_in_trend ? trend : object, field->key,
			 field->unit == UNIT_LINES ?
				 json_lines(column_text(&field->column,
							&figures)) :
				 json_column(&field->column, &figures));
	}
	return object;
}

static struct json_object *list_notes(const struct notes *notes,
				      const char *name, const char *text)
{
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < notes->count; i++)
		json_append(list, json_record(&notes->items[i],
					      COLUMN_AS(name, note, name),
					      COLUMN_AS(text, note, text)));
	return list;
}

void json_parts_losses(struct json_object *object,
		       const struct profile *profile)
{
	struct json_object *list = json_set(object, "losses", json_new_array());

	for (size_t i = 0; i < profile->loss_count; i++)
		json_append(list,
			    json_record(&profile->losses[i], COLUMN(loss, name),
					COLUMN(loss, count),
					COLUMN(loss, bytes)));
	json_set(object, "blind_spots",
		 list_notes(&profile->blind_spots, "name", "reason"));
	if (profile->scan.count)
		list = json_set(object, "scan", json_new_array());
	for (size_t i = 0; i < profile->scan.count; i++)
		json_append(list, profile->scan.items[i].text);
}

static struct json_object *describe_incident(const struct incident *incident)
{
	struct json_object *object = json_record(
		incident, COLUMN(incident, kind, incident_names),
		COLUMN(incident, time_ms), COLUMN(incident, victims),
		COLUMN(incident, pid), COLUMN(incident, command),
		COLUMN(incident, cgroup), COLUMN(incident, anonymous_bytes),
		COLUMN(incident, shared_bytes), COLUMN(incident, limit_cgroup),
		COLUMN(incident, limit_bytes));
	char *text = incident_describe(incident);

	json_set(object, "text", text);
	free(text);
	return object;
}

void json_parts_host(struct json_object *object, const struct profile *profile)
{
	const struct host_memory *host = &profile->host;
	struct json_object *list = NULL;

	if (profile->incident_count)
		list = json_set(object, "incidents", json_new_array());
	for (size_t i = 0; i < profile->incident_count; i++)
		json_append(list, describe_incident(&profile->incidents[i]));
	if (!host->time_ms)
		return;
	object = json_set(object, "host_memory",
			  json_record(host, COLUMN(host_memory, time_ms),
				      COLUMN(host_memory, total_bytes),
				      COLUMN(host_memory, available_bytes)));
	list = json_set(object, "holders", json_new_array());
	for (size_t i = 0; i < host->holder_count; i++)
		json_append(list, json_record(&host->holders[i],
					      COLUMN(holder_row, holder),
					      COLUMN(holder_row, cgroup),
					      COLUMN(holder_row, kind),
					      COLUMN(holder_row, what),
					      COLUMN(holder_row, bytes),
					      COLUMN(holder_row, growth_bytes),
					      COLUMN(holder_row, growth_ms)));
}

struct json_object *json_parts_run(const struct profile *profile,
				   const struct origin *origin)
{
	struct json_object *run = json_record(
		origin, COLUMN(origin, command),
		COLUMN_AS("reader", origin, version),
		COLUMN(origin, command_line), COLUMN(origin, summary),
		COLUMN(origin, start_ms), COLUMN(origin, interval),
		COLUMN_AS("gaps", origin, gap_count), COLUMN(origin, complete));
	struct json_object *filters =
		json_set(run, "filters", json_new_object());
	char *finding = origin_finding(origin);

	for (size_t i = 0; i < profile->settings.count; i++) {
		const struct note *setting = &profile->settings.items[i];

		if (tracking_is_filter(setting))
			json_set(filters, setting->name, setting->text);
	}
	json_set(run, "host", profile->hostname ?: "");
	json_set(run, "kernel", profile->kernel_release ?: "");
	json_set(run, "machine", profile->machine);
	json_set(run, "time_ms", profile->time_ms);
	json_set(run, "elapsed_ms", profile->elapsed_ms);
	json_set(run, "sample_bytes", origin_sample_bytes(profile));
	json_set(run, "finding", finding);
	json_set(run, "ending", origin->ending ?: profile->failure);
	if (origin->status)
		json_set(run, "status", strtoul(origin->status, NULL, 10));
	if (origin->taint)
		json_set(run, "taint", strtoul(origin->taint, NULL, 10));
	json_set(run, "verdict", json_lines(origin->verdict));
	json_set(run, "modules", json_lines(origin->modules));
	if (profile->build_ids.count)
		json_set(run, "build_ids",
			 list_notes(&profile->build_ids, "module", "id"));
	free(finding);
	return run;
}

void json_parts_summary(struct json_object *object,
			const struct ranking *ranking,
			const struct origin *origin)
{
	const struct profile *profile = ranking->profile;
	struct row sum = { .counts = ranking->total };
	struct json_object *part;

	json_set(object, "recording", json_parts_run(profile, origin));
	part = json_set(object, "total",
			json_parts_fields(profile, &sum, false));
	json_set(part, "error_bytes", counts_error_bytes(&ranking->total));
	json_set(part, "backing_bytes", ranking->backing.bytes);
	json_set(part, "lost_events", profile_lost_events(profile));
	json_set(part, "lower_bound", profile_is_lower_bound(profile));
	if (profile->heap.count)
		part = json_set(object, "heap", json_new_object());
	for (size_t i = 0; i < profile->heap.count; i++) {
		const struct note *fact = &profile->heap.items[i];

		if (!strcmp(fact->name, HEAP_METHOD))
			json_set(part, fact->name, fact->text);
		else
			json_set(part, fact->name,
				 heap_facts_get(profile, fact->name));
	}
	json_parts_losses(object, profile);
	json_parts_host(object, profile);
}

struct json_object *json_parts_names(const char *const *names,
				     unsigned int bits)
{
	struct json_object *list = json_new_array();

	for (int i = 0; names[i]; i++) {
		if (bits & 1U << i)
			json_append(list, names[i]);
	}
	return list;
}

static struct json_object *describe_frame(const void *record)
{
	const struct frame *frame = record;
	struct json_object *object =
		json_record(frame, COLUMN(frame, symbol), COLUMN(frame, offset),
			    COLUMN(frame, module), COLUMN(frame, file));
	char address[19];

	if (frame->line)
		json_set(object, "line", frame->line);
	if (frame->inlined)
		json_set(object, "inlined", frame->inlined);
	if (frame->unloaded)
		json_set(object, "unloaded", frame->unloaded);
	if (frame->address) {
		snprintf(address, sizeof(address), "0x%016" PRIx64,
			 frame->address);
		json_set(object, "address", address);
	}
	return object;
}

struct json_object *json_parts_calls(struct json_object *object,
				     const struct stack *stack)
{
	if (stack->interrupt)
		json_set(object, "interrupt", stack->interrupt);
	if (stack->truncated)
		json_set(object, "truncated", stack->truncated);
	return json_set(object, "frames", json_new_array());
}

void json_parts_stack(struct json_stream *stream, struct json_object *object,
		      const struct stack *stack, unsigned int allocators)
{
	const struct frame *owner = stack_owner(stack);
	struct json_object *frames;

	json_set(object, "identity", json_hex(stack->name_identity));
	json_set(object, "allocators",
		 json_parts_names(allocator_names, allocators));
	json_set(object, "module", stack->module);
	json_object_object_add(object, "owner",
			       owner ? json_text(owner->symbol) : NULL);
	frames = json_parts_calls(object, stack);
	for (uint32_t i = 0; i < stack->depth; i++)
		json_append(frames,
			    !stream ?
				    describe_frame(stack->frames[i]) :
				    json_stream_shared(stream, stack->frames[i],
						       describe_frame));
}
