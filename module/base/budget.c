// SPDX-License-Identifier: GPL-2.0
/* Hands out memory up to a cap, and only while the host can spare it. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/budget.h"

/* Tables leave 1/16 of the cap unused, so that there is room for frames' names. */
#define RESERVED_SHARE 16

/* MemAvailable is read again each time the tables have grown by this much. */
#define HOST_CHECK_BYTES SZ_64K

struct memalloc_budget memalloc_budget;

/* Context: Any. Returns 5% of RAM, in bytes that make whole megabytes. */
size_t memalloc_budget_default_cap(void)
{
	size_t bytes = (totalram_pages() / 20) << PAGE_SHIFT;

	return max_t(size_t, round_down(bytes, SZ_1M), SZ_1M);
}

/**
 * memalloc_budget_follow_host() - bring the host's limit up to date
 * @budget: the budget
 *
 * The limit is half of what would be available without these tables, so they
 * always leave the host as much as they take.
 *
 * Context: Any.
 */
void memalloc_budget_follow_host(struct memalloc_budget *budget)
{
	size_t available = (size_t)si_mem_available() << PAGE_SHIFT;

	if (!READ_ONCE(budget->is_held))
		WRITE_ONCE(budget->host_bytes,
			   (available + memalloc_budget_used(budget)) / 2);
}

/* Context: Any. Memory already held above the new cap is kept. */
void memalloc_budget_set_cap(struct memalloc_budget *budget, size_t bytes)
{
	WRITE_ONCE(budget->cap_bytes, bytes);
	memalloc_budget_follow_host(budget);
}

static bool charge_up_to(struct memalloc_budget *budget, size_t bytes,
			 size_t limit)
{
	long used = atomic_long_read(&budget->used_bytes);

	do {
		if (bytes > limit || used + bytes > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(&budget->used_bytes, &used,
					  used + bytes));
	return true;
}

static size_t table_limit(const struct memalloc_budget *budget)
{
	size_t cap = memalloc_budget_cap(budget);

	return cap - cap / RESERVED_SHARE;
}

/**
 * memalloc_budget_has_slack() - whether there is room for optional caching
 * @budget: the budget
 *
 * Context: Any.
 * Return: true until half of the reserved share of the cap is in use.
 */
bool memalloc_budget_has_slack(const struct memalloc_budget *budget)
{
	return memalloc_budget_used(budget) <
	       (table_limit(budget) + memalloc_budget_cap(budget)) / 2;
}

/**
 * memalloc_budget_charge() - count memory that the caller allocates itself
 * @budget: the budget
 * @bytes: how much
 *
 * Context: Any.
 * Return: false, with nothing charged, if that would pass either limit.
 */
bool memalloc_budget_charge(struct memalloc_budget *budget, size_t bytes)
{
	size_t used = memalloc_budget_used(budget);

	if (used % HOST_CHECK_BYTES + bytes >= HOST_CHECK_BYTES ||
	    used + bytes > table_limit(budget))
		memalloc_budget_follow_host(budget);
	if (charge_up_to(budget, bytes, table_limit(budget)))
		return true;
	if (READ_ONCE(budget->host_bytes) < READ_ONCE(budget->cap_bytes))
		WRITE_ONCE(budget->was_short, true);
	return false;
}

static size_t true_cost(size_t bytes)
{
	if (bytes > PAGE_SIZE)
		return PAGE_ALIGN(bytes);
	return roundup_pow_of_two(max_t(size_t, bytes, sizeof(long)));
}

/* Not kvmalloc(), which would use up high-order pages that the host may need. */
static void *alloc_zeroed(size_t bytes, gfp_t gfp)
{
	return bytes > PAGE_SIZE ? __vmalloc(bytes, gfp) : kmalloc(bytes, gfp);
}

/**
 * memalloc_alloc_uncharged() - get a zeroed array for a report, to kvfree()
 * @count: its length, which may be zero
 * @size: the size of an element
 *
 * It is outside every budget, since a full table must not stop its own report.
 * It waits for reclaim, but never wakes the OOM killer.
 *
 * Context: Process. May sleep.
 * Return: The array, or NULL.
 */
void *memalloc_alloc_uncharged(size_t count, size_t size)
{
	return alloc_zeroed(array_size(count ?: 1, size),
			    GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL |
				    __GFP_NOWARN);
}

static void *alloc_charged(struct memalloc_budget *budget, size_t bytes)
{
	void *memory = alloc_zeroed(bytes, MEMALLOC_TABLE_GFP);

	if (!memory) {
		memalloc_budget_uncharge(budget, true_cost(bytes));
		WRITE_ONCE(budget->was_short, true);
	}
	return memory;
}

/**
 * memalloc_budget_alloc() - get zeroed memory within the cap
 * @budget: the budget
 * @bytes: how much
 *
 * Context: Process. May sleep.
 * Return: The memory, or NULL at the cap or when the host has none to spare.
 */
void *memalloc_budget_alloc(struct memalloc_budget *budget, size_t bytes)
{
	if (bytes > LONG_MAX ||
	    !memalloc_budget_charge(budget, true_cost(bytes)))
		return NULL;
	return alloc_charged(budget, bytes);
}

/**
 * memalloc_budget_alloc_reserved() - allocate, using the reserved share if need be
 * @budget: the budget
 * @bytes: how much
 *
 * It ignores the host's limit, so it is only for the little that a report needs,
 * or for memory that replaces something larger.
 *
 * Context: Process. May sleep.
 * Return: The memory, or NULL.
 */
void *memalloc_budget_alloc_reserved(struct memalloc_budget *budget,
				     size_t bytes)
{
	if (bytes > LONG_MAX || !charge_up_to(budget, true_cost(bytes),
					      READ_ONCE(budget->cap_bytes)))
		return NULL;
	return alloc_charged(budget, bytes);
}

/**
 * memalloc_budget_free() - give memory back
 * @budget: the budget that it came from
 * @memory: from one of the calls above, or NULL
 * @bytes: the size that was asked for
 *
 * Context: Process. May sleep.
 */
void memalloc_budget_free(struct memalloc_budget *budget, const void *memory,
			  size_t bytes)
{
	if (!memory)
		return;
	kvfree(memory);
	memalloc_budget_uncharge(budget, true_cost(bytes));
}

/* Context: Process. As memalloc_budget_alloc(), with @bytes for each CPU. */
void __percpu *memalloc_budget_alloc_percpu(struct memalloc_budget *budget,
					    size_t bytes)
{
	void __percpu *memory;

	if (!memalloc_budget_charge(budget, bytes * num_possible_cpus()))
		return NULL;
	memory = __alloc_percpu_gfp(bytes, SMP_CACHE_BYTES, MEMALLOC_TABLE_GFP);
	if (!memory)
		memalloc_budget_uncharge(budget, bytes * num_possible_cpus());
	return memory;
}

/* Context: Any but NMI. As memalloc_budget_free(), for the call above. */
void memalloc_budget_free_percpu(struct memalloc_budget *budget,
				 void __percpu *memory, size_t bytes)
{
	if (!memory)
		return;
	free_percpu(memory);
	memalloc_budget_uncharge(budget, bytes * num_possible_cpus());
}
