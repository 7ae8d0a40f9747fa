// SPDX-License-Identifier: GPL-2.0
/* Names, counts and sums the losses. */
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "tables/losses.h"

const char *memalloc_loss_name(enum memalloc_loss loss)
{
	static const char *const names[] = {
		[MEMALLOC_LOST_OBJECTS] = "objects",
		[MEMALLOC_LOST_STACKS] = "stacks",
		[MEMALLOC_LOST_OWNERS] = "owners",
		[MEMALLOC_LOST_MISSED_CALLS] = "missed_calls",
		[MEMALLOC_LOST_MISSED_FREES] = "missed_frees",
	};

	BUILD_BUG_ON(ARRAY_SIZE(names) != MEMALLOC_LOSSES);
	return names[loss];
}

/**
 * memalloc_lose() - count one lost event
 * @losses: the counters
 * @loss: why it was lost
 * @bytes: its size, or zero if that is unknown
 *
 * Context: Any, with or without the guard.
 */
void memalloc_lose(struct memalloc_losses __percpu *losses,
		   enum memalloc_loss loss, u64 bytes)
{
	this_cpu_inc(losses->lost_count[loss]);
	this_cpu_add(losses->lost_bytes[loss], bytes);
}

/**
 * memalloc_losses_sum() - add up every CPU, offline ones too
 * @losses: the counters
 * @sum: overwritten
 *
 * Context: Any.
 */
void memalloc_losses_sum(struct memalloc_losses __percpu *losses,
			 struct memalloc_losses *sum)
{
	u64 *total = (u64 *)sum;
	const u64 *part;
	size_t i;
	int cpu;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(cpu) {
		part = (const u64 *)per_cpu_ptr(losses, cpu);
		for (i = 0; i < sizeof(*sum) / sizeof(*total); i++)
			total[i] += READ_ONCE(part[i]);
	}
}
