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
 * @node: keyed by the site or the address
 * @variant: tells tallies of one key apart
 * @older: the tally that its CPU made before it
 * @latest: the call site of its latest allocation; for an address, that one's site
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
 * struct memalloc_tally_cpu - one CPU's part, so that it rarely takes a lock
 * @unused: tallies that it has taken from the arena ahead of need
 * @left: how many
 * @newest: the head of the list of those that it made
 * @dropped: allocations that found no room for their tally
 */
struct memalloc_tally_cpu {
	struct memalloc_tally *unused;
	unsigned int left;
	struct memalloc_tally *newest;
	u64 dropped;
};

/**
 * struct memalloc_tallies - a table that only grows
 * @hash: finds a tally
 * @cpus: each CPU's own
 * @ready: it has been initialised
 * @arena: holds the tallies
 */
struct memalloc_tallies {
	struct memalloc_hash hash;
	struct memalloc_tally_cpu __percpu *cpus;
	bool ready;
	struct memalloc_arena arena;
};

/* A place in a walk of all tallies. Zero it to begin. */
struct memalloc_tally_cursor {
	unsigned int cpus_done;
	const struct memalloc_tally *tally;
};

int memalloc_tallies_init(struct memalloc_tallies *tallies,
			  size_t reserve_bytes, struct memalloc_growth *growth);
void memalloc_tallies_destroy(struct memalloc_tallies *tallies);
bool memalloc_tallies_refill(struct memalloc_tallies *tallies);
void memalloc_tallies_rehash(struct memalloc_tallies *tallies);

void memalloc_tallies_add(struct memalloc_tallies *tallies,
			  const struct memalloc_tally *change, bool may_start);
struct memalloc_tally memalloc_tallies_find(struct memalloc_tallies *tallies,
					    unsigned long key);
bool memalloc_tallies_next(const struct memalloc_tallies *tallies,
			   struct memalloc_tally_cursor *cursor);
u64 memalloc_tallies_dropped(const struct memalloc_tallies *tallies);
void memalloc_sums_add(struct memalloc_sums *to,
		       const struct memalloc_sums *sums);

#endif /* MEMALLOC_TABLES_TALLIES_H */
