/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notes the words that point to free memory. If one still points there after that
 * memory has been allocated again, it is probably left over from the earlier use.
 */
#ifndef INSPECT_DANGLING_H
#define INSPECT_DANGLING_H

#include "inspect/atlas.h"

/* All zeroes is empty. */
struct dangling {
	/* A hash table of checksums, each of a word and its address. 0 is none. */
	uint32_t *sums;
	size_t capacity, count;
};

/* It takes one pass, and at most @bytes. Words that find no room are not noted. */
void dangling_find(struct dangling *dangling, struct atlas *atlas,
		   uint64_t bytes);
void dangling_free(struct dangling *dangling);

/* Whether the word at @address had this value then. */
bool dangling_has(const struct dangling *dangling, uint64_t address,
		  uint64_t word);

#endif /* INSPECT_DANGLING_H */
