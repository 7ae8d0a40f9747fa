/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Holds a process's resident growth against its heap blocks, when it is largest.
 */
#ifndef HEAP_FOOTPRINT_H
#define HEAP_FOOTPRINT_H

#include "host/process.h"
#include "model/profile.h"

/* All zeroes serves for processes that are tracked from their start. */
struct footprint {
	/* One that was running already, and what it had. */
	pid_t first_pid;
	struct resident first;

	pid_t pid;
	struct resident largest;
	int64_t growth_bytes, block_bytes;
	uint64_t next_walk_ms;
};

void footprint_begin(struct footprint *footprint, pid_t pid);

/* @block_bytes must be those of this process alone. @own_bytes are shared with us. */
void footprint_measure(struct footprint *footprint, pid_t pid,
		       int64_t block_bytes, int64_t own_bytes);

void footprint_note(const struct footprint *footprint, struct profile *profile);

#endif /* HEAP_FOOTPRINT_H */
