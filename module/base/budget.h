/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_BASE_BUDGET_H
#define MEMALLOC_BASE_BUDGET_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/kernel.h>
#include <linux/percpu.h>

/* Growing a table must never invoke the OOM killer; a failure is counted as a loss. */
#define MEMALLOC_TABLE_GFP \
	(GFP_KERNEL | __GFP_ZERO | __GFP_NORETRY | __GFP_NOWARN)

/**
 * struct memalloc_budget - how much memory some tables may take
 * @used_bytes: what they have taken
 * @cap_bytes: the user's limit
 * @host_bytes: the host's limit, which follows its available memory
 * @is_held: @host_bytes is not updated for now, because the OOM killer has just
 *	run
 * @was_short: memory that the cap allowed was refused or evicted for the host's
 *	sake
 */
struct memalloc_budget {
	atomic_long_t used_bytes;
	size_t cap_bytes;
	size_t host_bytes;
	bool is_held;
	bool was_short;
};

/* The budget of the kernel tracker and the meters. Each heap session has its own. */
extern struct memalloc_budget memalloc_budget;

/* The lower of the two limits. */
static inline size_t memalloc_budget_cap(const struct memalloc_budget *budget)
{
	size_t cap = READ_ONCE(budget->cap_bytes);
	size_t host = READ_ONCE(budget->host_bytes);

	return min(cap, host);
}

static inline size_t memalloc_budget_used(const struct memalloc_budget *budget)
{
	return atomic_long_read(&budget->used_bytes);
}

/* Whether the limit is so near that tables should free what they do not need. */
static inline bool
memalloc_budget_is_tight(const struct memalloc_budget *budget)
{
	return memalloc_budget_used(budget) >
	       memalloc_budget_cap(budget) / 4 * 3;
}

static inline void memalloc_budget_uncharge(struct memalloc_budget *budget,
					    size_t bytes)
{
	atomic_long_sub(bytes, &budget->used_bytes);
}

size_t memalloc_budget_default_cap(void);
void memalloc_budget_set_cap(struct memalloc_budget *budget, size_t bytes);
void memalloc_budget_follow_host(struct memalloc_budget *budget);
void *memalloc_alloc_uncharged(size_t count, size_t size);
bool memalloc_budget_has_slack(const struct memalloc_budget *budget);
bool memalloc_budget_charge(struct memalloc_budget *budget, size_t bytes);
void *memalloc_budget_alloc(struct memalloc_budget *budget, size_t bytes);
void *memalloc_budget_alloc_reserved(struct memalloc_budget *budget,
				     size_t bytes);
void memalloc_budget_free(struct memalloc_budget *budget, const void *memory,
			  size_t bytes);
void __percpu *memalloc_budget_alloc_percpu(struct memalloc_budget *budget,
					    size_t bytes);
void memalloc_budget_free_percpu(struct memalloc_budget *budget,
				 void __percpu *memory, size_t bytes);

#endif /* MEMALLOC_BASE_BUDGET_H */
