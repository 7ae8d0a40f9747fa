/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stack cache recognises a stack that was unwound before, without unwinding
 * it.
 *
 * A return address determines its function's frame size, and so where the next one
 * lies; or else a saved frame pointer does. So a known stack is recognised by a
 * list of checks, "the slot at this offset holds that address", made innermost
 * first. Each check that passes proves that the next slot is a live one, so stale
 * words cannot match, and no read leaves the stack.
 *
 * Stacks share their inner frames, so the lists form a tree. A cached stack holds
 * only the checks after its branch in that tree. When a check fails, that check
 * and the value found are the key of the cached stack to go on with. No slot is
 * read twice, however many stacks are known.
 */
#ifndef MEMALLOC_UNWIND_STACK_CACHE_H
#define MEMALLOC_UNWIND_STACK_CACHE_H

#include <linux/sched/task_stack.h>

#include <memalloc/abi.h>

#include "unwind/collector.h"

/*
 * The last three kinds are built so that the slot never holds @value, which
 * lets the inner loop ignore kinds and have no count.
 */
enum memalloc_check_kind {
	MEMALLOC_CHECK_SLOT, /* The slot holds @value. */
	MEMALLOC_CHECK_POINTER, /* It points @value bytes above the base. */
	MEMALLOC_CHECK_ENTRY, /* Last: the task's outermost call returns to @value. */
	MEMALLOC_CHECK_END,
};

struct memalloc_check {
	unsigned long value;
	s32 offset;
	u32 kind;
};

#define MEMALLOC_CHECKS_MAX (MEMALLOC_DEPTH_MAX + 2 * MEMALLOC_TRACING_DEPTH)

/**
 * struct memalloc_checks - how to recognise the stack that was just unwound
 * @items: what to check
 * @count: how many
 * @whole: they identify the whole stack, not only its inner part
 */
struct memalloc_checks {
	struct memalloc_check items[MEMALLOC_CHECKS_MAX];
	unsigned int count;
	bool whole;
};

/**
 * struct memalloc_branch - where a stack differs from those that are cached
 * @check: the check that failed, or a root
 * @value: what was found instead
 * @passed: how many checks were made, that one included
 */
struct memalloc_branch {
	unsigned long check;
	unsigned long value;
	unsigned int passed;
};

/* @stack is NULL if the checks do not identify a whole stack, which is then unwound. */
struct memalloc_cached_stack {
	struct memalloc_node node;
	unsigned long branch_check;
	unsigned long branch_value;
	struct memalloc_stack *stack;
	struct memalloc_check checks[];
};

struct memalloc_stack_cache {
	struct memalloc_hash hash;
	struct memalloc_arena arena;
	atomic_t count;
};

int memalloc_stack_cache_init(struct memalloc_stack_cache *cache,
			      struct memalloc_growth *growth);
void memalloc_stack_cache_destroy(struct memalloc_stack_cache *cache);
void memalloc_stack_cache_clear(struct memalloc_stack_cache *cache);
void memalloc_stack_cache_add(struct memalloc_stack_cache *cache,
			      const struct memalloc_branch *branch,
			      const struct memalloc_check *checks,
			      unsigned int count, struct memalloc_stack *stack);

static __always_inline unsigned long
memalloc_stack_cache_key(unsigned long check, unsigned long value)
{
	return check + value;
}

static __always_inline const struct memalloc_cached_stack *
memalloc_stack_cache_search(struct memalloc_node *first, unsigned long check,
			    unsigned long value)
{
	const struct memalloc_cached_stack *cached;
	struct memalloc_node *node;

	memalloc_hash_for_each(node, first) {
		cached = container_of(node, struct memalloc_cached_stack, node);
		if (cached->branch_value == value &&
		    cached->branch_check == check)
			return cached;
	}
	return NULL;
}

/* Under the guard: the cached stack that goes on from a branch, or NULL. */
static __always_inline const struct memalloc_cached_stack *
memalloc_stack_cache_find(struct memalloc_stack_cache *cache,
			  const struct memalloc_branch *branch)
{
	unsigned long key =
		memalloc_stack_cache_key(branch->check, branch->value);

	return memalloc_stack_cache_search(memalloc_hash_first(&cache->hash,
							       key),
					   branch->check, branch->value);
}

static __always_inline void
memalloc_stack_cache_branch_at(struct memalloc_branch *branch,
			       const struct memalloc_cached_stack *cached,
			       const struct memalloc_check *failed)
{
	branch->check = (unsigned long)failed;
	branch->passed += failed - cached->checks + 1;
}

/* The slot of the return from a task's outermost call into the entry code. */
static inline const unsigned long *memalloc_stack_cache_entry_slot(void)
{
	return (const unsigned long *)task_pt_regs(current) - 1;
}

static __always_inline unsigned long
memalloc_stack_word(const unsigned long *slot)
{
	/* A sanitizer would report this read of another function's frame. */
	if (IS_ENABLED(CONFIG_KASAN) || IS_ENABLED(CONFIG_KMSAN))
		return READ_ONCE_NOCHECK(*slot);
	return *slot;
}

static __always_inline unsigned long
memalloc_stack_cache_slot(const struct memalloc_check *check, const void *base)
{
	return memalloc_stack_word(base + check->offset);
}

/* Most of an event's cost is here, so the loop is unrolled. */
static __always_inline const struct memalloc_check *
memalloc_stack_cache_first_mismatch(const struct memalloc_check *check,
				    const void *base)
{
	for (;; check += 4) {
		if (memalloc_stack_cache_slot(check, base) != check[0].value)
			return check;
		if (memalloc_stack_cache_slot(check + 1, base) !=
		    check[1].value)
			return check + 1;
		if (memalloc_stack_cache_slot(check + 2, base) !=
		    check[2].value)
			return check + 2;
		if (memalloc_stack_cache_slot(check + 3, base) !=
		    check[3].value)
			return check + 3;
	}
}

/* Whether all pass. If not, @at is the one that failed, and @value what it found. */
static __always_inline bool
memalloc_stack_cache_run(const struct memalloc_check **at, const void *base,
			 unsigned long *value)
{
	const struct memalloc_check *check;

	for (;; ++*at) {
		check = memalloc_stack_cache_first_mismatch(*at, base);
		*at = check;
		if (check->kind == MEMALLOC_CHECK_ENTRY) {
			*value = memalloc_stack_word(
				memalloc_stack_cache_entry_slot());
			return *value == check->value;
		}
		if (check->kind == MEMALLOC_CHECK_END)
			return true;
		*value = memalloc_stack_cache_slot(check, base);
		if (check->kind == MEMALLOC_CHECK_SLOT)
			return false;
		*value -= (unsigned long)base;
		if (*value != check->value)
			return false;
	}
}

/**
 * memalloc_stack_cache_lookup() - recognise the current stack
 * @cache: the table
 * @base: the fixed place on the stack that offsets count from
 * @branch: gives the root; on a miss, says where to add the stack
 *
 * Context: Any, under the guard.
 * Return: The cached stack whose checks all passed, or NULL.
 */
static __always_inline const struct memalloc_cached_stack *
memalloc_stack_cache_lookup(struct memalloc_stack_cache *cache,
			    const void *base, struct memalloc_branch *branch)
{
	const struct memalloc_check *check;
	const struct memalloc_cached_stack *cached;

	while ((cached = memalloc_stack_cache_find(cache, branch))) {
		check = cached->checks;
		if (memalloc_stack_cache_run(&check, base, &branch->value))
			break;
		memalloc_stack_cache_branch_at(branch, cached, check);
	}
	return cached;
}

#endif /* MEMALLOC_UNWIND_STACK_CACHE_H */
