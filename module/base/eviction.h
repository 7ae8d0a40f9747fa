/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_BASE_EVICTION_H
#define MEMALLOC_BASE_EVICTION_H

#include <linux/jhash.h>

#include "base/budget.h"

/**
 * struct memalloc_eviction - a random share of a table's records
 * @share: out of U32_MAX
 * @salt: makes each eviction pick other records than the last
 */
struct memalloc_eviction {
	u32 share;
	u32 salt;
};

bool memalloc_eviction_plan(struct memalloc_eviction *eviction,
			    struct memalloc_budget *budget, size_t records,
			    size_t record_bytes);

static inline bool
memalloc_eviction_picks(const struct memalloc_eviction *eviction,
			unsigned long key)
{
	return jhash(&key, sizeof(key), eviction->salt) < eviction->share;
}

#endif /* MEMALLOC_BASE_EVICTION_H */
