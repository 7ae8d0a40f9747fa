// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A census, for people.
 */
#include <inttypes.h>

#include "output/census.h"
#include "output/text.h"

static const struct {
	const char *title, *size, *count, *name;
	bool is_limited;
} tables[TABLE_COUNT] = {
	[TABLE_KINDS] = { "All of RAM", "size", "share", "kind" },
	[TABLE_CACHES] = { "Largest slab caches", "in use", "objects", "cache",
			   true },
	[TABLE_VMALLOC] = { "Largest callers of vmalloc", "size", "areas",
			    "caller", true },
	[TABLE_PAGE_POOLS] = { "Page pools", "size", "in flight", "device" },
	[TABLE_DYING_CGROUPS] = { "What pins the dying cgroups", "charged",
				  "cgroups", "cause" },
	[TABLE_HOLDERS] = { "Largest holders", "size", "share", "holder",
			    true },
};

static void print_row(FILE *out, const struct census *census,
		      enum census_table table, const struct census_row *row)
{
	fprintf(out, "%12s ", units_size(row->bytes).text);
	if (table == TABLE_KINDS || table == TABLE_HOLDERS)
		fprintf(out, "%9.1f%%  ",
			100 * (double)row->bytes /
				(double)(census->total_bytes ?:
						 census->shaped_bytes));
	else
		fprintf(out, "%10" PRIu64 "  ", row->count);
	text_line(out, row->note ? "%s (%s)" : "%s", row->name, row->note);
}

static void print_table(FILE *out, const struct census *census,
			enum census_table table, size_t top)
{
	const struct census_rows *rows = &census->tables[table];

	if (!rows->count || (table == TABLE_HOLDERS && !census->is_by_holder))
		return;
	fprintf(out, "%s:\n%12s %10s  %s\n", tables[table].title,
		tables[table].size, tables[table].count, tables[table].name);
	for (size_t i = 0;
	     i < rows->count && (i < top || !tables[table].is_limited); i++)
		print_row(out, census, table, &rows->items[i]);
	if (table == TABLE_KINDS)
		print_row(out, census, table,
			  &(struct census_row){ "total", census->total_bytes });
	fputc('\n', out);
}

static void print_shape(FILE *out, const struct census *census, size_t rank)
{
	const struct shape *shape = &census->shapes[rank - 1];
	char *cache = shape->cache ?
			      names_cache(census->profile, shape->cache) :
			      NULL;

	text_title(out, rank, "shape");
	if (cache)
		text_field(out, "cache", "%s", cache);
	if (shape->kind)
		text_field(out, "kind", "%s", shape->kind);
	text_field(out, "share", "%.1f%%", 100 * shape->share);
	text_field(out, "size", "%" PRIu64 "B", shape->bytes);
	text_field(out, "sampling_error", "%" PRIu64 "B", shape->error_bytes);
	if (!shape->pointer_count)
		text_field(out, "points_to", "nothing");
	for (size_t i = 0; i < shape->pointer_count; i++)
		text_field(out, i ? "" : "points_to", "+%u %s",
			   shape->points_to[i].offset,
			   shape->points_to[i].target);
	if (shape->holder)
		text_field(out, "holder", "%s", shape->holder);
	for (size_t i = 0; i < shape->holder_count; i++)
		text_field(out, i ? "" : "held_by",
			   shape->holder_count > 1 ? "%s, for %.0f%%" : "%s",
			   shape->held_by[i].way,
			   100 * shape->held_by[i].share);
	if (shape->likely_stack) {
		text_frame_field(out, "likely_stack",
				 stack_owner(shape->likely_stack));
		text_frames(out, "stack_info", shape->likely_stack);
	}
	fputc('\n', out);
	free(cache);
}

void census_print_abnormal(FILE *out, const struct census *census)
{
	fputs(census->abnormal_count ? "Abnormally large:\n" :
				       "Nothing is abnormally large.\n",
	      out);
	for (size_t i = 0; i < census->abnormal_count; i++) {
		const struct abnormality *abnormal = &census->abnormal[i];

		text_line(out, "%12s  %s: memalloc %s",
			  abnormal->bytes ? units_size(abnormal->bytes).text :
					    "",
			  abnormal->what, abnormal->next);
	}
}

void census_print_text(FILE *out, const struct census *census, size_t top)
{
	for (size_t i = 0; i < census->note_count; i++)
		text_line(out, "%s", census->notes[i]);
	if (census->note_count)
		fputc('\n', out);
	for (int table = 0; table < TABLE_COUNT; table++)
		print_table(out, census, table, top);
	for (size_t i = 0; i < top && i < census->shape_count; i++)
		print_shape(out, census, i + 1);
	if (census->looked_for_abnormal) {
		census_print_abnormal(out, census);
		fputc('\n', out);
	}
	if (census->next)
		fprintf(out, "Next: memalloc %s\n", census->next);
}
