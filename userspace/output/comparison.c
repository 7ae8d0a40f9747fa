// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints a diff, as text or as JSON.
 */
#include "output/comparison.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/json_parts.h"
#include "output/text.h"
#include "output/text_origin.h"

#define JSON_VERSION 1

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
	fputs("stack_info:\n", out);
	text_frames(out, row->stack);
	fputc('\n', out);
}

static void print_owners(FILE *out, const struct diff *diff, size_t count)
{
	fprintf(out, "%14s %14s %14s %10s  %s\n", "growth", "old_bytes",
		"new_bytes", "objects", grouping_name(diff->new.grouping));
	for (const struct diff_row *row = diff->rows; count--; row++) {
		fprintf(out,
			"%+14" PRId64 " %14" PRIu64 " %14" PRIu64 " %+10" PRId64
			"  ",
			diff_bytes(&row->old, &row->new), row->old.bytes,
			row->new.bytes, diff_objects(&row->old, &row->new));
		escape_print(out, row->name);
		fputc('\n', out);
	}
	fputc('\n', out);
}

static void print_side(FILE *out, const char *label,
		       const struct ranking *ranking,
		       const struct origin *origin)
{
	const struct notes *spots = &ranking->profile->blind_spots;

	text_origin(out, label, ranking->profile, origin);
	for (size_t i = 0; i < spots->count; i++) {
		fputs(i ? ", " : "  Blind spots: ", out);
		escape_print(out, spots->items[i].name);
	}
	if (spots->count)
		fputc('\n', out);
}

static void print_total(FILE *out, const struct ranking *ranking)
{
	fprintf(out, "%s%s",
		profile_is_lower_bound(ranking->profile) ? "at least " : "",
		units_size(ranking->total.bytes).text);
}

static void print_closing(FILE *out, const struct diff *diff)
{
	const struct counts *old = &diff->old.total, *new = &diff->new.total;
	size_t shrunk = 0;

	for (size_t i = diff->grown_count; i < diff->row_count; i++)
		shrunk += diff->rows[i].new.bytes < diff->rows[i].old.bytes;
	fputs("Outstanding: ", out);
	print_total(out, &diff->old);
	fputs(" -> ", out);
	print_total(out, &diff->new);
	fprintf(out, " (%s", units_change(diff_bytes(old, new)).text);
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
	json_set_signed(object, "growth_bytes", diff_bytes(old, new));
	json_set_signed(object, "growth_objects", diff_objects(old, new));
	json_set_number(object, "error_bytes", diff_error_bytes(old, new));
}

void comparison_json(FILE *out, const struct diff *diff,
		     const struct origin *old, const struct origin *new)
{
	struct json_object *head = json_new_object();
	struct json_stream stream;

	json_set_text(head, "format", "memalloc-diff");
	json_set_number(head, "version", JSON_VERSION);
	json_set_text(head, "by", grouping_name(diff->new.grouping));
	set_growth(head, &diff->old.total, &diff->new.total);
	json_parts_summary(json_set_object(head, "old"), &diff->old, old);
	json_parts_summary(json_set_object(head, "new"), &diff->new, new);
	json_stream_begin(&stream, out, head);

	json_stream_array(&stream, "rows");
	for (size_t i = 0; i < diff->row_count; i++) {
		const struct diff_row *row = &diff->rows[i];
		struct json_object *object = json_new_object();

		json_set_text(object, "name", row->name);
		set_growth(object, &row->old, &row->new);
		json_set_number(object, "old_bytes", row->old.bytes);
		json_set_number(object, "new_bytes", row->new.bytes);
		json_set_number(object, "old_objects", row->old.objects);
		json_set_number(object, "new_objects", row->new.objects);
		if (row->stack)
			json_parts_stack(object, row->stack, row->allocators);
		json_stream_add(&stream, object);
	}
	json_stream_end(&stream);
}
