// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Traces the samples back as a census does, and lets them vote.
 */
#include "inspect/keepers.h"

#include "base/alloc.h"
#include "inspect/holders.h"

void keepers_draw(struct keepers *keepers, const struct strays *strays)
{
	const struct targets *targets = &strays->scan.targets;
	unsigned short seed[3] = {};
	struct map wanted = {};

	for (size_t i = 0; i < keepers->count; i++)
		map_set(&wanted, keepers->stacks[i].identity, i);
	for (size_t i = 0; i < targets->count; i++) {
		uint32_t at = map_get(&wanted,
				      strays_site(strays, i)->stack->identity);
		struct kept_stack *stack;
		size_t place;

		if (at == MAP_NONE || strays->items[i].fate != FATE_HELD)
			continue;
		stack = &keepers->stacks[at];
		place = ++stack->held <= KEEPERS_SAMPLES ?
				stack->count++ :
				nrand48(seed) % stack->held;
		if (place < KEEPERS_SAMPLES)
			stack->samples[place] = targets->items[i];
	}
	map_clear(&wanted);
}

static struct spot spot_of(struct atlas *atlas, const struct target *sample)
{
	enum allocator allocator = atlas->names->sites[sample->id]->allocator;
	struct spot spot = { SPOT_OBJECT, sample->start, sample->size,
			     "per-CPU object" };

	if (allocator == ALLOCATOR_PERCPU)
		return spot;
	spot = atlas_locate(atlas, sample->start);
	/* A module's own memory, or a task's stack, would pass for its own root. */
	if (spot.kind && allocator == ALLOCATOR_VMALLOC)
		return (struct spot){ SPOT_AREA, sample->start, sample->size,
				      "vmalloc" };
	return atlas_is_free(atlas, &spot) ? (struct spot){} : spot;
}

/* The passes reach only the objects near a root, which speak for the others. */
static const char *elect(struct holders *holders, const uint32_t *nodes,
			 size_t count)
{
	const char *ways[KEEPERS_SAMPLES],
		*best = count ? HELD_BY_UNKNOWN : NULL;
	size_t best_votes = 0;

	for (size_t i = 0; i < count; i++)
		ways[i] = holders_describe(holders, nodes[i]);
	for (size_t i = 0; i < count; i++) {
		size_t votes = way_begins(ways[i], HELD_BY_UNKNOWN) ?
				       0 :
				       KEEPERS_SAMPLES;

		for (size_t j = 0; j < count; j++)
			votes += ways[j] == ways[i];
		/* Something did lead to each of them, so this one has been freed. */
		if (votes > best_votes &&
		    !way_begins(ways[i], HELD_BY_NOTHING)) {
			best_votes = votes;
			best = ways[i];
		}
	}
	return best;
}

void keepers_trace(struct keepers *keepers, struct atlas *atlas)
{
	uint32_t nodes[KEEPERS_STACKS_MAX * KEEPERS_SAMPLES];
	struct holders holders = { .links.atlas = atlas };
	size_t starts[KEEPERS_STACKS_MAX + 1] = {}, count = 0;

	for (size_t i = 0; i < keepers->count; i++) {
		for (size_t j = 0; j < keepers->stacks[i].count; j++) {
			struct spot spot =
				spot_of(atlas, &keepers->stacks[i].samples[j]);

			if (spot.kind)
				nodes[count++] = holders_node(&holders, &spot);
		}
		starts[i + 1] = count;
	}
	holders_trace(&holders, nodes, count);
	for (size_t i = 0; i < keepers->count; i++)
		keepers->stacks[i].way = elect(&holders, nodes + starts[i],
					       starts[i + 1] - starts[i]);
	holders_free(&holders);
}
