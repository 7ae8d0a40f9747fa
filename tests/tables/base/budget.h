/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the module's budget: a plain cap on malloc(). */
#ifndef BASE_BUDGET_H
#define BASE_BUDGET_H

struct memalloc_budget {
	atomic_long_t used_bytes;
	size_t cap_bytes;
};

extern struct memalloc_budget memalloc_budget;

#define memalloc_budget_cap(budget) ((budget)->cap_bytes)
#define memalloc_budget_used(budget) atomic_long_read(&(budget)->used_bytes)
/* So that the tables give back all that they can, at once. */
#define memalloc_budget_is_tight(budget) true
#define memalloc_budget_alloc_reserved memalloc_budget_alloc
#define memalloc_budget_alloc_percpu(budget, bytes) \
	memalloc_budget_alloc(budget, ALL_CPUS_BYTES)
#define memalloc_budget_free_percpu(budget, memory, bytes) \
	memalloc_budget_free(budget, memory, ALL_CPUS_BYTES)

void *memalloc_budget_alloc(struct memalloc_budget *budget, size_t bytes);
void memalloc_budget_free(struct memalloc_budget *budget, const void *memory,
			  size_t bytes);

#endif /* BASE_BUDGET_H */
