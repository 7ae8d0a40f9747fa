// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Recognizes list_heads, hlist nodes, rb_nodes and xarray or maple nodes without
 * knowing their types: a word is a link if what it points to points back. Then it walks
 * to the head.
 */
#include "inspect/links.h"

#include <sys/param.h>

#include "base/alloc.h"

#define SEARCHED_WORDS (LINKS_SEARCHED_BYTES / WORD)
#define LONG_LIST_STEPS 2000
#define KNOWN_LIST_STEPS 64
#define CHECKED_STEPS 32
#define OTHER_PLACES_MAX 16
#define STEPS_PER_WALK 250000
#define STEPS_MAX 2000000
/* One link in this many is remembered, so that a second walk soon ends. */
#define REMEMBER_ONE_IN 16
#define TREE_DEPTH_MAX 128
/* An xarray or maple node has its parent pointer in one of its first words. */
#define PARENT_WORDS 2ULL
#define SLOTS_DEPTH_MAX 16
#define COLOUR_BITS 3ULL

/* A walk returns the head's address or one of these: no head, or one that cannot be told. */
#define END_NONE 0
#define END_UNKNOWN 1

/* Where a link is: the name of its cache, and its offset in the object. */
struct place {
	const char *name;
	uint64_t offset;
};

/*
 * A walk backwards along a list. Links in the same place as the first are siblings. The
 * head is among the links in other places, which are counted.
 */
struct walk {
	struct address_map *map;
	struct place own;
	struct other_place {
		struct place place;
		uint64_t link;
		unsigned int count;
	} others[OTHER_PLACES_MAX];
	size_t other_count;
	/* A sibling has been met; the latest link is a sibling. */
	bool has_sibling, is_at_sibling;
};

/* The name is NULL unless the link is in something that was allocated. */
static struct place place_of(struct address_map *map, uint64_t link,
			     struct place expected)
{
	struct location loc = address_map_locate_anew(map, link, expected.name);

	if (!location_is_allocation(&loc) && loc.kind != LOCATION_PAGE_STRUCT)
		return (struct place){};
	return (struct place){ loc.name, link - loc.start };
}

static bool is_same_place(struct place a, struct place b)
{
	return a.name == b.name && a.offset == b.offset;
}

/* The previous link, from list_head.prev or hlist_node.pprev; 0 if that does not point back. */
static uint64_t link_before(struct memory *memory, uint64_t link)
{
	uint64_t before = memory_word(memory, link + WORD);

	memory_notice_new_slab(memory, before);
	return memory_word(memory, before) == link ? before : 0;
}

/* Whether the CHECKED_STEPS links before this one are all siblings. */
static bool follows_siblings(const struct walk *walk, uint64_t link)
{
	for (int i = 0; i < CHECKED_STEPS; i++) {
		link = link_before(walk->map->memory, link);
		if (!is_same_place(place_of(walk->map, link, walk->own),
				   walk->own))
			return false;
	}
	return true;
}

/* Returns false if the list is too mixed to have a head that can be told. */
static bool note_other_place(struct walk *walk, struct place place,
			     uint64_t link)
{
	struct other_place *other = walk->others;

	while (other < walk->others + walk->other_count &&
	       !is_same_place(other->place, place))
		other++;
	if (other == walk->others + OTHER_PLACES_MAX)
		return false;
	walk->other_count += !other->count;
	*other = (struct other_place){ place, link, other->count + 1 };
	return walk->has_sibling || other->count < CHECKED_STEPS;
}

/* Whether the object that contains @link points to the start of the object with @other. */
static bool points_to(const struct walk *walk, uint64_t link,
		      const struct other_place *other)
{
	struct location loc = address_map_locate(walk->map, link);
	size_t count = MIN(loc.size / WORD, SEARCHED_WORDS);
	uint64_t words[SEARCHED_WORDS];

	memory_read(walk->map->memory, loc.start, words, count * WORD);
	for (size_t i = 0; other->place.offset && i < count; i++) {
		if (words[i] == other->link - other->place.offset)
			return true;
	}
	return false;
}

/*
 * Choose the head after a walk has come full circle. Members may be from several
 * caches, as a socket's buffers are, so the head is a link whose place occurs only
 * once. Of several such, it is the one in an object that the member points to. With
 * none, the walk began at the head, or the ring has no head.
 */
static uint64_t head_of_ring(const struct walk *walk, uint64_t link)
{
	uint64_t head = END_NONE;

	for (size_t i = 0; i < walk->other_count; i++) {
		const struct other_place *other = &walk->others[i];

		if (other->count > 1)
			continue;
		if (points_to(walk, link, other))
			return other->link;
		head = head ? END_UNKNOWN : other->link;
	}
	return !head && walk->has_sibling && walk->other_count ? END_UNKNOWN :
								 head;
}

/*
 * Step to @link. Returns the walk's result, or END_NONE to go on. A per-CPU head of a
 * mixed list, such as a timer list, owns none of its members, and gives END_UNKNOWN.
 */
static uint64_t step_to(struct walk *walk, uint64_t link)
{
	struct place place = place_of(walk->map, link, walk->own);
	struct location head;

	walk->is_at_sibling = place.name && is_same_place(place, walk->own);
	walk->has_sibling |= walk->is_at_sibling;
	if (walk->is_at_sibling)
		return END_NONE;
	if (!place.name) {
		head = address_map_locate(walk->map, link);
		return head.kind && (!walk->other_count ||
				     location_is_global(&head)) ?
			       link :
			       END_UNKNOWN;
	}
	if (!link_before(walk->map->memory, link))
		return link;
	if (!walk->other_count && follows_siblings(walk, link))
		return link;
	return note_other_place(walk, place, link) ? END_NONE : END_UNKNOWN;
}

static uint64_t walk_back(struct links *links, struct place own, uint64_t link)
{
	bool is_known = own.offset + 1 == links->known_place;
	unsigned int most = is_known ? KNOWN_LIST_STEPS : STEPS_PER_WALK;
	struct memory *memory = links->map->memory;
	struct walk walk = { links->map, own, .is_at_sibling = true };
	uint32_t number = links->end_count;
	uint64_t at = link, end = END_NONE;

	*ARRAY_APPEND(links->ends, links->end_count) = END_UNKNOWN;
	for (unsigned int steps = 0;
	     !end && steps < most && links->steps++ < STEPS_MAX &&
	     memory_goes_on(memory, "Walking lists",
			    (double)links->steps / STEPS_MAX);
	     steps++) {
		uint32_t known = map_get(&links->walked, at);

		/*
		 * Reuse an earlier walk's result, which is valid only if it began in
		 * the same place.
		 */
		if (walk.is_at_sibling && known != MAP_NONE)
			return links->ends[number] = links->ends[known];
		if (walk.is_at_sibling &&
		    !(hash_mix(at) >> 32 & (REMEMBER_ONE_IN - 1)))
			map_set(&links->walked, at, number);
		at = memory_word(memory, at + WORD);
		if (at == link)
			return links->ends[number] = head_of_ring(&walk, link);
		end = step_to(&walk, at);
	}
	if (!end && is_known)
		end = links->known_head;
	if (!end && links->steps >= STEPS_MAX && !links->long_place)
		links->long_place = own.offset + 1;
	return links->ends[number] = end ?: END_UNKNOWN;
}

static bool is_child_of(struct memory *memory, uint64_t node, uint64_t parent)
{
	uint64_t children[2];

	memory_read(memory, parent + WORD, children, sizeof(children));
	return children[0] == node || children[1] == node;
}

/* Climb to the top of a red-black tree. Give up on a mixed one, such as a tree of timers. */
static uint64_t climb(struct address_map *map, struct place own, uint64_t node)
{
	for (int depth = 0; depth < TREE_DEPTH_MAX; depth++) {
		uint64_t parent = memory_word(map->memory, node) & ~COLOUR_BITS;

		if (!parent)
			return node;
		if (!is_child_of(map->memory, node, parent) ||
		    place_of(map, parent, own).offset != own.offset)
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
	/* A list's next or prev pointer; or a tree's pointer to a child or to the parent. */
	return words[1] == address || words[2] == address ||
	       parent == address - WORD || parent == address - 2 * WORD;
}

/* The parent that a node of an xarray or a maple tree names at this offset; or 0. */
static uint64_t parent_of(struct address_map *map, const struct location *node,
			  uint64_t offset)
{
	struct location parent = address_map_locate_now(
		map, memory_word(map->memory, node->start + offset));
	size_t count = MIN(parent.size / WORD, SEARCHED_WORDS);
	uint64_t words[SEARCHED_WORDS];

	if (parent.name != node->name || parent.start == node->start)
		return 0;
	memory_read(map->memory, parent.start, words, count * WORD);
	for (size_t i = PARENT_WORDS; i < count; i++) {
		if (words[i] - node->start < node->size)
			return parent.start;
	}
	return 0;
}

static uint64_t climb_slots(struct address_map *map, struct location node,
			    uint64_t offset)
{
	uint64_t top = END_NONE, parent;

	for (int depth = 0; depth < SLOTS_DEPTH_MAX; depth++) {
		parent = parent_of(map, &node, offset);
		if (!parent)
			return top;
		top = parent;
		node.start = parent;
	}
	return END_UNKNOWN;
}

static uint64_t find_head(struct links *links, const struct location *loc,
			  uint64_t link, const uint64_t *words)
{
	struct memory *memory = links->map->memory;
	uint64_t parent = words[0] & ~COLOUR_BITS;
	struct place own = { loc->name, link - loc->start };

	if (words[1] != link && is_kernel_address(words[1]) &&
	    memory_word(memory, words[1]) == link)
		return walk_back(links, own, link);
	if (parent != link && is_kernel_address(parent) &&
	    is_child_of(memory, link, parent))
		return climb(links->map, own, link);
	if (loc->kind == LOCATION_OBJECT &&
	    link - loc->start < PARENT_WORDS * WORD)
		return climb_slots(links->map, *loc, link - loc->start);
	return END_NONE;
}

struct link_ends links_find_ends(struct links *links,
				 const struct location *loc)
{
	size_t count = MIN(loc->size / WORD, SEARCHED_WORDS);
	uint64_t words[SEARCHED_WORDS];
	struct link_ends ends = {};

	memory_read(links->map->memory, loc->start, words, count * WORD);
	for (size_t i = 0; i + 1 < count && ends.count < LINKS_ENDS_MAX; i++) {
		uint64_t end =
			find_head(links, loc, loc->start + i * WORD, &words[i]);

		ends.has_more |= end == END_UNKNOWN;
		if (end > END_UNKNOWN)
			ends.addresses[ends.count++] = end;
	}
	return ends;
}

uint32_t links_find_long_list(struct address_map *map,
			      const struct location *loc)
{
	struct links links = { map, .steps = STEPS_MAX - LONG_LIST_STEPS };

	links_find_ends(&links, loc);
	links_free(&links);
	return links.long_place;
}

void links_free(struct links *links)
{
	map_clear(&links->walked);
	free(links->ends);
}
