// SPDX-License-Identifier: GPL-2.0
/* Adds stacks to the stack cache, and clears it. */
#include <linux/overflow.h>
#include <linux/sizes.h>

#include "tables/growth.h"
#include "unwind/stack_cache.h"

/**
 * memalloc_stack_cache_init() - make an empty table
 * @cache: zeroed; to be destroyed even after a failure
 * @growth: asked to refill the arena, or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_stack_cache_init(struct memalloc_stack_cache *cache,
			      struct memalloc_growth *growth)
{
	size_t reserve = memalloc_growth_reserve(SZ_2M, 16);

	return memalloc_hash_init(&cache->hash, reserve / 128) ?:
		       memalloc_arena_init(&cache->arena, reserve, growth);
}

void memalloc_stack_cache_destroy(struct memalloc_stack_cache *cache)
{
	memalloc_hash_destroy(&cache->hash);
	memalloc_arena_destroy(&cache->arena);
}

/**
 * memalloc_stack_cache_clear() - forget every cached stack
 * @cache: a table that no hook is using
 *
 * Context: Process. May sleep.
 */
void memalloc_stack_cache_clear(struct memalloc_stack_cache *cache)
{
	memalloc_hash_clear(&cache->hash);
	memalloc_arena_rewind(&cache->arena);
	atomic_set(&cache->count, 0);
}

/**
 * memalloc_stack_cache_add() - remember a stack, if there is room
 * @cache: the table
 * @branch: from the lookup that missed it
 * @checks: all of its checks, from the root on, without an end
 * @count: how many
 * @stack: what they identify, or NULL for a stack that must always be unwound
 *
 * Context: Any, under the guard.
 */
void memalloc_stack_cache_add(struct memalloc_stack_cache *cache,
			      const struct memalloc_branch *branch,
			      const struct memalloc_check *checks,
			      unsigned int count, struct memalloc_stack *stack)
{
	unsigned long key =
		memalloc_stack_cache_key(branch->check, branch->value);
	struct memalloc_cached_stack *cached = NULL;
	struct memalloc_chain chain;
	unsigned int i;

	/* Checks that do not lead to this branch would name the wrong stack. */
	if (branch->passed > count ||
	    (branch->passed &&
	     checks[branch->passed - 1].value != branch->value))
		return;
	checks += branch->passed;
	count -= branch->passed;
	if (!memalloc_arena_has_room(&cache->arena,
				     struct_size(cached, checks, count + 1)))
		return;

	chain = memalloc_hash_lock(&cache->hash, key);
	if (!memalloc_stack_cache_search(chain.first, branch->check,
					 branch->value))
		cached = memalloc_arena_alloc(
			&cache->arena, struct_size(cached, checks, count + 1));
	if (cached) {
		cached->branch_check = branch->check;
		cached->branch_value = branch->value;
		cached->stack = stack;
		for (i = 0; i < count; i++)
			cached->checks[i] = checks[i];
		/* The last check always fails: a return address is never 1. */
		cached->checks[count] =
			(struct memalloc_check){ .value = 1,
						 .kind = MEMALLOC_CHECK_END };
		memalloc_hash_link(&chain, &cached->node, key);
		atomic_inc(&cache->count);
	}
	memalloc_hash_unlock(&chain);
}
