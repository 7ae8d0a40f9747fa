/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the kernel's lists and trees from a member to their head, which saves
 * a pass over all memory for each link.
 */
#ifndef INSPECT_LINKS_H
#define INSPECT_LINKS_H

#include "inspect/atlas.h"

#define LINKS_HEADS_MAX 8

/* All zeroes but for the atlas. */
struct links {
	struct atlas *atlas;
	/* Some links that were walked, with where that ended. */
	struct map walked;
	uint64_t *ends;
	size_t end_count;
	uint64_t steps;
};

struct heads {
	/* In the heads of its lists, and in the roots of its trees. */
	uint64_t addresses[LINKS_HEADS_MAX];
	size_t count;
	/* It is on a list that has no head. */
	bool is_in_ring;
};

struct heads links_find_heads(struct links *links, const struct spot *spot);

/* For lists that are linked one way: the first other object of its cache that it points to. */
struct spot links_next_in_chain(struct atlas *atlas, const struct spot *spot);

/* Whether such steps lead from a spot to one that begins at a key of the map. */
bool links_chain_reaches(struct links *links, struct spot spot,
			 const struct map *starts);

void links_free(struct links *links);

#endif /* INSPECT_LINKS_H */
