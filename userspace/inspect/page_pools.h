/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The page pools of network drivers, found from the pages that they have lent.
 */
#ifndef INSPECT_PAGE_POOLS_H
#define INSPECT_PAGE_POOLS_H

#include "inspect/address_map.h"
#include "model/census.h"

/* The device whose pool has this page; NULL if no pool does. */
const char *page_pools_owner(struct address_map *map, uint64_t pfn);

/* Fill the census's table of them. */
void page_pools_count(struct census *census, struct address_map *map);

#endif /* INSPECT_PAGE_POOLS_H */
