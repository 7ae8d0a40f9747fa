/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the cgroup file system adds to an inventory.
 */
#ifndef HOST_CHARGES_H
#define HOST_CHARGES_H

#include "model/inventory.h"

/*
 * Add every cgroup to a settled inventory, and count the empty ones. With @is_thorough,
 * also count the dying, and give each what it is charged for beyond its holdings.
 */
void charges_read(struct inventory *inventory, bool is_thorough);

/*
 * The part of a holder's slab memory that the kernel counts as reclaimable, though it is
 * in use.
 */
int64_t charges_held_slab(const struct holder *holder);

#endif /* HOST_CHARGES_H */
