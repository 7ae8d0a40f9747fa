/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stock of unused object records.
 *
 * Each CPU holds up to two batches in its magazine, so balanced allocations and
 * frees touch nothing shared. Whole batches come from, and go to, one of several
 * depots.
 */
#ifndef MEMALLOC_TABLES_POOL_H
#define MEMALLOC_TABLES_POOL_H

#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>

#include "tables/hash.h"
#include "tables/record.h"

#define MEMALLOC_POOL_BATCH 64
#define MEMALLOC_POOL_DEPOTS 16 /* A power of two. */

/* One batch short of 128 KiB, which leaves room for the link. */
#define MEMALLOC_POOL_BLOCK (63 * MEMALLOC_POOL_BATCH)

struct memalloc_growth;

/*
 * Keys are stored negated, and negating again restores them. Otherwise a scan for
 * leaks would find a pointer to every tracked object in this table.
 */
#define MEMALLOC_HIDE_KEY(key) (-(unsigned long)(key))

/* While unused, @node.next links a batch and @node.key links the batches. */
struct memalloc_object {
	struct memalloc_node node;
	struct memalloc_record record;
};

struct memalloc_pool_block {
	struct memalloc_object objects[MEMALLOC_POOL_BLOCK];
	struct memalloc_pool_block *next;
};

/* One CPU's records: a batch in use, of @count, and maybe a full one. */
struct memalloc_pool_magazine {
	struct memalloc_node *first;
	unsigned int count;
	struct memalloc_node *full;
};

/* @undrained are batches that compaction has yet to look through. */
struct memalloc_pool_depot {
	raw_spinlock_t lock; /* Guards both lists, and changes to @count. */
	struct memalloc_node *batches;
	struct memalloc_node *undrained;
	size_t count;
} ____cacheline_aligned;

/**
 * struct memalloc_pool - all object records, used or not
 * @cpus: each CPU's own
 * @blocks: where the records live. The refill adds; compaction removes.
 * @blocks_lock: guards changes to @blocks
 * @capacity: records in all the blocks, but for those that compaction has retired
 * @reserve_bytes: the least to keep in the depots, unless the cap is small
 * @grown: when a block was last added, in jiffies; compaction sets it back
 * @low_water: with fewer records than this in the depots, a refill is due
 * @growth: the worker that is asked for the refill
 * @depots: full batches
 */
struct memalloc_pool {
	struct memalloc_pool_magazine __percpu *cpus;
	struct memalloc_pool_block *blocks;
	struct mutex blocks_lock; /* Never held across an allocation. */
	atomic_long_t capacity;
	size_t reserve_bytes;
	unsigned long grown;
	size_t low_water;
	struct memalloc_growth *growth;
	struct memalloc_pool_depot depots[MEMALLOC_POOL_DEPOTS];
};

typedef void memalloc_pool_visit_t(void *data, unsigned long key,
				   struct memalloc_record record);

int memalloc_pool_init(struct memalloc_pool *pool, size_t reserve_bytes,
		       struct memalloc_growth *growth);
void memalloc_pool_destroy(struct memalloc_pool *pool);
bool memalloc_pool_refill(struct memalloc_pool *pool);
size_t memalloc_pool_used(const struct memalloc_pool *pool);
size_t memalloc_pool_reserve(const struct memalloc_pool *pool);
struct memalloc_node *memalloc_pool_withdraw(struct memalloc_pool_depot *depot,
					     bool only_undrained);
void memalloc_pool_walk(struct memalloc_pool *pool,
			memalloc_pool_visit_t *visit, void *data);
struct memalloc_node *memalloc_pool_load(struct memalloc_pool *pool,
					 struct memalloc_pool_magazine *local);
void memalloc_pool_unload(struct memalloc_pool *pool,
			  struct memalloc_pool_magazine *local);

static inline size_t memalloc_pool_capacity(const struct memalloc_pool *pool)
{
	return atomic_long_read(&pool->capacity);
}

/* After the pool has grown or shrunk. */
static inline void memalloc_pool_set_low_water(struct memalloc_pool *pool)
{
	WRITE_ONCE(pool->low_water, memalloc_pool_reserve(pool) / 8 * 7);
}

/* Under the guard. Returns NULL if the reserve has run out. */
static inline struct memalloc_object *
memalloc_pool_get(struct memalloc_pool *pool)
{
	struct memalloc_pool_magazine *local = this_cpu_ptr(pool->cpus);
	struct memalloc_node *node = local->first;

	if (unlikely(!node))
		node = memalloc_pool_load(pool, local);
	if (unlikely(!node))
		return NULL;
	local->first = node->next;
	local->count--;
	return container_of(node, struct memalloc_object, node);
}

/* Under the guard. */
static inline void memalloc_pool_put(struct memalloc_pool *pool,
				     struct memalloc_object *object)
{
	struct memalloc_pool_magazine *local = this_cpu_ptr(pool->cpus);

	if (unlikely(local->count == MEMALLOC_POOL_BATCH))
		memalloc_pool_unload(pool, local);
	WRITE_ONCE(object->record.what, 0);
	WRITE_ONCE(object->node.next, local->first);
	local->first = &object->node;
	local->count++;
}

#endif /* MEMALLOC_TABLES_POOL_H */
