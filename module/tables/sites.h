/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A site is everything that a group of allocations has in common: stack,
 * allocator, size class, sampling weight and owners. Counters belong to sites,
 * so every report is a sum over sites and none needs to walk the objects.
 *
 * Records name a site by its slot, which is used again once the site has been
 * swept away. Reports name it by its id, which never is.
 */
#ifndef MEMALLOC_TABLES_SITES_H
#define MEMALLOC_TABLES_SITES_H

#include <linux/bitmap.h>
#include <linux/sched.h>

#include "tables/hash.h"
#include "tables/record.h"
#include "tables/stacks.h"

#define MEMALLOC_SITE_BLOCK_SHIFT 9
#define MEMALLOC_SITE_BLOCKS (MEMALLOC_SITES_MAX >> MEMALLOC_SITE_BLOCK_SHIFT)
/* A block has one slot less than a power of two, to leave room for its own fields. */
#define MEMALLOC_SITE_BLOCK (BIT(MEMALLOC_SITE_BLOCK_SHIFT) - 1)

/* The id of an empty slot. */
#define MEMALLOC_NO_SITE U64_MAX

#define MEMALLOC_SITE_INTERRUPT BIT(0) /* No task owns it. */
#define MEMALLOC_SITE_MOVABLE BIT(1) /* Pages asked for with __GFP_MOVABLE. */
#define MEMALLOC_SITE_OWNERS_LOST BIT(2) /* Its task owners did not fit. */
#define MEMALLOC_SITE_FREES BIT(3) /* Counts the frees of @freed_stack. */
#define MEMALLOC_SITE_COUNTED BIT(4) /* Made while statistics were on. */
#define MEMALLOC_SITE_OLD_FREES BIT(5) /* Counts frees that found no record. */
/* Sites that count frees and hold no memory. Their stack is the freeing one. */
#define MEMALLOC_SITE_COUNTS_FREES \
	(MEMALLOC_SITE_FREES | MEMALLOC_SITE_OLD_FREES)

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
	u8 allocator;
	u8 size_class;
	u16 flags;
	u32 weight;
};

/*
 * The last four fields of a key as one word, which the compiler reads with a
 * single load.
 */
static __always_inline u64
memalloc_site_key_tail(const struct memalloc_site_key *key)
{
	return key->allocator | (u64)key->size_class << 8 |
	       (u64)key->flags << 16 | (u64)key->weight << 32;
}

/* Derived from a key when its site is made. The names are labels or NULL. */
struct memalloc_site_facts {
	const char *cache;
	const char *cgroup;
	bool reclaimable;
} __packed;

/* What is held now, and what was ever allocated, before scaling by weight. */
struct memalloc_totals {
	s64 bytes;
	s64 objects;
	u64 alloc_bytes;
	u64 allocs;
};

enum memalloc_site_state {
	MEMALLOC_SITE_HASHED,
	MEMALLOC_SITE_UNHASHED, /* A sweep has taken it out of the hash. */
	MEMALLOC_SITE_RETIRED_TOTALS, /* Keeps swept sites' lifetime totals. */
};

/**
 * struct memalloc_site - one site; the first cache line is only read by hooks
 * @node: in the hash; or else links empty slots, or a stack's retired totals
 * @key: its identity
 * @id: rises with each new site
 * @totals: without the changes that are still in the CPUs' caches
 * @facts: what follows from @key
 * @totals_lock: guards @totals and @touched
 * @touched: @totals have changed since the last sweep
 * @state: an enum memalloc_site_state; only sweeps use it
 * @slot: its place in the table
 */
struct memalloc_site {
	struct memalloc_node node;
	struct memalloc_site_key key;
	u64 id;
	struct memalloc_totals totals;
	struct memalloc_site_facts facts;
	u8 totals_lock;
	bool touched;
	u8 state;
	u32 slot;
};

struct memalloc_site_block {
	struct memalloc_site sites[MEMALLOC_SITE_BLOCK];
	struct memalloc_node *empty;
	struct memalloc_site_block *next_removed;
	u32 used;
};

/**
 * struct memalloc_sites - the sites
 * @hash: finds a site by its key
 * @blocks: find a site by its slot. A block is freed a grace period after its
 *	removal.
 * @reserve: how many empty slots a refill leaves
 * @growth: told when a quarter of those are gone
 * @lock: guards changes to @blocks, to which slots are empty, and to the rest
 * @count: slots in use
 * @capacity: slots that have memory
 * @next_id: of the next site
 * @have_room: the blocks that have an empty slot
 */
struct memalloc_sites {
	struct memalloc_hash hash;
	struct memalloc_site_block **blocks;
	u32 reserve;
	struct memalloc_growth *growth;
	raw_spinlock_t lock ____cacheline_aligned;
	u32 count;
	u32 capacity;
	u64 next_id;
	DECLARE_BITMAP(have_room, MEMALLOC_SITE_BLOCKS);
};

int memalloc_sites_init(struct memalloc_sites *sites,
			struct memalloc_growth *growth);
void memalloc_sites_destroy(struct memalloc_sites *sites);
bool memalloc_sites_refill(struct memalloc_sites *sites);
void memalloc_sites_trim(struct memalloc_sites *sites);
bool memalloc_sites_have_room(struct memalloc_sites *sites,
			      const struct memalloc_site_key *key);
struct memalloc_site *
memalloc_sites_intern(struct memalloc_sites *sites,
		      const struct memalloc_site_key *key,
		      const struct memalloc_site_facts *facts);
void memalloc_sites_wait_for_unhashed(struct memalloc_sites *sites);
void memalloc_sites_renumber(struct memalloc_sites *sites,
			     struct memalloc_site *site);
void memalloc_sites_free(struct memalloc_sites *sites,
			 struct memalloc_site *site);

static inline u32 memalloc_sites_count(const struct memalloc_sites *sites)
{
	return READ_ONCE(sites->count);
}

/* For a slot that is known to be in use, such as a record's. */
static inline struct memalloc_site *
memalloc_sites_get(const struct memalloc_sites *sites, u32 slot)
{
	return &sites->blocks[slot >> MEMALLOC_SITE_BLOCK_SHIFT]
			->sites[slot & MEMALLOC_SITE_BLOCK];
}

/*
 * The site in any slot, if its id is below @end_id; or NULL. Only a view, or RCU,
 * keeps the site from being swept.
 */
static inline struct memalloc_site *
memalloc_sites_find_slot(const struct memalloc_sites *sites, u32 slot,
			 u64 end_id)
{
	u32 i = slot & MEMALLOC_SITE_BLOCK;
	struct memalloc_site_block *block;
	struct memalloc_site *site = NULL;

	rcu_read_lock();
	block = READ_ONCE(sites->blocks[slot >> MEMALLOC_SITE_BLOCK_SHIFT]);
	if (block && i < MEMALLOC_SITE_BLOCK) {
		/* Pairs with the release in give_id(). */
		if (smp_load_acquire(&block->sites[i].id) < end_id)
			site = &block->sites[i];
	}
	rcu_read_unlock();
	return site;
}

/* The same, for the first such site from *@slot on. It leaves *@slot after it. */
static inline struct memalloc_site *
memalloc_sites_next(const struct memalloc_sites *sites, u32 *slot, u64 end_id)
{
	struct memalloc_site *site = NULL;

	for (; !site && *slot < MEMALLOC_SITES_MAX; ++*slot) {
		if (READ_ONCE(
			    sites->blocks[*slot >> MEMALLOC_SITE_BLOCK_SHIFT]))
			site = memalloc_sites_find_slot(sites, *slot, end_id);
		else
			*slot |= MEMALLOC_SITE_BLOCK;
	}
	return site;
}

#define memalloc_for_each_site(site, sites, slot, end_id) \
	for ((slot) = 0;                                  \
	     ((site) = memalloc_sites_next(sites, &(slot), end_id));)

static __always_inline unsigned long
memalloc_sites_hash(const struct memalloc_site_key *key)
{
	unsigned long task = key->comm_words[0] + key->cgroup_id +
			     rol64(key->comm_words[1], 23);

	return memalloc_hash_mix(task, (unsigned long)key->stack) +
	       rol64(key->cache + memalloc_site_key_tail(key), 19);
}

/* Compares all of the key but its stack. */
static __always_inline bool
memalloc_site_has_key(const struct memalloc_site *site,
		      const struct memalloc_site_key *key)
{
	return memalloc_site_key_tail(&site->key) ==
		       memalloc_site_key_tail(key) &&
	       site->key.cache == key->cache &&
	       site->key.cgroup_id == key->cgroup_id &&
	       site->key.comm_words[0] == key->comm_words[0] &&
	       site->key.comm_words[1] == key->comm_words[1];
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
		    memalloc_site_has_key(site, key))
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

/*
 * As memalloc_sites_find(), but it first tries the site cached in the stack. That
 * is updated at most once a tick, or tasks that share a stack would contend for
 * its cache line. It returns NULL for the unknown stack and memalloc's own, which
 * must take the slow path.
 */
static __always_inline struct memalloc_site *
memalloc_sites_lookup(struct memalloc_sites *sites,
		      const struct memalloc_site_key *key)
{
	struct memalloc_stack *stack = key->stack;
	struct memalloc_site *last = READ_ONCE(stack->site), *site;

	if (likely(last && memalloc_site_has_key(last, key)))
		return last;
	site = likely(stack->depth) ? memalloc_sites_find(sites, key) : NULL;
	if (site && (!last || READ_ONCE(stack->site_set) != (u16)jiffies)) {
		WRITE_ONCE(stack->site_set, jiffies);
		/* Whoever reads this pointer above must also see the site's key. */
		smp_store_release(&stack->site, site);
	}
	return site;
}

#endif /* MEMALLOC_TABLES_SITES_H */
