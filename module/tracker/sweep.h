/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TRACKER_SWEEP_H
#define MEMALLOC_TRACKER_SWEEP_H

#include "tracker/ledger.h"

bool memalloc_sweep(struct memalloc_ledger *ledger, bool short_of_room);

#endif /* MEMALLOC_TRACKER_SWEEP_H */
