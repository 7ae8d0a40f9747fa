/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A chained hash table that is resized while hooks use it.
 *
 * Each bucket is one word: its first node, with a lock in the low bit. Resizing
 * empties one bucket at a time into a new array and leaves a mark that sends
 * users there, so nobody waits for more than one chain. rhashtable does not
 * fit: its inserts may allocate and queue work, and it is not safe in an NMI.
 *
 * Every inline function here needs the guard, or at least preemption off for
 * those that take no lock.
 */
#ifndef MEMALLOC_TABLES_HASH_H
#define MEMALLOC_TABLES_HASH_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>

#define MEMALLOC_BUCKET_LOCKED 1L
#define MEMALLOC_BUCKET_MOVED 2L

struct memalloc_node {
	struct memalloc_node *next;
	unsigned long key;
};

/*
 * @multiplier is a constant. It is kept here because arm64 loads it in one
 * instruction, but needs four to build it.
 */
struct memalloc_buckets {
	unsigned long multiplier;
	unsigned long shift;
	struct memalloc_buckets *successor;
	atomic_long_t heads[] ____cacheline_aligned;
};

struct memalloc_hash {
	struct memalloc_buckets __rcu *buckets;
	size_t least_entries;
	struct mutex resize_lock; /* Guards the replacement of @buckets. */
};

/* A locked bucket. Changes to @first take effect when it is unlocked. */
struct memalloc_chain {
	atomic_long_t *head;
	struct memalloc_node *first;
};

int memalloc_hash_init(struct memalloc_hash *hash, size_t entries);
void memalloc_hash_destroy(struct memalloc_hash *hash);
void memalloc_hash_fit(struct memalloc_hash *hash, size_t entries);
void memalloc_hash_remove(struct memalloc_hash *hash,
			  struct memalloc_node *node);
void memalloc_hash_restore(struct memalloc_hash *hash,
			   struct memalloc_node *node);
void memalloc_hash_clear(struct memalloc_hash *hash);

/* Folds one more word into a key. The table does the final mixing. */
static inline unsigned long memalloc_hash_mix(unsigned long key,
					      unsigned long word)
{
	return rol64(key * GOLDEN_RATIO_64, 29) + word;
}

static inline atomic_long_t *
memalloc_hash_head(struct memalloc_buckets *buckets, unsigned long key)
{
	/* The top bits are the best mixed. */
	return &buckets->heads[key * buckets->multiplier >> buckets->shift];
}

/* A lockless test. If it is false, no node added before the call has this key. */
static inline bool memalloc_hash_may_hold(struct memalloc_hash *hash,
					  unsigned long key)
{
	struct memalloc_buckets *buckets = rcu_dereference_sched(hash->buckets);

	return atomic_long_read(memalloc_hash_head(buckets, key));
}

static inline struct memalloc_node *
memalloc_hash_first(struct memalloc_hash *hash, unsigned long key)
{
	struct memalloc_buckets *buckets = rcu_dereference_sched(hash->buckets);
	long head;

	for (;;) {
		/* Pairs with the release in memalloc_hash_unlock(). */
		head = atomic_long_read_acquire(
			memalloc_hash_head(buckets, key));
		if (likely(!(head &
			     (MEMALLOC_BUCKET_LOCKED | MEMALLOC_BUCKET_MOVED))))
			return (void *)head;
		if (head != MEMALLOC_BUCKET_MOVED)
			return (void *)(head & ~MEMALLOC_BUCKET_LOCKED);
		buckets = buckets->successor;
	}
}

/*
 * Walks a chain without its lock, in a table whose nodes are freed only a grace
 * period after their removal. A resize can hide a node, so a miss must be
 * confirmed under the lock.
 */
#define memalloc_hash_for_each(node, first) \
	for ((node) = (first); (node); (node) = READ_ONCE((node)->next))

static __always_inline struct memalloc_chain
memalloc_hash_lock(struct memalloc_hash *hash, unsigned long key)
{
	struct memalloc_buckets *buckets = rcu_dereference_sched(hash->buckets);
	struct memalloc_chain chain;
	long head;

	for (;;) {
		chain.head = memalloc_hash_head(buckets, key);
		/* Pairs with the release of the mark in move_bucket(). */
		head = atomic_long_read_acquire(chain.head);
		if (likely(!(head & (MEMALLOC_BUCKET_LOCKED |
				     MEMALLOC_BUCKET_MOVED))) &&
		    likely(atomic_long_try_cmpxchg_acquire(
			    chain.head, &head, head | MEMALLOC_BUCKET_LOCKED)))
			break;
		if (atomic_long_read_acquire(chain.head) ==
		    MEMALLOC_BUCKET_MOVED)
			buckets = buckets->successor;
		else
			cpu_relax();
	}
	chain.first = (void *)head;
	return chain;
}

static inline void memalloc_hash_link(struct memalloc_chain *chain,
				      struct memalloc_node *node,
				      unsigned long key)
{
	/* Walks and compaction read a pool's nodes without this lock. */
	WRITE_ONCE(node->key, key);
	WRITE_ONCE(node->next, chain->first);
	chain->first = node;
}

/* @before is the node that precedes @node in the chain, or NULL. */
static inline void memalloc_hash_unlink(struct memalloc_chain *chain,
					const struct memalloc_node *node,
					struct memalloc_node *before)
{
	if (before)
		WRITE_ONCE(before->next, node->next);
	else
		chain->first = node->next;
}

/* What points to @wanted in a locked chain, or NULL. @wanted is not read. */
static inline struct memalloc_node **
memalloc_hash_link_to(struct memalloc_chain *chain,
		      const struct memalloc_node *wanted)
{
	struct memalloc_node **link = &chain->first;

	while (*link && *link != wanted)
		link = &(*link)->next;
	return *link ? link : NULL;
}

static inline void memalloc_hash_unlock(const struct memalloc_chain *chain)
{
	atomic_long_set_release(chain->head, (long)chain->first);
}

#endif /* MEMALLOC_TABLES_HASH_H */
