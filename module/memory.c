// SPDX-License-Identifier: GPL-2.0
/* Keeps memalloc's own memory under its cap. */
#include <linux/atomic.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "memory.h"

/* A table that cannot grow counts a loss. It never wakes the OOM killer. */
#define TABLE_GFP (GFP_KERNEL | __GFP_ZERO | __GFP_NORETRY | __GFP_NOWARN)

/* Tables leave this share of the cap, so that frames can still be named. */
#define RESERVED_SHARE 16

static atomic_long_t used_bytes;
static size_t cap_bytes;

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
 * memalloc_memory_set_cap() - change the cap
 * @bytes: the new cap; memory already held above it is kept
 *
 * Context: Any.
 */
void memalloc_memory_set_cap(size_t bytes)
{
	WRITE_ONCE(cap_bytes, bytes);
}

size_t memalloc_memory_cap(void)
{
	return READ_ONCE(cap_bytes);
}

size_t memalloc_memory_used(void)
{
	return atomic_long_read(&used_bytes);
}

static bool charge_up_to(size_t bytes, size_t limit)
{
	long used = atomic_long_read(&used_bytes);

	do {
		if (bytes > limit || used + bytes > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(&used_bytes, &used, used + bytes));
	return true;
}

static size_t table_limit(void)
{
	size_t cap = memalloc_memory_cap();

	return cap - cap / RESERVED_SHARE;
}

/**
 * memalloc_memory_has_slack() - whether there is room for what is only a cache
 *
 * Context: Any.
 * Return: true until half of what the tables leave has been taken.
 */
bool memalloc_memory_has_slack(void)
{
	return memalloc_memory_used() <
	       (table_limit() + memalloc_memory_cap()) / 2;
}

/**
 * memalloc_memory_charge() - count memory that the caller allocates itself
 * @bytes: how much
 *
 * Context: Any.
 * Return: false, with nothing charged, if that would pass the cap.
 */
bool memalloc_memory_charge(size_t bytes)
{
	return charge_up_to(bytes, table_limit());
}

void memalloc_memory_uncharge(size_t bytes)
{
	atomic_long_sub(bytes, &used_bytes);
}

static size_t true_cost(size_t bytes)
{
	if (bytes > PAGE_SIZE)
		return PAGE_ALIGN(bytes);
	return roundup_pow_of_two(max_t(size_t, bytes, sizeof(long)));
}

static void *alloc_up_to(size_t bytes, size_t limit)
{
	void *memory;

	if (bytes > limit || !charge_up_to(true_cost(bytes), limit))
		return NULL;
	/* Not kvmalloc(): high-order pages are the host's to use. */
	if (bytes > PAGE_SIZE)
		memory = __vmalloc(bytes, TABLE_GFP);
	else
		memory = kmalloc(bytes, TABLE_GFP);
	if (!memory)
		memalloc_memory_uncharge(true_cost(bytes));
	return memory;
}

/**
 * memalloc_memory_alloc() - get zeroed memory within the cap
 * @bytes: how much
 *
 * Context: Process. May sleep.
 * Return: The memory, or NULL at the cap or when the host has none to spare.
 */
void *memalloc_memory_alloc(size_t bytes)
{
	return alloc_up_to(bytes, table_limit());
}

/**
 * memalloc_memory_alloc_reserved() - the same, up to the very end of the cap
 * @bytes: how much
 *
 * Context: Process. May sleep.
 * Return: The memory, or NULL.
 */
void *memalloc_memory_alloc_reserved(size_t bytes)
{
	return alloc_up_to(bytes, memalloc_memory_cap());
}

/**
 * memalloc_memory_free() - give memory back
 * @memory: from one of the calls above, or NULL
 * @bytes: the size that was asked for
 *
 * Context: Process. May sleep.
 */
void memalloc_memory_free(const void *memory, size_t bytes)
{
	if (!memory)
		return;
	kvfree(memory);
	memalloc_memory_uncharge(true_cost(bytes));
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
	memory = __alloc_percpu_gfp(bytes, SMP_CACHE_BYTES, TABLE_GFP);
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
