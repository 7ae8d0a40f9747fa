// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Describes a run and a stack in JSON.
 */
#include "model/heap_facts.h"
#include "model/tracking.h"
#include "output/json_parts.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

void json_parts_losses(struct json_object *object,
		       const struct profile *profile)
{
	struct json_object *losses = json_set_array(object, "losses");
	struct json_object *spots = json_set_array(object, "blind_spots");

	for (size_t i = 0; i < profile->loss_count; i++) {
		struct json_object *loss = json_append_object(losses);

		json_set_text(loss, "name", profile->losses[i].name);
		json_set_number(loss, "count", profile->losses[i].count);
		json_set_number(loss, "bytes", profile->losses[i].bytes);
	}
	for (size_t i = 0; i < profile->blind_spots.count; i++) {
		const struct note *note = &profile->blind_spots.items[i];
		struct json_object *spot = json_append_object(spots);

		json_set_text(spot, "name", note->name);
		json_set_text(spot, "reason", note->text);
	}
	if (profile->scan.count) {
		struct json_object *scan = json_set_array(object, "scan");

		for (size_t i = 0; i < profile->scan.count; i++)
			json_append(scan,
				    json_text(profile->scan.items[i].text));
	}
}

void json_parts_proof(struct json_object *object, const struct profile *profile,
		      const struct counts *counts, const struct stack *stack)
{
	if (!profile->scan.count)
		return;
	json_set_number(object, "lost_size", counts->lost_bytes);
	json_set_number(object, "lost_count", counts->lost_objects);
	json_set_number(object, "doubtful_count", counts->doubtful_objects);
	if (!stack)
		return;
	json_set_text(object, "held_by", stack->trend.held_by);
	json_set_text(object, "doubt", stack->trend.doubt);
}

void json_parts_habits(struct json_object *object,
		       const struct profile *profile,
		       const struct counts *counts)
{
	if (profile->heap.count)
		json_set_number(object, "peak_bytes", counts->peak_bytes);
	if (heap_facts_has_temporaries(profile))
		json_set_number(object, "temporaries", counts->temporaries);
}

static void describe_heap(struct json_object *heap,
			  const struct profile *profile)
{
	static const char *const numbers[] = {
		HEAP_PEAK_MS,	      HEAP_RESIDENT_PID,
		HEAP_RESIDENT_BLOCKS, HEAP_RESIDENT_SLACK,
		HEAP_RESIDENT_FILES,  HEAP_RESIDENT_SHARED,
		HEAP_RESIDENT_STACKS, NULL,
	};

	json_set_text(heap, HEAP_METHOD,
		      notes_find(&profile->heap, HEAP_METHOD));
	for (const char *const *name = numbers; *name; name++) {
		if (notes_find(&profile->heap, *name))
			json_set_signed(heap, *name,
					heap_facts_get(profile, *name));
	}
}

void json_parts_filters(struct json_object *object,
			const struct profile *profile)
{
	struct json_object *filters = json_set_object(object, "filters");

	for (size_t i = 0; i < profile->settings.count; i++) {
		const struct note *setting = &profile->settings.items[i];

		if (tracking_is_filter(setting))
			json_set_text(filters, setting->name, setting->text);
	}
}

void json_parts_lines(struct json_object *array, const char *text)
{
	char *copy = alloc_string(text ?: ""), *rest = copy, *line;

	while ((line = strsep(&rest, "\n"))) {
		if (*line)
			json_append(array, json_text(line));
	}
	free(copy);
}

void json_parts_context(struct json_object *run, const struct profile *profile,
			const struct origin *origin)
{
	char *finding = origin_finding(origin);
	struct json_object *ids;

	json_set_text(run, "finding", finding);
	free(finding);
	json_set_text(run, "command_line", origin->command_line);
	json_set_text(run, "ending", origin->ending ?: profile->failure);
	if (origin->status)
		json_set_number(run, "status",
				strtoul(origin->status, NULL, 10));
	if (origin->taint)
		json_set_number(run, "taint", strtoul(origin->taint, NULL, 10));
	if (origin->verdict)
		json_parts_lines(json_set_array(run, "verdict"),
				 origin->verdict);
	if (origin->modules)
		json_parts_lines(json_set_array(run, "modules"),
				 origin->modules);
	ids = profile->build_ids.count ? json_set_array(run, "build_ids") :
					 NULL;
	for (size_t i = 0; i < profile->build_ids.count; i++) {
		struct json_object *build = json_append_object(ids);

		json_set_text(build, "module",
			      profile->build_ids.items[i].name);
		json_set_text(build, "id", profile->build_ids.items[i].text);
	}
}

void json_parts_trend(struct json_object *object, const struct trend *trend)
{
	json_set_text(object, "verdict", verdict_name(trend->verdict));
	json_set_signed(object, "growth_bytes", trend->growth_bytes);
	json_set_real(object, "bytes_per_second", trend->bytes_per_second);
	json_set_real(object, "bytes_per_run", trend->bytes_per_run);
	json_set_real(object, "objects_per_run", trend->objects_per_run);
	json_set_real(object, "share_freed", trend->share_freed);
	json_set_text(object, "reason", trend->reason);
	if (!trend->confidence)
		return;
	json_set_text(object, "confidence", confidence_name(trend->confidence));
	json_set_number(object, "events", trend->events);
	json_set_number(object, "finding", trend->finding);
	json_set_flag(object, "leads", trend->leads);
}

static void describe_run(struct json_object *run, const struct profile *profile,
			 const struct origin *origin)
{
	json_set_text(run, "host", profile->hostname);
	json_set_text(run, "kernel", profile->kernel_release);
	json_set_text(run, "machine", profile->machine);
	json_set_text(run, "command", origin->command);
	json_set_text(run, "summary", origin->summary);
	json_set_number(run, "start_ms", origin->start_ms);
	json_set_number(run, "time_ms", profile->time_ms);
	json_set_number(run, "elapsed_ms", profile->elapsed_ms);
	json_set_number(run, "interval", origin->interval);
	json_set_number(run, "gaps", origin->gap_count);
	json_set_flag(run, "complete", origin->complete);
	json_set_number(run, "sample_bytes", origin_sample_bytes(profile));
	json_parts_filters(run, profile);
	json_parts_context(run, profile, origin);
}

void json_parts_summary(struct json_object *object,
			const struct ranking *ranking,
			const struct origin *origin)
{
	const struct profile *profile = ranking->profile;
	struct json_object *total;

	describe_run(json_set_object(object, "recording"), profile, origin);
	total = json_set_object(object, "total");
	json_set_number(total, "bytes", ranking->total.bytes);
	json_set_number(total, "objects", ranking->total.objects);
	json_set_number(total, "allocs", ranking->total.allocs);
	json_set_number(total, "alloc_bytes", ranking->total.alloc_bytes);
	json_set_number(total, "error_bytes",
			counts_error_bytes(&ranking->total));
	json_set_number(total, "backing_bytes", ranking->backing.bytes);
	json_set_number(total, "lost_events", profile_lost_events(profile));
	json_set_flag(total, "lower_bound", profile_is_lower_bound(profile));
	json_parts_proof(total, profile, &ranking->total, NULL);
	json_parts_habits(total, profile, &ranking->total);
	if (profile->heap.count)
		describe_heap(json_set_object(object, "heap"), profile);
	json_parts_losses(object, profile);
}

static void describe_frame(struct json_object *object,
			   const struct frame *frame)
{
	char address[19];

	json_set_text(object, "symbol", frame->symbol);
	json_set_number(object, "offset", frame->offset);
	json_set_text(object, "module", frame->module);
	json_set_text(object, "file", frame->file);
	if (frame->line)
		json_set_number(object, "line", frame->line);
	if (frame->inlined)
		json_set_flag(object, "inlined", true);
	if (frame->unloaded)
		json_set_flag(object, "unloaded", true);
	if (frame->address) {
		snprintf(address, sizeof(address), "0x%016" PRIx64,
			 frame->address);
		json_set_text(object, "address", address);
	}
}

void json_parts_stack(struct json_object *object, const struct stack *stack,
		      unsigned int allocators)
{
	const struct frame *owner = stack_owner(stack);
	struct json_object *list;

	json_set_hex(object, "identity", stack->name_identity);
	list = json_set_array(object, "allocators");
	for (int i = 0; i < ALLOCATOR_COUNT; i++) {
		if (allocators & 1U << i)
			json_append(list, json_text(allocator_name(i)));
	}
	json_set_text(object, "module", stack->module);
	json_set(object, "owner", json_text(owner ? owner->symbol : NULL));
	if (stack->interrupt)
		json_set_flag(object, "interrupt", true);
	if (stack->truncated)
		json_set_flag(object, "truncated", true);
	list = json_set_array(object, "frames");
	for (uint32_t i = 0; i < stack->depth; i++)
		describe_frame(json_append_object(list), stack->frames[i]);
}
