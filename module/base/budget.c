// SPDX-License-Identifier: GPL-2.0
/* The kernel tracker's budget. */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "base/budget.h"

struct memalloc_budget memalloc_memory;

/**
 * memalloc_memory_default_cap() - 5% of RAM, in whole megabytes
 *
 * Context: Any.
 * Return: Bytes.
 */
size_t memalloc_memory_default_cap(void)
{
	size_t bytes = (totalram_pages() / 20) << PAGE_SHIFT;

	return max_t(size_t, round_down(bytes, SZ_1M), SZ_1M);
}

/**
 * memalloc_memory_alloc_percpu() - get zeroed per-CPU memory within the cap
 * @bytes: how much for each CPU
 *
 * Context: Process. May sleep.
 * Return: The memory, or NULL.
 */
void __percpu *memalloc_memory_alloc_percpu(size_t bytes)
{
	void __percpu *memory;

	if (!memalloc_memory_charge(bytes * num_possible_cpus()))
		return NULL;
	memory = __alloc_percpu_gfp(bytes, SMP_CACHE_BYTES, MEMALLOC_TABLE_GFP);
	if (!memory)
		memalloc_memory_uncharge(bytes * num_possible_cpus());
	return memory;
}

/**
 * memalloc_memory_free_percpu() - give per-CPU memory back
 * @memory: from memalloc_memory_alloc_percpu(), or NULL
 * @bytes: the size that was asked for
 *
 * Context: Any but NMI.
 */
void memalloc_memory_free_percpu(void __percpu *memory, size_t bytes)
{
	if (!memory)
		return;
	free_percpu(memory);
	memalloc_memory_uncharge(bytes * num_possible_cpus());
}
