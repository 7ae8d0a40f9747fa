/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A fair sample of a cache's objects, or of the pages of no known kind.
 */
#ifndef INSPECT_SAMPLING_H
#define INSPECT_SAMPLING_H

#include "inspect/address_map.h"

/* With this many, the standard error of a share is at most 0.8 percentage points. */
#define SAMPLES_WANTED 4000

/*
 * Picks items from a sequence of known length. It cuts the sequence into equal parts
 * and picks one item at random from each, which is never worse than independent draws.
 */
struct draw {
	uint64_t population, parts;
	/* Private: items gone by, parts begun, and the position of the next pick. */
	uint64_t passed, part, next;
	unsigned short seed[3];
};

void draw_start(struct draw *draw, uint64_t population, uint64_t wanted);

/* Go past the next @count items. Returns whether one of them is picked. */
bool draw_pass(struct draw *draw, uint64_t count);

struct sample {
	struct location loc;
	/*
	 * Set only for an object that census -d has tracked. Those do not count in the
	 * shares.
	 */
	const struct stack *stack;
	/* How many objects of that stack it stands for. */
	double weight;
};

struct sampling {
	struct sample *items;
	size_t count;
	/* The bytes and the number of the objects, or pages, that the sample stands for. */
	uint64_t bytes, population;
	/* For a cache: the bytes in frozen slabs, which are not sampled, and in free slots. */
	uint64_t skipped_bytes, hole_bytes;
};

void sampling_of_cache(struct sampling *sampling, struct address_map *map,
		       const char *name);
void sampling_of_pages(struct sampling *sampling, struct address_map *map);

#endif /* INSPECT_SAMPLING_H */
