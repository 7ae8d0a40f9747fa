/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A graph of what points to what, grown backwards from the sampled objects. Each search
 * of the index extends it by one step from all of them.
 */
#ifndef INSPECT_HOLDERS_H
#define INSPECT_HOLDERS_H

#include "inspect/dangling.h"
#include "inspect/links.h"
#include "inspect/list_heads.h"
#include "inspect/roots.h"
#include "inspect/scan.h"

#define HOLDERS_PER_NODE 8

/* A word in another node that leads to this one. */
struct referrer {
	uint64_t address;
	uint32_t node;
	/* It is the head of a list, or the top of a tree, that this one is in. */
	bool is_head;
};

struct node {
	struct location loc;
	/* Set by holders_examine(). */
	struct root root;
	struct referrer referrers[HOLDERS_PER_NODE];
	uint8_t referrer_count;
	/* How many words point to its start, counted up to a limit. */
	uint16_t start_hits;
	bool was_examined, was_searched;
	/* A sheaf had it during the search, so it was freed, even if its slot is in use again. */
	bool was_in_sheaf;
	/* It may have more referrers, which did not fit or could not be followed. */
	bool has_more;
	/* For ways.c: the number of the latest search that visited it. */
	uint32_t search;
};

struct holders {
	/* It comes first, so that its callbacks can find the rest. */
	struct scan scan;
	struct address_map *map;
	struct links links;
	struct list_heads heads;
	struct processes processes;
	const struct dangling *dangling;
	struct node *nodes;
	size_t node_count;
	struct map by_start;
	uint32_t searches;
};

/* If @index is empty, the first search fills it. Words in @dangling are never referrers. */
void holders_open(struct holders *holders, struct address_map *map,
		  struct index *index, const struct dangling *dangling);
void holders_close(struct holders *holders);

/* The index of a location's node, which is created if it is new. */
uint32_t holders_node(struct holders *holders, const struct location *loc);

/* Read the node itself: see whether it is a root, and if not, add the heads of its lists. */
void holders_examine(struct holders *holders, uint32_t node);

/* Find what points to these nodes. Returns false if that was interrupted. */
bool holders_find_referrers(struct holders *holders, const uint32_t *nodes,
			    size_t count);

/* After holders_find_referrers(): whether the object is free by now. */
bool holders_is_free(struct holders *holders, uint32_t node);

/* After holders_find_referrers(): the referrer that says most about the node; or NULL. */
const struct referrer *holders_nearest(const struct holders *holders,
				       uint32_t node);

#endif /* INSPECT_HOLDERS_H */
