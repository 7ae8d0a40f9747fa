// SPDX-License-Identifier: GPL-2.0
/* Stands in for the heap file on a kernel without uprobes, and says so. */
#include <memalloc/heap.h>

#include "heap/heap.h"

static int refuse(const struct memalloc_file *entry, void *state)
{
	return -EOPNOTSUPP;
}

const struct memalloc_file memalloc_heap_file = {
	.name = MEMALLOC_HEAP_FILE,
	.open = refuse,
};

void memalloc_heap_exit(void)
{
}
