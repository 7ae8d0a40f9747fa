/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_COMPACTION_H
#define MEMALLOC_TABLES_COMPACTION_H

#include "tables/objects.h"

bool memalloc_compaction_is_due(const struct memalloc_objects *objects);
void memalloc_compact(struct memalloc_objects *objects);

#endif /* MEMALLOC_TABLES_COMPACTION_H */
