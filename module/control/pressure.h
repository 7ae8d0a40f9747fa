/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_CONTROL_PRESSURE_H
#define MEMALLOC_CONTROL_PRESSURE_H

#include "tracker/ledger.h"

int memalloc_pressure_watch(struct memalloc_ledger *ledger);
void memalloc_pressure_unwatch(void);

#endif /* MEMALLOC_CONTROL_PRESSURE_H */
