/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a heap session's counts into the model.
 */
#ifndef HEAP_READING_H
#define HEAP_READING_H

#include "heap/footprint.h"
#include "heap/stacks.h"
#include "model/source.h"

struct heap_source {
	struct source source;
	struct tracking tracking;
	int fd;
	struct server server;
	struct stacks *stacks;
	struct memalloc_heap_site *rows;
	size_t row_capacity;
	struct footprint footprint;
	/* Of the timer, which is source.fd: its ticks since the cost was read. */
	uint64_t ticks;
	struct memalloc_heap_cost cost;
	bool has_warned;
};

int reading_take(struct heap_source *heap, struct profile *profile, bool ages);

/* Between readings: has the module date new blocks, and measures the process. */
int reading_glance(struct heap_source *heap);

/* The caller frees the array. */
struct pids reading_pids(const struct heap_source *heap);

#endif /* HEAP_READING_H */
