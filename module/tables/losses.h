/* SPDX-License-Identifier: GPL-2.0 */
/* Per-CPU counts of lost events, failed allocations and unwindings. */
#ifndef MEMALLOC_TABLES_LOSSES_H
#define MEMALLOC_TABLES_LOSSES_H

#include <linux/percpu.h>

#include "base/allocator.h"

/* docs/accuracy.md says what each of these means for a report. */
enum memalloc_loss {
	MEMALLOC_LOST_OBJECTS,
	MEMALLOC_LOST_STACKS,
	MEMALLOC_LOST_OWNERS,
	MEMALLOC_LOST_MISSED_CALLS,
	MEMALLOC_LOST_MISSED_FREES,
	MEMALLOC_LOSSES
};

/* Nothing but u64 counters, so that CPUs can be summed as arrays. */
struct memalloc_losses {
	u64 unwind_hits;
	u64 unwind_misses;
	u64 unwind_compared;
	u64 unwind_disagreements;
	u64 untracked_page_free_bytes;
	u64 failures[MEMALLOC_ALLOCATORS];
	u64 lost_count[MEMALLOC_LOSSES];
	u64 lost_bytes[MEMALLOC_LOSSES];
};

const char *memalloc_loss_name(enum memalloc_loss loss);
void memalloc_lose(struct memalloc_losses __percpu *losses,
		   enum memalloc_loss loss, u64 bytes);
void memalloc_losses_sum(struct memalloc_losses __percpu *losses,
			 struct memalloc_losses *sum);

#endif /* MEMALLOC_TABLES_LOSSES_H */
