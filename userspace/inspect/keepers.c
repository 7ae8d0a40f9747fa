// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Traces the samples back as a census does, and lets them vote.
 */
#include "inspect/keepers.h"

#include "base/alloc.h"
#include "inspect/holders.h"

/* A variable, and the slab object that it pointed to. */
struct head {
	const char *name;
	struct spot first;
};

struct tracing {
	/* It comes first, so that its scan's callback can find the rest. */
	struct holders holders;
	struct head *heads;
	size_t head_count;
};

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

static void note_head(struct scan *scan, uint64_t address, uint64_t pointer)
{
	struct tracing *tracing = (struct tracing *)scan;
	struct atlas *atlas = tracing->holders.links.atlas;
	struct spot first;

	if (tracing->holders.passes > 1 ||
	    memory_pfn_at(atlas->memory, pointer) >=
		    pages_end(&atlas->memory->pages))
		return;
	first = atlas_locate_now(atlas, pointer);
	if (first.kind == SPOT_OBJECT)
		*ARRAY_APPEND(tracing->heads, tracing->head_count) =
			(struct head){ atlas_locate(atlas, address).name,
				       first };
}

/* A long list that is linked one way can only be followed from its head. */
static const char *find_head(struct tracing *tracing, const uint32_t *nodes,
			     size_t count)
{
	struct holders *holders = &tracing->holders;
	const char *cache = holders->nodes[nodes[0]].spot.name, *name = NULL;
	struct map starts = {};

	for (size_t i = 0; i < count; i++)
		map_set(&starts, holders->nodes[nodes[i]].spot.start, 0);
	for (size_t i = 0; !name && i < tracing->head_count; i++) {
		const struct head *head = &tracing->heads[i];

		if (head->first.name == cache &&
		    links_chain_reaches(&holders->links, head->first, &starts))
			name = head->name;
	}
	map_clear(&starts);
	return name;
}

static const char *find_way(struct tracing *tracing, const uint32_t *nodes,
			    size_t count)
{
	const char *way = elect(&tracing->holders, nodes, count);

	if (way && way_begins(way, HELD_BY_UNKNOWN))
		return find_head(tracing, nodes, count) ?: way;
	return way;
}

void keepers_trace(struct keepers *keepers, struct atlas *atlas)
{
	uint32_t nodes[KEEPERS_STACKS_MAX * KEEPERS_SAMPLES];
	struct tracing tracing = { .holders = { .scan.found_static = note_head,
						.links.atlas = atlas } };
	size_t starts[KEEPERS_STACKS_MAX + 1] = {}, count = 0;

	for (size_t i = 0; i < keepers->count; i++) {
		for (size_t j = 0; j < keepers->stacks[i].count; j++) {
			struct spot spot =
				spot_of(atlas, &keepers->stacks[i].samples[j]);

			if (spot.kind)
				nodes[count++] =
					holders_node(&tracing.holders, &spot);
		}
		starts[i + 1] = count;
	}
	holders_trace(&tracing.holders, nodes, count);
	for (size_t i = 0; i < keepers->count; i++)
		keepers->stacks[i].way = find_way(&tracing, nodes + starts[i],
						  starts[i + 1] - starts[i]);
	holders_free(&tracing.holders);
	free(tracing.heads);
}
