/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_REPORTS_AGES_H
#define MEMALLOC_REPORTS_AGES_H

#include "reports/snapshot.h"

int memalloc_ages_count(struct memalloc_snapshot *snapshot);

#endif /* MEMALLOC_REPORTS_AGES_H */
