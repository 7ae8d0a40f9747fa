/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes an inventory of this host, with no help from the module.
 */
#ifndef HOST_INVENTORY_H
#define HOST_INVENTORY_H

#include "model/inventory.h"

/*
 * Fill an empty inventory. It reads what it may, and counts the processes that it
 * could not read. Returns -1 only if there is no /proc.
 *
 * A thorough one adds up to the used memory. A quick one is for comparing. It walks
 * no page tables and opens no pipes, and so lacks anonymous memory, the bytes of some
 * kinds, the cgroups' charges and the totals.
 */
int inventory_read(struct inventory *inventory, bool is_thorough);

#endif /* HOST_INVENTORY_H */
