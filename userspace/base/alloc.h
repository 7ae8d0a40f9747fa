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

/* Pass on what another allocator returned, unless it is NULL. */
__attribute__((returns_nonnull)) void *alloc_check(void *memory);

__attribute__((returns_nonnull)) void *alloc_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) char *alloc_string(const char *text);
__printf(1, 2) char *alloc_printf(const char *format, ...);
/* Lengthen an allocated text, or begin one where there is NULL. */
__printf(2, 3) void alloc_append(char **text, const char *format, ...);

/* Make room for one more element, zeroed, in an array that only this grows. */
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
