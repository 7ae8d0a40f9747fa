// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints a diff, as text or as JSON.
 */
#include "output/comparison.h"

#include <inttypes.h>

#include "output/json_parts.h"
#include "output/text.h"

static void print_stack(FILE *out, const struct diff_row *row, size_t rank)
{
	uint64_t error_bytes = diff_error_bytes(&row->old, &row->new);

	text_title(out, rank, "stack");
	text_frame_field(out, "owner", stack_owner(row->stack));
	text_field(out, "identity", "%016" PRIx64, row->stack->name_identity);
	text_field(out, "growth", "%+" PRId64 "B",
		   diff_bytes(&row->old, &row->new));
	text_field(out, "alloc_size", "%" PRIu64 "B -> %" PRIu64 "B",
		   row->old.bytes, row->new.bytes);
	text_field(out, "alloc_count", "%" PRIu64 " -> %" PRIu64,
		   row->old.objects, row->new.objects);
	if (error_bytes)
		text_field(out, "sampling_error", "%" PRIu64 "B", error_bytes);
	text_frames(out, "stack_info", row->stack);
	fputc('\n', out);
}

static void print_owners(FILE *out, const struct diff *diff, size_t count)
{
	fprintf(out, "%14s %14s %14s %10s  %s\n", "growth", "old_bytes",
		"new_bytes", "objects", grouping_name(diff->new.grouping));
	for (const struct diff_row *row = diff->rows; count--; row++)
		text_line(out,
			  "%+14" PRId64 " %14" PRIu64 " %14" PRIu64
			  " %+10" PRId64 "  %s",
			  diff_bytes(&row->old, &row->new), row->old.bytes,
			  row->new.bytes, diff_objects(&row->old, &row->new),
			  row->name);
	fputc('\n', out);
}

static void print_side(FILE *out, const char *label,
		       const struct ranking *ranking,
		       const struct origin *origin)
{
	char *spots = names_of_notes(&ranking->profile->blind_spots);

	text_origin(out, label, ranking->profile, origin);
	if (spots)
		text_line(out, "  Blind spots: %s", spots);
	free(spots);
}

static void print_closing(FILE *out, const struct diff *diff)
{
	const struct counts *old = &diff->old.total, *new = &diff->new.total;
	size_t shrunk = 0;

	for (size_t i = diff->grown_count; i < diff->row_count; i++)
		shrunk += diff->rows[i].new.bytes < diff->rows[i].old.bytes;
	fprintf(out, "Outstanding: %s%s -> %s%s (%s",
		profile_is_lower_bound(diff->old.profile) ? "at least " : "",
		units_size(old->bytes).text,
		profile_is_lower_bound(diff->new.profile) ? "at least " : "",
		units_size(new->bytes).text,
		units_change(diff_bytes(old, new)).text);
	if (diff_error_bytes(old, new))
		fprintf(out, " ± %s",
			units_size(diff_error_bytes(old, new)).text);
	fprintf(out,
		"); %zu grew, %zu shrank. Lost events: %" PRIu64 " -> %" PRIu64
		".\n",
		diff->grown_count, shrunk,
		profile_lost_events(diff->old.profile),
		profile_lost_events(diff->new.profile));
}

void comparison_text(FILE *out, const struct diff *diff,
		     const struct origin *old, const struct origin *new,
		     size_t top)
{
	size_t count = top && top < diff->grown_count ? top : diff->grown_count;

	print_side(out, "Old", &diff->old, old);
	print_side(out, "New", &diff->new, new);
	if (count)
		fprintf(out, "\nTop %zu %ss by growth:\n\n", top ?: count,
			grouping_name(diff->new.grouping));
	else
		fputs("\nNothing grew.\n\n", out);

	if (diff->new.grouping == BY_NAMES) {
		for (size_t i = 0; i < count; i++)
			print_stack(out, &diff->rows[i], i + 1);
	} else if (count) {
		print_owners(out, diff, count);
	}
	print_closing(out, diff);
}

static void set_growth(struct json_object *object, const struct counts *old,
		       const struct counts *new)
{
	json_set(object, "growth_bytes", diff_bytes(old, new));
	json_set(object, "growth_objects", diff_objects(old, new));
	json_set(object, "error_bytes", diff_error_bytes(old, new));
}

void comparison_json(FILE *out, const struct diff *diff,
		     const struct origin *old, const struct origin *new)
{
	struct json_object *head = json_document("memalloc-diff");
	struct json_stream stream;

	json_set(head, "by", grouping_name(diff->new.grouping));
	set_growth(head, &diff->old.total, &diff->new.total);
	json_parts_summary(json_set(head, "old", json_new_object()), &diff->old,
			   old);
	json_parts_summary(json_set(head, "new", json_new_object()), &diff->new,
			   new);
	stream = json_stream_begin(out, head);
	json_stream_array(&stream, "rows");
	for (size_t i = 0; i < diff->row_count; i++) {
		const struct diff_row *row = &diff->rows[i];
		struct json_object *object = json_record(
			row, COLUMN(diff_row, name),
			COLUMN_AS("old_bytes", diff_row, old.bytes),
			COLUMN_AS("new_bytes", diff_row, new.bytes),
			COLUMN_AS("old_objects", diff_row, old.objects),
			COLUMN_AS("new_objects", diff_row, new.objects));

		set_growth(object, &row->old, &row->new);
		if (row->stack)
			json_parts_stack(&stream, object, row->stack,
					 row->allocators);
		json_stream_add(&stream, object);
	}
	json_stream_end(&stream);
}
