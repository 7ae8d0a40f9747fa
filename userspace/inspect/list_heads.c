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
		    address_map_locate_anew(heads->map, words[i], NULL).kind ==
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
				    address_map_locate_anew(map, word, NULL);

		if (next.name == loc->name && next.start != loc->start)
			return word;
	}
	return 0;
}

/* A search for the head of the list that some sampled objects are on. */
struct search {
	struct list_heads *heads;
	const char *cache;
	const struct map *members;
	bool links_back;
};

/* Walks from the variable at @address, and counts members up to @enough. */
static size_t count_members(const struct search *search, uint64_t address,
			    size_t enough)
{
	struct list_heads *heads = search->heads;
	struct address_map *map = heads->map;
	uint64_t link = memory_word(map->memory, address), mark = 0;
	const char *cache = search->cache;
	struct map met = {};
	size_t count;

	for (unsigned int steps = 1; link != mark && steps < STEPS_PER_WALK;
	     steps++) {
		struct location loc = address_map_locate_anew(map, link, cache);

		if (loc.name != cache || heads->steps++ >= STEPS_MAX ||
		    !memory_goes_on(map->memory, "Walking lists",
				    (double)heads->steps / STEPS_MAX))
			break;
		if (map_get(search->members, loc.start) != MAP_NONE)
			map_set(&met, loc.start, 0);
		if (met.count == enough)
			break;
		/* Brent's cycle detection: a ring comes round to the latest mark. */
		if (powerof2(steps))
			mark = link;
		link = search->links_back ? memory_word(map->memory, link) :
					    guess_next(map, &loc);
	}
	count = met.count;
	map_clear(&met);
	return count;
}

uint64_t list_heads_find(struct list_heads *heads, const char *cache,
			 const struct map *members, uint32_t place)
{
	const struct search search = { heads, cache, members, place };
	struct address_map *map = heads->map;
	uint64_t head = 0;
	size_t most = 0;
	bool is_tie = false;

	if (!heads->were_read)
		read_all_variables(heads);
	for (size_t i = 0; i < heads->count; i++) {
		uint64_t address = heads->variables[i].address;
		uint64_t link = heads->variables[i].pointer;
		struct location first = address_map_locate(map, link);
		size_t count;

		if (first.name != cache ||
		    (place && link - first.start + 1 != place))
			continue;
		/* A list may have got a new first member since. */
		link = memory_word(map->memory, address);
		if (search.links_back !=
			    (memory_word(map->memory, link + WORD) ==
			     address) ||
		    !count_members(&search, address, 1))
			continue;
		if (!head || address_map_locate(map, head).name ==
				     address_map_locate(map, address).name) {
			head = address;
			continue;
		}
		/* A stale pointer leads into the middle, and so misses the first members. */
		most = most ?: count_members(&search, head, members->count);
		count = count_members(&search, address, members->count);
		if (count >= most)
			is_tie = count == most;
		if (count > most) {
			head = address;
			most = count;
		}
	}
	return is_tie ? 0 : head;
}

void list_heads_free(struct list_heads *heads)
{
	free(heads->variables);
}
