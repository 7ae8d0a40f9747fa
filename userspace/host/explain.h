/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Holds what the stacks gained against what /proc says was gained, so that a
 * hunt in the wrong place is seen to be one.
 */
#ifndef HOST_EXPLAIN_H
#define HOST_EXPLAIN_H

#include "host/usage.h"
#include "model/profile.h"

/* Both sides of the comparison at one moment. */
struct balance {
	/* The kernel's memory, or the process's, by /proc and by the stacks. */
	int64_t used, tracked;
	int64_t used_slab, tracked_slab;
	bool has_used, has_slab;
};

/* The pid is that of a heap's process, or 0 for the kernel. */
int explain_measure(struct balance *balance, const struct profile *profile,
		    pid_t pid);

/* One sentence, which the caller frees. */
char *explain_change(const struct balance *before, const struct balance *after,
		     pid_t pid);

#endif /* HOST_EXPLAIN_H */
