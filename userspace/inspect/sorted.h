/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts and searches arrays of any structure whose first member is a 64-bit address.
 */
#ifndef INSPECT_SORTED_H
#define INSPECT_SORTED_H

#include <stdint.h>
#include <stdlib.h>

static inline int sorted_compare(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static inline void sorted_sort(void *items, size_t count, size_t size)
{
	if (count)
		qsort(items, count, size, sorted_compare);
}

/* The index of the first item at or above @address; @count if there is none. */
static inline size_t sorted_lower_bound(const void *items, size_t count,
					size_t size, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (*(const uint64_t *)(items + middle * size) < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#endif /* INSPECT_SORTED_H */
