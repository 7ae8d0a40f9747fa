// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the service records beside the stacks: incidents, and who held the memory.
 */
#include <string.h>
#include <sys/param.h>

#include "model/trend.h"
#include "output/text.h"

#define INCIDENTS_SHOWN 10

void text_incidents(FILE *out, const struct profile *profile)
{
	size_t count = profile->incident_count;
	size_t first = count - MIN(count, INCIDENTS_SHOWN);

	if (!count)
		return;
	fputs("What happened:\n", out);
	if (first)
		fprintf(out, "  %zu earlier, which --format json lists, and:\n",
			first);
	for (size_t i = first; i < count; i++) {
		char *text = incident_describe(&profile->incidents[i]);

		text_line(out, "  %s  %s",
			  origin_date(profile->incidents[i].time_ms).text,
			  text);
		free(text);
	}
	fputc('\n', out);
}

static int compare_holders(const void *left, const void *right)
{
	const struct holder_row *a = left, *b = right;

	return (a->growth_bytes < b->growth_bytes) -
	       (a->growth_bytes > b->growth_bytes);
}

static void print_growing_holders(FILE *out, const struct host_memory *host,
				  size_t top)
{
	struct holder_row *rows =
		alloc_zeroed(host->holder_count, sizeof(*rows));
	size_t count = 0;

	for (size_t i = 0; i < host->holder_count; i++) {
		if (host->holders[i].growth_bytes)
			rows[count++] = host->holders[i];
	}
	qsort(rows, count, sizeof(*rows), compare_holders);
	if (count)
		fprintf(out, "\n%12s %9s %12s  growing holder\n", "change",
			"in", "size");
	else
		fputs("No holder had grown in the hour before.\n", out);
	for (size_t i = 0; i < MIN(count, top); i++)
		text_line(out, "%12s %9s %12s  %s: %s",
			  units_change((int64_t)rows[i].growth_bytes).text,
			  units_time(rows[i].growth_ms).text,
			  units_size(rows[i].bytes).text, rows[i].holder,
			  rows[i].what);
	free(rows);
}

static void print_stack(FILE *out, const struct ranking *ranking,
			const struct row *row)
{
	const char *command = ranking_main_owner(ranking, row, BY_COMMAND);
	const char *cgroup = ranking_main_owner(ranking, row, BY_CGROUP);
	const struct frame *culprit = stack_culprit(row->stack);
	const struct trend *trend = &row->stack->trend;
	char *text = alloc_printf("%u, ", row->stack->id);

	if (culprit)
		alloc_append(&text, "%s [%s]", culprit->symbol,
			     culprit->module);
	else
		alloc_append(&text, NAMES_UNKNOWN_STACK);
	if (command)
		alloc_append(&text, ", called by %s", command);
	if (cgroup)
		alloc_append(&text, ", in %s", cgroup);
	text_line(
		out, "%12s %9s %12s  %s%s",
		units_change(trend->growth_bytes).text,
		units_time((uint64_t)MIN((double)trend->growth_bytes /
						 trend->bytes_per_second *
						 MS_PER_SECOND,
					 (double)ranking->profile->elapsed_ms))
			.text,
		units_size(row->counts.bytes).text, text,
		trend->confidence == CONFIDENCE_HIGH ? ": a leak" : "");
	free(text);
}

static void print_growing_stacks(FILE *out, const struct profile *profile,
				 size_t top)
{
	struct ranking ranking;
	size_t shown = 0;

	ranking_build(&ranking, profile, BY_IDENTITY);
	trend_sort(&ranking);
	for (size_t i = 0; i < ranking.row_count && shown < top; i++) {
		const struct trend *trend = &ranking.rows[i].stack->trend;

		if (trend->growth_bytes <= 0 || trend->bytes_per_second <= 0)
			continue;
		if (!shown++)
			fprintf(out, "\n%12s %9s %12s  growing kernel stack\n",
				"change", "in", "size");
		print_stack(out, &ranking, &ranking.rows[i]);
	}
	ranking_free(&ranking);
}

void text_host(FILE *out, const struct profile *profile, size_t top)
{
	const struct host_memory *host = &profile->host;

	if (!host->time_ms)
		return;
	top = top ?: SIZE_MAX;
	fprintf(out, "\nAt %s, %s of %s was available.\n",
		origin_date(host->time_ms).text,
		units_size(host->available_bytes).text,
		units_size(host->total_bytes).text);
	print_growing_holders(out, host, top);
	print_growing_stacks(out, profile, top);
	if (host->holder_count)
		fprintf(out, "\n%35s  largest holder\n", "size");
	for (size_t i = 0; i < MIN(host->holder_count, top); i++)
		text_line(out, "%35s  %s: %s",
			  units_size(host->holders[i].bytes).text,
			  host->holders[i].holder, host->holders[i].what);
	fputc('\n', out);
}
