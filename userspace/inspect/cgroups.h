/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the cgroups that were removed but are not gone, and what keeps each.
 */
#ifndef INSPECT_CGROUPS_H
#define INSPECT_CGROUPS_H

#include "inspect/address_map.h"
#include "model/census.h"

/* Fill the census's table of them. Logs why, and returns -1, if it cannot. */
int cgroups_explain(struct census *census, struct address_map *map);

#endif /* INSPECT_CGROUPS_H */
