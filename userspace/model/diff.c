// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Matches the rows of two rankings, and sorts them by growth.
 */
#include "model/diff.h"

#include <string.h>

#include "base/alloc.h"

int64_t diff_bytes(const struct counts *old, const struct counts *new)
{
	return (int64_t)(new->bytes - old->bytes);
}

int64_t diff_objects(const struct counts *old, const struct counts *new)
{
	return (int64_t)(new->objects - old->objects);
}

uint64_t diff_error_bytes(const struct counts *old, const struct counts *new)
{
	struct counts both = { .variance = old->variance + new->variance };

	return counts_error_bytes(&both);
}

static struct diff_row *find_row(struct diff *diff, struct map *row_map,
				 const struct row *row)
{
	uint64_t key = row->name ? hash_text(HASH_START, row->name) :
				   row->stack->name_identity;
	uint32_t i = map_get(row_map, key);

	if (i == MAP_NONE) {
		i = diff->row_count;
		map_set(row_map, key, i);
		ARRAY_APPEND(diff->rows, diff->row_count);
	}
	diff->rows[i].stack = row->stack;
	diff->rows[i].name = row->name;
	diff->rows[i].allocators |= row->allocators;
	return &diff->rows[i];
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	int64_t a_bytes = diff_bytes(&a->old, &a->new);
	int64_t b_bytes = diff_bytes(&b->old, &b->new);

	if (a_bytes != b_bytes)
		return a_bytes < b_bytes ? 1 : -1;
	if (a->name)
		return strcmp(a->name, b->name);
	return a->stack->name_identity < b->stack->name_identity ? -1 : 1;
}

static void drop_unchanged(struct diff *diff)
{
	size_t count = diff->row_count;

	diff->row_count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct diff_row *row = &diff->rows[i];
		int64_t bytes = diff_bytes(&row->old, &row->new);

		diff->grown_count += bytes > 0;
		if (bytes || diff_objects(&row->old, &row->new))
			diff->rows[diff->row_count++] = *row;
	}
}

void diff_build(struct diff *diff, const struct profile *old,
		const struct profile *new, enum grouping grouping)
{
	struct map row_map = {};

	if (grouping == BY_STACK)
		grouping = BY_NAMES;
	*diff = (struct diff){};
	ranking_build(&diff->old, old, grouping);
	ranking_build(&diff->new, new, grouping);
	for (size_t i = 0; i < diff->old.live_count; i++)
		find_row(diff, &row_map, &diff->old.rows[i])->old =
			diff->old.rows[i].counts;
	for (size_t i = 0; i < diff->new.live_count; i++)
		find_row(diff, &row_map, &diff->new.rows[i])->new =
			diff->new.rows[i].counts;
	map_clear(&row_map);

	drop_unchanged(diff);
	if (diff->row_count)
		qsort(diff->rows, diff->row_count, sizeof(*diff->rows),
		      compare_rows);
}

void diff_free(struct diff *diff)
{
	ranking_free(&diff->old);
	ranking_free(&diff->new);
	free(diff->rows);
	*diff = (struct diff){};
}
