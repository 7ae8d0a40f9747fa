/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_CONTROL_OOM_H
#define MEMALLOC_CONTROL_OOM_H

#include "tracker/ledger.h"

void memalloc_oom_report(struct memalloc_ledger *ledger);

#endif /* MEMALLOC_CONTROL_OOM_H */
