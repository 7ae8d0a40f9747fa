/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_STACKS_H
#define MEMALLOC_TABLES_STACKS_H

#include <linux/bits.h>

#include "tables/arena.h"
#include "tables/hash.h"

/* The frames needed to recognise a backing page, or memalloc's own memory. */
#define MEMALLOC_CLASS_DEPTH 12

/* Ids are never used again. names.c uses U32_MAX as a special value. */
#define MEMALLOC_STACK_ID_MAX (U32_MAX - 1)

/* Flags of a trace and of a stack. They are part of its identity. */
#define MEMALLOC_STACK_INTERRUPT BIT(0) /* Taken in an interrupt. */
#define MEMALLOC_STACK_TRUNCATED BIT(1) /* There were more frames. */
#define MEMALLOC_STACK_STUB BIT(2) /* Stands in for one that did not fit. */

/* A stack as it was just unwound, innermost frame first. */
struct memalloc_trace {
	const unsigned long *frames;
	unsigned int depth;
	unsigned int flags;
};

/**
 * struct memalloc_role - what a stack's names say about it
 * @known: the rest is filled in; written once, under the names' lock
 * @purpose: an enum memalloc_purpose
 * @first: the first frame worth showing
 * @depth: the frame after the last one worth showing
 * @owner: the first frame outside the allocators
 * @module: the innermost frame in a module, or @depth
 */
struct memalloc_role {
	bool known;
	u8 purpose;
	u8 first;
	u8 depth;
	u8 owner;
	u8 module;
};

/**
 * struct memalloc_stack - an interned stack
 * @node: in the table, keyed by a hash of the frames
 * @older: the next older stack
 * @retired_totals: the sites that keep the lifetime totals of its swept sites
 * @shown: the stack that reports use for it: itself, a shorter one, or unknown
 * @site: one of its sites that was used lately, or NULL
 * @id: rises with each new stack
 * @site_set: when @site was set, in jiffies
 * @depth: the length of @frames
 * @flags: MEMALLOC_STACK_*
 * @retired: some frame's code is gone, so equal addresses make a new stack
 * @names_lost: there was no memory to keep its names when it was retired
 * @of_pages: it has a site of pages
 * @needed: a sweep has found a use for it
 * @unhashed: a sweep has taken it out of the hash
 * @role: filled in when a report first needs it
 * @oom_bytes: scratch for the out-of-memory report, which cannot allocate
 * @frames: return addresses, innermost first
 */
struct memalloc_stack {
	struct memalloc_node node;
	struct memalloc_stack *older;
	struct memalloc_node *retired_totals;
	struct memalloc_stack *shown;
	struct memalloc_site *site;
	u32 id;
	u16 site_set;
	u8 depth;
	u8 flags;
	bool retired;
	bool names_lost;
	bool of_pages;
	bool needed;
	bool unhashed;
	struct memalloc_role role;
	u64 oom_bytes;
	unsigned long frames[];
};

/**
 * struct memalloc_stacks - the stacks
 * @hash: finds a stack by its frames
 * @arena: holds them
 * @stub_arena: holds the stubs, which must fit when nothing else does
 * @lock: guards changes to @newest, @count and @stubs
 * @newest: the head of the list of all stacks
 * @count: how many there are
 * @stubs: how many of them are stubs
 * @limit: the most stacks to keep, stubs aside; zero for no limit
 * @shown_depth: the frames that reports show
 * @unknown: stands for every stack that did not fit
 * @own: stands for every stack that passes through memalloc
 */
struct memalloc_stacks {
	struct memalloc_hash hash;
	struct memalloc_arena arena;
	struct memalloc_arena stub_arena;
	raw_spinlock_t lock;
	struct memalloc_stack *newest;
	u32 count;
	u32 stubs;
	u32 limit;
	unsigned int shown_depth;
	struct memalloc_stack *unknown;
	struct memalloc_stack *own;
};

int memalloc_stacks_init(struct memalloc_stacks *stacks, unsigned int depth,
			 struct memalloc_growth *growth);
void memalloc_stacks_destroy(struct memalloc_stacks *stacks);
struct memalloc_stack *
memalloc_stacks_intern(struct memalloc_stacks *stacks,
		       const struct memalloc_trace *trace);
struct memalloc_stack *memalloc_stacks_stub(struct memalloc_stacks *stacks,
					    const struct memalloc_trace *trace);
bool memalloc_stacks_still_has(struct memalloc_stacks *stacks,
			       const struct memalloc_stack *stack,
			       unsigned long key, u32 id);
void memalloc_stacks_free(struct memalloc_stacks *stacks,
			  struct memalloc_stack *stack);
bool memalloc_stacks_equal(const struct memalloc_stack *stack,
			   const struct memalloc_trace *trace);

/*
 * The newest stack. A sweep never removes this one. It takes others out of the
 * list under the names' lock, and frees them after a grace period.
 */
static inline struct memalloc_stack *
memalloc_stacks_newest(struct memalloc_stacks *stacks)
{
	/* Pairs with the release in insert(). */
	return smp_load_acquire(&stacks->newest);
}

#define memalloc_for_each_stack(stack, stacks)                  \
	for ((stack) = memalloc_stacks_newest(stacks); (stack); \
	     (stack) = READ_ONCE((stack)->older))

#endif /* MEMALLOC_TABLES_STACKS_H */
