// SPDX-License-Identifier: GPL-2.0
/* Keeps one copy of each stack. */
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "tables/growth.h"
#include "tables/guard.h"
#include "tables/stacks.h"

/*
 * The frames in a stub: enough to reach the page allocator's caller, but so few
 * that many stacks share one stub.
 */
#define STUB_DEPTH 6

static struct memalloc_stack *make_stack(struct memalloc_arena *arena,
					 const struct memalloc_trace *trace)
{
	struct memalloc_stack *stack;
	unsigned int i;

	stack = memalloc_arena_alloc(arena,
				     struct_size(stack, frames, trace->depth));
	if (!stack)
		return NULL;
	memset(stack, 0, sizeof(*stack));
	stack->shown = stack;
	stack->depth = trace->depth;
	stack->flags = trace->flags;
	for (i = 0; i < trace->depth; i++)
		stack->frames[i] = trace->frames[i];
	return stack;
}

/**
 * memalloc_stacks_init() - make a table that holds only the unknown stack
 * @stacks: zeroed; to be destroyed even after a failure
 * @depth: the frames that reports show
 * @growth: asked to refill the arenas, or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_stacks_init(struct memalloc_stacks *stacks, unsigned int depth,
			 struct memalloc_growth *growth)
{
	size_t reserve = memalloc_growth_reserve(SZ_2M, 16);
	const struct memalloc_trace empty = {};
	unsigned long flags;

	raw_spin_lock_init(&stacks->lock);
	stacks->shown_depth = depth;
	if (memalloc_hash_init(&stacks->hash, reserve / 256) ||
	    memalloc_arena_init(&stacks->arena, reserve, growth) ||
	    memalloc_arena_init(&stacks->stub_arena, reserve / 16, NULL))
		return -ENOMEM;

	flags = memalloc_guard_take();
	stacks->unknown = make_stack(&stacks->stub_arena, &empty);
	stacks->own = make_stack(&stacks->stub_arena, &empty);
	memalloc_guard_drop(flags);
	return 0;
}

void memalloc_stacks_destroy(struct memalloc_stacks *stacks)
{
	memalloc_hash_destroy(&stacks->hash);
	memalloc_arena_destroy(&stacks->arena);
	memalloc_arena_destroy(&stacks->stub_arena);
}

/**
 * memalloc_stacks_equal() - compare a stack with a trace, frame by frame
 * @stack: an interned stack
 * @trace: a fresh one
 *
 * Context: Any.
 * Return: true if they are the same.
 */
bool memalloc_stacks_equal(const struct memalloc_stack *stack,
			   const struct memalloc_trace *trace)
{
	unsigned int i;

	if (stack->depth != trace->depth || stack->flags != trace->flags)
		return false;
	for (i = 0; i < trace->depth; i++) {
		if (stack->frames[i] != trace->frames[i])
			return false;
	}
	return true;
}

static unsigned long hash_trace(const struct memalloc_trace *trace)
{
	unsigned long key = 0;
	unsigned int i;

	for (i = 0; i < trace->depth; i++)
		key = memalloc_hash_mix(key, trace->frames[i]);
	return key;
}

static struct memalloc_stack *search(struct memalloc_node *first,
				     unsigned long key,
				     const struct memalloc_trace *trace)
{
	struct memalloc_stack *stack;
	struct memalloc_node *node;

	memalloc_hash_for_each(node, first) {
		stack = container_of(node, struct memalloc_stack, node);
		if (node->key == key && !READ_ONCE(stack->retired) &&
		    memalloc_stacks_equal(stack, trace))
			return stack;
	}
	return NULL;
}

static struct memalloc_arena *arena_for(struct memalloc_stacks *stacks,
					unsigned int flags)
{
	return flags & MEMALLOC_STACK_STUB ? &stacks->stub_arena :
					     &stacks->arena;
}

/* It is lockless, so that a full table causes no contention. */
static bool has_room(struct memalloc_stacks *stacks,
		     const struct memalloc_trace *trace)
{
	const struct memalloc_stack *newest = memalloc_stacks_newest(stacks);
	u32 limit = READ_ONCE(stacks->limit);

	if (newest && newest->id == MEMALLOC_STACK_ID_MAX)
		return false;
	if (limit && !(trace->flags & MEMALLOC_STACK_STUB) &&
	    READ_ONCE(stacks->count) - READ_ONCE(stacks->stubs) >= limit)
		return false;
	return memalloc_arena_has_room(arena_for(stacks, trace->flags),
				       struct_size(newest, frames,
						   trace->depth));
}

static void count_stack(struct memalloc_stacks *stacks,
			const struct memalloc_stack *stack, int change)
{
	lockdep_assert_held(&stacks->lock);
	WRITE_ONCE(stacks->count, stacks->count + change);
	if (stack->flags & MEMALLOC_STACK_STUB)
		WRITE_ONCE(stacks->stubs, stacks->stubs + change);
}

static struct memalloc_stack *insert(struct memalloc_stacks *stacks,
				     const struct memalloc_trace *trace,
				     struct memalloc_stack *shown)
{
	struct memalloc_stack *stack = NULL;

	raw_spin_lock(&stacks->lock);
	if (has_room(stacks, trace))
		stack = make_stack(arena_for(stacks, trace->flags), trace);
	if (stack) {
		stack->shown = shown ?: stack;
		stack->older = stacks->newest;
		stack->id = stack->older ? stack->older->id + 1 : 1;
		count_stack(stacks, stack, 1);
		/* Pairs with the acquire in memalloc_stacks_newest(). */
		smp_store_release(&stacks->newest, stack);
	}
	raw_spin_unlock(&stacks->lock);
	return stack;
}

static struct memalloc_stack *intern(struct memalloc_stacks *stacks,
				     const struct memalloc_trace *trace,
				     struct memalloc_stack *shown)
{
	unsigned long key = hash_trace(trace);
	struct memalloc_stack *stack;
	struct memalloc_chain chain;

	stack = search(memalloc_hash_first(&stacks->hash, key), key, trace);
	if (stack || !has_room(stacks, trace))
		return stack;

	chain = memalloc_hash_lock(&stacks->hash, key);
	stack = search(chain.first, key, trace);
	if (!stack) {
		stack = insert(stacks, trace, shown);
		if (stack)
			memalloc_hash_link(&chain, &stack->node, key);
	}
	memalloc_hash_unlock(&chain);
	return stack;
}

/**
 * memalloc_stacks_intern() - get the lasting copy of a trace
 * @stacks: the table
 * @trace: the frames. With a small depth setting, there are more than reports show
 *
 * Context: Any, under the guard.
 * Return: The stack, or NULL if it is new and does not fit.
 */
struct memalloc_stack *
memalloc_stacks_intern(struct memalloc_stacks *stacks,
		       const struct memalloc_trace *trace)
{
	struct memalloc_trace shorter = *trace;
	struct memalloc_stack *shown;

	if (trace->depth <= stacks->shown_depth)
		return intern(stacks, trace, NULL);

	shorter.depth = stacks->shown_depth;
	shorter.flags |= MEMALLOC_STACK_TRUNCATED;
	shown = intern(stacks, &shorter, NULL);
	return shown ? intern(stacks, trace, shown) : NULL;
}

/**
 * memalloc_stacks_stub() - get a stand-in for a trace that did not fit
 * @stacks: the table
 * @trace: the frames
 *
 * A stub is shown as the unknown stack, but keeps the frames that decide a page's
 * class. Without it a full table would count slab pages beside their objects.
 *
 * Context: Any, under the guard.
 * Return: The stub, or else the unknown stack itself.
 */
struct memalloc_stack *memalloc_stacks_stub(struct memalloc_stacks *stacks,
					    const struct memalloc_trace *trace)
{
	const struct memalloc_trace stub = {
		.frames = trace->frames,
		.depth = min_t(unsigned int, trace->depth, STUB_DEPTH),
		.flags = MEMALLOC_STACK_STUB,
	};

	return intern(stacks, &stub, stacks->unknown) ?: stacks->unknown;
}

/**
 * memalloc_stacks_still_has() - whether a stack has outlived a sweep
 * @stacks: the table
 * @stack: where it was; it may have been freed
 * @key: its key in the hash
 * @id: its id
 *
 * Context: Any, under the guard.
 * Return: true if @stack can be used.
 */
bool memalloc_stacks_still_has(struct memalloc_stacks *stacks,
			       const struct memalloc_stack *stack,
			       unsigned long key, u32 id)
{
	struct memalloc_chain chain;
	bool found;

	if (stack == stacks->own || stack == stacks->unknown)
		return true;
	chain = memalloc_hash_lock(&stacks->hash, key);
	found = memalloc_hash_link_to(&chain, &stack->node) && stack->id == id;
	memalloc_hash_unlock(&chain);
	return found;
}

/**
 * memalloc_stacks_free() - give back a stack's room
 * @stacks: the table
 * @stack: one that left the hash and the list a grace period ago
 *
 * Context: A sweep.
 */
void memalloc_stacks_free(struct memalloc_stacks *stacks,
			  struct memalloc_stack *stack)
{
	unsigned long flags = memalloc_guard_lock(&stacks->lock);

	count_stack(stacks, stack, -1);
	memalloc_guard_unlock(&stacks->lock, flags);
	memalloc_arena_free(arena_for(stacks, stack->flags), stack);
}
