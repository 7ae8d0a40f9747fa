/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Before the tracking begins, notes the words that point to free memory. If one still
 * points there after that memory has been allocated again, it is probably left over
 * from the earlier use. Too many small numbers could be frame numbers or physical
 * addresses to note each, so for those it notes a checksum of every page.
 */
#ifndef INSPECT_DANGLING_H
#define INSPECT_DANGLING_H

#include "inspect/address_map.h"
#include "inspect/targets.h"

/* All zeroes is empty. */
struct dangling {
	/*
	 * A hash table of fingerprints, each of an address and its value. 0 is an empty
	 * entry.
	 */
	uint32_t *fingerprints;
	size_t capacity, count;
	/* Sorted objects that were allocated since, so that their words are not left over. */
	struct targets new_objects;
};

/* It takes one pass, and at most @bytes. Words that find no room are not noted. */
void dangling_find(struct dangling *dangling, struct address_map *map,
		   uint64_t bytes);
void dangling_free(struct dangling *dangling);

/* Whether the word at @address is known to have had this value in dangling_find(). */
bool dangling_has(const struct dangling *dangling, struct memory *memory,
		  uint64_t address, uint64_t word);

#endif /* INSPECT_DANGLING_H */
