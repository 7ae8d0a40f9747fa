/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names what holds the objects of some stacks, from a sample of each.
 */
#ifndef INSPECT_KEEPERS_H
#define INSPECT_KEEPERS_H

#include "inspect/strays.h"

#define KEEPERS_STACKS_MAX 64

/* All zeroes but for the count, and each stack's identity. */
struct keepers {
	struct kept_stack {
		uint64_t identity;
		/* How many of its objects are held, and by what; NULL if none is. */
		size_t held;
		const char *way;
	} stacks[KEEPERS_STACKS_MAX];
	size_t count;
};

/*
 * Call this right after the first strays_mark(), which must have filled an index. It
 * drops the strays that have a fate.
 */
void keepers_trace(struct keepers *keepers, struct strays *strays);

#endif /* INSPECT_KEEPERS_H */
