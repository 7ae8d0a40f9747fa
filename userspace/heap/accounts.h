/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counts of a heap: sites, what they hold, and the peak. Whichever way the calls
 * were seen, they are counted here.
 */
#ifndef HEAP_ACCOUNTS_H
#define HEAP_ACCOUNTS_H

#include <memalloc/heap.h>

#include "heap/calltree.h"
#include "model/kinds.h"

#define ACCOUNTS_TICK_MS 10
#define ACCOUNTS_RECENT_BITS 10

/* A stack, an allocator and a size class. The counts are scaled if it is sampled. */
struct heap_site {
	uint32_t stack;
	/* The stack's next site, or 0. */
	uint32_t next;
	/* For a reading. */
	uint32_t row;
	uint8_t allocator, size_class;
	uint64_t allocs, alloc_bytes;
	/* Blocks whose free was the next thing that their process did to its heap. */
	uint64_t temporaries;
	/* Its heap blocks in the processes that still run. */
	uint64_t running_bytes;
	/* Those at the peak of @peak_number, the last before they changed. */
	uint64_t peak_bytes, peak_number;
};

/* Live blocks of one site, size and time. Most blocks share one with many others. */
struct batch {
	uint64_t size;
	/* With no @count it is free, and this is the next free one. */
	uint32_t site;
	uint32_t count;
	uint32_t born_tick;
	/* How many blocks each stands for. */
	uint32_t weight;
};

/* Sites and batches count from 1. */
struct accounts {
	struct room room;
	uint32_t sample_bytes;
	/* The time since the start, which dates what is added. */
	uint32_t tick;
	/* Nothing new is recorded. */
	bool is_stopped;

	struct heap_site *sites;
	size_t site_count, site_capacity;
	struct batch *batches;
	size_t batch_count, batch_capacity;
	uint32_t free_batch;
	uint32_t recent_batches[1 << ACCOUNTS_RECENT_BITS];

	/* The sum of the sites'; the most that it has been; how often that has risen. */
	uint64_t running_bytes, peak_bytes, peak_number;
	uint32_t peak_tick;
	/* Frees of heap blocks that had no record. */
	uint64_t old_frees;
	uint64_t lost[MEMALLOC_HEAP_LOSSES], lost_bytes[MEMALLOC_HEAP_LOSSES];

	struct calltree tree;
};

/* The @accounts must be all zeroes. */
void accounts_init(struct accounts *accounts);
void accounts_free(struct accounts *accounts);

void accounts_lose(struct accounts *accounts, enum memalloc_heap_loss loss,
		   uint64_t bytes);

/* Count an allocation. Returns its batch, or 0 if it is not recorded. */
uint32_t accounts_allocate(struct accounts *accounts, uint32_t stack,
			   enum allocator allocator, uint64_t size);

/* The same for what is no call: a part of a mapping, or a block that has come back. */
uint32_t accounts_add_like(struct accounts *accounts, const struct batch *model,
			   uint64_t size);

/* One block of the batch is gone. */
void accounts_release(struct accounts *accounts, uint32_t batch,
		      bool is_temporary);

/* Its process has ended: the block stays, but is no part of a later peak. */
void accounts_retire(struct accounts *accounts, uint32_t batch);

/* A site that has not changed since the peak still has what it had then. */
static inline uint64_t accounts_at_peak(const struct accounts *accounts,
					const struct heap_site *site)
{
	return site->peak_number == accounts->peak_number ? site->peak_bytes :
							    site->running_bytes;
}

#endif /* HEAP_ACCOUNTS_H */
