// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the tagged text of the "peak" and "io" files.
 */
#include <string.h>

#include "base/alloc.h"
#include "kernel/meter.h"

static void copy_text(const struct tagged *text, const char *key, char *to,
		      size_t size)
{
	snprintf(to, size, "%s", tagged_text(text, key) ?: "");
}

static void parse_peak_total(struct tagged *text, struct peak *peak)
{
	peak->mapped_peak_bytes = tagged_u64(text, "mapped_peak_bytes");
	peak->brk_span_bytes = tagged_u64(text, "brk_span_bytes");
	peak->tree_peak_bytes = tagged_u64(text, "tree_peak_bytes");
	peak->processes = tagged_u64(text, "processes");
	peak->missed = tagged_u64(text, "missed");
}

static void parse_process(struct tagged *text, struct peak *peak)
{
	struct peak_row *row = ARRAY_APPEND(peak->rows, peak->row_count);

	row->pid = tagged_u32(text, "pid");
	copy_text(text, "comm", row->comm, sizeof(row->comm));
	row->mapped_peak_bytes = tagged_u64(text, "mapped_peak_bytes");
	row->brk_span_bytes = tagged_u64(text, "brk_span_bytes");
	row->resident_peak_bytes = tagged_u64(text, "resident_peak_bytes");
	row->running = tagged_u32(text, "running");
}

void meter_parse_peak(struct tagged *text, void *target)
{
	struct peak *peak = target;

	while (tagged_next(text)) {
		if (tagged_is(text, "peak"))
			peak->dropped_rows = tagged_u64(text, "dropped");
		else if (tagged_is(text, "total"))
			parse_peak_total(text, peak);
		else if (tagged_is(text, "process"))
			parse_process(text, peak);
	}
}

static void parse_kind(struct tagged *text, struct io_kind *kind)
{
	kind->major = tagged_u32(text, "major");
	kind->minor = tagged_u32(text, "minor");
	copy_text(text, "rwbs", kind->rwbs, sizeof(kind->rwbs));
	kind->swap = tagged_u32(text, "swap");
	kind->reclaim = tagged_u32(text, "reclaim");
}

static void parse_traffic(struct tagged *text, struct io *io)
{
	struct io_row *row = ARRAY_APPEND(io->rows, io->row_count);

	parse_kind(text, &row->kind);
	copy_text(text, "name", row->name, sizeof(row->name));
	row->counts.requests = tagged_u64(text, "requests");
	row->counts.bytes = tagged_u64(text, "bytes");
	row->counts.errors = tagged_u64(text, "errors");
}

static void parse_completion(struct tagged *text, struct io *io)
{
	struct io_event *event = ARRAY_APPEND(io->events, io->event_count);

	parse_kind(text, &event->kind);
	event->has_sector = tagged_text(text, "sector");
	event->sector = tagged_u64(text, "sector");
	event->sectors = tagged_u32(text, "sectors");
	event->error = (int)tagged_s64(text, "error");
	event->time_ns = tagged_u64(text, "time_ns");
	event->cpu = tagged_u32(text, "cpu");
	event->pid = tagged_u32(text, "pid");
	copy_text(text, "comm", event->comm, sizeof(event->comm));
}

static void parse_reclaim(struct tagged *text, struct io *io)
{
	const char *scope = tagged_text(text, "scope") ?: "";
	struct io_stalls stalls = {
		.count = tagged_u64(text, "stalls"),
		.reclaimed_bytes = tagged_u64(text, "bytes"),
		.time_ns = tagged_u64(text, "time_ns"),
	};

	if (!strcmp(scope, "system"))
		io->system_stalls = stalls;
	else if (!strcmp(scope, "cgroup"))
		io->cgroup_stalls = stalls;
}

void meter_parse_io(struct tagged *text, void *target)
{
	struct io *io = target;

	free(io->rows);
	io->rows = NULL;
	io->row_count = 0;
	while (tagged_next(text)) {
		if (tagged_is(text, "io")) {
			io->dropped_events = tagged_u64(text, "dropped");
		} else if (tagged_is(text, "lost")) {
			io->lost_completions = tagged_u64(text, "completions");
			io->lost_notes = tagged_u64(text, "notes");
		} else if (tagged_is(text, "reclaim")) {
			parse_reclaim(text, io);
		} else if (tagged_is(text, "traffic")) {
			parse_traffic(text, io);
		} else if (tagged_is(text, "completion")) {
			parse_completion(text, io);
		}
	}
}
