/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_UNWIND_H
#define MEMALLOC_HEAP_UNWIND_H

#include "heap/images.h"

#define HEAP_PLACE_BITS 8
#define HEAP_STACK_BITS 9
#define HEAP_OFFSET_BITS 48

/* What is known of one address of code. */
struct heap_place {
	u64 address;
	u64 frame;
	struct memalloc_heap_rule rule;
};

/**
 * struct heap_unwinder - one thread's unwinder; only that thread touches it
 * @generation: the session's when @places and @stacks were last emptied
 * @places: addresses seen before, in sets of two
 * @stacks: stacks that the reader has been sent; see heap_stack_tag()
 * @frames: out: the stack, innermost first: an image's id over an offset
 * @depth: out: how many
 * @hash: out: of those
 * @truncated: out: it ends early
 * @caller_flags: out: the rule flags of the direct caller
 * @nested: out: the call was made from inside a probed function
 * @in_signal: out: it was made from a signal handler
 */
struct heap_unwinder {
	unsigned int generation;
	struct heap_place places[1 << HEAP_PLACE_BITS];
	u64 stacks[1 << HEAP_STACK_BITS];
	u64 frames[MEMALLOC_HEAP_DEPTH];
	unsigned int depth;
	u64 hash;
	bool truncated;
	u8 caller_flags;
	bool nested;
	bool in_signal;
};

static inline u64 heap_frame_key(const struct heap_image *image, u64 offset)
{
	return (u64)(image ? image->id : 0) << HEAP_OFFSET_BITS |
	       (offset & (BIT_ULL(HEAP_OFFSET_BITS) - 1));
}

void memalloc_heap_unwind(struct heap_unwinder *unwinder,
			  struct heap_images *images, unsigned int generation,
			  u64 function, struct heap_frame frame);

#endif /* MEMALLOC_HEAP_UNWIND_H */
