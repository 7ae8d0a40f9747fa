// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Knows a link by its partner, which points back at it.
 */
#include "inspect/links.h"

#include <sys/param.h>

#include "base/alloc.h"

#define SEARCHED_WORDS 256
#define LONG_LIST_STEPS 2000
#define STEPS_PER_WALK 250000
#define STEPS_MAX 2000000
/* One link in this many is remembered, so that a second walk soon ends. */
#define REMEMBER_ONE_IN 16
#define TREE_DEPTH_MAX 128
/* A node with slots has its parent in one of its first words. */
#define PARENT_WORDS 2ULL
#define SLOTS_DEPTH_MAX 16
#define COLOUR_BITS 3ULL

/* What a walk can end in, beside an address. */
#define END_UNKNOWN 0
#define END_RING 1

/* Whether a link lies as this one does, in another thing of the same kind. */
static bool is_sibling(struct atlas *atlas, const struct spot *member,
		       uint64_t link, uint64_t other)
{
	struct spot spot = atlas_locate_now(atlas, other);

	return spot.kind == member->kind && spot.name == member->name &&
	       other - spot.start == link - member->start;
}

/* A list's second word points to the link before it. So does a hash chain's. */
static uint64_t walk_back(struct links *links, const struct spot *member,
			  uint64_t link)
{
	struct memory *memory = links->atlas->memory;
	uint32_t walk = links->end_count;
	uint64_t at = link;

	ARRAY_APPEND(links->ends, links->end_count);
	for (unsigned int steps = 0;
	     steps < STEPS_PER_WALK && links->steps++ < STEPS_MAX; steps++) {
		uint32_t known = map_get(&links->walked, at);

		if (known != MAP_NONE)
			return links->ends[walk] = known == walk ?
							   END_RING :
							   links->ends[known];
		if (!steps || !(hash_mix(at) >> 32 & (REMEMBER_ONE_IN - 1)))
			map_set(&links->walked, at, walk);
		at = memory_word(memory, at + WORD);
		if (!is_sibling(links->atlas, member, link, at))
			return links->ends[walk] =
				       is_kernel_address(at) ? at : END_UNKNOWN;
		if (!memory_goes_on(memory, "Walking lists",
				    (double)links->steps / STEPS_MAX))
			break;
	}
	return END_UNKNOWN;
}

static bool is_child_of(struct memory *memory, uint64_t node, uint64_t parent)
{
	uint64_t children[2];

	memory_read(memory, parent + WORD, children, sizeof(children));
	return children[0] == node || children[1] == node;
}

static uint64_t climb(struct links *links, uint64_t node)
{
	struct memory *memory = links->atlas->memory;

	for (int depth = 0; depth < TREE_DEPTH_MAX; depth++) {
		uint64_t parent = memory_word(memory, node) & ~COLOUR_BITS;

		if (!parent)
			return node;
		if (!is_child_of(memory, node, parent))
			break;
		node = parent;
	}
	return END_UNKNOWN;
}

/* The parent that a node of an xarray or a maple tree names at this offset; or 0. */
static uint64_t parent_of(struct atlas *atlas, const struct spot *node,
			  uint64_t offset)
{
	struct spot parent = atlas_locate_now(
		atlas, memory_word(atlas->memory, node->start + offset));
	size_t count = MIN(parent.size / WORD, SEARCHED_WORDS);
	uint64_t words[SEARCHED_WORDS];

	if (parent.name != node->name || parent.start == node->start)
		return 0;
	memory_read(atlas->memory, parent.start, words, count * WORD);
	for (size_t i = PARENT_WORDS; i < count; i++) {
		if (words[i] - node->start < node->size)
			return parent.start;
	}
	return 0;
}

static uint64_t climb_slots(struct atlas *atlas, struct spot node,
			    uint64_t offset)
{
	uint64_t top = END_UNKNOWN, parent;

	for (int depth = 0; depth < SLOTS_DEPTH_MAX; depth++) {
		parent = parent_of(atlas, &node, offset);
		if (!parent)
			return top;
		top = parent;
		node.start = parent;
	}
	return END_UNKNOWN;
}

static uint64_t find_head(struct links *links, const struct spot *spot,
			  uint64_t link, const uint64_t *words)
{
	struct memory *memory = links->atlas->memory;
	uint64_t parent = words[0] & ~COLOUR_BITS;

	if (words[1] != link && is_kernel_address(words[1]) &&
	    memory_word(memory, words[1]) == link)
		return walk_back(links, spot, link);
	if (parent != link && is_sibling(links->atlas, spot, link, parent) &&
	    is_child_of(memory, link, parent))
		return climb(links, link);
	if (spot->kind == SPOT_OBJECT &&
	    link - spot->start < PARENT_WORDS * WORD)
		return climb_slots(links->atlas, *spot, link - spot->start);
	return END_UNKNOWN;
}

struct link_ends links_find_ends(struct links *links, const struct spot *spot)
{
	size_t count = MIN(spot->size / WORD, SEARCHED_WORDS);
	uint64_t words[SEARCHED_WORDS];
	struct link_ends ends = {};

	memory_read(links->atlas->memory, spot->start, words, count * WORD);
	for (size_t i = 0; i + 1 < count && ends.count < LINKS_ENDS_MAX; i++) {
		uint64_t end = find_head(links, spot, spot->start + i * WORD,
					 &words[i]);

		ends.is_in_ring |= end == END_RING;
		if (end > END_RING)
			ends.addresses[ends.count++] = end;
	}
	return ends;
}

bool links_is_on_long_list(struct atlas *atlas, const struct spot *spot)
{
	struct links links = { atlas, .steps = STEPS_MAX - LONG_LIST_STEPS };

	links_find_ends(&links, spot);
	links_free(&links);
	return links.steps >= STEPS_MAX;
}

void links_free(struct links *links)
{
	map_clear(&links->walked);
	free(links->ends);
}
