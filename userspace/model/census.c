// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps what a census found.
 */
#include "model/census.h"

#include <string.h>

void census_free(struct census *census)
{
	for (int i = 0; i < TABLE_COUNT; i++)
		free(census->tables[i].items);
	free(census->shapes);
	free(census->abnormal);
	free(census->notes);
}

struct census_row *census_add(struct census *census, enum census_table table,
			      const char *name, uint64_t bytes, uint64_t count)
{
	struct census_rows *rows = &census->tables[table];
	size_t at = 0;

	name = profile_intern(census->profile, name);
	while (at < rows->count && rows->items[at].name != name)
		at++;
	if (at == rows->count)
		ARRAY_APPEND(rows->items, rows->count)->name = name;
	rows->items[at].bytes += bytes;
	rows->items[at].count += count;
	return &rows->items[at];
}

static int compare_rows(const void *left, const void *right)
{
	const struct census_row *a = left, *b = right;

	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? 1 : -1;
	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return strcmp(a->name, b->name);
}

void census_sort(struct census *census, enum census_table table)
{
	struct census_rows *rows = &census->tables[table];

	if (rows->count)
		qsort(rows->items, rows->count, sizeof(*rows->items),
		      compare_rows);
}
