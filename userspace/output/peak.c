// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints the peak memory of a process tree, as text or JSON.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "output/json.h"
#include "output/peak.h"

static void print_row(FILE *out, const struct peak_row *row)
{
	fprintf(out, "%8" PRIu32 " %14llu %14llu %16llu  ", row->pid,
		row->mapped_peak_bytes / KIB, row->brk_span_bytes / KIB,
		row->resident_peak_bytes / KIB);
	escape_print(out, row->comm);
	fputs(row->running ? " (still running)\n" : "\n", out);
}

static void print_losses(FILE *out, const struct peak *peak)
{
	if (peak->dropped_rows)
		fprintf(out,
			"Rows dropped: %" PRIu64 ". The totals include them.\n",
			peak->dropped_rows);
	if (peak->missed)
		fprintf(out,
			"Processes not followed: %" PRIu64
			". The totals are lower bounds; raise --max-processes.\n",
			peak->missed);
}

void peak_print_total(FILE *out, const struct peak *peak)
{
	print_losses(out, peak);
	fprintf(out, "total: %" PRIu64 " kB\n", peak_total_kb(peak));
}

void peak_print_text(FILE *out, const struct peak *peak)
{
	fprintf(out, "%8s %14s %14s %16s  %s\n", "PID", "Mapped peak kB",
		"Brk span kB", "Resident peak kB", "Command");
	for (size_t i = 0; i < peak->row_count; i++)
		print_row(out, &peak->rows[i]);
	fprintf(out,
		"Simultaneous peak of %" PRIu64 " process%s: %s%" PRIu64
		" bytes mapped (%s)\n",
		peak->processes, peak->processes == 1 ? "" : "es",
		peak->missed ? "at least " : "", peak->tree_peak_bytes,
		units_size(peak->tree_peak_bytes).text);
	peak_print_total(out, peak);
}

int peak_print_json(FILE *out, const struct peak *peak, int exit_status)
{
	struct json_object *root = json_record(
				   peak, COLUMN(peak, mapped_peak_bytes),
				   COLUMN(peak, brk_span_bytes),
				   COLUMN(peak, tree_peak_bytes),
				   COLUMN_AS("process_count", peak, processes),
				   COLUMN_AS("missed_processes", peak, missed),
				   COLUMN(peak, dropped_rows)),
			   *rows;

	json_set(root, "total_kb", peak_total_kb(peak));
	json_set(root, "exit_status", exit_status);
	rows = json_set(root, "processes", json_new_array());
	for (size_t i = 0; i < peak->row_count; i++)
		json_append(rows,
			    json_record(&peak->rows[i], COLUMN(peak_row, pid),
					COLUMN_AS("command", peak_row, comm),
					COLUMN(peak_row, mapped_peak_bytes),
					COLUMN(peak_row, brk_span_bytes),
					COLUMN(peak_row, resident_peak_bytes),
					COLUMN(peak_row, running)));
	return json_print(out, root);
}
