/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds what holds some objects, by going backwards from them until a root is
 * reached. One search of the index takes them all one step further.
 */
#ifndef INSPECT_HOLDERS_H
#define INSPECT_HOLDERS_H

#include <string.h>

#include "inspect/dangling.h"
#include "inspect/heads.h"
#include "inspect/links.h"
#include "inspect/scan.h"
#include "model/census.h"

#define HOLDERS_PER_NODE 8

#define HELD_BY_NOTHING "nothing"
#define HELD_BY_UNKNOWN "unknown"

/* Whether a way from holders_vote() begins with one of those. */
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

struct holders {
	/* It comes first, so that its callbacks can find the rest. */
	struct scan scan;
	struct links links;
	struct heads heads;
	const struct dangling *dangling;
	struct node *nodes;
	size_t node_count;
	struct map by_start;
	/* How often the graph, and how often memory, has been searched. */
	uint32_t searches, rounds;
};

/* Objects that are taken to be held alike. A few of them are traced. */
struct node_group {
	uint32_t *nodes;
	size_t count;
	/* Private: the variable that begins a long list of them. */
	const char *head;
};

/* The first search fills the index, if it is empty. No dangling pointer is a holder. */
void holders_open(struct holders *holders, struct atlas *atlas,
		  struct index *index, const struct dangling *dangling);
void holders_close(struct holders *holders);

/* The node of a spot, which is made if need be. */
uint32_t holders_node(struct holders *holders, const struct spot *spot);

/* Find what points to these nodes. Returns false if that was interrupted. */
bool holders_seek(struct holders *holders, const uint32_t *nodes, size_t count);

/* For a node that was sought: the name of its best holder; NULL if it has none. */
const char *holders_nearest(const struct holders *holders, uint32_t node);

/* Seek on from these until each has a root, or that is too far. */
void holders_trace(struct holders *holders, struct node_group *groups,
		   size_t count);

/*
 * Then give a group's commonest ways, at most SHAPE_HOLDERS_MAX, and their number. Each
 * leads from a root; or it begins with HELD_BY_NOTHING or HELD_BY_UNKNOWN.
 */
size_t holders_vote(struct holders *holders, const struct node_group *group,
		    struct shape_holder *ways);

#endif /* INSPECT_HOLDERS_H */
