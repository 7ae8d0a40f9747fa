// SPDX-License-Identifier: GPL-2.0
/* Keeps enough object records in stock, and moves them between CPUs. */
#include <linux/sched.h>
#include <linux/smp.h>

#include "base/budget.h"
#include "tables/growth.h"
#include "tables/guard.h"
#include "tables/pool.h"

/* The reserve grows to this share of the records in use. */
#define RESERVE_SHARE 8

static void deposit(struct memalloc_pool_depot *depot,
		    struct memalloc_node *batch)
{
	raw_spin_lock(&depot->lock);
	WRITE_ONCE(batch->key, (unsigned long)depot->batches);
	depot->batches = batch;
	WRITE_ONCE(depot->count, depot->count + MEMALLOC_POOL_BATCH);
	raw_spin_unlock(&depot->lock);
}

/**
 * memalloc_pool_withdraw() - take a batch from a depot
 * @depot: the depot
 * @only_undrained: for compaction, which wants no batch twice
 *
 * Context: Any, under the guard.
 * Return: The batch, or NULL.
 */
struct memalloc_node *memalloc_pool_withdraw(struct memalloc_pool_depot *depot,
					     bool only_undrained)
{
	struct memalloc_node **list = &depot->undrained, *batch;

	if (!READ_ONCE(depot->count))
		return NULL;
	raw_spin_lock(&depot->lock);
	if (depot->batches && !only_undrained)
		list = &depot->batches;
	batch = *list;
	if (batch) {
		*list = (void *)batch->key;
		WRITE_ONCE(depot->count, depot->count - MEMALLOC_POOL_BATCH);
	}
	raw_spin_unlock(&depot->lock);
	return batch;
}

static size_t in_depots(const struct memalloc_pool *pool)
{
	size_t count = 0;
	unsigned int i;

	for (i = 0; i < MEMALLOC_POOL_DEPOTS; i++)
		count += READ_ONCE(pool->depots[i].count);
	return count;
}

static struct memalloc_node *fetch_batch(struct memalloc_pool *pool)
{
	unsigned int home = smp_processor_id() % MEMALLOC_POOL_DEPOTS, i;
	size_t low_water = READ_ONCE(pool->low_water);
	struct memalloc_node *batch = NULL;

	for (i = 0; !batch && i < MEMALLOC_POOL_DEPOTS; i++)
		batch = memalloc_pool_withdraw(&pool->depots[home ^ i], false);
	/* Read the other depots' counts only once the home depot is below its share. */
	if (READ_ONCE(pool->depots[home].count) <=
		    low_water / MEMALLOC_POOL_DEPOTS &&
	    in_depots(pool) < low_water)
		memalloc_growth_request(pool->growth);
	return batch;
}

/**
 * memalloc_pool_load() - fill an empty magazine with a batch
 * @pool: the pool
 * @local: this CPU's
 *
 * Context: Any, under the guard.
 * Return: Its first record, or NULL if no depot has a batch.
 */
struct memalloc_node *memalloc_pool_load(struct memalloc_pool *pool,
					 struct memalloc_pool_magazine *local)
{
	local->first = local->full ?: fetch_batch(pool);
	local->full = NULL;
	local->count = local->first ? MEMALLOC_POOL_BATCH : 0;
	return local->first;
}

/**
 * memalloc_pool_unload() - set aside a magazine's full batch
 * @pool: the pool
 * @local: this CPU's
 *
 * Context: Any, under the guard.
 */
void memalloc_pool_unload(struct memalloc_pool *pool,
			  struct memalloc_pool_magazine *local)
{
	unsigned int home = smp_processor_id() % MEMALLOC_POOL_DEPOTS;

	if (local->full)
		deposit(&pool->depots[home], local->full);
	local->full = local->first;
	local->first = NULL;
	local->count = 0;
}

static void stock_block(struct memalloc_pool *pool,
			struct memalloc_pool_block *block)
{
	size_t turn = memalloc_pool_capacity(pool) / MEMALLOC_POOL_BATCH;
	struct memalloc_object *batch;
	unsigned long flags;
	unsigned int i;

	mutex_lock(&pool->blocks_lock);
	block->next = pool->blocks;
	/* Pairs with the acquire in memalloc_pool_walk(). */
	smp_store_release(&pool->blocks, block);
	mutex_unlock(&pool->blocks_lock);
	atomic_long_add(MEMALLOC_POOL_BLOCK, &pool->capacity);
	WRITE_ONCE(pool->grown, jiffies);

	for (batch = block->objects;
	     batch < block->objects + MEMALLOC_POOL_BLOCK;
	     batch += MEMALLOC_POOL_BATCH) {
		for (i = 0; i + 1 < MEMALLOC_POOL_BATCH; i++)
			WRITE_ONCE(batch[i].node.next, &batch[i + 1].node);
		flags = memalloc_guard_take();
		deposit(&pool->depots[turn++ % MEMALLOC_POOL_DEPOTS],
			&batch->node);
		memalloc_guard_drop(flags);
	}
}

/**
 * memalloc_pool_used() - roughly how many records are in use
 * @pool: the pool
 *
 * Context: Any.
 * Return: The count, including those in the CPUs' magazines.
 */
size_t memalloc_pool_used(const struct memalloc_pool *pool)
{
	size_t spare = in_depots(pool), capacity = memalloc_pool_capacity(pool);

	return capacity - min(spare, capacity);
}

/**
 * memalloc_pool_reserve() - how many records a refill leaves in the depots
 * @pool: the pool
 *
 * Context: Any.
 * Return: The count, which lets every CPU take a batch at once.
 */
size_t memalloc_pool_reserve(const struct memalloc_pool *pool)
{
	const size_t record = sizeof(struct memalloc_object);
	size_t cpus = num_online_cpus() * MEMALLOC_POOL_BATCH * record;
	size_t least = memalloc_growth_reserve(pool->reserve_bytes + cpus, 16);

	return max(least / record, memalloc_pool_used(pool) / RESERVE_SHARE);
}

/**
 * memalloc_pool_refill() - top up the reserve
 * @pool: the pool, which stays in use; one refill at a time
 *
 * Context: Process. May sleep.
 * Return: false if memory was refused.
 */
bool memalloc_pool_refill(struct memalloc_pool *pool)
{
	struct memalloc_pool_block *block;

	while (in_depots(pool) < memalloc_pool_reserve(pool)) {
		block = memalloc_budget_alloc(&memalloc_budget, sizeof(*block));
		if (!block)
			return false;
		stock_block(pool, block);
		memalloc_pool_set_low_water(pool);
		cond_resched();
	}
	return true;
}

/**
 * memalloc_pool_init() - make a pool and fill its reserve
 * @pool: zeroed; to be destroyed even after a failure
 * @reserve_bytes: the least to keep spare, unless the cap is small
 * @growth: asked to call memalloc_pool_refill(), or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_pool_init(struct memalloc_pool *pool, size_t reserve_bytes,
		       struct memalloc_growth *growth)
{
	unsigned int i;

	for (i = 0; i < MEMALLOC_POOL_DEPOTS; i++)
		raw_spin_lock_init(&pool->depots[i].lock);
	mutex_init(&pool->blocks_lock);
	pool->reserve_bytes = reserve_bytes;
	pool->growth = growth;
	pool->cpus = memalloc_budget_alloc_percpu(&memalloc_budget,
						  sizeof(*pool->cpus));
	return pool->cpus && memalloc_pool_refill(pool) ? 0 : -ENOMEM;
}

/**
 * memalloc_pool_destroy() - free every record
 * @pool: one that nobody uses, or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_pool_destroy(struct memalloc_pool *pool)
{
	struct memalloc_pool_block *block;

	while (pool->blocks) {
		block = pool->blocks;
		pool->blocks = block->next;
		memalloc_budget_free(&memalloc_budget, block, sizeof(*block));
		cond_resched();
	}
	memalloc_budget_free_percpu(&memalloc_budget, pool->cpus,
				    sizeof(*pool->cpus));
	pool->cpus = NULL;
}

/**
 * memalloc_pool_walk() - visit every record in use
 * @pool: the pool, which stays in use but is not being compacted
 * @visit: called with a copy of each
 * @data: passed on
 *
 * It takes no lock, so it holds up no allocation. A record that changes during
 * the walk may be seen before or after the change, or not at all.
 *
 * Context: Process. May sleep.
 */
void memalloc_pool_walk(struct memalloc_pool *pool,
			memalloc_pool_visit_t *visit, void *data)
{
	const struct memalloc_pool_block *block;
	const struct memalloc_object *shared;
	struct memalloc_record record;
	unsigned int i;

	/* Pairs with the release in stock_block(). */
	for (block = smp_load_acquire(&pool->blocks); block;
	     block = block->next) {
		for (i = 0; i < MEMALLOC_POOL_BLOCK; i++) {
			shared = &block->objects[i];
			/* Pairs with the release in memalloc_objects_add(). */
			record.what = smp_load_acquire(&shared->record.what);
			record.when = READ_ONCE(shared->record.when);
			if (record.what)
				visit(data,
				      MEMALLOC_HIDE_KEY(
					      READ_ONCE(shared->node.key)),
				      record);
		}
		cond_resched();
	}
}
