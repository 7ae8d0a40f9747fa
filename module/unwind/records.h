/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With frame pointers every function links a frame record, but nothing says which
 * frames have a fixed size. And on arm64 the return addresses can be signed,
 * differently in each task. So here a cached stack's checks have no offsets: they
 * list the addresses that a walk along the records must find.
 */
#ifndef MEMALLOC_UNWIND_RECORDS_H
#define MEMALLOC_UNWIND_RECORDS_H

#include <linux/bitops.h>

#include "unwind/stack_cache.h"

/* On arm64, only a mapped stack is aligned to its size. */
#define MEMALLOC_HAS_RECORDS                                        \
	(IS_ENABLED(CONFIG_ARM64) ? IS_ENABLED(CONFIG_VMAP_STACK) : \
				    IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER))

/* Found in place of an address. The empty record at a stack's top gives it too. */
#define MEMALLOC_RECORDS_END 0UL

/* What a check holds for an address: on arm64, its signature is shifted out. */
static __always_inline unsigned long
memalloc_records_value(unsigned long address)
{
#ifdef CONFIG_ARM64
	return address << (BITS_PER_LONG - VA_BITS_MIN);
#else
	return address;
#endif
}

/**
 * struct memalloc_records_walk - a place on the current stack
 * @address: the return address there, or the end
 * @next: the link to the next record, which may be no pointer at all
 * @first: the innermost record
 * @reach: a record's distance from @first must be less
 */
struct memalloc_records_walk {
	unsigned long address;
	unsigned long next;
	const unsigned long *first;
	unsigned long reach;
};

void memalloc_records_make_checks(const void *first,
				  const unsigned long *unwound,
				  unsigned int count, bool complete,
				  struct memalloc_checks *checks);

static __always_inline void
memalloc_records_read(struct memalloc_records_walk *walk,
		      const unsigned long *record)
{
#ifdef CONFIG_ARM64
	/* The compiler does not pair the two loads. */
	asm("ldp %0, %1, %2"
	    : "=r"(walk->next), "=r"(walk->address)
	    : "Q"(*(const unsigned long(*)[2])record));
#else
	walk->next = memalloc_stack_word(record);
	walk->address = memalloc_stack_word(record + 1);
#endif
}

/*
 * A stack that is aligned to its size ends at the next multiple of that. On x86-64
 * only a task's is: the others are aligned to a page, so a walk keeps to its page.
 * The few that are deeper are not recognised, and are unwound each time.
 */
static __always_inline unsigned long
memalloc_records_bytes_above(const void *first)
{
	if (IS_ENABLED(CONFIG_X86_64) && !object_is_on_stack(first))
		return ~(unsigned long)first % PAGE_SIZE;
	return ~(unsigned long)first % THREAD_SIZE;
}

static __always_inline struct memalloc_records_walk
memalloc_records_start(const void *first)
{
	unsigned long above = memalloc_records_bytes_above(first);
	struct memalloc_records_walk walk = {
		.first = first,
		/* Both words of a record must fit. */
		.reach = IS_ENABLED(CONFIG_X86_64) ?
				 above / sizeof(long) :
				 above + 2 - 2 * sizeof(long),
	};

	memalloc_records_read(&walk, first);
	return walk;
}

/*
 * On x86-64 an exception links its saved registers, plus 1. The same frames lead to
 * a program's page fault and to the kernel's, so the walk goes on through those.
 */
static __always_inline void
memalloc_records_cross_exception(struct memalloc_records_walk *walk)
{
#ifdef CONFIG_X86_64
	const struct pt_regs *regs = (const void *)(walk->next - 1);

	if ((walk->next & 1) && regs < task_pt_regs(current) &&
	    (const void *)regs > (const void *)walk->first &&
	    object_is_on_stack(walk->first)) {
		walk->address = memalloc_stack_word(&regs->ip);
		walk->next = memalloc_stack_word(&regs->bp) & ~7UL;
		return;
	}
#endif
	walk->address = MEMALLOC_RECORDS_END;
	walk->next = 0;
}

/*
 * In bytes; but on x86-64 in words, and rotated so that an exception's odd link is
 * out of reach.
 */
static __always_inline unsigned long
memalloc_records_distance(const struct memalloc_records_walk *walk)
{
	unsigned long bytes = walk->next - (unsigned long)walk->first;

	return IS_ENABLED(CONFIG_X86_64) ? ror64(bytes, 3) : bytes;
}

/* It never leaves the live part of the stack that it has started on. */
static __always_inline void
memalloc_records_step(struct memalloc_records_walk *walk)
{
	if (likely(memalloc_records_distance(walk) < walk->reach))
		memalloc_records_read(walk, (const void *)walk->next);
	else
		memalloc_records_cross_exception(walk);
}

/* Takes a step if the check passes, and the next record is within reach. */
static __always_inline bool
memalloc_records_pass(struct memalloc_records_walk *walk,
		      const struct memalloc_check *check)
{
	unsigned long distance = memalloc_records_distance(walk);
	unsigned long value = check->value, reach = walk->reach;

	/* One condition, so that arm64 takes one branch. */
	if (unlikely(memalloc_records_value(walk->address) != value ||
		     distance >= reach))
		return false;
	memalloc_records_read(walk, (const void *)walk->next);
	return true;
}

/* Most of an event's cost is here, so the loop is unrolled. */
static __always_inline const struct memalloc_check *
memalloc_records_first_stop(struct memalloc_records_walk *walk,
			    const struct memalloc_check *check)
{
	for (;; check += 4) {
		if (!memalloc_records_pass(walk, check))
			return check;
		if (!memalloc_records_pass(walk, check + 1))
			return check + 1;
		if (!memalloc_records_pass(walk, check + 2))
			return check + 2;
		if (!memalloc_records_pass(walk, check + 3))
			return check + 3;
	}
}

/* Returns the first check to fail, which may be the end marker. */
static __always_inline const struct memalloc_check *
memalloc_records_first_mismatch(struct memalloc_records_walk *walk,
				const struct memalloc_check *check)
{
	do {
		check = memalloc_records_first_stop(walk, check);
		/* Keep the compiler from saving each step's results for this code. */
		OPTIMIZER_HIDE_VAR(walk->address);
		OPTIMIZER_HIDE_VAR(walk->next);
		OPTIMIZER_HIDE_VAR(check);
		if (memalloc_records_value(walk->address) != check->value)
			break;
		memalloc_records_cross_exception(walk);
	} while ((++check)->kind != MEMALLOC_CHECK_END);
	return check;
}

/* As memalloc_stack_cache_lookup(), from the record of a function that is running. */
static __always_inline const struct memalloc_cached_stack *
memalloc_records_lookup(struct memalloc_stack_cache *cache, const void *first,
			struct memalloc_branch *branch)
{
	struct memalloc_records_walk walk = memalloc_records_start(first);
	const struct memalloc_check *check;
	const struct memalloc_cached_stack *cached;

	while ((cached = memalloc_stack_cache_find(cache, branch))) {
		check = memalloc_records_first_mismatch(&walk, cached->checks);
		if (check->kind == MEMALLOC_CHECK_END)
			break;
		branch->value = memalloc_records_value(walk.address);
		memalloc_stack_cache_branch_at(branch, cached, check);
		memalloc_records_step(&walk);
	}
	return cached;
}

#endif /* MEMALLOC_UNWIND_RECORDS_H */
