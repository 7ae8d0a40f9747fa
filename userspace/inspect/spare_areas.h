/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Recognizes what is left of a vmalloc area that its user has freed. The kernel keeps
 * such memory for reuse, so it is still allocated, but it is no leak.
 */
#ifndef INSPECT_SPARE_AREAS_H
#define INSPECT_SPARE_AREAS_H

#include "inspect/stale.h"

/*
 * The addresses of each task stack that a CPU has cached, or has given to a task that
 * began after @since_ms, and of its vm_struct and page array. It needs the kernel's
 * symbols. The caller clears the result.
 */
struct map spare_areas_find_stacks(const struct stale *stale,
				   uint64_t since_ms);

/* Whether @loc is one of @cached_stacks, or the vmap_area that describes a gap. */
bool spare_areas_has(struct address_map *map, const struct map *cached_stacks,
		     const struct location *loc);

#endif
