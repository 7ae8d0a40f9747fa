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

#define NS_PER_MS 1000000
#define NS_PER_SECOND 1000000000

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

static struct json_object *kind_json(const struct io_kind *kind)
{
	struct json_object *object = json_new_object();

	json_set_number(object, "major", kind->major);
	json_set_number(object, "minor", kind->minor);
	json_set_text(object, "rwbs", kind->rwbs);
	json_set_flag(object, "swap", kind->swap);
	json_set_flag(object, "direct_reclaim", kind->reclaim);
	return object;
}

static void set_counts(struct json_object *object,
		       const struct io_counts *counts)
{
	json_set_number(object, "requests", counts->requests);
	json_set_number(object, "bytes", counts->bytes);
	json_set_number(object, "errors", counts->errors);
}

static void set_stalls(struct json_object *object,
		       const struct io_stalls *stalls)
{
	json_set_number(object, "count", stalls->count);
	json_set_number(object, "reclaimed_bytes", stalls->reclaimed_bytes);
	json_set_number(object, "time_ns", stalls->time_ns);
}

static struct json_object *row_json(const struct io_row *row)
{
	struct json_object *object = kind_json(&row->kind);
	char *meaning = io_explain(row->kind.rwbs);

	json_set_text(object, "name", row->name);
	json_set_text(object, "meaning", meaning);
	set_counts(object, &row->counts);
	free(meaning);
	return object;
}

static struct json_object *event_json(const struct io_event *event)
{
	struct json_object *object = kind_json(&event->kind);

	if (event->has_sector)
		json_set_number(object, "sector", event->sector);
	json_set_number(object, "sectors", event->sectors);
	json_set_signed(object, "error", event->error);
	json_set_number(object, "time_ns", event->time_ns);
	json_set_number(object, "cpu", event->cpu);
	json_set_number(object, "pid", event->pid);
	json_set_text(object, "command", event->comm);
	return object;
}

int io_print_json(FILE *out, const struct io *io, bool with_events)
{
	struct json_object *root = json_new_object(), *part;
	struct io_totals totals = io_totals(io);
	struct json_stream stream;

	json_set_number(root, "elapsed_ms", io->elapsed_ms);
	part = json_set_array(root, "traffic");
	for (size_t i = 0; i < io->row_count; i++)
		json_append(part, row_json(&io->rows[i]));

	part = json_set_object(root, "totals");
	set_counts(json_set_object(part, "all"), &totals.all);
	set_counts(json_set_object(part, "swap_in"), &totals.swap_in);
	set_counts(json_set_object(part, "swap_out"), &totals.swap_out);
	set_counts(json_set_object(part, "direct_reclaim"), &totals.reclaim);

	part = json_set_object(root, "stalls");
	set_stalls(json_set_object(part, "system"), &io->system_stalls);
	set_stalls(json_set_object(part, "cgroup"), &io->cgroup_stalls);

	part = json_set_object(root, "lost");
	json_set_number(part, "events", io->dropped_events);
	json_set_number(part, "completions", io->lost_completions);
	json_set_number(part, "notes", io->lost_notes);

	if (!with_events)
		return json_print(out, root);

	json_stream_begin(&stream, out, root);
	json_stream_array(&stream, "events");
	for (size_t i = 0; i < io->event_count; i++)
		json_stream_add(&stream, event_json(&io->events[i]));
	json_stream_end(&stream);
	return 0;
}
