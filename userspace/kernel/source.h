/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's allocators as a source of profiles.
 */
#ifndef KERNEL_SOURCE_H
#define KERNEL_SOURCE_H

#include "model/source.h"

/* Load the module if need be, and start tracking or read along. */
struct source *kernel_source_open(const struct tracking *tracking);

enum kernel_role {
	/* With tracking->yield: someone else has the tracking for now. */
	KERNEL_ROLE_NONE,
	KERNEL_ROLE_GUEST,
	KERNEL_ROLE_HOLDER,
};

/* Returns an enum kernel_role, or -1. */
int kernel_source_role(struct source *source);

/* Try to start again after giving way. Returns as kernel_source_role(). */
int kernel_source_restart(struct source *source);

/* Give the tracking up, which ends it unless it is shared. */
int kernel_source_leave(struct source *source);

/* Read, counting only what was allocated before this profile->elapsed_ms. */
int kernel_source_read_before(struct source *source, struct profile *profile,
			      uint64_t elapsed_ms, bool ages);

/*
 * Have the tracking keep what verdicts need, unless it is someone else's. With
 * @anonymous, that includes the pages of processes, which a driver may pin.
 */
int kernel_source_gather_evidence(struct source *source, bool anonymous);

/* Change one setting. Returns 1, quietly, unless this is the sole holder. */
int kernel_source_set(struct source *source, const char *name,
		      const char *value);

#endif /* KERNEL_SOURCE_H */
