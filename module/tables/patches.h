/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_PATCHES_H
#define MEMALLOC_TABLES_PATCHES_H

#include <linux/list.h>
#include <linux/mutex.h>

#include "base/symbol.h"

struct memalloc_patch;

/* A patch stays listed when it is unloaded, since its stacks do. */
struct memalloc_patches {
	struct mutex lock; /* Guards additions. Searches need none. */
	struct memalloc_patch *newest;
};

void memalloc_patches_read(struct memalloc_patches *patches);
void memalloc_patches_destroy(struct memalloc_patches *patches);
const struct memalloc_patch *
memalloc_patches_find(const struct memalloc_patches *patches,
		      const char *module);
bool memalloc_patch_undo(const struct memalloc_patch *patch,
			 struct memalloc_symbol *symbol);

#endif /* MEMALLOC_TABLES_PATCHES_H */
