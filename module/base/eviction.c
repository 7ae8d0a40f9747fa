// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses the records to give up when the host needs their memory. Every stack
 * loses about the same share, so the largest stacks stay the largest.
 */
#include <linux/math64.h>
#include <linux/printk.h>
#include <linux/random.h>
#include <linux/ratelimit.h>
#include <linux/sizes.h>

#include "base/eviction.h"

/* Evicting these too would cost the answer, and hardly help the host. */
#define KEPT_BYTES SZ_4M

/**
 * memalloc_eviction_plan() - choose enough records to come down to the limit
 * @eviction: filled in
 * @budget: the table's; it notes the shortage
 * @records: how many the table has
 * @record_bytes: the size of one
 *
 * Context: Process.
 * Return: false if there is nothing to evict.
 */
bool memalloc_eviction_plan(struct memalloc_eviction *eviction,
			    struct memalloc_budget *budget, size_t records,
			    size_t record_bytes)
{
	size_t limit = READ_ONCE(budget->host_bytes);
	size_t used = memalloc_budget_used(budget);
	size_t bytes = records * record_bytes, excess;

	if (used <= limit || bytes <= KEPT_BYTES)
		return false;
	excess = min_t(size_t, used - limit, bytes - KEPT_BYTES);
	pr_info_ratelimited(
		"the host is short of memory: evicting about %zu of %zu records\n",
		excess / record_bytes, records);
	eviction->share = mul_u64_u64_div_u64(excess, U32_MAX, bytes);
	eviction->salt = get_random_u32();
	WRITE_ONCE(budget->was_short, true);
	return true;
}
