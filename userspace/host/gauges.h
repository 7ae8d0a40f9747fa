/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds what /proc says to a watch, so that growth which the stacks do not explain
 * is seen, and a hunt in the wrong place is seen to be one.
 */
#ifndef HOST_GAUGES_H
#define HOST_GAUGES_H

#include "host/memfiles.h"
#include "model/watch.h"

/* All zeroes before the first reading. */
struct gauges {
	/* The process that was measured last, and what it had open. */
	pid_t pid;
	struct memfiles files;
	/* With a filter by cache: what that held before the watch, untracked. */
	int64_t older_bytes;
	int64_t first_dying_cgroups;
};

/* After watch_add(), for kernel memory. */
int gauges_read_kernel(struct gauges *gauges, struct watch *watch,
		       const struct profile *profile);

/* After watch_add(), for one process. The profile is its heap's, or NULL. */
void gauges_read_process(struct gauges *gauges, struct watch *watch,
			 const struct profile *profile, pid_t pid);

#endif /* HOST_GAUGES_H */
