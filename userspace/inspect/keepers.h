/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names what holds the objects of some stacks, from a few of each.
 */
#ifndef INSPECT_KEEPERS_H
#define INSPECT_KEEPERS_H

#include "inspect/strays.h"

#define KEEPERS_STACKS_MAX 64
#define KEEPERS_SAMPLES 12

/* All zeroes but for the count, and each stack's identity. */
struct keepers {
	struct kept_stack {
		uint64_t identity;
		struct target samples[KEEPERS_SAMPLES];
		size_t count, held;
		/* The answer, or NULL if it has no object left. */
		const char *way;
	} stacks[KEEPERS_STACKS_MAX];
	size_t count;
};

/* Between the first strays_mark() and its review: choose among those that are held. */
void keepers_draw(struct keepers *keepers, const struct strays *strays);

/* This takes up to HOLDERS_PASSES_MAX passes. */
void keepers_trace(struct keepers *keepers, struct atlas *atlas);

#endif /* INSPECT_KEEPERS_H */
