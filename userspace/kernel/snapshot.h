/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the text of the module's snapshot file into a profile.
 */
#ifndef KERNEL_SNAPSHOT_H
#define KERNEL_SNAPSHOT_H

#include <stdio.h>
#include <sys/types.h>

#include "kernel/tagged.h"
#include "model/profile.h"

/* What a snapshot tells beside the profile. Zero it before the first. */
struct snapshot_state {
	uint64_t generation;
	/* The id of the module's next site, and how many it has now. */
	uint64_t sites;
	uint64_t live_sites;
	uint64_t unloads;
	/* A bit for each allocator that frees in some way that is not seen. */
	unsigned int unseen_frees;
	bool idle;
	bool stopped;
	/* Strings of the profile. */
	const char *holder_kind;
	const char *holder_comm;
	pid_t holder_pid;
};

/* The header has the settings, the losses and the holder. It comes before any stack. */
enum snapshot_part {
	SNAPSHOT_HEADER,
	SNAPSHOT_WHOLE
};

/* Update the profile and the state. The name is for messages. */
int snapshot_parse(FILE *stream, const char *name, enum snapshot_part part,
		   struct profile *profile, struct snapshot_state *state);

/* If the present record is a loss or a blind spot, add it to the profile. */
void snapshot_parse_loss(struct tagged *text, struct profile *profile);

#endif /* KERNEL_SNAPSHOT_H */
