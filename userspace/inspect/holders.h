/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A graph of who points to whom, grown backwards from the objects in question. One
 * search of the index takes it one step further from all of them.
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
	/* Once it is examined. */
	struct root root;
	struct referrer referrers[HOLDERS_PER_NODE];
	uint8_t referrer_count;
	/* The words found to point to its start, up to a limit. */
	uint16_t start_hits;
	bool was_examined, was_searched, is_in_sheaf;
	/* Something else may lead to it, which did not fit or could not be followed. */
	bool has_more;
	/* For ways.c: the latest search to come here. */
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

/* The first seek fills the index, if it is empty. No dangling pointer is a holder. */
void holders_open(struct holders *holders, struct address_map *map,
		  struct index *index, const struct dangling *dangling);
void holders_close(struct holders *holders);

/* The node of a spot, which is made if need be. */
uint32_t holders_node(struct holders *holders, const struct location *loc);

/* Learn what a node's own contents tell: that it is a root, or else the heads of its lists. */
void holders_examine(struct holders *holders, uint32_t node);

/* Find what points to these nodes. Returns false if that was interrupted. */
bool holders_find_referrers(struct holders *holders, const uint32_t *nodes,
			    size_t count);

/* Whether a node that was sought has turned out to be free, or has been freed since. */
bool holders_is_free(const struct holders *holders, uint32_t node);

/* Of a node that was sought, the referrer that says most about it; or NULL. */
const struct referrer *holders_nearest(const struct holders *holders,
				       uint32_t node);

#endif /* INSPECT_HOLDERS_H */
