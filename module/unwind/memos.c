// SPDX-License-Identifier: GPL-2.0
/* Stores and forgets remembered stacks. */
#include <linux/overflow.h>
#include <linux/sizes.h>

#include "tables/growth.h"
#include "unwind/memos.h"

/**
 * memalloc_memos_init() - make an empty table
 * @memos: zeroed; to be destroyed even after a failure
 * @growth: asked to refill the arena, or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_memos_init(struct memalloc_memos *memos,
			struct memalloc_growth *growth)
{
	size_t reserve = memalloc_growth_reserve(SZ_2M, 16);

	return memalloc_hash_init(&memos->hash, reserve / 128) ?:
		       memalloc_arena_init(&memos->arena, reserve, growth);
}

void memalloc_memos_destroy(struct memalloc_memos *memos)
{
	memalloc_hash_destroy(&memos->hash);
	memalloc_arena_destroy(&memos->arena);
}

/**
 * memalloc_memos_clear() - forget every memo
 * @memos: a table that no hook is using
 *
 * Context: Process. May sleep.
 */
void memalloc_memos_clear(struct memalloc_memos *memos)
{
	memalloc_hash_clear(&memos->hash);
	memalloc_arena_rewind(&memos->arena);
	atomic_set(&memos->count, 0);
}

/**
 * memalloc_memos_add() - remember a stack, if there is room
 * @memos: the table
 * @fork: from the recall that missed it
 * @checks: all of its checks, from the root on, without an end
 * @count: how many
 * @stack: what they identify, or NULL for a stack that must always be unwound
 *
 * Context: Any, under the guard.
 */
void memalloc_memos_add(struct memalloc_memos *memos,
			const struct memalloc_fork *fork,
			const struct memalloc_check *checks, unsigned int count,
			struct memalloc_stack *stack)
{
	unsigned long key = memalloc_memos_key(fork->check, fork->value);
	struct memalloc_memo *memo = NULL;
	struct memalloc_chain chain;
	unsigned int i;

	/* Checks that do not lead to this fork would name the wrong stack. */
	if (fork->passed > count ||
	    (fork->passed && checks[fork->passed - 1].value != fork->value))
		return;
	checks += fork->passed;
	count -= fork->passed;
	if (!memalloc_arena_has_room(&memos->arena,
				     struct_size(memo, checks, count + 1)))
		return;

	chain = memalloc_hash_lock(&memos->hash, key);
	if (!memalloc_memos_search(chain.first, fork->check, fork->value))
		memo = memalloc_arena_alloc(
			&memos->arena, struct_size(memo, checks, count + 1));
	if (memo) {
		memo->fork_check = fork->check;
		memo->fork_value = fork->value;
		memo->stack = stack;
		for (i = 0; i < count; i++)
			memo->checks[i] = checks[i];
		/* The last check always fails: a return address is never 1. */
		memo->checks[count] =
			(struct memalloc_check){ .value = 1,
						 .kind = MEMALLOC_CHECK_END };
		memalloc_hash_link(&chain, &memo->node, key);
		atomic_inc(&memos->count);
	}
	memalloc_hash_unlock(&chain);
}
