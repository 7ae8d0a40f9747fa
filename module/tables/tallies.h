/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_TALLIES_H
#define MEMALLOC_TABLES_TALLIES_H

#include "tables/arena.h"
#include "tables/hash.h"

/* Sums over allocations. Pages use the first two only. */
struct memalloc_sums {
	u64 hits;
	u64 bytes;
	u64 asked_bytes;
	u64 freed_bytes;
	u64 cross_cpu_frees;
	u64 cross_node_hits;
};

/**
 * struct memalloc_tally - the sums of one site or one address
 * @node: keyed by that
 * @variant: tells tallies of one key apart
 * @older: the tally made before it
 * @latest: of its latest allocation: the call site, or for an address the site
 * @sums: changed under the bucket's lock, and read without it
 */
struct memalloc_tally {
	struct memalloc_node node;
	unsigned long variant;
	struct memalloc_tally *older;
	unsigned long latest;
	struct memalloc_sums sums;
};

/**
 * struct memalloc_tallies - a table that only grows
 * @hash: finds a tally
 * @arena: holds them
 * @newest: the head of the list of all
 * @count: how many there are
 * @dropped: allocations that found no room for their tally
 * @ready: it has been initialised
 */
struct memalloc_tallies {
	struct memalloc_hash hash;
	struct memalloc_arena arena;
	struct memalloc_tally *newest;
	atomic_long_t count;
	atomic_long_t dropped;
	bool ready;
};

int memalloc_tallies_init(struct memalloc_tallies *tallies,
			  size_t reserve_bytes, struct memalloc_growth *growth);
void memalloc_tallies_destroy(struct memalloc_tallies *tallies);
bool memalloc_tallies_refill(struct memalloc_tallies *tallies);
void memalloc_tallies_rehash(struct memalloc_tallies *tallies);

void memalloc_tallies_add(struct memalloc_tallies *tallies, unsigned long key,
			  unsigned long variant, unsigned long latest,
			  const struct memalloc_sums *sums);
struct memalloc_tally memalloc_tallies_find(struct memalloc_tallies *tallies,
					    unsigned long key);
void memalloc_sums_add(struct memalloc_sums *to,
		       const struct memalloc_sums *sums);

/* The newest tally. The list behind it never changes. */
static inline const struct memalloc_tally *
memalloc_tallies_newest(const struct memalloc_tallies *tallies)
{
	/* Pairs with the cmpxchg() in make(). */
	return smp_load_acquire(&tallies->newest);
}

#endif /* MEMALLOC_TABLES_TALLIES_H */
