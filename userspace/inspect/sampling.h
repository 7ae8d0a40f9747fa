/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A fair sample of a cache's objects, or of the pages of no known kind.
 */
#ifndef INSPECT_SAMPLING_H
#define INSPECT_SAMPLING_H

#include "inspect/address_map.h"

/* A share is then right to 0.8 points, as one standard deviation. */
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
	/* NULL, unless it is a newly tracked object, and so no part of the sample. */
	const struct stack *stack;
	/* How many objects of that stack it stands for. */
	double weight;
};

struct sampling {
	struct sample *items;
	size_t count;
	/* What they were drawn from, and how many things that was. */
	uint64_t bytes, population;
	/* Of a cache: in use but not drawn from, and in slots that are free. */
	uint64_t skipped_bytes, hole_bytes;
};

void sampling_of_cache(struct sampling *sampling, struct address_map *map,
		       const char *name);
void sampling_of_pages(struct sampling *sampling, struct address_map *map);

#endif /* INSPECT_SAMPLING_H */
