/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds the sizes in /proc to a watch. They reveal growth that the tracked stacks do not
 * explain, as when a filter hides the leak.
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
	/* With --cache: the bytes in that cache from before the tracking. */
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
