// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format prometheus: the text format, for node_exporter's textfile collector.
 * The number of series is bounded, and each breakdown sums to the same total.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/trend.h"
#include "output/export.h"
#include "output/names.h"

#define OTHER "other"
#define SECONDS_PER_HOUR 3600
/* C++ names can run to kilobytes. */
#define MAX_OWNER_BYTES 200

/* Samples follow their family, so its name is kept for them. */
struct metrics {
	FILE *out;
	const char *name;
};

static void family(struct metrics *metrics, const char *name, const char *help)
{
	metrics->name = name;
	fprintf(metrics->out, "# HELP memalloc_%s %s\n# TYPE memalloc_%s %s\n",
		name, help, name, strstr(name, "_total") ? "counter" : "gauge");
}

/* The labels are pairs of a key and a text. One whose text is NULL is left out. */
#define sample(metrics, value, ...)  \
	write_sample(metrics, value, \
		     (const char *[]){ __VA_ARGS__, NULL, NULL })

static void write_sample(const struct metrics *metrics, uint64_t value,
			 const char **labels)
{
	FILE *out = metrics->out;

	fprintf(out, "memalloc_%s", metrics->name);
	for (size_t i = 0; labels[i]; i += 2) {
		char *escaped;

		if (!labels[i + 1])
			continue;
		escaped = names_escape(labels[i + 1], "");
		fprintf(out, "%c%s=\"", i ? ',' : '{', labels[i]);
		for (const char *c = escaped; *c; c++)
			fprintf(out, *c == '\\' || *c == '"' ? "\\%c" : "%c",
				*c);
		fputc('"', out);
		free(escaped);
	}
	fprintf(out, "%s %" PRIu64 "\n", *labels ? "}" : "", value);
}

static void gauge(struct metrics *metrics, const char *name, uint64_t value,
		  const char *help)
{
	family(metrics, name, help);
	sample(metrics, value, NULL);
}

static void write_allocators(struct metrics *metrics,
			     const struct profile *profile)
{
	struct ranking ranking;

	ranking_build(&ranking, profile, BY_ALLOCATOR);
	family(metrics, "outstanding_bytes",
	       "Memory allocated since tracking began and not yet freed.");
	for (size_t i = 0; i < ranking.row_count; i++)
		sample(metrics, ranking.rows[i].counts.bytes, "allocator",
		       ranking.rows[i].name);
	family(metrics, "outstanding_objects",
	       "Allocations made since tracking began and not yet freed.");
	for (size_t i = 0; i < ranking.row_count; i++)
		sample(metrics, ranking.rows[i].counts.objects, "allocator",
		       ranking.rows[i].name);
	gauge(metrics, "sampling_error_bytes",
	      counts_error_bytes(&ranking.total),
	      "One standard deviation of the outstanding total.");
	gauge(metrics, "backing_bytes", ranking.backing.bytes,
	      "Pages under the outstanding objects; not to be added to them.");
	ranking_free(&ranking);
}

static void write_modules(struct metrics *metrics, const struct report *report)
{
	struct ranking ranking;
	uint64_t rest;

	ranking_build(&ranking, report->profile, BY_MODULE);
	rest = ranking.total.bytes;
	family(metrics, "module_outstanding_bytes",
	       "Outstanding memory of the largest modules, and of all others.");
	for (size_t i = 0; i < ranking.live_count && i < report->top; i++) {
		const struct row *row = &ranking.rows[i];

		if (!strcmp(row->name, OTHER))
			continue;
		sample(metrics, row->counts.bytes, "module", row->name);
		rest -= row->counts.bytes;
	}
	sample(metrics, rest, "module", OTHER);
	ranking_free(&ranking);
}

struct stack_labels {
	char identity[17];
	char owner[MAX_OWNER_BYTES + 1];
};

static struct stack_labels labels_of(const struct stack *stack)
{
	const struct frame *frame = stack_owner(stack);
	char *owner = frame ? names_function(frame) :
			      alloc_string(NAMES_UNKNOWN_STACK);
	struct stack_labels labels;

	snprintf(labels.identity, sizeof(labels.identity), "%016" PRIx64,
		 stack->name_identity);
	snprintf(labels.owner, sizeof(labels.owner), "%s", owner);
	free(owner);
	return labels;
}

static void stack_sample(struct metrics *metrics, const struct stack *stack,
			 uint64_t value)
{
	struct stack_labels labels = labels_of(stack);

	sample(metrics, value, "stack", labels.identity, "owner", labels.owner,
	       "module", stack->module, "holder", stack->trend.holder,
	       "held_by", stack->trend.held_by);
}

static void write_stacks(struct metrics *metrics, const struct report *report)
{
	const struct row *row, *end;
	struct ranking ranking;
	uint64_t rest;

	ranking_build(&ranking, report->profile, BY_NAMES);
	rest = ranking.total.bytes;
	end = ranking.rows + MIN(report->top, ranking.live_count);
	family(metrics, "stack_outstanding_bytes",
	       "Outstanding memory of the largest stacks, and of all others.");
	for (row = ranking.rows; row < end; row++) {
		stack_sample(metrics, row->stack, row->counts.bytes);
		rest -= row->counts.bytes;
	}
	sample(metrics, rest, "stack", OTHER, "owner", OTHER, "module", OTHER);
	if (report->profile->scan.count) {
		family(metrics, "stack_lost_size_bytes",
		       "What a scan found nothing to point to.");
		for (row = ranking.rows; row < end; row++)
			stack_sample(metrics, row->stack,
				     row->counts.lost_bytes);
		family(metrics, "stack_lost_objects", "The same in objects.");
		for (row = ranking.rows; row < end; row++)
			stack_sample(metrics, row->stack,
				     row->counts.lost_objects);
	}
	ranking_free(&ranking);
}

/* Its command and cgroup are those in which most of its memory was allocated. */
static void leak_sample(struct metrics *metrics, const struct ranking *ranking,
			const struct row *leader)
{
	struct stack_labels labels = labels_of(leader->stack);
	double bytes_per_second = 0;

	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct trend *trend = &ranking->rows[i].stack->trend;

		if (trend->finding == leader->stack->trend.finding)
			bytes_per_second += trend->bytes_per_second;
	}
	sample(metrics, (uint64_t)(bytes_per_second * SECONDS_PER_HOUR),
	       "stack", labels.identity, "owner", labels.owner, "module",
	       leader->stack->module, "cgroup",
	       ranking_main_owner(ranking, leader, BY_CGROUP), "command",
	       ranking_main_owner(ranking, leader, BY_COMMAND));
}

static void write_verdicts(struct metrics *metrics, const struct report *report)
{
	const struct service_verdicts *verdicts = &report->service->verdicts;
	struct ranking ranking;
	struct map named = {};

	gauge(metrics, "judged_seconds", verdicts->judged_ms / MS_PER_SECOND,
	      "The time that the verdicts cover.");
	gauge(metrics, "leaks", verdicts->leaks,
	      "Findings of high confidence.");
	gauge(metrics, "doubts", verdicts->doubts,
	      "Findings of low confidence.");
	gauge(metrics, "least_leak_bytes_per_hour",
	      verdicts->least_leak_bytes * SECONDS_PER_HOUR * MS_PER_SECOND /
		      MAX(verdicts->judged_ms, 1),
	      "The slowest leak that sampling could have proved.");
	family(metrics, "leak_bytes_per_hour",
	       "The growth of each finding of high confidence, by its largest stack.");
	trend_rank(&ranking, report->profile, 0);
	for (size_t i = 0; i < ranking.row_count && i < report->top; i++) {
		const struct stack *stack = ranking.rows[i].stack;

		/* Two that differ only in offsets would have the same labels. */
		if (!stack->trend.leads ||
		    map_get(&named, stack->name_identity) != MAP_NONE)
			continue;
		map_set(&named, stack->name_identity, 0);
		leak_sample(metrics, &ranking, &ranking.rows[i]);
	}
	ranking_free(&ranking);
	map_clear(&named);
}

static void write_holders(struct metrics *metrics,
			  const struct host_memory *host)
{
	const struct holder_row *row;

	if (!host || !host->holder_count)
		return;
	family(metrics, "holder_bytes",
	       "What the largest and the fastest growing holders have, but for caches.");
	for (row = host->holders; row < host->holders + host->holder_count;
	     row++)
		sample(metrics, row->bytes, "holder", row->holder, "cgroup",
		       row->cgroup, "kind", row->kind);
	family(metrics, "holder_growth_bytes",
	       "What each has gained since its low point of the last hour or two.");
	for (row = host->holders; row < host->holders + host->holder_count;
	     row++)
		sample(metrics, row->growth_bytes, "holder", row->holder,
		       "cgroup", row->cgroup, "kind", row->kind);
}

static void write_losses(struct metrics *metrics, const struct profile *profile)
{
	family(metrics, "lost_events_total",
	       "Events that could not be recorded.");
	for (size_t i = 0; i < profile->loss_count; i++)
		sample(metrics, profile->losses[i].count, "reason",
		       profile->losses[i].name);
	family(metrics, "lost_bytes_total",
	       "Bytes of the events that could not be recorded.");
	for (size_t i = 0; i < profile->loss_count; i++)
		sample(metrics, profile->losses[i].bytes, "reason",
		       profile->losses[i].name);
	gauge(metrics, "blind_spots", profile->blind_spots.count,
	      "Allocation calls that memalloc cannot see on this kernel.");
}

int prometheus_export(FILE *out, const struct report *report)
{
	const struct profile *profile = report->profile;
	const struct service_metrics *service = report->service;
	struct metrics metrics = { out };

	gauge(&metrics, "tracking", !!profile,
	      "1, or 0 while the service is stopped or has given way.");
	gauge(&metrics, "resting", service && service->is_resting,
	      "1 while the service is stopped between two shifts.");
	if (service)
		gauge(&metrics, "oom_kills_total", service->oom_kills,
		      "Processes that the OOM killer has ended since the service began.");
	write_holders(&metrics, service ? service->host : &profile->host);
	if (!profile)
		return 0;
	gauge(&metrics, "tracked_seconds", profile->elapsed_ms / MS_PER_SECOND,
	      "Time since tracking began.");
	gauge(&metrics, "own_memory_bytes", profile->memory_bytes,
	      "Kernel memory that memalloc itself uses.");
	write_allocators(&metrics, profile);
	write_modules(&metrics, report);
	write_stacks(&metrics, report);
	if (service)
		write_verdicts(&metrics, report);
	write_losses(&metrics, profile);
	return 0;
}
