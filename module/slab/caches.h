/* SPDX-License-Identifier: GPL-2.0 */
/* Reads slab caches, whose structure is not in the headers that modules get. */
#ifndef MEMALLOC_SLAB_CACHES_H
#define MEMALLOC_SLAB_CACHES_H

#include <linux/mm.h>
#include <linux/slab.h>

#define MEMALLOC_CACHE_EPOCHS 256

/**
 * struct memalloc_cache_layout - byte offsets of fields, or -1 if not found
 * @size: the slot size, in struct kmem_cache
 * @name: the name, there
 * @flags: the flags, there
 * @owner: the cache, in the struct page of a slab
 */
struct memalloc_cache_layout {
	int size;
	int name;
	int flags;
	int owner;
};

extern struct memalloc_cache_layout memalloc_cache_layout;
extern u16 memalloc_cache_epochs[MEMALLOC_CACHE_EPOCHS];

int memalloc_caches_learn(void);
const char *memalloc_cache_name(const struct kmem_cache *cache);
int memalloc_cache_list_names(const char *name, char *names, size_t size);
bool memalloc_cache_is_reclaimable(const struct kmem_cache *cache);

/* The bytes that each object takes. Valid once the layout has been learnt. */
static inline size_t memalloc_cache_slot_size(const struct kmem_cache *cache)
{
	return *(const u32 *)((const void *)cache + memalloc_cache_layout.size);
}

/* The cache of a live kmalloc() object; NULL if it is made of whole pages. */
static __always_inline struct kmem_cache *memalloc_cache_of(const void *object)
{
	struct page *page = virt_to_head_page(object);

	if (unlikely(!PageSlab(page)))
		return NULL;
	return *(struct kmem_cache **)((void *)page +
				       memalloc_cache_layout.owner);
}

static inline u16 *memalloc_cache_epoch(const struct kmem_cache *cache)
{
	/* A cache's structure takes about 256 bytes, so neighbours differ here. */
	return &memalloc_cache_epochs[(unsigned long)cache / 256 %
				      MEMALLOC_CACHE_EPOCHS];
}

/*
 * Identifies a cache. A destroyed cache's address can be reused, so the token
 * includes a counter, the epoch, that is raised at each destruction.
 */
static inline unsigned long memalloc_cache_token(const struct kmem_cache *cache)
{
	return (unsigned long)cache << 16 |
	       READ_ONCE(*memalloc_cache_epoch(cache));
}

/*
 * Call this when a cache is destroyed. Caches that hash to the same epoch get new
 * tokens too, which only costs them new sites.
 */
static inline void memalloc_cache_forget(const struct kmem_cache *cache)
{
	u16 *epoch = memalloc_cache_epoch(cache);

	WRITE_ONCE(*epoch, READ_ONCE(*epoch) + 1);
}

#endif /* MEMALLOC_SLAB_CACHES_H */
