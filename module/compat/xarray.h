/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the XArray as the module uses, made of the radix tree before it. */
#ifndef MEMALLOC_COMPAT_XARRAY_H
#define MEMALLOC_COMPAT_XARRAY_H

#include <linux/radix-tree.h>

/* Its lock guards changes to the tree. Lookups take only RCU. */
#define xarray radix_tree_root
#define xa_node radix_tree_node
#define XA_CHUNK_SIZE RADIX_TREE_MAP_SIZE

/* Nodes come from those that are preloaded. */
#define DEFINE_XARRAY(name) RADIX_TREE(name, GFP_NOWAIT | __GFP_NOWARN)
#define xa_init(array) INIT_RADIX_TREE(array, GFP_NOWAIT | __GFP_NOWARN)

static inline void *xa_load(struct xarray *array, unsigned long index)
{
	void *entry;

	rcu_read_lock();
	entry = radix_tree_lookup(array, index);
	rcu_read_unlock();
	return entry;
}

static inline int xa_insert(struct xarray *array, unsigned long index,
			    void *entry, gfp_t gfp)
{
	int err = radix_tree_maybe_preload(gfp);

	if (err)
		return err;
	xa_lock(array);
	err = radix_tree_insert(array, index, entry);
	xa_unlock(array);
	radix_tree_preload_end();
	return err == -EEXIST ? -EBUSY : err;
}

static inline void xa_erase(struct xarray *array, unsigned long index)
{
	xa_lock(array);
	radix_tree_delete(array, index);
	xa_unlock(array);
}

/* The first entry at or after @index, which is moved to it; or NULL. */
static inline void *compat_xa_next(struct xarray *array, unsigned long *index)
{
	void *entry = NULL;
	void __rcu **slot;

	xa_lock(array);
	if (radix_tree_gang_lookup_slot(array, &slot, index, *index, 1))
		entry = radix_tree_deref_slot_protected(slot, &array->xa_lock);
	xa_unlock(array);
	return entry;
}

#define xa_for_each(array, index, entry)                               \
	for ((index) = 0; ((entry) = compat_xa_next(array, &(index))); \
	     (index)++)

static inline void xa_destroy(struct xarray *array)
{
	unsigned long index;
	void *entry;

	xa_for_each(array, index, entry)
		xa_erase(array, index);
}

#endif /* MEMALLOC_COMPAT_XARRAY_H */
