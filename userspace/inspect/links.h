/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the kernel's lists and trees from a member to their head, which saves
 * a search of the index for each link.
 */
#ifndef INSPECT_LINKS_H
#define INSPECT_LINKS_H

#include "inspect/address_map.h"

#define LINKS_ENDS_MAX 8
/* Links are looked for in so much of an object. */
#define LINKS_SEARCHED_BYTES 2048

/* All zeroes but for the atlas. */
struct links {
	struct address_map *map;
	/* Some links that were walked, with where that ended. */
	struct map walked;
	uint64_t *ends;
	size_t end_count;
	uint64_t steps;
	/*
	 * Offsets of links in their objects, plus 1; or 0. Lists at the first are given up
	 * after a few steps. At the second, all steps were used up.
	 */
	uint32_t known_place, long_place;
};

struct link_ends {
	/* In the heads of its lists, and in the roots of its trees. */
	uint64_t addresses[LINKS_ENDS_MAX];
	size_t count;
	/* It is also in one whose head could not be told. */
	bool has_more;
};

struct link_ends links_find_ends(struct links *links,
				 const struct location *loc);

/* Whether the word at @address is a link of a list or a red-black tree. */
bool links_is_link(struct memory *memory, uint64_t address, uint64_t pointer);

/* The place, as above, of a list that takes thousands of steps to walk; or 0. */
uint32_t links_find_long_list(struct address_map *map,
			      const struct location *loc);

void links_free(struct links *links);

#endif /* INSPECT_LINKS_H */
