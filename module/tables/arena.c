// SPDX-License-Identifier: GPL-2.0
/* Hands out memory in any context, from blocks that a worker keeps in stock. */
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "base/budget.h"
#include "tables/arena.h"
#include "tables/growth.h"
#include "tables/guard.h"

#define BLOCK_BYTES SZ_64K
#define BLOCK_ROOM (BLOCK_BYTES - sizeof(struct memalloc_arena_block))

struct memalloc_arena_block {
	struct memalloc_arena_block *next;
	u8 data[];
};

static void add_spare(struct memalloc_arena *arena,
		      struct memalloc_arena_block *block)
{
	unsigned long flags = memalloc_guard_take();

	raw_spin_lock(&arena->lock);
	block->next = arena->spare;
	arena->spare = block;
	WRITE_ONCE(arena->spare_bytes, arena->spare_bytes + BLOCK_BYTES);
	raw_spin_unlock(&arena->lock);
	memalloc_guard_drop(flags);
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
	struct memalloc_arena_block *block;

	while (READ_ONCE(arena->spare_bytes) < arena->reserve_bytes) {
		block = memalloc_budget_alloc(&memalloc_budget, BLOCK_BYTES);
		if (!block)
			return false;
		add_spare(arena, block);
	}
	return true;
}

/**
 * memalloc_arena_init() - make an arena and fill its reserve
 * @arena: zeroed; to be destroyed even after a failure
 * @reserve_bytes: how much to keep in hand
 * @growth: asked to call memalloc_arena_refill(), or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_arena_init(struct memalloc_arena *arena, size_t reserve_bytes,
			struct memalloc_growth *growth)
{
	raw_spin_lock_init(&arena->lock);
	arena->reserve_bytes = reserve_bytes;
	arena->growth = growth;
	return memalloc_arena_refill(arena) ? 0 : -ENOMEM;
}

static void free_blocks(struct memalloc_arena_block **list)
{
	struct memalloc_arena_block *block;

	while (*list) {
		block = *list;
		*list = block->next;
		memalloc_budget_free(&memalloc_budget, block, BLOCK_BYTES);
	}
}

/**
 * memalloc_arena_destroy() - free everything
 * @arena: one that nobody uses, or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_arena_destroy(struct memalloc_arena *arena)
{
	free_blocks(&arena->used);
	free_blocks(&arena->spare);
}

/**
 * memalloc_arena_rewind() - take back everything that was handed out
 * @arena: one that no hook is using; a refill may be running
 *
 * Context: Process.
 */
void memalloc_arena_rewind(struct memalloc_arena *arena)
{
	struct memalloc_arena_block *block;

	while (arena->used) {
		block = arena->used;
		arena->used = block->next;
		add_spare(arena, block);
	}
}

static bool open_block(struct memalloc_arena *arena)
{
	struct memalloc_arena_block *block = arena->spare;

	lockdep_assert_held(&arena->lock);
	if (block) {
		arena->spare = block->next;
		WRITE_ONCE(arena->spare_bytes,
			   arena->spare_bytes - BLOCK_BYTES);
		block->next = arena->used;
		arena->used = block;
		arena->used_bytes = 0;
	}
	if (arena->spare_bytes <= arena->reserve_bytes / 4 * 3)
		memalloc_growth_request(arena->growth);
	return block;
}

/**
 * memalloc_arena_alloc() - take some memory, aligned for a long and not zeroed
 * @arena: the arena
 * @bytes: how much; a few kilobytes at most
 *
 * Context: Any, under the guard.
 * Return: The memory, or NULL if the reserve has run out.
 */
void *memalloc_arena_alloc(struct memalloc_arena *arena, size_t bytes)
{
	void *memory = NULL;

	bytes = ALIGN(bytes, sizeof(long));
	raw_spin_lock(&arena->lock);
	if ((arena->used && arena->used_bytes + bytes <= BLOCK_ROOM) ||
	    (bytes <= BLOCK_ROOM && open_block(arena))) {
		memory = arena->used->data + arena->used_bytes;
		arena->used_bytes += bytes;
	}
	raw_spin_unlock(&arena->lock);
	return memory;
}
