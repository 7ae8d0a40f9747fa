/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the holders of some stacks' objects, from a sample of each stack.
 */
#ifndef INSPECT_STACK_SAMPLES_H
#define INSPECT_STACK_SAMPLES_H

#include "inspect/groups.h"
#include "inspect/unreferenced.h"

#define SAMPLED_STACKS_MAX 256

/* Set @count and each stack's identity, and zero the rest. */
struct stack_samples {
	struct sampled_stack {
		uint64_t identity;
		/* The id of each is its enum allocator. */
		struct target *samples;
		size_t sample_count;
	} stacks[SAMPLED_STACKS_MAX];
	/* The result for each stack, at the same index. */
	struct group groups[SAMPLED_STACKS_MAX];
	size_t count;
	/* By the monotonic clock. Every sample was allocated before it. */
	uint64_t drawn_ms;
};

/* NULL if the stack is not among them. */
const struct sampled_stack *
stack_samples_find(const struct stack_samples *sampled, uint64_t identity);

void stack_samples_draw(struct stack_samples *sampled,
			const struct profile *profile,
			const struct memory *memory,
			const struct memalloc_live_record *records,
			size_t count);

/*
 * Find the holders. If @index is empty, that takes a pass. Samples that are among the
 * sorted @unreached are left out.
 */
void stack_samples_trace(struct stack_samples *sampled, struct address_map *map,
			 struct index *index, const struct dangling *dangling,
			 const struct targets *unreached);

void stack_samples_free(struct stack_samples *sampled);

#endif /* INSPECT_STACK_SAMPLES_H */
