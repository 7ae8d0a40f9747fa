/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_PATCHES_H
#define MEMALLOC_TABLES_PATCHES_H

#include <linux/llist.h>

#include "base/symbol.h"

/*
 * @patches lists the functions that live patches replace. It only grows, so it needs
 * no lock. An unloaded patch stays listed, since its stacks stay too.
 */
void memalloc_patches_read(struct llist_head *patches);
void memalloc_patches_destroy(struct llist_head *patches);
const void *memalloc_patches_find(const struct llist_head *patches,
				  const char *module);
bool memalloc_patches_undo(const struct llist_head *patches,
			   struct memalloc_symbol *symbol);

#endif /* MEMALLOC_TABLES_PATCHES_H */
