// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The report for people: each stack's block.
 */
#include "output/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/fields.h"
#include "model/trend.h"

#define FREERS_SHOWN 3

void text_frames(FILE *out, const char *title, const struct stack *stack)
{
	fprintf(out, "%s:\n", title);
	for (uint32_t i = 0; i < stack->depth; i++) {
		char *name = names_frame(stack->frames[i], true);

		text_line(out, "    0x%016" PRIx64 " %s",
			  stack->frames[i]->address, name);
		free(name);
	}
}

/* Prints nothing if @value is NULL. */
static void print_and_free(FILE *out, const char *label, char *value)
{
	if (value)
		text_field(out, label, "%s", value);
	free(value);
}

/* The same for a value of several lines. */
static void print_lines(FILE *out, const char *label, char *value)
{
	if (value)
		fprintf(out, "%s:\n", label);
	for (char *rest = value; rest;)
		text_line(out, "    %s", strsep(&rest, "\n"));
	free(value);
}

void text_frame_field(FILE *out, const char *label, const struct frame *frame)
{
	print_and_free(out, label, names_frame(frame, true));
}

static char *join_names(const char *const *names, unsigned int bits)
{
	char *text = NULL;

	for (int i = 0; names[i]; i++) {
		if (bits & 1U << i)
			alloc_append(&text, "%s%s", text ? "," : "", names[i]);
	}
	return text;
}

static char *value_of(const struct report_field *field,
		      const struct figures *figures)
{
	const struct column *column = &field->column;
	bool is_real = column->type == COLUMN_REAL;
	double real = is_real ? column_real(column, figures) : 0;
	uint64_t number = is_real ? 0 : column_number(column, figures);

	if (column_is_text(column))
		return column_text(column, figures) ?
			       alloc_string(column_text(column, figures)) :
			       NULL;
	switch (field->unit) {
	case UNIT_BYTES:
		return alloc_printf(column->type == COLUMN_S64 ? "%" PRId64
								 "B" :
								 "%" PRIu64 "B",
				    number);
	case UNIT_BYTES_AT_PEAK:
		return alloc_printf(
			"%" PRIu64 "B%s", number,
			number < figures->counts.bytes ?
				" when the whole heap peaked; this stack has gained since" :
				"");
	case UNIT_BYTES_A_SECOND:
		return alloc_printf("%.0fB/s", real);
	case UNIT_BYTES_A_RUN:
		return alloc_printf("%.0fB in %.4g allocations", real,
				    figures->trend.objects_per_run);
	case UNIT_SHARE:
		return alloc_printf("%.1f%%", 100 * real);
	case UNIT_MS:
		return alloc_string(units_time(number).text);
	default:
		return is_real ? alloc_printf("%.4g", real) :
				 alloc_printf("%" PRIu64, number);
	}
}

/* Prints from @field on, and returns the one after that with the label @last. */
static const struct report_field *print_fields(FILE *out,
					       const struct figures *figures,
					       const struct report_field *field,
					       const char *last)
{
	for (; field->column.name; field++) {
		if (field->label && figures->holds[field->known] &&
		    figures->holds[field->shown])
			(field->unit == UNIT_LINES ? print_lines :
						     print_and_free)(
				out, field->label, value_of(field, figures));
		if (field->label && !strcmp(field->label, last))
			return field + 1;
	}
	return field;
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

/* Named only when all of the row's objects come from one. */
static char *name_cache(const struct ranking *ranking, const struct row *row)
{
	const struct site *site = ranking_first_site(ranking, row);
	const char *cache = NULL;

	for (; site; site = ranking_next_site(ranking, site)) {
		if (!site->counts.objects)
			continue;
		if (!site->cache || (cache && cache != site->cache))
			return NULL;
		cache = site->cache;
	}
	return cache ? names_cache(ranking->profile, cache) : NULL;
}

static bool is_held_by_another(const struct stack *stack, const char *command)
{
	const char *holder = stack->trend.holder;
	size_t length = strlen(command);

	return holder &&
	       (strncmp(holder, command, length) != 0 || holder[length] != ' ');
}

static void print_names(FILE *out, const struct ranking *ranking,
			const struct row *row)
{
	bool is_suspect = row->stack->trend.confidence ||
			  row->counts.lost_objects;

	if (row->classes != 1U << CLASS_OTHER)
		print_and_free(out, "class",
			       join_names(class_names, row->classes));
	print_and_free(out, "cache", name_cache(ranking, row));
	if (row->stack->interrupt)
		text_field(out, "context", "interrupt");
	if (row->stack->truncated)
		text_field(out, "truncated", "yes");
	for (enum grouping by = BY_COMMAND; is_suspect && by >= BY_CGROUP;
	     by--) {
		const char *name = ranking_main_owner(ranking, row, by);

		if (!name)
			continue;
		text_field(out, grouping_name(by), "%s", name);
		/* Scripts take the rest of that line for the name. */
		if (by == BY_COMMAND && is_held_by_another(row->stack, name))
			text_field(out, "",
				   "(the allocating task; see holder)");
	}
}

/* The innermost frame in a module, or else the caller of the free. */
static const struct frame *freeing_frame(const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		if (strcmp(stack->frames[i]->module, "kernel") != 0)
			return stack->frames[i];
	}
	if (!stack->owner && stack->depth > 1)
		return stack->frames[1];
	return stack_owner(stack);
}

static void print_freers(FILE *out, const struct freers *all,
			 const struct stack *stack)
{
	const struct freed *freers;
	size_t count = freers_of(all, stack, &freers);

	for (size_t i = 0; i < count && i < FREERS_SHOWN; i++) {
		text_frame_field(out, "freed_by", freeing_frame(freers[i].by));
		text_field(out, "freed_size", "%" PRIu64 "B", freers[i].bytes);
		text_field(out, "freed_count", "%" PRIu64, freers[i].objects);
		text_frames(out, "freed_stack", freers[i].by);
	}
	if (count > FREERS_SHOWN)
		text_field(out, "freed_by_others", "%zu stacks",
			   count - FREERS_SHOWN);
}

static void print_stack(FILE *out, const struct ranking *ranking, size_t rank)
{
	const struct row *row = &ranking->rows[rank - 1];
	struct figures figures = figures_of(ranking->profile, row);
	const struct stack *stack = row->stack;
	const struct report_field *next;

	text_title(out, rank, "stack");
	text_frame_field(out, "stack_name",
			 stack->depth ? stack->frames[0] : NULL);
	text_field(out, "stack_id", "%u", stack->id);
	print_and_free(out, "allocator",
		       join_names(allocator_names, row->allocators));
	text_frame_field(out, "owner", stack_owner(stack));
	next = print_fields(out, &figures, report_fields, "alloc_count");
	print_distribution(out, ranking, row);
	next = print_fields(out, &figures, next, "peak_size");
	print_names(out, ranking, row);
	print_fields(out, &figures, next, "");
	if (ranking->profile->has_exited && row->counts.objects)
		text_field(out, "never_freed",
			   "%" PRIu64 " of %" PRIu64 " blocks",
			   row->counts.objects, row->counts.allocs);
	text_frames(out, "stack_info", stack);
}

void text_stacks(FILE *out, struct profile *profile,
		 const struct ranking *ranking, size_t count,
		 struct lines *lines)
{
	const char *lacking = lines_add_rows(lines, profile, ranking, count);
	struct freers freers;

	freers_build(&freers, profile);
	for (size_t i = 0; i < count; i++) {
		print_stack(out, ranking, i + 1);
		print_freers(out, &freers, ranking->rows[i].stack);
		fputc('\n', out);
	}
	freers_free(&freers);
	if (lacking)
		text_line(
			out,
			"For files and lines, install the debug information of %s, or name its folder in MEMALLOC_DEBUG_PATH.",
			lacking);
}

void text_report(FILE *out, struct profile *profile, struct text_view view)
{
	static const char *const titles[] = {
		[ORDER_SIZE] = "with outstanding allocations",
		[ORDER_PEAK] = "at the heap's peak",
		[ORDER_CALLS] = "by calls",
		[ORDER_TEMPORARIES] = "by temporary allocations",
	};
	bool by_growth = !view.grouping && !view.order &&
			 trend_is_judged(profile);
	struct ranking ranking;
	size_t count;

	if (view.grouping)
		ranking_build(&ranking, profile, view.grouping);
	else
		trend_rank(&ranking, profile, view.order);
	/* One that has freed all it allocated has a verdict too. */
	count = by_growth && view.top ? ranking.row_count : ranking.live_count;
	fprintf(out, "Top %zu %ss %s:\n\n", view.top ?: count,
		grouping_name(view.grouping),
		by_growth ? "by growth" : titles[view.order]);
	if (!count)
		fputs(MEMALLOC_ONLY_NEW, out);
	count = MIN(view.top ?: count, count);
	if (view.grouping)
		text_owners(out, &ranking, count);
	else
		text_stacks(out, profile, &ranking, count, view.lines);
	ranking_free(&ranking);
	text_closing(out, profile);
}
