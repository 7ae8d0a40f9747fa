// SPDX-License-Identifier: GPL-2.0
/* Sets up and resizes the table of live allocations. */
#include "tables/objects.h"

/**
 * memalloc_objects_init() - make an empty table
 * @objects: zeroed; to be destroyed even after a failure
 * @reserve_bytes: the least to keep spare, unless the cap is small
 * @growth: asked to refill the pool and to rehash, or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_objects_init(struct memalloc_objects *objects,
			  size_t reserve_bytes, struct memalloc_growth *growth)
{
	int err = memalloc_pool_init(&objects->pool, reserve_bytes, growth);

	if (err)
		return err;
	return memalloc_hash_init(
		&objects->hash, memalloc_pool_capacity(&objects->pool) / 4 * 3);
}

/**
 * memalloc_objects_destroy() - free the table and its records
 * @objects: one that nobody uses, or a zeroed one
 *
 * Context: Process. May sleep.
 */
void memalloc_objects_destroy(struct memalloc_objects *objects)
{
	memalloc_hash_destroy(&objects->hash);
	memalloc_pool_destroy(&objects->pool);
}

/**
 * memalloc_objects_rehash() - keep chains at one record or less, on average
 * @objects: the table, which stays in use
 *
 * Context: Process. Sleeps.
 */
void memalloc_objects_rehash(struct memalloc_objects *objects)
{
	const struct memalloc_pool *pool = &objects->pool;

	/* A burst can use up the stock before the next rehash. */
	memalloc_hash_fit(&objects->hash,
			  max(memalloc_pool_used(pool),
			      memalloc_pool_capacity(pool) / 2));
}

/**
 * memalloc_objects_find() - read the record under a key
 * @objects: the table
 * @key: the allocation
 *
 * Context: Any, under the guard.
 * Return: The record, whose @what is zero if there is none.
 */
struct memalloc_record memalloc_objects_find(struct memalloc_objects *objects,
					     unsigned long key)
{
	unsigned long stored = MEMALLOC_HIDE_KEY(key);
	struct memalloc_chain chain =
		memalloc_hash_lock(&objects->hash, stored);
	struct memalloc_node *before;
	struct memalloc_object *object =
		memalloc_objects_search(&chain, stored, &before);
	struct memalloc_record record = {};

	if (object)
		record = object->record;
	memalloc_hash_unlock(&chain);
	return record;
}
