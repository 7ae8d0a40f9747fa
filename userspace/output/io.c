// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints block traffic, as text or JSON.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/units.h"
#include "output/io.h"
#include "output/json.h"

static void print_column(FILE *out, const char *text, int width)
{
	int used = escape_print(out, text);

	fprintf(out, "%*s", used < width ? width - used : 0, "");
}

static void print_event(FILE *out, const struct io_event *event)
{
	print_column(out, event->comm, 16);
	fprintf(out, " %7u [%03u] %5" PRIu64 ".%06" PRIu64 ": %u,%u %s () ",
		event->pid, event->cpu, event->time_ns / NS_PER_SECOND,
		event->time_ns % NS_PER_SECOND / 1000, event->kind.major,
		event->kind.minor, event->kind.rwbs);
	if (event->has_sector)
		fprintf(out, "%" PRIu64, event->sector);
	else
		fputc('-', out);
	fprintf(out, " + %u [%d]\n", event->sectors, event->error);
}

void io_print_events(FILE *out, const struct io *io)
{
	for (size_t i = 0; i < io->event_count; i++)
		print_event(out, &io->events[i]);
}

static const char *cause_of(const struct io_kind *kind)
{
	if (kind->reclaim)
		return kind->swap ? "swap,reclaim" : "reclaim";
	return kind->swap ? "swap" : "-";
}

static void print_row(FILE *out, const struct io_row *row)
{
	char *meaning = io_explain(row->kind.rwbs);
	char device[24];

	snprintf(device, sizeof(device), "%u,%u", row->kind.major,
		 row->kind.minor);
	fprintf(out, "%-8s ", device);
	print_column(out, *row->name ? row->name : "-", 10);
	fprintf(out,
		" %-5s %-12s %9" PRIu64 " %13" PRIu64 " %6" PRIu64 "  %s\n",
		row->kind.rwbs, cause_of(&row->kind), row->counts.requests,
		row->counts.bytes, row->counts.errors, meaning);
	free(meaning);
}

static void print_sum(FILE *out, const char *label,
		      const struct io_counts *counts)
{
	fprintf(out, "%-24s%s in %" PRIu64 " requests, %" PRIu64 " failed\n",
		label, units_size(counts->bytes).text, counts->requests,
		counts->errors);
}

static void print_stalls(FILE *out, const char *label,
			 const struct io_stalls *stalls)
{
	fprintf(out, "%-24s%" PRIu64 " stalls, %s in all, reclaimed %s\n",
		label, stalls->count,
		units_time(stalls->time_ns / NS_PER_MS).text,
		units_size(stalls->reclaimed_bytes).text);
}

static void print_losses(FILE *out, const struct io *io)
{
	fprintf(out, "Lost events: %" PRIu64 ".\n",
		io->dropped_events + io->lost_completions + io->lost_notes);
	if (io->dropped_events)
		fprintf(out,
			"  %" PRIu64
			" completions are counted but not listed; raise --buffer.\n",
			io->dropped_events);
	if (io->lost_completions)
		fprintf(out,
			"  %" PRIu64
			" completions found no row, so the sums are lower bounds.\n",
			io->lost_completions);
	if (io->lost_notes)
		fprintf(out,
			"  %" PRIu64
			" beginnings were not kept, so direct reclaim and errors are lower bounds.\n",
			io->lost_notes);
}

void io_print_text(FILE *out, const struct io *io)
{
	struct io_totals totals = io_totals(io);

	fprintf(out, "Block requests completed in %s:%s\n\n",
		units_time(io->elapsed_ms).text, io->row_count ? "" : " none");
	if (io->row_count) {
		fprintf(out, "%-8s %-10s %-5s %-12s %9s %13s %6s  %s\n",
			"Device", "Name", "RWBS", "Cause", "Requests", "Bytes",
			"Errors", "Meaning");
		for (size_t i = 0; i < io->row_count; i++)
			print_row(out, &io->rows[i]);
		fputc('\n', out);
	}
	print_sum(out, "All traffic:", &totals.all);
	print_sum(out, "Swapped in:", &totals.swap_in);
	print_sum(out, "Swapped out:", &totals.swap_out);
	print_sum(out, "From direct reclaim:", &totals.reclaim);
	print_stalls(out, "Direct reclaim, system:", &io->system_stalls);
	print_stalls(out, "Direct reclaim, cgroup:", &io->cgroup_stalls);
	print_losses(out, io);
}

/* clang-format off */
#define KIND(record)								\
	COLUMN_AS("major", record, kind.major), COLUMN_AS("minor", record, kind.minor),	\
	COLUMN_AS("rwbs", record, kind.rwbs), COLUMN_AS("swap", record, kind.swap),	\
	COLUMN_AS("direct_reclaim", record, kind.reclaim)
/* clang-format on */

static struct json_object *counts_json(const struct io_counts *counts)
{
	return json_record(counts, COLUMN(io_counts, requests),
			   COLUMN(io_counts, bytes), COLUMN(io_counts, errors));
}

static struct json_object *stalls_json(const struct io_stalls *stalls)
{
	return json_record(stalls, COLUMN(io_stalls, count),
			   COLUMN(io_stalls, reclaimed_bytes),
			   COLUMN(io_stalls, time_ns));
}

static struct json_object *row_json(const struct io_row *row)
{
	struct json_object *object =
		json_record(row, KIND(io_row), COLUMN(io_row, name),
			    COLUMN_AS("requests", io_row, counts.requests),
			    COLUMN_AS("bytes", io_row, counts.bytes),
			    COLUMN_AS("errors", io_row, counts.errors));
	char *meaning = io_explain(row->kind.rwbs);

	json_set(object, "meaning", meaning);
	free(meaning);
	return object;
}

static struct json_object *event_json(const struct io_event *event)
{
	struct json_object *object =
		json_record(event, KIND(io_event), COLUMN(io_event, sectors),
			    COLUMN(io_event, error), COLUMN(io_event, time_ns),
			    COLUMN(io_event, cpu), COLUMN(io_event, pid),
			    COLUMN_AS("command", io_event, comm));

	if (event->has_sector)
		json_set(object, "sector", event->sector);
	return object;
}

int io_print_json(FILE *out, const struct io *io, bool with_events)
{
	struct json_object *root = json_new_object(), *part;
	struct io_totals totals = io_totals(io);
	struct json_stream stream;

	json_set(root, "elapsed_ms", io->elapsed_ms);
	part = json_set(root, "traffic", json_new_array());
	for (size_t i = 0; i < io->row_count; i++)
		json_append(part, row_json(&io->rows[i]));

	part = json_set(root, "totals", json_new_object());
	json_set(part, "all", counts_json(&totals.all));
	json_set(part, "swap_in", counts_json(&totals.swap_in));
	json_set(part, "swap_out", counts_json(&totals.swap_out));
	json_set(part, "direct_reclaim", counts_json(&totals.reclaim));
	part = json_set(root, "stalls", json_new_object());
	json_set(part, "system", stalls_json(&io->system_stalls));
	json_set(part, "cgroup", stalls_json(&io->cgroup_stalls));
	json_set(root, "lost",
		 json_record(io, COLUMN_AS("events", io, dropped_events),
			     COLUMN_AS("completions", io, lost_completions),
			     COLUMN_AS("notes", io, lost_notes)));
	if (!with_events)
		return json_print(out, root);

	stream = json_stream_begin(out, root);
	json_stream_array(&stream, "events");
	for (size_t i = 0; i < io->event_count; i++)
		json_stream_add(&stream, event_json(&io->events[i]));
	json_stream_end(&stream);
	return 0;
}
