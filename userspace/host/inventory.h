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

/*
 * A quick one of what a process holds by itself, with or without its descendants: no
 * mounts, and nothing of a cgroup. Returns false if it has ended or cannot be read.
 */
bool inventory_read_process(struct inventory *inventory, pid_t pid,
			    bool with_descendants);

#endif /* HOST_INVENTORY_H */
