/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the pointers in each block of memory lead. One pass makes it. To find what
 * points to an address, only the blocks that it names need to be read again.
 */
#ifndef INSPECT_INDEX_H
#define INSPECT_INDEX_H

#include "inspect/memory.h"
#include "inspect/targets.h"

#define INDEX_BLOCK_WORDS 2048UL
#define INDEX_KEY_SHIFT 12
/* In place of a count: there was no room for its keys, so it may point anywhere. */
#define INDEX_ANY_KEY UINT32_MAX

struct index_block {
	uint64_t start;
	uint32_t size, key_count;
};

/* All zeroes is an empty one. */
struct index {
	struct index_block *blocks;
	size_t block_count;
	/* Those of each block in turn. */
	uint32_t *keys;
	size_t key_count, keys_max;
};

struct index_range {
	uint64_t start, size;
};

/* A key stands for 4 KiB of addresses. */
static inline uint32_t index_key(uint64_t word)
{
	return word >> INDEX_KEY_SHIFT;
}

/* The pointers that need no key, in memory at @address. */
struct index_range index_ignored(const struct memory *memory, uint64_t address);

/* Its keys will take at most so much. */
void index_open(struct index *index, uint64_t bytes);
void index_close(struct index *index);

/* Add @size bytes of memory: how many keys each of its blocks has, and the keys. */
void index_add(struct index *index, uint64_t start, uint64_t size,
	       const uint16_t *key_counts, const uint32_t *keys);

/* @target is NULL for a block without keys. True means that the block is dealt with. */
typedef bool index_visitor(void *context, const struct index_block *block,
			   const struct target *target);

/* Visit each block with each of the sorted targets that it may point into. */
void index_search(const struct index *index, const struct targets *targets,
		  index_visitor *visit, void *context);

#endif /* INSPECT_INDEX_H */
