/* SPDX-License-Identifier: GPL-2.0 */
/* The table of live allocations: from a key to a record. */
#ifndef MEMALLOC_TABLES_OBJECTS_H
#define MEMALLOC_TABLES_OBJECTS_H

#include "tables/hash.h"
#include "tables/pool.h"

/*
 * Slab and vmalloc objects share one kind of key, their address, since calls such
 * as kvfree() free both. Addresses are aligned, so the low bits are free to set
 * the other kinds of key apart.
 */
#define MEMALLOC_KEY_PERCPU(address) ((unsigned long)(address) | 1)
#define MEMALLOC_KEY_PAGE(pfn) ((pfn) << 2 | 2)
#define MEMALLOC_KEY_IS_PAGE(key) ((key) % 4 == 2)
#define MEMALLOC_KEY_PFN(key) ((key) >> 2)

struct memalloc_objects {
	struct memalloc_hash hash;
	struct memalloc_pool pool;
};

int memalloc_objects_init(struct memalloc_objects *objects,
			  size_t reserve_bytes, struct memalloc_growth *growth);
void memalloc_objects_destroy(struct memalloc_objects *objects);
void memalloc_objects_rehash(struct memalloc_objects *objects);
struct memalloc_record memalloc_objects_find(struct memalloc_objects *objects,
					     unsigned long key);

static inline struct memalloc_object *
memalloc_object_of(struct memalloc_node *node)
{
	return container_of(node, struct memalloc_object, node);
}

/* With preemption off: false only if no record has this key. */
static inline bool memalloc_objects_may_hold(struct memalloc_objects *objects,
					     unsigned long key)
{
	return memalloc_hash_may_hold(&objects->hash, MEMALLOC_HIDE_KEY(key));
}

/* The record with a hidden key in a locked chain, and the node before it. */
static __always_inline struct memalloc_object *
memalloc_objects_search(const struct memalloc_chain *chain,
			unsigned long stored, struct memalloc_node **before)
{
	struct memalloc_node *node = chain->first;

	for (*before = NULL; node && node->key != stored; node = node->next)
		*before = node;
	return node ? memalloc_object_of(node) : NULL;
}

/**
 * memalloc_objects_add() - store a record under a key
 * @objects: the table
 * @key: the allocation
 * @record: what to store
 * @stale: set to the @what of the record that this replaces, or to zero
 *
 * Context: Any, under the guard.
 * Return: false if the table is full.
 */
static __always_inline bool
memalloc_objects_add(struct memalloc_objects *objects, unsigned long key,
		     struct memalloc_record record, u64 *stale)
{
	unsigned long stored = MEMALLOC_HIDE_KEY(key);
	struct memalloc_chain chain =
		memalloc_hash_lock(&objects->hash, stored);
	struct memalloc_node *before;
	struct memalloc_object *object =
		memalloc_objects_search(&chain, stored, &before);

	if (unlikely(object)) {
		*stale = object->record.what;
	} else {
		*stale = 0;
		object = memalloc_pool_get(&objects->pool);
		if (likely(object))
			memalloc_hash_link(&chain, &object->node, stored);
	}
	if (likely(object)) {
		WRITE_ONCE(object->record.when, record.when);
		/* Pairs with the acquire in memalloc_pool_walk(). */
		smp_store_release(&object->record.what, record.what);
	}
	memalloc_hash_unlock(&chain);
	return object;
}

/**
 * memalloc_objects_take() - remove the record under a key
 * @objects: the table
 * @key: the allocation
 * @size: leave a record of any other size; zero takes any
 *
 * Context: Any, under the guard.
 * Return: The record, whose @what is zero if there was none.
 */
static __always_inline struct memalloc_record
memalloc_objects_take(struct memalloc_objects *objects, unsigned long key,
		      size_t size)
{
	unsigned long stored = MEMALLOC_HIDE_KEY(key);
	struct memalloc_chain chain =
		memalloc_hash_lock(&objects->hash, stored);
	struct memalloc_node *before;
	struct memalloc_object *object =
		memalloc_objects_search(&chain, stored, &before);
	struct memalloc_record record = {};

	if (unlikely(!object ||
		     (size && size != memalloc_record_size(object->record)))) {
		memalloc_hash_unlock(&chain);
		return record;
	}
	memalloc_hash_unlink(&chain, &object->node, before);
	memalloc_hash_unlock(&chain);

	record = object->record;
	memalloc_pool_put(&objects->pool, object);
	return record;
}

#endif /* MEMALLOC_TABLES_OBJECTS_H */
