// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Traces the samples back as a census does.
 */
#include "inspect/keepers.h"

#include <sys/param.h>

/* The low bits of a page's mapping say what kind of mapping it is. */
#define MAPPING_FLAGS 3ULL

void keepers_draw(struct keepers *keepers, const struct profile *profile,
		  const struct memory *memory,
		  const struct memalloc_live_record *records, size_t count)
{
	struct map places = {};

	for (size_t i = 0; i < keepers->count; i++)
		map_set(&places, keepers->stacks[i].identity, i);
	for (size_t i = 0; i < count; i++) {
		const struct site *site =
			profile_find_site(profile, records[i].site);
		uint32_t at = site && site->class != CLASS_BACKING ?
				      map_get(&places, site->stack->identity) :
				      MAP_NONE;
		struct kept_stack *stack;
		size_t place;

		if (at == MAP_NONE)
			continue;
		stack = &keepers->stacks[at];
		/* Each record so far has the same chance to be among the samples. */
		place = stack->seen++;
		if (place >= KEEPERS_SAMPLES)
			place = (hash_mix(i) >> 16) % stack->seen;
		if (place >= KEEPERS_SAMPLES)
			continue;
		stack->samples[place] = strays_target_of(memory, &records[i]);
		stack->samples[place].id = site->allocator;
	}
	map_clear(&places);
}

static struct spot spot_of(struct atlas *atlas, const struct target *sample)
{
	struct memory *memory = atlas->memory;
	uint64_t pfn = memory_pfn_at(memory, sample->start);
	enum page_kind kind = pages_kind(&memory->pages, pfn);
	struct spot spot;

	if (sample->id == ALLOCATOR_PERCPU)
		return (struct spot){ SPOT_OBJECT, sample->start, sample->size,
				      "per-CPU object" };
	/* A user's page is held as its file, or its anonymous mapping, is. */
	if (sample->id == ALLOCATOR_PAGE && kind >= PAGE_ANONYMOUS &&
	    kind <= PAGE_CACHE)
		return atlas_locate(
			atlas,
			memory_follow(memory,
				      memory_struct_of(
					      memory,
					      pages_head(&memory->pages, pfn)),
				      "page.mapping") &
				~MAPPING_FLAGS);
	spot = atlas_locate(atlas, sample->start);
	/* A module's own memory, or a task's stack, would pass for its own root. */
	if (spot.kind && sample->id == ALLOCATOR_VMALLOC)
		return (struct spot){ SPOT_AREA, sample->start, sample->size,
				      "vmalloc" };
	return spot;
}

void keepers_trace(struct keepers *keepers, struct atlas *atlas,
		   struct index *index, const struct dangling *dangling,
		   const struct targets *unreached)
{
	struct holders holders;

	holders_open(&holders, atlas, index, dangling);
	for (size_t i = 0; i < keepers->count; i++) {
		const struct kept_stack *stack = &keepers->stacks[i];
		struct nodes *nodes = &keepers->groups[i].nodes;

		for (size_t j = 0; j < MIN(stack->seen, KEEPERS_SAMPLES); j++) {
			struct spot spot = spot_of(atlas, &stack->samples[j]);

			if (spot_is_allocation(&spot) &&
			    !targets_beginning_at(unreached, spot.start))
				*ARRAY_APPEND(nodes->items, nodes->count) =
					holders_node(&holders, &spot);
		}
	}
	groups_trace(&holders, keepers->groups, keepers->count);
	holders_close(&holders);
}

void keepers_free(struct keepers *keepers)
{
	for (size_t i = 0; i < keepers->count; i++)
		group_free(&keepers->groups[i]);
}
