// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "base/budget.h"

struct memalloc_budget memalloc_budget;

void *memalloc_budget_alloc(struct memalloc_budget *budget, size_t bytes)
{
	void *memory;

	if (atomic_long_add(bytes, &budget->used_bytes) + bytes >
		    budget->cap_bytes ||
	    posix_memalign(&memory, SZ_4K, bytes)) {
		atomic_long_add(-bytes, &budget->used_bytes);
		return NULL;
	}
	return memset(memory, 0, bytes);
}

void memalloc_budget_free(struct memalloc_budget *budget, const void *memory,
			  size_t bytes)
{
	if (memory)
		atomic_long_add(-bytes, &budget->used_bytes);
	free((void *)memory);
}
