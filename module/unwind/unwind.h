/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_UNWIND_UNWIND_H
#define MEMALLOC_UNWIND_UNWIND_H

#include "tables/losses.h"
#include "unwind/orc.h"
#include "unwind/records.h"

#define MEMALLOC_CAN_CACHE_STACKS (MEMALLOC_HAS_ORC || MEMALLOC_HAS_RECORDS)

enum memalloc_unwind_mode {
	MEMALLOC_UNWIND_REMEMBER,
	MEMALLOC_UNWIND_PLAIN,
	MEMALLOC_UNWIND_VERIFY,
};

#define MEMALLOC_RAW_DEPTH_MAX (MEMALLOC_DEPTH_MAX + MEMALLOC_TRACING_DEPTH)

struct memalloc_unwind_scratch {
	unsigned long raw[MEMALLOC_RAW_DEPTH_MAX];
	unsigned long frames[MEMALLOC_DEPTH_MAX];
	struct memalloc_checks checks;
};

/**
 * struct memalloc_unwinder - finds the current stack's entry in a table
 * @mode: an enum memalloc_unwind_mode
 * @depth: the frames to take
 * @stacks: the table
 * @losses: counts hits, misses and disagreements
 * @scratch: each CPU's working space, kept off the allocator's stack
 * @mode_lock: guards changes to @mode, and the clearing of @cache
 * @cache: the stack cache
 */
struct memalloc_unwinder {
	unsigned int mode;
	unsigned int depth;
	struct memalloc_stacks *stacks;
	struct memalloc_losses __percpu *losses;
	struct memalloc_unwind_scratch __percpu *scratch;
	struct mutex mode_lock; /* Held across a grace period. */
	struct memalloc_stack_cache cache;
};

int memalloc_unwind_init(struct memalloc_unwinder *unwinder,
			 struct memalloc_growth *growth);
void memalloc_unwind_destroy(struct memalloc_unwinder *unwinder);
void memalloc_unwind_set_mode(struct memalloc_unwinder *unwinder,
			      enum memalloc_unwind_mode mode);
void memalloc_unwind_forget(struct memalloc_unwinder *unwinder);
struct memalloc_stack *
memalloc_unwind_slowly(struct memalloc_unwinder *unwinder,
		       const struct memalloc_origin *origin, const void *frame);

/* The same frames are a different stack in an interrupt, so that has its own root. */
static __always_inline struct memalloc_branch
memalloc_unwind_root(unsigned long hint, bool is_task)
{
	return (struct memalloc_branch){ .check = is_task, .value = hint };
}

/* What the offsets of checks count from: the first return address. */
static __always_inline const void *memalloc_unwind_base(const void *frame)
{
	return frame + sizeof(long);
}

static __always_inline const struct memalloc_cached_stack *
memalloc_unwind_lookup(struct memalloc_unwinder *unwinder, const void *frame,
		       struct memalloc_branch *branch)
{
	if (MEMALLOC_HAS_RECORDS)
		return memalloc_records_lookup(&unwinder->cache, frame, branch);
	return memalloc_stack_cache_lookup(&unwinder->cache,
					   memalloc_unwind_base(frame), branch);
}

/* As memalloc_unwind(), but it makes no call: NULL unless the stack is cached. */
static __always_inline struct memalloc_stack *
memalloc_unwind_cached(struct memalloc_unwinder *unwinder, unsigned long hint,
		       bool is_task)
{
	/* Pairs with the releases that follow a change to the cache. */
	unsigned int mode = smp_load_acquire(&unwinder->mode);
	struct memalloc_branch branch = memalloc_unwind_root(hint, is_task);
	const struct memalloc_cached_stack *cached;

	if (!MEMALLOC_CAN_CACHE_STACKS ||
	    unlikely(mode != MEMALLOC_UNWIND_REMEMBER))
		return NULL;
	cached = memalloc_unwind_lookup(unwinder, __builtin_frame_address(0),
					&branch);
	return likely(cached) ? cached->stack : NULL;
}

static __always_inline void
memalloc_unwind_count_hit(struct memalloc_unwinder *unwinder)
{
	__this_cpu_inc(unwinder->losses->unwind_hits);
}

/**
 * memalloc_unwind() - get the stack of the event that is being handled
 * @unwinder: the unwinder
 * @origin: where the stack begins
 *
 * It is inline so that the caller's own frame needs no check.
 *
 * Context: Any, under the guard.
 * Return: The stack; the table's own stack; or one that is shown as unknown.
 */
static __always_inline struct memalloc_stack *
memalloc_unwind(struct memalloc_unwinder *unwinder,
		const struct memalloc_origin *origin)
{
	struct memalloc_stack *stack =
		memalloc_unwind_cached(unwinder, origin->hint, in_task());

	if (likely(stack)) {
		memalloc_unwind_count_hit(unwinder);
		return stack;
	}
	stack = memalloc_unwind_slowly(unwinder, origin,
				       __builtin_frame_address(0));
	/* No tail call: the callee reads this function's frame. */
	barrier();
	return stack;
}

#endif /* MEMALLOC_UNWIND_UNWIND_H */
