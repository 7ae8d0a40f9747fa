/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_UNWIND_H
#define MEMALLOC_HEAP_UNWIND_H

#include "heap/images.h"
#include "heap/sites.h"

#define HEAP_PLACE_BITS 8

/* What is known of one address of code. */
struct heap_place {
	u64 address;
	u64 frame;
	const struct memalloc_heap_rule *rule;
};

/**
 * struct heap_unwinder - one thread's unwinder; only that thread touches it
 * @generation: that of the address space when @places was last emptied
 * @places: addresses seen before, in sets of two
 * @trace: out: the stack
 * @caller_flags: out: the rule flags of the direct caller
 * @nested: out: the call was made from inside a probed function
 * @in_signal: out: it was made from a signal handler
 */
struct heap_unwinder {
	unsigned int generation;
	struct heap_place places[1 << HEAP_PLACE_BITS];
	struct heap_trace trace;
	u8 caller_flags;
	bool nested;
	bool in_signal;
};

static inline u64 heap_frame_key(const struct heap_image *image, u64 offset)
{
	return (u64)(image ? image->id : 0) << MEMALLOC_HEAP_OFFSET_BITS |
	       (offset & MEMALLOC_HEAP_OFFSET_MASK);
}

const struct heap_place *
memalloc_heap_unwind_place(struct heap_unwinder *unwinder,
			   struct heap_images *images, unsigned int generation,
			   u64 address);
void memalloc_heap_unwind(struct heap_unwinder *unwinder,
			  struct heap_images *images, unsigned int generation,
			  u64 function, struct heap_frame frame);

#endif /* MEMALLOC_HEAP_UNWIND_H */
