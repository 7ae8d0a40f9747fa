// SPDX-License-Identifier: GPL-2.0
/*
 * Gives back the records that a burst has left unused, while hooks go on.
 *
 * All blocks above some address are to be freed. Each of their records is retired
 * where it is found: in a depot, in a CPU's magazine, or in use, where a copy
 * replaces it. The event path knows nothing of this, so a record can move from a
 * place not yet searched to one already searched. That is why there are several
 * passes.
 */
#include <linux/completion.h>
#include <linux/cpu.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "base/budget.h"
#include "tables/compaction.h"
#include "tables/guard.h"

#define PASSES 8

/* Unless the cap is near, unused records are kept this long for the next burst. */
#define LINGER_JIFFIES (60 * HZ)

/* @local carries one CPU's records to the task that compacts, once @has_magazine. */
struct compaction {
	struct memalloc_objects *objects;
	struct memalloc_pool *pool;
	unsigned long limit;
	size_t retired;
	struct memalloc_pool_magazine local;
	struct completion has_magazine;
};

static struct memalloc_pool_block *first_block(const struct memalloc_pool *pool)
{
	/* Pairs with the release in stock_block(). */
	return smp_load_acquire(&pool->blocks);
}

static size_t blocks_below(const struct memalloc_pool *pool,
			   unsigned long limit)
{
	const struct memalloc_pool_block *block;
	size_t count = 0;

	for (block = first_block(pool); block; block = block->next)
		count += (unsigned long)block < limit;
	cond_resched();
	return count;
}

/* Keep 1.5 times the reserve, so that compaction does not trigger a refill at once. */
static size_t blocks_to_keep(const struct memalloc_pool *pool)
{
	return DIV_ROUND_UP(memalloc_pool_used(pool) +
				    memalloc_pool_reserve(pool) / 2 * 3,
			    MEMALLOC_POOL_BLOCK);
}

/* Finds the address of the lowest block to free, by a binary search. */
static unsigned long find_limit(const struct memalloc_pool *pool)
{
	size_t keep = blocks_to_keep(pool);
	unsigned long limit = 0, bit;

	for (bit = BIT(BITS_PER_LONG - 1); bit; bit >>= 1) {
		if (blocks_below(pool, limit | bit) <= keep)
			limit |= bit;
	}
	return limit;
}

static bool is_being_freed(const struct compaction *job, const void *memory)
{
	return (unsigned long)memory >= job->limit;
}

/* A retired record links to itself, which none in a chain or a batch does. */
static bool is_retired(const struct memalloc_object *object)
{
	return READ_ONCE(object->node.next) == &object->node;
}

static void retire(struct compaction *job, struct memalloc_object *object)
{
	object->record.what = 0;
	object->node.next = &object->node;
	atomic_long_dec(&job->pool->capacity);
	job->retired++;
}

/*
 * Under the guard. Retires the records of blocks being freed, and returns the rest
 * to the pool.
 */
static void drain(struct compaction *job, struct memalloc_node *node,
		  unsigned int count)
{
	struct memalloc_object *object;

	while (count--) {
		object = memalloc_object_of(node);
		node = node->next;
		if (is_being_freed(job, object))
			retire(job, object);
		else
			memalloc_pool_put(job->pool, object);
	}
}

static void mark_undrained(struct memalloc_pool_depot *depot)
{
	unsigned long flags = memalloc_guard_lock(&depot->lock);

	swap(depot->batches, depot->undrained);
	memalloc_guard_unlock(&depot->lock, flags);
}

/* One batch at a time, so that hooks always find the others. */
static void drain_depot(struct compaction *job,
			struct memalloc_pool_depot *depot)
{
	struct memalloc_node *batch;
	unsigned long flags;

	mark_undrained(depot);
	do {
		flags = memalloc_guard_take();
		batch = memalloc_pool_withdraw(depot, true);
		drain(job, batch, batch ? MEMALLOC_POOL_BATCH : 0);
		memalloc_guard_drop(flags);
		cond_resched();
	} while (batch);
}

static void take_magazine(struct compaction *job, int cpu)
{
	struct memalloc_pool_magazine *local =
		per_cpu_ptr(job->pool->cpus, cpu);
	unsigned long flags = memalloc_guard_take();

	job->local = *local;
	*local = (struct memalloc_pool_magazine){};
	memalloc_guard_drop(flags);
}

/* Context: IPI. */
static void take_own_magazine(void *data)
{
	struct compaction *job = data;

	take_magazine(job, smp_processor_id());
	complete(&job->has_magazine);
}

/*
 * Sleep while waiting for the IPI. Spinning for a CPU that is stuck would tie up
 * this CPU too, and the OOM killer may need it.
 */
static void fetch_magazine(struct compaction *job, int cpu)
{
	call_single_data_t call = { .func = take_own_magazine, .info = job };

	if (smp_call_function_single_async(cpu, &call))
		take_magazine(job, cpu); /* It is offline. */
	else
		wait_for_completion(&job->has_magazine);
}

static void drain_magazines(struct compaction *job)
{
	const struct memalloc_pool_magazine *local = &job->local;
	unsigned long flags;
	int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		fetch_magazine(job, cpu);
		flags = memalloc_guard_take();
		drain(job, local->first, local->count);
		drain(job, local->full, local->full ? MEMALLOC_POOL_BATCH : 0);
		memalloc_guard_drop(flags);
		cond_resched();
	}
	cpus_read_unlock();
}

/* If the record has been freed meanwhile, it is not in the chain, and is left alone. */
static void replace(struct compaction *job, struct memalloc_object *object)
{
	unsigned long flags = memalloc_guard_take();
	struct memalloc_object *copy = NULL;
	struct memalloc_chain chain;
	struct memalloc_node **link;

	chain = memalloc_hash_lock(&job->objects->hash,
				   READ_ONCE(object->node.key));
	link = memalloc_hash_link_to(&chain, &object->node);
	if (link)
		copy = memalloc_pool_get(job->pool);
	if (copy) {
		*copy = *object;
		*link = &copy->node;
		retire(job, object);
	}
	memalloc_hash_unlock(&chain);
	memalloc_guard_drop(flags);
}

/* Returns how many records the blocks being freed have, retired or not. */
static size_t replace_used(struct compaction *job)
{
	struct memalloc_pool_block *block;
	size_t count = 0;
	unsigned int i;

	for (block = first_block(job->pool); block; block = block->next) {
		if (!is_being_freed(job, block))
			continue;
		for (i = 0; i < MEMALLOC_POOL_BLOCK; i++) {
			if (READ_ONCE(block->objects[i].record.what))
				replace(job, &block->objects[i]);
		}
		count += MEMALLOC_POOL_BLOCK;
		cond_resched();
	}
	return count;
}

/*
 * Returns true if all of a block's records are retired, so that it can be freed.
 * Otherwise the retired ones go back to the pool.
 */
static bool settle(struct memalloc_pool *pool,
		   struct memalloc_pool_block *block)
{
	unsigned int retired = 0, i;
	unsigned long flags;

	for (i = 0; i < MEMALLOC_POOL_BLOCK; i++)
		retired += is_retired(&block->objects[i]);
	if (retired == MEMALLOC_POOL_BLOCK)
		return true;
	for (i = 0; i < MEMALLOC_POOL_BLOCK; i++) {
		if (!is_retired(&block->objects[i]))
			continue;
		flags = memalloc_guard_take();
		memalloc_pool_put(pool, &block->objects[i]);
		memalloc_guard_drop(flags);
	}
	atomic_long_add(retired, &pool->capacity);
	return false;
}

/* A refill may have put new blocks in front of what @link points to. */
static struct memalloc_pool_block **
unlink_block(struct memalloc_pool *pool, struct memalloc_pool_block **link,
	     const struct memalloc_pool_block *block)
{
	mutex_lock(&pool->blocks_lock);
	while (*link != block)
		link = &(*link)->next;
	*link = block->next;
	mutex_unlock(&pool->blocks_lock);
	return link;
}

static void free_blocks(struct compaction *job)
{
	struct memalloc_pool_block **link = &job->pool->blocks, *block, *next;

	for (block = first_block(job->pool); block; block = next) {
		next = block->next;
		if (is_being_freed(job, block) && settle(job->pool, block)) {
			link = unlink_block(job->pool, link, block);
			memalloc_budget_free(&memalloc_budget, block,
					     sizeof(*block));
		} else {
			link = &block->next;
		}
		cond_resched();
	}
}

/**
 * memalloc_compaction_is_due() - whether a table holds much that it does not need
 * @objects: the table
 *
 * Context: Process.
 * Return: true if so.
 */
bool memalloc_compaction_is_due(const struct memalloc_objects *objects)
{
	const struct memalloc_pool *pool = &objects->pool;
	size_t needed = blocks_to_keep(pool) * MEMALLOC_POOL_BLOCK;

	return memalloc_pool_capacity(pool) >
		       needed + memalloc_pool_reserve(pool) / 2 &&
	       (memalloc_budget_is_tight(&memalloc_budget) ||
		time_after(jiffies, READ_ONCE(pool->grown) + LINGER_JIFFIES));
}

/**
 * memalloc_compact() - free the blocks that a table does not need
 * @objects: the table; hooks and its refill may use it, but nobody walks it
 *
 * Context: Process. Sleeps. The caller serializes.
 */
void memalloc_compact(struct memalloc_objects *objects)
{
	struct memalloc_pool *pool = &objects->pool;
	struct compaction job = { objects, pool, find_limit(pool) };
	unsigned int pass, i;
	size_t to_go;

	init_completion(&job.has_magazine);
	for (pass = 0; pass < PASSES; pass++) {
		for (i = 0; i < MEMALLOC_POOL_DEPOTS; i++)
			drain_depot(&job, &pool->depots[i]);
		drain_magazines(&job);
		to_go = replace_used(&job);
		if (job.retired == to_go)
			break;
	}
	free_blocks(&job);
	/*
	 * If more records are freed soon, compact again without waiting for
	 * LINGER_JIFFIES.
	 */
	WRITE_ONCE(pool->grown, jiffies - LINGER_JIFFIES);
	memalloc_pool_set_low_water(pool);
}
