// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Knows a link by its partner, which points back at it.
 */
#include "inspect/links.h"

#include <sys/param.h>

#include "base/alloc.h"

#define SEARCHED_WORDS (LINKS_SEARCHED_BYTES / WORD)
#define LONG_LIST_STEPS 2000
#define HASTY_STEPS 64
#define CHECKED_STEPS 32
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
#define END_NONE 0
#define END_UNKNOWN 1

/* Where a link lies in its object. */
struct link {
	const struct spot *member;
	uint64_t address;
};

enum likeness {
	LIKE_NOT,
	/*
	 * In the same place or the same cache, but not both. A queue has buffers from
	 * several caches, and one may hold two buffers.
	 */
	LIKE_PARTLY,
	LIKE_SIBLING,
};

/* Whether another link lies as this one does, in a thing of the same kind. */
static enum likeness compare(struct atlas *atlas, struct link link,
			     uint64_t other)
{
	struct spot spot = atlas_locate_now(atlas, other);

	if (spot.kind != link.member->kind)
		return LIKE_NOT;
	return (spot.name == link.member->name) +
	       (other - spot.start == link.address - link.member->start);
}

/* A list's second word points to the link before it. So does a hash chain's. Else 0. */
static uint64_t link_before(struct memory *memory, uint64_t link)
{
	uint64_t before = memory_word(memory, link + WORD);

	return is_kernel_address(before) &&
			       memory_word(memory, before) == link ?
		       before :
		       0;
}

/* Whether the links before @end are like @link, as far as one that is @last or a limit. */
static bool only_alike_before(struct atlas *atlas, struct link link,
			      uint64_t end, uint64_t last)
{
	for (int i = 0; i < CHECKED_STEPS; i++) {
		end = link_before(atlas->memory, end);
		if (!end || end == last)
			return true;
		if (!compare(atlas, link, end))
			return false;
	}
	return true;
}

/*
 * A walk has come to a link that is unlike its own. On a list of timers, say, that is
 * just a member of another kind. A head is a variable, or the only such link.
 */
static uint64_t judge_end(struct atlas *atlas, struct link link, uint64_t end)
{
	struct spot spot = atlas_locate_now(atlas, end);

	if (!spot.kind || spot.kind == SPOT_PAGE_STRUCT)
		return END_UNKNOWN;
	if (!spot_is_allocation(&spot) ||
	    only_alike_before(atlas, link, end, link.address))
		return end;
	/* Or the walk has begun at the head. */
	return link_before(atlas->memory, link.address) == end &&
			       only_alike_before(atlas,
						 (struct link){ &spot, end },
						 end, link.address) ?
		       END_NONE :
		       END_UNKNOWN;
}

static uint64_t walk_back(struct links *links, struct link link)
{
	unsigned int most = link.address - link.member->start + 1 ==
					    links->hasty_place ?
				    HASTY_STEPS :
				    STEPS_PER_WALK;
	struct memory *memory = links->atlas->memory;
	uint64_t at = link.address, stranger = 0;
	uint32_t walk = links->end_count;

	*ARRAY_APPEND(links->ends, links->end_count) = END_UNKNOWN;
	for (unsigned int steps = 0; steps < most && links->steps++ < STEPS_MAX;
	     steps++) {
		uint32_t known = map_get(&links->walked, at);
		enum likeness likeness;

		/* In a ring, only one that differs from the rest can be the head. */
		if (known == walk)
			return links->ends[walk] = stranger ?: END_NONE;
		if (known != MAP_NONE)
			return links->ends[walk] = links->ends[known];
		if (!steps || !(hash_mix(at) >> 32 & (REMEMBER_ONE_IN - 1)))
			map_set(&links->walked, at, walk);
		at = memory_word(memory, at + WORD);
		likeness = compare(links->atlas, link, at);
		if (likeness == LIKE_NOT ||
		    (likeness == LIKE_PARTLY && !link_before(memory, at)))
			return links->ends[walk] =
				       judge_end(links->atlas, link, at);
		if (likeness == LIKE_PARTLY)
			stranger = stranger ? END_UNKNOWN : at;
		if (!memory_goes_on(memory, "Walking lists",
				    (double)links->steps / STEPS_MAX))
			break;
	}
	if (links->steps >= STEPS_MAX && !links->long_place)
		links->long_place = link.address - link.member->start + 1;
	return END_UNKNOWN;
}

static bool is_child_of(struct memory *memory, uint64_t node, uint64_t parent)
{
	uint64_t children[2];

	memory_read(memory, parent + WORD, children, sizeof(children));
	return children[0] == node || children[1] == node;
}

/* A tree with nodes of several kinds, as of timers, tells nothing of any of them. */
static uint64_t climb(struct atlas *atlas, struct link link)
{
	uint64_t node = link.address;

	for (int depth = 0; depth < TREE_DEPTH_MAX; depth++) {
		uint64_t parent = memory_word(atlas->memory, node) &
				  ~COLOUR_BITS;

		if (!parent)
			return node;
		if (!is_child_of(atlas->memory, node, parent) ||
		    !compare(atlas, link, parent))
			break;
		node = parent;
	}
	return END_UNKNOWN;
}

bool links_is_link(struct memory *memory, uint64_t address, uint64_t pointer)
{
	uint64_t node = pointer & ~COLOUR_BITS, words[3], parent;

	memory_read(memory, node, words, sizeof(words));
	parent = words[0] & ~COLOUR_BITS;
	/* To the next or the previous; to a child or to the parent. */
	return words[1] == address || words[2] == address ||
	       parent == address - WORD || parent == address - 2 * WORD;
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
	uint64_t top = END_NONE, parent;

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
		return walk_back(links, (struct link){ spot, link });
	if (parent != link && is_kernel_address(parent) &&
	    is_child_of(memory, link, parent))
		return climb(links->atlas, (struct link){ spot, link });
	if (spot->kind == SPOT_OBJECT &&
	    link - spot->start < PARENT_WORDS * WORD)
		return climb_slots(links->atlas, *spot, link - spot->start);
	return END_NONE;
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

		ends.has_more |= end == END_UNKNOWN;
		if (end > END_UNKNOWN)
			ends.addresses[ends.count++] = end;
	}
	return ends;
}

uint32_t links_find_long_list(struct atlas *atlas, const struct spot *spot)
{
	struct links links = { atlas, .steps = STEPS_MAX - LONG_LIST_STEPS };

	links_find_ends(&links, spot);
	links_free(&links);
	return links.long_place;
}

void links_free(struct links *links)
{
	map_clear(&links->walked);
	free(links->ends);
}
