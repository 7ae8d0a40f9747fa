// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The report for people. Scripts read it too, so its layout is fixed.
 */
#include "output/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "base/units.h"
#include "model/heap_facts.h"
#include "model/trend.h"
#include "output/names.h"

#define LABEL_WIDTH 20
#define HEADING_WIDTH 80
#define TITLE_WIDTH 56
#define RULE_WIDTH 65
#define FREERS_SHOWN 3

void text_rule(FILE *out, const char *piece, int width)
{
	while (width--)
		fputs(piece, out);
	fputc('\n', out);
}

void text_label(FILE *out, const char *label)
{
	fprintf(out, "%-*s", LABEL_WIDTH, label);
}

void text_field(FILE *out, const char *label, const char *format, ...)
{
	va_list args;

	text_label(out, label);
	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	fputc('\n', out);
}

void text_heading(FILE *out, const struct profile *profile, unsigned int number)
{
	time_t seconds = (time_t)(profile->time_ms / MS_PER_SECOND);
	char title[TITLE_WIDTH], stamp[32] = "";
	struct tm local;

	snprintf(title, sizeof(title), "Memory Allocate Summary Report-%u",
		 number);
	if (localtime_r(&seconds, &local))
		strftime(stamp, sizeof(stamp), "%Y/%m/%d %H:%M:%S", &local);
	fprintf(out, "%-*sTime:%s\n", TITLE_WIDTH, title, stamp);
	text_rule(out, "=", HEADING_WIDTH);
}

void text_frame(FILE *out, const struct frame *frame, const char *symbol)
{
	escape_print(out, symbol);
	if (!frame->inlined)
		fprintf(out, "%s0x%" PRIx64, *frame->symbol ? "+" : "?+",
			frame->offset);
	fputs(" [", out);
	escape_print(out, *frame->module ? frame->module : "unknown");
	fputs(frame->unloaded ? ", unloaded]" : "]", out);
	if (frame->inlined)
		fputs(" (inlined)", out);
	if (frame->file) {
		fputc(' ', out);
		escape_print(out, frame->file);
		fprintf(out, ":%u", frame->line);
	}
}

static void print_frame(FILE *out, const struct frame *frame)
{
	char *symbol = names_shorten(frame->symbol);

	text_frame(out, frame, symbol);
	free(symbol);
}

void text_frames(FILE *out, const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		fprintf(out, "    0x%016" PRIx64 " ",
			stack->frames[i]->address);
		print_frame(out, stack->frames[i]);
		fputc('\n', out);
	}
}

void text_frame_field(FILE *out, const char *label, const struct frame *frame)
{
	text_label(out, label);
	if (frame)
		print_frame(out, frame);
	else
		fputs("unknown stack", out);
	fputc('\n', out);
}

static void print_allocators(FILE *out, const struct row *row)
{
	const char *separator = "";

	text_label(out, "allocator");
	for (int i = 0; i < ALLOCATOR_COUNT; i++) {
		if (row->allocators & 1U << i) {
			fprintf(out, "%s%s", separator, allocator_name(i));
			separator = ",";
		}
	}
	fputc('\n', out);
}

static void print_classes(FILE *out, const struct row *row)
{
	const char *separator = "";

	if (row->classes == 1U << CLASS_OTHER)
		return;
	text_label(out, "class");
	for (int i = 0; i < CLASS_COUNT; i++) {
		if (row->classes & 1U << i) {
			fprintf(out, "%s%s", separator, class_name(i));
			separator = ",";
		}
	}
	fputc('\n', out);
}

/* Named only when all of the row's objects come from one. */
static void print_cache(FILE *out, const struct ranking *ranking,
			const struct row *row)
{
	const struct site *site = ranking_first_site(ranking, row);
	const char *cache = NULL;

	for (; site; site = ranking_next_site(ranking, site)) {
		if (!site->counts.objects)
			continue;
		if (!site->cache || (cache && cache != site->cache))
			return;
		cache = site->cache;
	}
	if (!cache)
		return;
	text_label(out, "cache");
	text_cache(out, ranking->profile, cache);
	fputc('\n', out);
}

static void print_distribution(FILE *out, const struct ranking *ranking,
			       const struct row *row)
{
	const char *label = "alloc_distribution";
	uint64_t objects[MEMALLOC_SIZE_CLASSES];

	ranking_sizes(ranking, row, objects);
	for (unsigned int i = 0; i < MEMALLOC_SIZE_CLASSES; i++) {
		if (!objects[i])
			continue;
		text_field(out, label, "%s  %" PRIu64, units_size_class(i).text,
			   objects[i]);
		label = "";
	}
}

void text_name_field(FILE *out, const char *label, const char *name)
{
	if (!name)
		return;
	text_label(out, label);
	escape_print(out, name);
	fputc('\n', out);
}

static void print_proof(FILE *out, const struct row *row)
{
	text_field(out, "lost_size", "%" PRIu64 "B", row->counts.lost_bytes);
	text_field(out, "lost_count", "%" PRIu64, row->counts.lost_objects);
	if (row->counts.doubtful_objects) {
		text_field(out, "doubtful_count", "%" PRIu64,
			   row->counts.doubtful_objects);
		text_name_field(out, "doubt", row->stack->trend.doubt);
	}
	text_name_field(out, "held_by", row->stack->trend.held_by);
}

static void print_habits(FILE *out, const struct profile *profile,
			 const struct row *row)
{
	if (!profile->heap.count)
		return;
	text_field(out, "calls", "%" PRIu64, row->counts.allocs);
	if (!(row->allocators & 1U << ALLOCATOR_HEAP))
		return;
	if (heap_facts_has_temporaries(profile))
		text_field(out, "temporaries", "%" PRIu64,
			   row->counts.temporaries);
	text_field(out, "peak_size", "%" PRIu64 "B", row->counts.peak_bytes);
}

static void print_trend(FILE *out, const struct trend *trend)
{
	if (trend->verdict == VERDICT_NONE)
		return;
	text_field(out, "verdict", "%s", verdict_name(trend->verdict));
	if (trend->confidence) {
		text_field(out, "confidence", "%s",
			   confidence_name(trend->confidence));
		text_field(out, "events", "%u", trend->events);
		text_field(out, "finding", "%u", trend->finding);
	}
	text_name_field(out, "reason", trend->reason);
	text_field(out, "growth", "%" PRId64 "B", trend->growth_bytes);
	if (trend->objects_per_run > 0)
		text_field(out, "per_run", "%.0fB in %.4g allocations",
			   trend->bytes_per_run, trend->objects_per_run);
	else
		text_field(out, "rate", "%.0fB/s", trend->bytes_per_second);
	text_field(out, "share_freed", "%.1f%%", 100 * trend->share_freed);
	text_field(out, "oldest_age", "%s", units_time(trend->oldest_ms).text);
}

/* The command or cgroup that holds most of a row, if one does. */
static void print_holder(FILE *out, const struct ranking *ranking,
			 const struct row *row, enum grouping grouping)
{
	text_name_field(out, grouping_name(grouping),
			ranking_main_holder(ranking, row, grouping));
}

static int compare_freed(const void *left, const void *right)
{
	const struct freed *a = left, *b = right;

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? 1 : -1;
	return (a->by->id > b->by->id) - (a->by->id < b->by->id);
}

/* The innermost frame in a module, or else the caller of the free. */
static const struct frame *consumer(const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		if (strcmp(stack->frames[i]->module, "kernel") != 0)
			return stack->frames[i];
	}
	if (!stack->owner && stack->depth > 1)
		return stack->frames[1];
	return stack_owner(stack);
}

static void print_freers(FILE *out, const struct profile *profile,
			 const struct stack *stack)
{
	struct freed *freers = NULL;
	size_t count = 0;

	for (size_t i = 0; i < profile->freed_count; i++) {
		if (profile->freed[i].stack->identity == stack->identity)
			*ARRAY_APPEND(freers, count) = profile->freed[i];
	}
	if (count)
		qsort(freers, count, sizeof(*freers), compare_freed);
	for (size_t i = 0; i < count && i < FREERS_SHOWN; i++) {
		text_frame_field(out, "freed_by", consumer(freers[i].by));
		text_field(out, "freed_size", "%" PRIu64 "B", freers[i].bytes);
		text_field(out, "freed_count", "%" PRIu64, freers[i].objects);
		fputs("freed_stack:\n", out);
		text_frames(out, freers[i].by);
	}
	if (count > FREERS_SHOWN)
		text_field(out, "freed_by_others", "%zu stacks",
			   count - FREERS_SHOWN);
	free(freers);
}

void text_title(FILE *out, size_t rank, const char *noun)
{
	fprintf(out, "Top %zu %s\n", rank, noun);
	text_rule(out, "─", RULE_WIDTH);
}

void text_stack(FILE *out, const struct ranking *ranking, const struct row *row,
		size_t rank)
{
	const struct stack *stack = row->stack;

	text_title(out, rank, "stack");
	text_frame_field(out, "stack_name",
			 stack->depth ? stack->frames[0] : NULL);
	text_field(out, "stack_id", "%u", stack->id);
	print_allocators(out, row);
	text_frame_field(out, "owner", stack_owner(stack));
	text_field(out, "alloc_size", "%" PRIu64 "B", row->counts.bytes);
	text_field(out, "alloc_count", "%" PRIu64, row->counts.objects);
	print_distribution(out, ranking, row);
	if (ranking->profile->sampled)
		text_field(out, "sampling_error", "%" PRIu64 "B",
			   counts_error_bytes(&row->counts));
	print_habits(out, ranking->profile, row);
	print_classes(out, row);
	print_cache(out, ranking, row);
	if (stack->interrupt)
		text_field(out, "context", "interrupt");
	if (stack->truncated)
		text_field(out, "truncated", "yes");
	if (stack->trend.confidence || row->counts.lost_objects) {
		print_holder(out, ranking, row, BY_COMMAND);
		print_holder(out, ranking, row, BY_CGROUP);
	}
	print_trend(out, &stack->trend);
	if (ranking->profile->scan.count)
		print_proof(out, row);
	if (ranking->profile->has_exited && row->counts.objects)
		text_field(out, "never_freed",
			   "%" PRIu64 " of %" PRIu64 " blocks",
			   row->counts.objects, row->counts.allocs);
	fputs("stack_info:\n", out);
	text_frames(out, stack);
	print_freers(out, ranking->profile, stack);
	fputc('\n', out);
}

void text_report(FILE *out, const struct profile *profile,
		 enum grouping grouping, size_t top)
{
	struct ranking ranking;

	/* Each load of a module has its own stacks, which read the same. */
	if (grouping == BY_STACK)
		grouping = BY_IDENTITY;
	ranking_build(&ranking, profile, grouping);
	if (!top)
		top = ranking.live_count;
	fprintf(out, "Top %zu %ss with outstanding allocations:\n\n", top,
		grouping_name(grouping));
	if (grouping == BY_IDENTITY) {
		for (size_t i = 0; i < top && i < ranking.live_count; i++)
			text_stack(out, &ranking, &ranking.rows[i], i + 1);
	} else {
		text_owners(out, &ranking, top);
	}
	ranking_free(&ranking);
	text_closing(out, profile);
}

void text_heap_report(FILE *out, const struct profile *profile,
		      enum order order, size_t top)
{
	static const char *const titles[] = {
		[ORDER_SIZE] = "with outstanding allocations",
		[ORDER_PEAK] = "at the heap's peak",
		[ORDER_CALLS] = "by calls",
		[ORDER_TEMPORARIES] = "by temporary allocations",
	};
	struct ranking ranking;

	ranking_build(&ranking, profile, BY_IDENTITY);
	ranking_sort(&ranking, order);
	top = top ?: ranking.live_count;
	fprintf(out, "Top %zu stacks %s:\n\n", top, titles[order]);
	for (size_t i = 0; i < top && i < ranking.live_count; i++)
		text_stack(out, &ranking, &ranking.rows[i], i + 1);
	ranking_free(&ranking);
	text_closing(out, profile);
}

void text_growth_report(FILE *out, const struct profile *profile, size_t top)
{
	struct ranking ranking;
	size_t shown = 0;

	ranking_build(&ranking, profile, BY_IDENTITY);
	trend_sort(&ranking);
	fprintf(out, "Top %zu stacks by growth:\n\n",
		top ?: ranking.live_count);
	for (size_t i = 0; i < ranking.row_count && (!top || shown < top);
	     i++) {
		if (top || ranking.rows[i].counts.objects)
			text_stack(out, &ranking, &ranking.rows[i], ++shown);
	}
	ranking_free(&ranking);
	text_closing(out, profile);
}

void text_line(FILE *out, const char *prefix, const char *text)
{
	if (!text)
		return;
	fputs(prefix, out);
	escape_print(out, text);
	fputc('\n', out);
}

void text_stored(FILE *out, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\\\n");
		char *part = alloc_check(strndup(text, length));

		escape_print(out, part);
		free(part);
		text += length;
		if (*text)
			fputc(*text++, out);
	}
}
