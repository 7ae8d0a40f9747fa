/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the way to an object: the chain of pointers from its holder, which reports show
 * as held_by.
 */
#ifndef INSPECT_WAYS_H
#define INSPECT_WAYS_H

#include <string.h>

#include "inspect/holders.h"

#define HELD_BY_NOTHING "nothing"
#define HELD_BY_UNKNOWN "unknown"

/* Whether a way begins with @start, such as one of the two words above. */
static inline bool way_begins(const char *way, const char *start)
{
	return !strncmp(way, start, strlen(start));
}

struct nodes {
	uint32_t *items;
	size_t count;
};

/* Add to @wanted the nodes whose referrers must be found next to complete the way to @node. */
void ways_want(struct holders *holders, uint32_t node, struct nodes *wanted);

/*
 * The way from a root or a variable; or else it begins with HELD_BY_NOTHING or
 * HELD_BY_UNKNOWN. It is interned. Sets @root, whose holder is NULL if none is known.
 */
const char *ways_describe(struct holders *holders, uint32_t node,
			  struct root *root);

#endif /* INSPECT_WAYS_H */
