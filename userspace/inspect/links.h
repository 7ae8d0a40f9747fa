/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the kernel's lists and trees from a member to their head, which saves
 * a search of the index for each link.
 */
#ifndef INSPECT_LINKS_H
#define INSPECT_LINKS_H

#include "inspect/atlas.h"

#define LINKS_ENDS_MAX 8

/* All zeroes but for the atlas. */
struct links {
	struct atlas *atlas;
	/* Some links that were walked, with where that ended. */
	struct map walked;
	uint64_t *ends;
	size_t end_count;
	uint64_t steps;
};

struct link_ends {
	/* In the heads of its lists, and in the roots of its trees. */
	uint64_t addresses[LINKS_ENDS_MAX];
	size_t count;
	/* It is on a list that has no head. */
	bool is_in_ring;
};

struct link_ends links_find_ends(struct links *links, const struct spot *spot);

/* Whether it would take thousands of steps to find those. */
bool links_is_on_long_list(struct atlas *atlas, const struct spot *spot);

void links_free(struct links *links);

#endif /* INSPECT_LINKS_H */
