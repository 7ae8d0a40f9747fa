/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_BLOCKS_H
#define MEMALLOC_HEAP_BLOCKS_H

#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>

#include "base/eviction.h"
#include "heap/losses.h"
#include "heap/sites.h"

#define HEAP_SHARD_BITS 4

/* Above every block's serial, so it matches them all. */
#define HEAP_ANY_SERIAL U64_MAX
/* For a new block: the next of its tree. */
#define HEAP_NEXT_SERIAL 0

struct heap_block {
	struct rb_node node;
	u64 address;
	u64 size;
	u64 serial;
	unsigned long born_jiffies;
	struct heap_site *site;
};

/**
 * struct heap_tree - blocks by address
 * @lock: guards the rest, and the blocks
 * @root: the blocks
 * @serial: how many have been added
 *
 * A call such as realloc() is seen to release a block only once it returns,
 * when another thread may have been given the same address. So it notes
 * @serial on entry, and removes no block that was added later.
 */
struct heap_tree {
	struct mutex lock; /* guards the tree */
	struct rb_root root;
	u64 serial;
};

/**
 * struct heap_blocks - what one address space holds
 * @shards: its heap blocks, parted so that its threads do not contend
 * @mappings: its mappings
 * @sites: the session's
 * @losses: the session's
 * @newest: the block of the last event, if that allocated it; guarded by the tally's lock
 * @has_ended: no process runs in it, so its blocks are no part of a peak
 */
struct heap_blocks {
	struct heap_tree shards[1 << HEAP_SHARD_BITS];
	struct heap_tree mappings;
	struct heap_sites *sites;
	struct heap_losses *losses;
	const struct heap_block *newest;
	bool has_ended;
};

typedef void heap_block_visitor(const struct heap_block *block, void *data);

static inline struct heap_tree *heap_blocks_tree(struct heap_blocks *blocks,
						 unsigned int allocator,
						 u64 address)
{
	if (allocator == MEMALLOC_HEAP_MAPPINGS)
		return &blocks->mappings;
	return &blocks->shards[hash_64(address, HEAP_SHARD_BITS)];
}

void memalloc_heap_blocks_init(struct heap_blocks *blocks,
			       struct heap_sites *sites,
			       struct heap_losses *losses);
bool memalloc_heap_blocks_empty(const struct heap_blocks *blocks);
void memalloc_heap_blocks_end(struct heap_blocks *blocks);
void memalloc_heap_blocks_clear(struct heap_blocks *blocks);
void memalloc_heap_blocks_add(struct heap_blocks *blocks,
			      struct heap_stack *stack, unsigned int allocator,
			      u64 address, u64 size, u64 serial);
bool memalloc_heap_blocks_remove(struct heap_blocks *blocks, u64 address,
				 u64 serial);
void memalloc_heap_blocks_unmap(struct heap_blocks *blocks, u64 address,
				u64 size, u64 serial);
void memalloc_heap_blocks_visit(struct heap_blocks *blocks,
				heap_block_visitor *visit, void *data);
void memalloc_heap_blocks_evict(struct heap_blocks *blocks,
				const struct memalloc_eviction *eviction);

#endif /* MEMALLOC_HEAP_BLOCKS_H */
