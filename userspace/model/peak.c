// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The total of a process tree, and the order of its rows.
 */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "model/peak.h"

uint64_t peak_total_kb(const struct peak *peak)
{
	return (peak->mapped_peak_bytes + peak->brk_span_bytes) / KIB;
}

static int compare_rows(const void *first, const void *second)
{
	const struct peak_row *a = first, *b = second;
	uint64_t a_bytes = a->mapped_peak_bytes + a->brk_span_bytes;
	uint64_t b_bytes = b->mapped_peak_bytes + b->brk_span_bytes;

	if (a_bytes != b_bytes)
		return a_bytes > b_bytes ? -1 : 1;
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return strcmp(a->comm, b->comm);
}

void peak_sort(struct peak *peak)
{
	if (peak->rows)
		qsort(peak->rows, peak->row_count, sizeof(*peak->rows),
		      compare_rows);
}

void peak_clear(struct peak *peak)
{
	free(peak->rows);
	*peak = (struct peak){};
}
