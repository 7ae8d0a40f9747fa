/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Allocation that cannot fail: out of memory, the reader says so and exits 2.
 * Bound any size that comes from input before asking for it.
 */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#include "base/log.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* Return @memory, which is another allocator's result. Exits if it is NULL. */
__attribute__((returns_nonnull)) void *alloc_check(void *memory);

__attribute__((returns_nonnull)) void *alloc_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) char *alloc_string(const char *text);
__printf(1, 2) char *alloc_printf(const char *format, ...);
/* Append to an allocated string. *@text may be NULL. */
__printf(2, 3) void alloc_append(char **text, const char *format, ...);

/* Add a zeroed element. Only this function may have allocated the array. */
__attribute__((returns_nonnull)) void *alloc_grow(void *array, size_t count,
						  size_t size);

/* Add a zeroed element to an array, count it, and give its address. */
#define ARRAY_APPEND(array, count)                                            \
	({                                                                    \
		__auto_type items_ = &(array);                                \
		size_t last_ = (count)++;                                     \
		*items_ =                                                     \
			alloc_grow(*items_, last_, sizeof(typeof(**items_))); \
		&(*items_)[last_];                                            \
	})

#endif /* BASE_ALLOC_H */
