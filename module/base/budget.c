// SPDX-License-Identifier: GPL-2.0
/* Hands out memory up to a cap. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/budget.h"

/* Tables leave this share of the cap, so that frames can still be named. */
#define RESERVED_SHARE 16

struct memalloc_budget memalloc_budget;

/* Context: Any. Returns 5% of RAM, in bytes that make whole megabytes. */
size_t memalloc_budget_default_cap(void)
{
	size_t bytes = (totalram_pages() / 20) << PAGE_SHIFT;

	return max_t(size_t, round_down(bytes, SZ_1M), SZ_1M);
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
 * memalloc_budget_has_slack() - whether there is room for what is only a cache
 * @budget: the budget
 *
 * Context: Any.
 * Return: true until half of what the tables leave has been taken.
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
 * Return: false, with nothing charged, if that would pass the cap.
 */
bool memalloc_budget_charge(struct memalloc_budget *budget, size_t bytes)
{
	return charge_up_to(budget, bytes, table_limit(budget));
}

static size_t true_cost(size_t bytes)
{
	if (bytes > PAGE_SIZE)
		return PAGE_ALIGN(bytes);
	return roundup_pow_of_two(max_t(size_t, bytes, sizeof(long)));
}

static void *alloc_up_to(struct memalloc_budget *budget, size_t bytes,
			 size_t limit)
{
	void *memory;

	if (bytes > limit || !charge_up_to(budget, true_cost(bytes), limit))
		return NULL;
	/* Not kvmalloc(): high-order pages are the host's to use. */
	if (bytes > PAGE_SIZE)
		memory = __vmalloc(bytes, MEMALLOC_TABLE_GFP);
	else
		memory = kmalloc(bytes, MEMALLOC_TABLE_GFP);
	if (!memory)
		memalloc_budget_uncharge(budget, true_cost(bytes));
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
	return alloc_up_to(budget, bytes, table_limit(budget));
}

/**
 * memalloc_budget_alloc_reserved() - the same, up to the very end of the cap
 * @budget: the budget
 * @bytes: how much
 *
 * Context: Process. May sleep.
 * Return: The memory, or NULL.
 */
void *memalloc_budget_alloc_reserved(struct memalloc_budget *budget,
				     size_t bytes)
{
	return alloc_up_to(budget, bytes, memalloc_budget_cap(budget));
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
