/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a heap's accounts into the model.
 */
#ifndef HEAP_READING_H
#define HEAP_READING_H

#include "heap/collector.h"
#include "heap/cost.h"
#include "heap/footprint.h"
#include "heap/stacks.h"

struct heap_source {
	struct source source;
	struct collector *collector;
	struct stacks *stacks;
	struct footprint footprint;
	struct cost cost;
	/* The most that the accounts may take, and whether the host has allowed less. */
	uint64_t cap_bytes;
	bool was_short;
};

int reading_take(struct heap_source *heap, struct profile *profile, bool ages);

#endif /* HEAP_READING_H */
