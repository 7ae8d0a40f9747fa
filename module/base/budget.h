/* SPDX-License-Identifier: GPL-2.0 */
/* The calls of budget.h, on the kernel tracker's budget. */
#ifndef MEMALLOC_BASE_BUDGET_H
#define MEMALLOC_BASE_BUDGET_H

#include <linux/percpu.h>

#include "base/quota.h"

extern struct memalloc_budget memalloc_memory;

#define memalloc_memory_set_cap(bytes) \
	memalloc_budget_set_cap(&memalloc_memory, bytes)
#define memalloc_memory_cap() memalloc_budget_cap(&memalloc_memory)
#define memalloc_memory_used() memalloc_budget_used(&memalloc_memory)
#define memalloc_memory_has_slack() memalloc_budget_has_slack(&memalloc_memory)
#define memalloc_memory_charge(bytes) \
	memalloc_budget_charge(&memalloc_memory, bytes)
#define memalloc_memory_uncharge(bytes) \
	memalloc_budget_uncharge(&memalloc_memory, bytes)
#define memalloc_memory_alloc(bytes) \
	memalloc_budget_alloc(&memalloc_memory, bytes)
#define memalloc_memory_alloc_reserved(bytes) \
	memalloc_budget_alloc_reserved(&memalloc_memory, bytes)
#define memalloc_memory_free(memory, bytes) \
	memalloc_budget_free(&memalloc_memory, memory, bytes)

size_t memalloc_memory_default_cap(void);
void __percpu *memalloc_memory_alloc_percpu(size_t bytes);
void memalloc_memory_free_percpu(void __percpu *memory, size_t bytes);

#endif /* MEMALLOC_BASE_BUDGET_H */
