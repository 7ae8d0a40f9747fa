// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format prometheus: the text format, for node_exporter's textfile collector.
 * The number of series is bounded, and each breakdown sums to the same total.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/ranking.h"
#include "output/export.h"
#include "output/names.h"

#define OTHER "other"
/* C++ names can run to kilobytes. */
#define MAX_OWNER_BYTES 200

static void family(FILE *out, const char *name, const char *type,
		   const char *help)
{
	fprintf(out, "# HELP memalloc_%s %s\n# TYPE memalloc_%s %s\n", name,
		help, name, type);
}

static void gauge(FILE *out, const char *name, uint64_t value, const char *help)
{
	family(out, name, "gauge", help);
	fprintf(out, "memalloc_%s %" PRIu64 "\n", name, value);
}

static void label(FILE *out, const char *key, const char *text)
{
	char *escaped = names_escape(text, "");

	fprintf(out, "%s=\"", key);
	for (const char *c = escaped; *c; c++) {
		if (*c == '\\' || *c == '"')
			fputc('\\', out);
		fputc(*c, out);
	}
	fputc('"', out);
	free(escaped);
}

static void sample(FILE *out, const char *name, const char *key,
		   const char *text, uint64_t value)
{
	fprintf(out, "memalloc_%s{", name);
	label(out, key, text);
	fprintf(out, "} %" PRIu64 "\n", value);
}

static void write_allocators(FILE *out, const struct profile *profile)
{
	struct ranking ranking;

	ranking_build(&ranking, profile, BY_ALLOCATOR);
	family(out, "outstanding_bytes", "gauge",
	       "Memory allocated since tracking began and not yet freed.");
	for (size_t i = 0; i < ranking.row_count; i++)
		sample(out, "outstanding_bytes", "allocator",
		       ranking.rows[i].name, ranking.rows[i].counts.bytes);
	family(out, "outstanding_objects", "gauge",
	       "Allocations made since tracking began and not yet freed.");
	for (size_t i = 0; i < ranking.row_count; i++)
		sample(out, "outstanding_objects", "allocator",
		       ranking.rows[i].name, ranking.rows[i].counts.objects);
	gauge(out, "sampling_error_bytes", counts_error_bytes(&ranking.total),
	      "One standard deviation of the outstanding total.");
	gauge(out, "backing_bytes", ranking.backing.bytes,
	      "Pages under the outstanding objects; not to be added to them.");
	ranking_free(&ranking);
}

static void write_modules(FILE *out, const struct report *report)
{
	struct ranking ranking;
	uint64_t rest;

	ranking_build(&ranking, report->profile, BY_MODULE);
	rest = ranking.total.bytes;
	family(out, "module_outstanding_bytes", "gauge",
	       "Outstanding memory of the largest modules, and of all others.");
	for (size_t i = 0; i < ranking.live_count && i < report->top; i++) {
		const struct row *row = &ranking.rows[i];

		if (!strcmp(row->name, OTHER))
			continue;
		sample(out, "module_outstanding_bytes", "module", row->name,
		       row->counts.bytes);
		rest -= row->counts.bytes;
	}
	sample(out, "module_outstanding_bytes", "module", OTHER, rest);
	ranking_free(&ranking);
}

static void stack_sample(FILE *out, const char *name, const char *stack,
			 const char *owner, const char *module,
			 const char *held_by, uint64_t value)
{
	char *short_owner = alloc_check(strndup(owner, MAX_OWNER_BYTES));

	fprintf(out, "memalloc_%s{stack=\"%s\",", name, stack);
	label(out, "owner", short_owner);
	fputc(',', out);
	label(out, "module", module);
	if (held_by) {
		fputc(',', out);
		label(out, "held_by", held_by);
	}
	fprintf(out, "} %" PRIu64 "\n", value);
	free(short_owner);
}

static void named_stack_sample(FILE *out, const char *name,
			       const struct stack *stack, uint64_t value)
{
	const struct frame *frame = stack_owner(stack);
	char *owner = frame ? names_function(frame) :
			      alloc_string(NAMES_UNKNOWN_STACK);
	char identity[17];

	snprintf(identity, sizeof(identity), "%016" PRIx64,
		 stack->name_identity);
	stack_sample(out, name, identity, owner, stack->module,
		     stack->trend.held_by, value);
	free(owner);
}

static void write_proof(FILE *out, const struct ranking *ranking, size_t top)
{
	top = MIN(top, ranking->live_count);
	family(out, "stack_lost_size_bytes", "gauge",
	       "What a scan found nothing to point to.");
	for (size_t i = 0; i < top; i++)
		named_stack_sample(out, "stack_lost_size_bytes",
				   ranking->rows[i].stack,
				   ranking->rows[i].counts.lost_bytes);
	family(out, "stack_lost_objects", "gauge", "The same in objects.");
	for (size_t i = 0; i < top; i++)
		named_stack_sample(out, "stack_lost_objects",
				   ranking->rows[i].stack,
				   ranking->rows[i].counts.lost_objects);
}

static void write_stacks(FILE *out, const struct report *report)
{
	struct ranking ranking;
	uint64_t rest;

	ranking_build(&ranking, report->profile, BY_NAMES);
	rest = ranking.total.bytes;
	family(out, "stack_outstanding_bytes", "gauge",
	       "Outstanding memory of the largest stacks, and of all others.");
	for (size_t i = 0; i < ranking.live_count && i < report->top; i++) {
		const struct row *row = &ranking.rows[i];

		named_stack_sample(out, "stack_outstanding_bytes", row->stack,
				   row->counts.bytes);
		rest -= row->counts.bytes;
	}
	stack_sample(out, "stack_outstanding_bytes", OTHER, OTHER, OTHER, NULL,
		     rest);
	if (report->profile->scan.count)
		write_proof(out, &ranking, report->top);
	ranking_free(&ranking);
}

static uint64_t per_hour(double bytes, const struct circumstances *is)
{
	return (uint64_t)(MAX(bytes, 0) * 3600 * MS_PER_SECOND /
			  (double)MAX(is->duration_ms, 1));
}

static double gain_of_finding(const struct judgement *judgement,
			      uint32_t finding)
{
	double bytes = 0;

	for (size_t i = 0; i < judgement->count; i++) {
		const struct life *life = judgement->opinions[i].life;

		if (judgement->opinions[i].finding == finding)
			bytes += (double)life->counts.bytes -
				 (double)life->bytes[0];
	}
	return bytes;
}

static void write_verdicts(FILE *out, const struct report *report)
{
	const struct judgement *judgement = report->judgement;
	const struct circumstances *is = &judgement->watch->is;
	struct map named = {};

	gauge(out, "judged_seconds", is->duration_ms / MS_PER_SECOND,
	      "The time that the verdicts cover.");
	gauge(out, "leaks", judgement->leaks, "Findings of high confidence.");
	gauge(out, "doubts", judgement->doubts, "Findings of low confidence.");
	gauge(out, "least_leak_bytes_per_hour",
	      per_hour((double)is->sample_bytes * judgement->events_for_leak,
		       is),
	      "The slowest leak that sampling could have proved.");
	family(out, "leak_bytes_per_hour", "gauge",
	       "The growth of each finding of high confidence, by its largest stack.");
	for (size_t i = 0; i < judgement->leaks && i < report->top; i++) {
		const struct stack *stack = judgement->opinions[i].life->stack;

		/* Two that differ only in offsets would have the same labels. */
		if (map_get(&named, stack->name_identity) != MAP_NONE)
			continue;
		map_set(&named, stack->name_identity, 0);
		named_stack_sample(out, "leak_bytes_per_hour", stack,
				   per_hour(gain_of_finding(judgement, i + 1),
					    is));
	}
	map_clear(&named);
}

static void write_losses(FILE *out, const struct profile *profile)
{
	family(out, "lost_events_total", "counter",
	       "Events that could not be recorded.");
	for (size_t i = 0; i < profile->loss_count; i++)
		sample(out, "lost_events_total", "reason",
		       profile->losses[i].name, profile->losses[i].count);
	family(out, "lost_bytes_total", "counter",
	       "Bytes of the events that could not be recorded.");
	for (size_t i = 0; i < profile->loss_count; i++)
		sample(out, "lost_bytes_total", "reason",
		       profile->losses[i].name, profile->losses[i].bytes);
	gauge(out, "blind_spots", profile->blind_spots.count,
	      "Allocation calls that memalloc cannot see on this kernel.");
}

static void write_tracking(FILE *out, bool tracking, bool resting)
{
	gauge(out, "tracking", tracking,
	      "1, or 0 while the service is stopped or has given way.");
	gauge(out, "resting", resting,
	      "1 while the service is stopped between two shifts.");
}

void prometheus_export_idle(FILE *out, bool resting)
{
	write_tracking(out, false, resting);
}

int prometheus_export(FILE *out, const struct report *report)
{
	const struct profile *profile = report->profile;

	write_tracking(out, true, false);
	gauge(out, "tracked_seconds", profile->elapsed_ms / MS_PER_SECOND,
	      "Time since tracking began.");
	gauge(out, "own_memory_bytes", profile->memory_bytes,
	      "Kernel memory that memalloc itself uses.");
	write_allocators(out, profile);
	write_modules(out, report);
	write_stacks(out, report);
	if (report->judgement)
		write_verdicts(out, report);
	write_losses(out, profile);
	return 0;
}
