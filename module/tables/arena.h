/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_ARENA_H
#define MEMALLOC_TABLES_ARENA_H

#include <linux/list.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>

/* A block holds entries of one size, which is a multiple of the grain. */
#define MEMALLOC_ARENA_BLOCK SZ_4K
#define MEMALLOC_ARENA_GRAIN 32

struct memalloc_growth;

/**
 * struct memalloc_arena - memory for entries that hooks make
 * @lock: guards the lists, the blocks on them and the two byte counts
 * @open: for each size in grains, the blocks that have room
 * @full: the blocks that have none
 * @spare: blocks that hold nothing
 * @used_bytes: the size of all entries
 * @spare_bytes: the size of all the spare blocks
 * @reserve_bytes: how much a refill leaves spare
 * @growth: told when a quarter of that is gone
 */
struct memalloc_arena {
	raw_spinlock_t lock;
	struct hlist_head open[MEMALLOC_ARENA_BLOCK / MEMALLOC_ARENA_GRAIN];
	struct hlist_head full;
	struct hlist_head spare;
	size_t used_bytes;
	size_t spare_bytes;
	size_t reserve_bytes;
	struct memalloc_growth *growth;
};

int memalloc_arena_init(struct memalloc_arena *arena, size_t reserve_bytes,
			struct memalloc_growth *growth);
void memalloc_arena_destroy(struct memalloc_arena *arena);
bool memalloc_arena_refill(struct memalloc_arena *arena);
void memalloc_arena_trim(struct memalloc_arena *arena);
void memalloc_arena_rewind(struct memalloc_arena *arena);
bool memalloc_arena_has_room(struct memalloc_arena *arena, size_t bytes);
void *memalloc_arena_alloc(struct memalloc_arena *arena, size_t bytes);
void memalloc_arena_free(struct memalloc_arena *arena, void *entry);

static inline size_t memalloc_arena_used(const struct memalloc_arena *arena)
{
	return READ_ONCE(arena->used_bytes);
}

#endif /* MEMALLOC_TABLES_ARENA_H */
