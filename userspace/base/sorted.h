/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts and searches arrays. The SORTED_ macros take an array of any structure whose
 * first member is a 64-bit address.
 */
#ifndef BASE_SORTED_H
#define BASE_SORTED_H

#include <stdint.h>
#include <stdlib.h>

/* -1, 0 or 1, for qsort() to sort in rising order. It evaluates its arguments twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* An empty array may be NULL, which qsort() does not allow. */
#define ARRAY_SORT(items, count, compare) \
	((count) ? qsort(items, count, sizeof(*(items)), compare) : (void)0)

#define SORTED_SORT(items, count) ARRAY_SORT(items, count, sorted_compare)

/* The index of the first item at or above @address; @count if there is none. */
#define SORTED_LOWER_BOUND(items, count, address) \
	sorted_lower_bound(items, count, sizeof(*(items)), address)

/* The last item at or below @address; NULL if there is none. */
#define SORTED_FLOOR(items, count, address) \
	sorted_floor(items, count, sizeof(*(items)), address)

static inline int sorted_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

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

static inline void *sorted_floor(const void *items, size_t count, size_t size,
				 uint64_t address)
{
	size_t above = sorted_lower_bound(items, count, size, address + 1);

	return above ? (char *)items + (above - 1) * size : NULL;
}

#endif /* BASE_SORTED_H */
