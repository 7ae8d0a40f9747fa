/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TRACKER_UPKEEP_H
#define MEMALLOC_TRACKER_UPKEEP_H

#include "tracker/ledger.h"

bool memalloc_upkeep_refill(struct memalloc_growth *growth);
void memalloc_upkeep_tidy(struct memalloc_growth *growth);
void memalloc_upkeep_shrink(struct memalloc_ledger *ledger);

#endif /* MEMALLOC_TRACKER_UPKEEP_H */
