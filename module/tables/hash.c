// SPDX-License-Identifier: GPL-2.0
/* Makes, resizes and frees the bucket arrays of a hash table. */
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "base/budget.h"
#include "tables/guard.h"
#include "tables/hash.h"

/* Buckets moved with interrupts off. The array's length is a multiple of it. */
#define MOVE_BATCH 64

static size_t bucket_count(const struct memalloc_buckets *buckets)
{
	return 1UL << (BITS_PER_LONG - buckets->shift);
}

static struct memalloc_buckets *alloc_buckets(size_t entries, bool shrinks)
{
	size_t count = roundup_pow_of_two(max_t(size_t, entries, MOVE_BATCH));
	struct memalloc_buckets *buckets;
	size_t bytes = struct_size(buckets, heads, count);

	/* A table over its limit must still be able to get smaller. */
	buckets = shrinks ? memalloc_budget_alloc_reserved(&memalloc_budget,
							   bytes) :
			    memalloc_budget_alloc(&memalloc_budget, bytes);
	if (buckets) {
		buckets->multiplier = GOLDEN_RATIO_64;
		buckets->shift = BITS_PER_LONG - ilog2(count);
	}
	return buckets;
}

static void free_buckets(struct memalloc_buckets *buckets)
{
	if (buckets)
		memalloc_budget_free(&memalloc_budget, buckets,
				     struct_size(buckets, heads,
						 bucket_count(buckets)));
}

static struct memalloc_buckets *locked_buckets(struct memalloc_hash *hash)
{
	return rcu_dereference_protected(hash->buckets,
					 lockdep_is_held(&hash->resize_lock));
}

/**
 * memalloc_hash_init() - make an empty table
 * @hash: the table
 * @entries: how many nodes to expect at first
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_hash_init(struct memalloc_hash *hash, size_t entries)
{
	struct memalloc_buckets *buckets = alloc_buckets(entries, false);

	mutex_init(&hash->resize_lock);
	hash->least_entries = max_t(size_t, entries, MOVE_BATCH);
	RCU_INIT_POINTER(hash->buckets, buckets);
	return buckets ? 0 : -ENOMEM;
}

/**
 * memalloc_hash_destroy() - free the buckets; the nodes are the caller's
 * @hash: a table that nobody uses, or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_hash_destroy(struct memalloc_hash *hash)
{
	free_buckets(rcu_dereference_protected(hash->buckets, true));
	RCU_INIT_POINTER(hash->buckets, NULL);
}

static struct memalloc_chain lock_head(atomic_long_t *head)
{
	long first;

	for (;;) {
		first = atomic_long_read(head);
		if (!(first & MEMALLOC_BUCKET_LOCKED) &&
		    atomic_long_try_cmpxchg_acquire(
			    head, &first, first | MEMALLOC_BUCKET_LOCKED))
			return (struct memalloc_chain){ head, (void *)first };
		cpu_relax();
	}
}

static void move_bucket(atomic_long_t *from, struct memalloc_buckets *to)
{
	struct memalloc_node *node, *next;
	struct memalloc_chain chain;

	/* Lock the new bucket too: when shrinking, hooks may be using it already. */
	for (node = lock_head(from).first; node; node = next) {
		next = node->next;
		chain = lock_head(memalloc_hash_head(to, node->key));
		WRITE_ONCE(node->next, chain.first);
		chain.first = node;
		memalloc_hash_unlock(&chain);
	}
	atomic_long_set_release(from, MEMALLOC_BUCKET_MOVED);
}

static void move_buckets(struct memalloc_buckets *from,
			 struct memalloc_buckets *to)
{
	unsigned long flags;
	size_t i = 0;

	from->successor = to;
	while (i < bucket_count(from)) {
		flags = memalloc_guard_take();
		do {
			move_bucket(&from->heads[i], to);
		} while (++i % MOVE_BATCH);
		memalloc_guard_drop(flags);
		cond_resched();
	}
}

/**
 * memalloc_hash_fit() - resize a table that has too few buckets, or far too many
 * @hash: the table, which stays in use
 * @entries: how many nodes to expect
 *
 * Without memory the table stays as it is: slower, but still right.
 *
 * Context: Process. Sleeps.
 */
void memalloc_hash_fit(struct memalloc_hash *hash, size_t entries)
{
	struct memalloc_buckets *old, *new = NULL;

	entries = max(entries, hash->least_entries);
	mutex_lock(&hash->resize_lock);
	old = locked_buckets(hash);
	if (entries > bucket_count(old) || entries <= bucket_count(old) / 4)
		new = alloc_buckets(entries, entries < bucket_count(old));
	if (new) {
		move_buckets(old, new);
		rcu_assign_pointer(hash->buckets, new);
		synchronize_rcu();
		free_buckets(old);
	}
	mutex_unlock(&hash->resize_lock);
}

/**
 * memalloc_hash_remove() - take a node out, while hooks may be walking over it
 * @hash: the table
 * @node: one that is in it; it must stay as it is for a grace period
 *
 * Context: Process.
 */
void memalloc_hash_remove(struct memalloc_hash *hash,
			  struct memalloc_node *node)
{
	unsigned long flags = memalloc_guard_take();
	struct memalloc_chain chain = memalloc_hash_lock(hash, node->key);
	struct memalloc_node **link = memalloc_hash_link_to(&chain, node);

	if (link)
		WRITE_ONCE(*link, node->next);
	memalloc_hash_unlock(&chain);
	memalloc_guard_drop(flags);
}

/**
 * memalloc_hash_restore() - put back a node, a grace period after its removal
 * @hash: the table
 * @node: the node; it hides any equal one that was added meanwhile
 *
 * Context: Process.
 */
void memalloc_hash_restore(struct memalloc_hash *hash,
			   struct memalloc_node *node)
{
	unsigned long flags = memalloc_guard_take();
	struct memalloc_chain chain = memalloc_hash_lock(hash, node->key);

	memalloc_hash_link(&chain, node, node->key);
	memalloc_hash_unlock(&chain);
	memalloc_guard_drop(flags);
}

/**
 * memalloc_hash_clear() - forget every node
 * @hash: a table that no hook is using
 *
 * Context: Process. May sleep.
 */
void memalloc_hash_clear(struct memalloc_hash *hash)
{
	struct memalloc_buckets *buckets;

	mutex_lock(&hash->resize_lock);
	buckets = locked_buckets(hash);
	memset(buckets->heads, 0,
	       bucket_count(buckets) * sizeof(buckets->heads[0]));
	mutex_unlock(&hash->resize_lock);
}
