// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds and searches the pointer index. A search reads all keys, which are a few
 * hundred times smaller than the memory that they describe. Once the budget for keys is
 * used up, further blocks are stored without keys and always read again: slower, but as
 * complete.
 */
#include "inspect/index.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/map.h"

#define BLOCK_BYTES (INDEX_BLOCK_WORDS * WORD)
#define FILTER_KEYS 65536

/* The keys that a search looks for. */
struct query {
	const struct targets *targets;
	/* Whether a key with these low bits is among them. */
	bool may_have[FILTER_KEYS];
	/* From a key to the index of its first target. */
	struct map firsts;
};

/*
 * Pointers into the kernel image are never searched for, since variables are roots.
 * Pointers between struct pages are only list links, and show no ownership.
 */
struct index_range index_ignored(const struct memory *memory, uint64_t address)
{
	uint64_t size = pages_end(&memory->pages) * memory->page_struct_size;

	if (address - memory->page_structs < size)
		return (struct index_range){ memory->page_structs, size };
	return (struct index_range){ memory->image, memory->image_size };
}

void index_open(struct index *index, uint64_t bytes)
{
	*index = (struct index){ .keys_max = bytes / sizeof(*index->keys) };
	/* Pages that are never written take no memory. */
	index->keys = alloc_zeroed(index->keys_max, sizeof(*index->keys));
}

void index_close(struct index *index)
{
	free(index->blocks);
	free(index->keys);
	*index = (struct index){};
}

void index_add(struct index *index, uint64_t start, uint64_t size,
	       const uint16_t *key_counts, const uint32_t *keys)
{
	for (uint64_t done = 0; done < size; done += BLOCK_BYTES) {
		size_t count = *key_counts++;
		struct index_block *block;

		if (!count)
			continue;
		block = ARRAY_APPEND(index->blocks, index->block_count);
		*block = (struct index_block){ start + done, size - done,
					       INDEX_ANY_KEY };
		if (index->key_count + count > index->keys_max)
			return;
		block->size = MIN(size - done, BLOCK_BYTES);
		block->key_count = count;
		memcpy(index->keys + index->key_count, keys,
		       count * sizeof(*keys));
		index->key_count += count;
		keys += count;
	}
}

static bool visit_key(const struct query *query,
		      const struct index_block *block, uint32_t key,
		      index_visitor *visit, void *context)
{
	const struct targets *targets = query->targets;
	size_t first = map_get(&query->firsts, key);

	for (size_t i = first; i < targets->count; i++) {
		if (i > first && index_key(targets->items[i].start) != key)
			break;
		if (visit(context, block, &targets->items[i]))
			return true;
	}
	return false;
}

void index_search(const struct index *index, const struct targets *targets,
		  index_visitor *visit, void *context)
{
	struct query *query = alloc_zeroed(1, sizeof(*query));
	const uint32_t *keys = index->keys;

	query->targets = targets;
	for (size_t i = targets->count; i--;) {
		const struct target *target = &targets->items[i];
		uint32_t key = index_key(target->start);

		do {
			query->may_have[key % FILTER_KEYS] = true;
			map_set(&query->firsts, key, i);
		} while (key++ != index_key(target->start + target->size - 1));
	}
	for (size_t i = 0; i < index->block_count; i++) {
		const struct index_block *block = &index->blocks[i];

		if (block->key_count == INDEX_ANY_KEY) {
			visit(context, block, NULL);
			continue;
		}
		for (uint32_t j = 0; j < block->key_count; j++) {
			if (query->may_have[keys[j] % FILTER_KEYS] &&
			    visit_key(query, block, keys[j], visit, context))
				break;
		}
		keys += block->key_count;
	}
	map_clear(&query->firsts);
	free(query);
}
