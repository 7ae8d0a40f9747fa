/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_UNWIND_UNWIND_H
#define MEMALLOC_UNWIND_UNWIND_H

#include "tables/stats.h"
#include "unwind/collector.h"
#include "unwind/memos.h"

enum memalloc_unwind_mode {
	MEMALLOC_UNWIND_REMEMBER,
	MEMALLOC_UNWIND_PLAIN,
	MEMALLOC_UNWIND_VERIFY,
};

struct memalloc_unwind_scratch;

/**
 * struct memalloc_unwinder - finds the current stack's entry in a table
 * @mode: an enum memalloc_unwind_mode
 * @depth: the frames to take
 * @stacks: the table
 * @stats: counts hits, misses and disagreements
 * @scratch: each CPU's working space, kept off the allocator's stack
 * @mode_lock: guards changes to @mode, and the clearing of @memos
 * @memos: the stacks that are remembered
 */
struct memalloc_unwinder {
	unsigned int mode;
	unsigned int depth;
	struct memalloc_stacks *stacks;
	struct memalloc_stats __percpu *stats;
	struct memalloc_unwind_scratch __percpu *scratch;
	struct mutex mode_lock; /* Held across a grace period. */
	struct memalloc_memos memos;
};

int memalloc_unwind_init(struct memalloc_unwinder *unwinder,
			 struct memalloc_growth *growth);
void memalloc_unwind_destroy(struct memalloc_unwinder *unwinder);
void memalloc_unwind_set_mode(struct memalloc_unwinder *unwinder,
			      enum memalloc_unwind_mode mode);
void memalloc_unwind_forget(struct memalloc_unwinder *unwinder);
struct memalloc_stack *memalloc_unwind(struct memalloc_unwinder *unwinder,
				       const struct memalloc_origin *origin);

#endif /* MEMALLOC_UNWIND_UNWIND_H */
