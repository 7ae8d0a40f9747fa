/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Says what the sampled objects are, and who holds them.
 */
#ifndef INSPECT_SHAPES_H
#define INSPECT_SHAPES_H

#include "inspect/sampling.h"
#include "model/census.h"

/* Give the census its shapes, largest first. */
void shapes_find(struct census *census, struct address_map *map,
		 const struct sampling *sampling);

#endif /* INSPECT_SHAPES_H */
