/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_ARENA_H
#define MEMALLOC_TABLES_ARENA_H

#include <linux/spinlock.h>

struct memalloc_arena_block;
struct memalloc_growth;

/**
 * struct memalloc_arena - memory for entries that are never freed one by one
 * @lock: guards the two lists, @used_bytes and @spare_bytes
 * @used: blocks handed out from; the first is the current one
 * @spare: blocks not yet touched
 * @used_bytes: how much of the current block is taken
 * @spare_bytes: the size of all the spare blocks
 * @reserve_bytes: how much a refill leaves spare
 * @growth: told when a quarter of that is gone
 */
struct memalloc_arena {
	raw_spinlock_t lock;
	struct memalloc_arena_block *used;
	struct memalloc_arena_block *spare;
	size_t used_bytes;
	size_t spare_bytes;
	size_t reserve_bytes;
	struct memalloc_growth *growth;
};

int memalloc_arena_init(struct memalloc_arena *arena, size_t reserve_bytes,
			struct memalloc_growth *growth);
void memalloc_arena_destroy(struct memalloc_arena *arena);
bool memalloc_arena_refill(struct memalloc_arena *arena);
void memalloc_arena_rewind(struct memalloc_arena *arena);
void *memalloc_arena_alloc(struct memalloc_arena *arena, size_t bytes);

#endif /* MEMALLOC_TABLES_ARENA_H */
