/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An index of where the pointers in each 16 KiB block of memory lead. One pass builds
 * it. To find what points to an address, only the blocks that have its key are read
 * again.
 */
#ifndef INSPECT_INDEX_H
#define INSPECT_INDEX_H

#include "inspect/memory.h"
#include "inspect/targets.h"

#define INDEX_BLOCK_WORDS 2048UL
#define INDEX_KEY_SHIFT 12
/* A key_count for a block whose keys did not fit, so that it may point anywhere. */
#define INDEX_ANY_KEY UINT32_MAX

struct index_block {
	uint64_t start;
	uint32_t size, key_count;
};

/* All zeroes is an empty one. */
struct index {
	struct index_block *blocks;
	size_t block_count;
	/* The keys of all blocks, in the order of the blocks. */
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

/* The range of pointers that are not indexed, for a block at @address. */
struct index_range index_ignored(const struct memory *memory, uint64_t address);

/* @bytes is the budget for keys. */
void index_open(struct index *index, uint64_t bytes);
void index_close(struct index *index);

/* Add @size bytes of memory: how many keys each of its blocks has, and the keys. */
void index_add(struct index *index, uint64_t start, uint64_t size,
	       const uint16_t *key_counts, const uint32_t *keys);

/* @target is NULL for a block without keys. Return true to skip the block's other targets. */
typedef bool index_visitor(void *context, const struct index_block *block,
			   const struct target *target);

/* Visit each block with each of the sorted targets that it may point into. */
void index_search(const struct index *index, const struct targets *targets,
		  index_visitor *visit, void *context);

#endif /* INSPECT_INDEX_H */
