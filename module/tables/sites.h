/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A site is everything that a group of allocations has in common: stack,
 * allocator, size class, sampling weight and owners. Counters belong to sites,
 * so every report is a sum over sites and none needs to walk the objects.
 */
#ifndef MEMALLOC_TABLES_SITES_H
#define MEMALLOC_TABLES_SITES_H

#include <linux/sched.h>

#include "tables/hash.h"
#include "tables/record.h"
#include "tables/stacks.h"

#define MEMALLOC_SITE_BLOCK_SHIFT 9
#define MEMALLOC_SITE_BLOCK BIT(MEMALLOC_SITE_BLOCK_SHIFT)

#define MEMALLOC_SITE_INTERRUPT BIT(0) /* No task owns it. */
#define MEMALLOC_SITE_MOVABLE BIT(1) /* Pages asked for with __GFP_MOVABLE. */
#define MEMALLOC_SITE_CROWDED BIT(2) /* Its task owners did not fit. */
#define MEMALLOC_SITE_FREES BIT(3) /* Counts the frees of @freed_stack. */
#define MEMALLOC_SITE_COUNTED BIT(4) /* Made while statistics were on. */

/**
 * struct memalloc_site_key - a site's identity, compared as plain words
 * @stack: where the allocations were made
 * @cache: names one slab cache for as long as it lives, or is zero
 * @freed_stack: with MEMALLOC_SITE_FREES, whose objects @stack freed
 * @request: for pages with MEMALLOC_SITE_COUNTED, their order, type and flags
 * @cgroup_id: the task's cgroup, or zero
 * @comm: the task's name, or empty; not always terminated
 * @comm_words: @comm, for copying and comparing
 * @allocator: an enum memalloc_allocator
 * @size_class: the binary logarithm of the size
 * @flags: MEMALLOC_SITE_*
 * @weight: how many allocations each recorded one stands for
 * @shape: the last four, for comparing
 */
struct memalloc_site_key {
	struct memalloc_stack *stack;
	union {
		unsigned long cache;
		struct memalloc_stack *freed_stack;
		u64 request;
	};
	u64 cgroup_id;
	union {
		char comm[16];
		u64 comm_words[2];
	};
	union {
		struct {
			u8 allocator;
			u8 size_class;
			u16 flags;
			u32 weight;
		};
		u64 shape;
	};
};

/* What follows from a key, worked out once. The names are labels or NULL. */
struct memalloc_site_facts {
	const char *cache;
	const char *cgroup;
	bool reclaimable;
};

/* What is held now, and what was ever allocated, before scaling by weight. */
struct memalloc_totals {
	s64 bytes;
	s64 objects;
	u64 alloc_bytes;
	u64 allocs;
};

/* The first cache line never changes. @totals_lock guards @totals. */
struct memalloc_site {
	struct memalloc_node node;
	struct memalloc_site_key key;
	u32 id;
	atomic_t totals_lock;
	struct memalloc_totals totals;
	struct memalloc_site_facts facts;
};

/**
 * struct memalloc_sites - every site seen
 * @hash: finds a site by its key
 * @blocks: find a site by its id
 * @lock: guards @count while a site is added
 * @count: ids below this are in use
 * @capacity: ids below this have memory
 * @reserve: how many unused sites a refill leaves
 * @growth: told when a quarter of those are gone
 */
struct memalloc_sites {
	struct memalloc_hash hash;
	struct memalloc_site **blocks;
	raw_spinlock_t lock;
	u32 count;
	u32 capacity;
	u32 reserve;
	struct memalloc_growth *growth;
};

int memalloc_sites_init(struct memalloc_sites *sites,
			struct memalloc_growth *growth);
void memalloc_sites_destroy(struct memalloc_sites *sites);
bool memalloc_sites_refill(struct memalloc_sites *sites);
struct memalloc_site *
memalloc_sites_intern(struct memalloc_sites *sites,
		      const struct memalloc_site_key *key,
		      const struct memalloc_site_facts *facts);

/* Sites with lower ids are complete, and stay as long as the table. */
static inline u32 memalloc_sites_count(const struct memalloc_sites *sites)
{
	/* Pairs with the release in enrol(). */
	return smp_load_acquire(&sites->count);
}

static inline struct memalloc_site *
memalloc_sites_get(const struct memalloc_sites *sites, u32 id)
{
	return &sites->blocks[id >> MEMALLOC_SITE_BLOCK_SHIFT]
			     [id & (MEMALLOC_SITE_BLOCK - 1)];
}

static __always_inline unsigned long
memalloc_sites_hash(const struct memalloc_site_key *key)
{
	unsigned long task = key->comm_words[0] + key->cgroup_id +
			     rol64(key->comm_words[1], 23);

	return memalloc_hash_mix(task, (unsigned long)key->stack) +
	       rol64(key->cache + key->shape, 19);
}

static __always_inline struct memalloc_site *
memalloc_sites_search(struct memalloc_node *first,
		      const struct memalloc_site_key *key)
{
	struct memalloc_site *site;
	struct memalloc_node *node;

	memalloc_hash_for_each(node, first) {
		site = container_of(node, struct memalloc_site, node);
		if (site->key.stack == key->stack &&
		    site->key.shape == key->shape &&
		    site->key.cache == key->cache &&
		    site->key.cgroup_id == key->cgroup_id &&
		    site->key.comm_words[0] == key->comm_words[0] &&
		    site->key.comm_words[1] == key->comm_words[1])
			return site;
	}
	return NULL;
}

/* Under the guard, without a lock. On a miss, call memalloc_sites_intern(). */
static __always_inline struct memalloc_site *
memalloc_sites_find(struct memalloc_sites *sites,
		    const struct memalloc_site_key *key)
{
	return memalloc_sites_search(
		memalloc_hash_first(&sites->hash, memalloc_sites_hash(key)),
		key);
}

#endif /* MEMALLOC_TABLES_SITES_H */
