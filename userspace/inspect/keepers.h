/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names what holds the objects of some stacks, from a sample of each.
 */
#ifndef INSPECT_KEEPERS_H
#define INSPECT_KEEPERS_H

#include "inspect/groups.h"
#include "inspect/strays.h"

#define KEEPERS_STACKS_MAX 256

/* All zeroes but for the count, and each stack's identity. */
struct keepers {
	struct kept_stack {
		uint64_t identity;
		/* An id is an allocator. */
		struct target *samples;
		size_t sample_count;
	} stacks[KEEPERS_STACKS_MAX];
	/* The answer for each. */
	struct group groups[KEEPERS_STACKS_MAX];
	size_t count;
};

void keepers_draw(struct keepers *keepers, const struct profile *profile,
		  const struct memory *memory,
		  const struct memalloc_live_record *records, size_t count);

/*
 * An empty @index takes a pass to fill. The samples that are among the sorted
 * @unreached are left out.
 */
void keepers_trace(struct keepers *keepers, struct atlas *atlas,
		   struct index *index, const struct dangling *dangling,
		   const struct targets *unreached);

void keepers_free(struct keepers *keepers);

#endif /* INSPECT_KEEPERS_H */
