/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_SLAB_ALIASES_H
#define MEMALLOC_SLAB_ALIASES_H

#include <linux/types.h>

struct memalloc_aliases;

struct memalloc_aliases *memalloc_aliases_read(void);
void memalloc_aliases_free(struct memalloc_aliases *aliases);
const char *memalloc_aliases_next(const struct memalloc_aliases *aliases,
				  const char *cache, size_t *cursor);

#endif /* MEMALLOC_SLAB_ALIASES_H */
