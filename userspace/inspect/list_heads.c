// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks forwards from each variable that points into the cache. The sampled members are
 * spread over the whole list, so the right walk meets one long before the list ends.
 */
#include "inspect/list_heads.h"

#include <sys/param.h>

#include "base/alloc.h"

#define CHAIN_WORDS 64
#define STEPS_PER_WALK 250000
#define STEPS_MAX 2000000

struct head_variable {
	uint64_t address, pointer;
};

static void read_variables(struct list_heads *heads,
			   const struct index_block *block)
{
	struct memory *memory = heads->map->memory;
	uint64_t *words = alloc_zeroed(block->size, 1);

	memory_read(memory, block->start, words, block->size);
	for (size_t i = 0; i < block->size / WORD; i++) {
		uint64_t pfn = memory_pfn_at(memory, words[i]);

		/* The newest member, next to the head, may be in a slab newer than the map. */
		if (pfn < pages_end(&memory->pages) &&
		    address_map_locate_anew(heads->map, words[i]).kind ==
			    LOCATION_OBJECT)
			*ARRAY_APPEND(heads->variables, heads->count) =
				(struct head_variable){ block->start + i * WORD,
							words[i] };
	}
	free(words);
}

static void read_all_variables(struct list_heads *heads)
{
	const struct memory *memory = heads->map->memory;

	for (size_t i = 0; i < heads->index->block_count; i++) {
		const struct index_block *block = &heads->index->blocks[i];
		uint64_t last = block->start + block->size - 1;

		if (memory_kind_at(memory, last) != PAGE_SLAB &&
		    address_map_locate(heads->map, last).kind ==
			    LOCATION_STATIC)
			read_variables(heads, block);
	}
	heads->were_read = true;
}

/*
 * In a singly linked list, take the first pointer to another object of the cache as the
 * link. If there seems to be none, the next object's slab may have replaced another.
 */
static uint64_t guess_next(struct address_map *map, const struct location *loc)
{
	size_t count = MIN(loc->size / WORD, CHAIN_WORDS);
	uint64_t words[CHAIN_WORDS];

	memory_read(map->memory, loc->start, words, count * WORD);
	for (size_t i = 0; i < 2 * count; i++) {
		uint64_t word = words[i % count];
		struct location next =
			i < count ? address_map_locate_now(map, word) :
				    address_map_locate_anew(map, word);

		if (next.name == loc->name && next.start != loc->start)
			return word;
	}
	return 0;
}

static bool leads_to_member(struct list_heads *heads, uint64_t link,
			    const char *cache, const struct map *members,
			    bool links_back)
{
	struct address_map *map = heads->map;
	uint64_t mark = 0;

	for (unsigned int steps = 1; link != mark && steps < STEPS_PER_WALK;
	     steps++) {
		struct location loc = address_map_locate_now(map, link);

		if (loc.name != cache)
			loc = address_map_locate_anew(map, link);
		if (loc.name != cache || heads->steps++ >= STEPS_MAX ||
		    !memory_goes_on(map->memory, "Walking lists",
				    (double)heads->steps / STEPS_MAX))
			break;
		if (map_get(members, loc.start) != MAP_NONE)
			return true;
		/* Brent's cycle detection: a ring comes round to the latest mark. */
		if (powerof2(steps))
			mark = link;
		link = links_back ? memory_word(map->memory, link) :
				    guess_next(map, &loc);
	}
	return false;
}

/* Whether the list that variable @from points into has the object that @to points to. */
static bool leads_to(struct list_heads *heads, uint64_t from, uint64_t to,
		     bool links_back)
{
	struct address_map *map = heads->map;
	struct location object =
		address_map_locate_anew(map, memory_word(map->memory, to));
	struct map only = {};
	bool has_it;

	map_set(&only, object.start, 0);
	has_it = leads_to_member(heads, memory_word(map->memory, from),
				 object.name, &only, links_back);
	map_clear(&only);
	return has_it;
}

uint64_t list_heads_find(struct list_heads *heads, const char *cache,
			 const struct map *members, uint32_t place)
{
	struct address_map *map = heads->map;
	bool links_back = place;
	uint64_t head = 0;

	if (!heads->were_read)
		read_all_variables(heads);
	for (size_t i = 0; i < heads->count; i++) {
		uint64_t address = heads->variables[i].address;
		uint64_t link = heads->variables[i].pointer;
		struct location first = address_map_locate(map, link);

		if (first.name != cache ||
		    (place && link - first.start + 1 != place))
			continue;
		/* A list may have got a new first member since. */
		link = memory_word(map->memory, address);
		if (links_back != (memory_word(map->memory, link + WORD) ==
				   address) ||
		    !leads_to_member(heads, link, cache, members, links_back))
			continue;
		if (head && address_map_locate(map, head).name !=
				    address_map_locate(map, address).name) {
			/* A variable that points into the middle of a list is no head. */
			bool is_after =
				leads_to(heads, head, address, links_back);

			if (is_after ==
			    leads_to(heads, address, head, links_back))
				return 0;
			if (is_after)
				continue;
		}
		head = address;
	}
	return head;
}

void list_heads_free(struct list_heads *heads)
{
	free(heads->variables);
}
