/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TRACKER_OLD_FREES_H
#define MEMALLOC_TRACKER_OLD_FREES_H

#include "tracker/ledger.h"

void memalloc_old_object_freed(struct memalloc_ledger *ledger,
			       unsigned long key,
			       const struct memalloc_call *call);
void memalloc_old_pages_freed(struct memalloc_ledger *ledger, unsigned long pfn,
			      size_t size);

#endif /* MEMALLOC_TRACKER_OLD_FREES_H */
