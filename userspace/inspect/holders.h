/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds what holds some objects, by going backwards from them until a root is
 * reached. One pass over memory takes every search one step further.
 */
#ifndef INSPECT_HOLDERS_H
#define INSPECT_HOLDERS_H

#include <string.h>

#include "inspect/links.h"
#include "inspect/scan.h"

#define HOLDERS_PASSES_MAX 6
#define HOLDERS_PER_NODE 8

#define HELD_BY_NOTHING "nothing"
#define HELD_BY_UNKNOWN "unknown"

/* Whether a way from holders_describe() begins with one of those. */
static inline bool way_begins(const char *way, const char *start)
{
	return !strncmp(way, start, strlen(start));
}

struct node {
	struct spot spot;
	uint32_t holders[HOLDERS_PER_NODE];
	uint8_t holder_count;
	/*
	 * The words found to point into it, and to its start, each up to a limit. Apart,
	 * since a hash table has one owner and thousands of pointers to its buckets.
	 */
	uint8_t inner_hits, start_hits;
	bool was_sought;
	bool was_climbed;
	/* Some holders did not fit, or were not looked at. */
	bool has_more;
	bool is_in_ring;
	/* Private. */
	uint32_t search, from;
};

/* All zeroes but for links.atlas. */
struct holders {
	/* It comes first, so that its callbacks can find the rest. */
	struct scan scan;
	struct links links;
	struct node *nodes;
	size_t node_count;
	struct map by_start;
	uint32_t searches;
	unsigned int passes;
};

/* The node of a spot, which is made if need be. */
uint32_t holders_node(struct holders *holders, const struct spot *spot);

/* Find what points to these nodes. Returns false if that was interrupted. */
bool holders_seek(struct holders *holders, const uint32_t *nodes, size_t count);

/* Seek on from these until each has a root, or the passes are used up. */
void holders_trace(struct holders *holders, const uint32_t *nodes,
		   size_t count);

/* For a node that was sought: the name of its best holder; NULL if it has none. */
const char *holders_nearest(const struct holders *holders, uint32_t node);

/* The way from a root to the node, HELD_BY_NOTHING, or HELD_BY_UNKNOWN and a way. */
const char *holders_describe(struct holders *holders, uint32_t node);

void holders_free(struct holders *holders);

#endif /* INSPECT_HOLDERS_H */
