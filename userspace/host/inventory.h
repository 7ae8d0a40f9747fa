/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes an inventory of this host, with no help from the module.
 */
#ifndef HOST_INVENTORY_H
#define HOST_INVENTORY_H

#include "model/inventory.h"

/* What one survey leaves for the next. All zeroes, at first. */
struct survey {
	/*
	 * The pids of the processes that held something large; and of those that held
	 * sockets.
	 */
	struct map holders, socket_holders;
	/* The next of the other processes to visit. */
	pid_t next_pid;
};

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
 * An inventory that adds up to the used memory, but is cheap enough to repeat. It walks
 * the page tables only of large forked children. Unless @visits_all, it reads
 * descriptors and mappings only of those, of known holders, and of some others in turn.
 *
 * It reaps the caller's children, so the caller must have none of its own.
 */
int inventory_survey(struct inventory *inventory, struct survey *survey,
		     bool visits_all);

/*
 * A quick inventory of one process, with or without its descendants. It has no mounts
 * and no cgroups. Returns false if the process has ended or cannot be read.
 */
bool inventory_read_process(struct inventory *inventory, pid_t pid,
			    bool with_descendants);

#endif /* HOST_INVENTORY_H */
