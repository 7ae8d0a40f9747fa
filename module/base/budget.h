/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_BASE_BUDGET_H
#define MEMALLOC_BASE_BUDGET_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/percpu.h>

/* A table that cannot grow counts a loss. It never wakes the OOM killer. */
#define MEMALLOC_TABLE_GFP \
	(GFP_KERNEL | __GFP_ZERO | __GFP_NORETRY | __GFP_NOWARN)

struct memalloc_budget {
	atomic_long_t used_bytes;
	size_t cap_bytes;
};

/* Of the kernel tracker and the meters. Each heap session has its own. */
extern struct memalloc_budget memalloc_budget;

/* Memory already held above the new cap is kept. */
static inline void memalloc_budget_set_cap(struct memalloc_budget *budget,
					   size_t bytes)
{
	WRITE_ONCE(budget->cap_bytes, bytes);
}

static inline size_t memalloc_budget_cap(const struct memalloc_budget *budget)
{
	return READ_ONCE(budget->cap_bytes);
}

static inline size_t memalloc_budget_used(const struct memalloc_budget *budget)
{
	return atomic_long_read(&budget->used_bytes);
}

/* Whether tables should give back what they could do without. */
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
