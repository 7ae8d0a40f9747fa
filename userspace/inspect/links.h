/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the kernel's lists and trees from a member to their head, which saves
 * a search of the index for each link.
 */
#ifndef INSPECT_LINKS_H
#define INSPECT_LINKS_H

#include "inspect/address_map.h"

#define LINKS_ENDS_MAX 8
/* Links are looked for only in this much of an object. */
#define LINKS_SEARCHED_BYTES 2048

/* Set @map, and zero the rest. */
struct links {
	struct address_map *map;
	/* From some links that were walked to the index of that walk's result in @ends. */
	struct map walked;
	uint64_t *ends;
	size_t end_count;
	uint64_t steps;
	/*
	 * Each is a link's offset in its object plus 1, or 0. The caller sets
	 * @known_place if it knows that a long list there begins at @known_head, so
	 * that it need not be walked. @long_place is set to the link whose walk used
	 * up the last of the steps.
	 */
	uint32_t known_place, long_place;
	uint64_t known_head;
};

struct link_ends {
	/*
	 * The addresses of the heads of an object's lists, and of the top nodes of its
	 * trees.
	 */
	uint64_t addresses[LINKS_ENDS_MAX];
	size_t count;
	/* It is also in a list or tree whose head was not found. */
	bool has_more;
};

struct link_ends links_find_ends(struct links *links,
				 const struct location *loc);

/* Whether the word at @address is a link of a list or a red-black tree. */
bool links_is_link(struct memory *memory, uint64_t address, uint64_t pointer);

/* If the object is on a list of thousands of members: that link's offset plus 1. Else 0. */
uint32_t links_find_long_list(struct address_map *map,
			      const struct location *loc);

void links_free(struct links *links);

#endif /* INSPECT_LINKS_H */
