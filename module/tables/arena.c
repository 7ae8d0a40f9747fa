// SPDX-License-Identifier: GPL-2.0
/* Hands out memory in any context, from blocks that a worker keeps in stock. */
#include <linux/kernel.h>
#include <linux/sched.h>

#include "base/budget.h"
#include "tables/arena.h"
#include "tables/growth.h"
#include "tables/guard.h"

#define BLOCK_ROOM (MEMALLOC_ARENA_BLOCK - sizeof(struct block))

/* Each size in use takes a block, so a reserve needs several. */
#define LEAST_RESERVE SZ_64K

/*
 * kmalloc() aligns a power of two to its size, so an entry's address leads to
 * its block. @freed lists entries that were given back, through their first word.
 */
struct block {
	struct hlist_node link;
	void **freed;
	u16 entry_bytes;
	u16 entries;
	u8 data[] __aligned(MEMALLOC_ARENA_GRAIN);
};

static struct block *first_block(const struct hlist_head *list)
{
	return hlist_entry_safe(list->first, struct block, link);
}

static void move_block(struct block *block, struct hlist_head *list)
{
	hlist_del_init(&block->link);
	hlist_add_head(&block->link, list);
}

static void make_spare(struct memalloc_arena *arena, struct block *block)
{
	lockdep_assert_held(&arena->lock);
	move_block(block, &arena->spare);
	WRITE_ONCE(arena->spare_bytes,
		   arena->spare_bytes + MEMALLOC_ARENA_BLOCK);
}

static struct block *take_spare(struct memalloc_arena *arena)
{
	struct block *block = first_block(&arena->spare);

	lockdep_assert_held(&arena->lock);
	if (block) {
		hlist_del_init(&block->link);
		WRITE_ONCE(arena->spare_bytes,
			   arena->spare_bytes - MEMALLOC_ARENA_BLOCK);
	}
	return block;
}

/**
 * memalloc_arena_refill() - top up the reserve
 * @arena: the arena, which stays in use
 *
 * Context: Process. May sleep.
 * Return: false if memory was refused.
 */
bool memalloc_arena_refill(struct memalloc_arena *arena)
{
	struct block *block;
	unsigned long flags;

	while (READ_ONCE(arena->spare_bytes) < arena->reserve_bytes) {
		block = memalloc_budget_alloc(&memalloc_budget,
					      MEMALLOC_ARENA_BLOCK);
		if (!block)
			return false;
		flags = memalloc_guard_lock(&arena->lock);
		make_spare(arena, block);
		memalloc_guard_unlock(&arena->lock, flags);
	}
	return true;
}

/**
 * memalloc_arena_trim() - give back the spare blocks beyond the reserve
 * @arena: the arena, which stays in use; or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_arena_trim(struct memalloc_arena *arena)
{
	struct block *block;
	unsigned long flags;

	while (READ_ONCE(arena->spare_bytes) > arena->reserve_bytes) {
		flags = memalloc_guard_lock(&arena->lock);
		block = take_spare(arena);
		memalloc_guard_unlock(&arena->lock, flags);
		memalloc_budget_free(&memalloc_budget, block,
				     MEMALLOC_ARENA_BLOCK);
		cond_resched();
	}
}

/**
 * memalloc_arena_init() - make an arena and fill its reserve
 * @arena: zeroed; to be destroyed even after a failure
 * @reserve_bytes: how much to keep spare
 * @growth: asked to call memalloc_arena_refill(), or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_arena_init(struct memalloc_arena *arena, size_t reserve_bytes,
			struct memalloc_growth *growth)
{
	raw_spin_lock_init(&arena->lock);
	arena->reserve_bytes =
		round_up(max_t(size_t, reserve_bytes, LEAST_RESERVE),
			 MEMALLOC_ARENA_BLOCK);
	arena->growth = growth;
	return memalloc_arena_refill(arena) ? 0 : -ENOMEM;
}

static void rewind_list(struct memalloc_arena *arena, struct hlist_head *list)
{
	unsigned long flags;

	while (!hlist_empty(list)) {
		flags = memalloc_guard_lock(&arena->lock);
		make_spare(arena, first_block(list));
		memalloc_guard_unlock(&arena->lock, flags);
		cond_resched();
	}
}

/**
 * memalloc_arena_rewind() - take back everything that was handed out
 * @arena: one that no hook is using; a refill may be running
 *
 * Context: Process. May sleep.
 */
void memalloc_arena_rewind(struct memalloc_arena *arena)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(arena->open); i++)
		rewind_list(arena, &arena->open[i]);
	rewind_list(arena, &arena->full);
	WRITE_ONCE(arena->used_bytes, 0);
	memalloc_arena_trim(arena);
}

/**
 * memalloc_arena_destroy() - free everything
 * @arena: one that nobody uses, or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_arena_destroy(struct memalloc_arena *arena)
{
	arena->reserve_bytes = 0;
	memalloc_arena_rewind(arena);
}

static struct hlist_head *open_list(struct memalloc_arena *arena, size_t bytes)
{
	return &arena->open[bytes / MEMALLOC_ARENA_GRAIN];
}

static struct block *open_block(struct memalloc_arena *arena, size_t bytes)
{
	struct block *block = take_spare(arena);

	if (block) {
		*block = (struct block){ .entry_bytes = bytes };
		hlist_add_head(&block->link, open_list(arena, bytes));
	}
	if (arena->spare_bytes <= arena->reserve_bytes / 4 * 3)
		memalloc_growth_request(arena->growth);
	return block;
}

static void *take_entry(struct memalloc_arena *arena, struct block *block)
{
	void *entry = block->freed;

	/*
	 * If the free list is empty, the entries in use are the first ones of the
	 * block.
	 */
	if (entry)
		block->freed = *block->freed;
	else
		entry = block->data + block->entries * block->entry_bytes;
	if (++block->entries == BLOCK_ROOM / block->entry_bytes)
		move_block(block, &arena->full);
	WRITE_ONCE(arena->used_bytes, arena->used_bytes + block->entry_bytes);
	return entry;
}

/**
 * memalloc_arena_has_room() - whether an entry would fit
 * @arena: the arena
 * @bytes: the entry's size
 *
 * Context: Any. It is lockless, so that a full table causes no contention.
 * Return: true if so, for now.
 */
bool memalloc_arena_has_room(struct memalloc_arena *arena, size_t bytes)
{
	bytes = ALIGN(bytes, MEMALLOC_ARENA_GRAIN);
	if (bytes > BLOCK_ROOM)
		return false;
	if (READ_ONCE(arena->spare_bytes) ||
	    !hlist_empty(open_list(arena, bytes)))
		return true;
	memalloc_growth_request(arena->growth);
	return false;
}

/**
 * memalloc_arena_alloc() - take some memory, which is not zeroed
 * @arena: the arena
 * @bytes: how much
 *
 * Context: Any, under the guard.
 * Return: The memory; or NULL if the reserve has run out, or no block holds it.
 */
void *memalloc_arena_alloc(struct memalloc_arena *arena, size_t bytes)
{
	struct block *block;
	void *entry = NULL;

	if (!memalloc_arena_has_room(arena, bytes))
		return NULL;
	bytes = ALIGN(bytes, MEMALLOC_ARENA_GRAIN);
	raw_spin_lock(&arena->lock);
	block = first_block(open_list(arena, bytes)) ?:
						       open_block(arena, bytes);
	if (block)
		entry = take_entry(arena, block);
	raw_spin_unlock(&arena->lock);
	return entry;
}

/**
 * memalloc_arena_free() - give an entry back
 * @arena: the arena that it came from
 * @entry: one that nobody can reach
 *
 * Context: Process.
 */
void memalloc_arena_free(struct memalloc_arena *arena, void *entry)
{
	struct block *block =
		(void *)round_down((unsigned long)entry, MEMALLOC_ARENA_BLOCK);
	unsigned long flags = memalloc_guard_lock(&arena->lock);

	*(void **)entry = block->freed;
	block->freed = entry;
	WRITE_ONCE(arena->used_bytes, arena->used_bytes - block->entry_bytes);
	if (--block->entries)
		move_block(block, open_list(arena, block->entry_bytes));
	else
		make_spare(arena, block);
	memalloc_guard_unlock(&arena->lock, flags);
}
