/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's allocators, as memalloc tells them apart. */
#ifndef MEMALLOC_BASE_ALLOCATOR_H
#define MEMALLOC_BASE_ALLOCATOR_H

#include <linux/bits.h>

enum memalloc_allocator {
	MEMALLOC_SLAB,
	MEMALLOC_PAGE,
	MEMALLOC_VMALLOC,
	MEMALLOC_PERCPU,
	MEMALLOC_ALLOCATORS
};

#define MEMALLOC_ALL_ALLOCATORS (BIT(MEMALLOC_ALLOCATORS) - 1)
#define MEMALLOC_ALLOCATOR_NAMES "slab", "page", "vmalloc", "percpu"

static inline const char *memalloc_allocator_name(enum memalloc_allocator which)
{
	static const char *const names[] = { MEMALLOC_ALLOCATOR_NAMES };

	return names[which];
}

#endif /* MEMALLOC_BASE_ALLOCATOR_H */
