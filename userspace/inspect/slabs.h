/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * SLUB's caches and slabs. They are found from the struct pages, so no symbol is
 * needed.
 */
#ifndef INSPECT_SLABS_H
#define INSPECT_SLABS_H

#include "inspect/memory.h"
#include "model/profile.h"

#define SLAB_OBJECTS_MAX 32768

struct cache {
	/* Interned in the profile. */
	const char *name;
	uint64_t address;
	uint32_t slot_size, object_size;
	/*
	 * The offset of the first object in a slab, and of the free-list pointer in an
	 * object.
	 */
	uint32_t first_offset, link_offset;
	bool is_hardened;
	uint64_t secret;
	/* Private: its index in slabs->caches, and whether the latest visit includes it. */
	uint32_t place, last_visit;
	bool is_visited;
};

struct slab {
	const struct cache *cache;
	uint64_t pfn;
	uint32_t slots, in_use;
	/* A CPU owns the slab, and keeps its free slots on a per-CPU list. */
	bool is_frozen;
	uint64_t first_free;
};

struct slabs {
	struct memory *memory;
	struct profile *names;
	struct field cache, slots, in_use, frozen, first_free;
	struct cache **caches;
	size_t cache_count;
	struct map cache_map;
	/* By the first page of each slab that has been read: its cache's index plus 1. */
	uint16_t **chunks;
	size_t chunk_count;
	uint32_t visits;
};

/* Logs why, and returns -1, if this kernel's slabs are not SLUB's. */
int slabs_open(struct slabs *slabs, struct memory *memory,
	       struct profile *names);
void slabs_close(struct slabs *slabs);

/* Returns false if the page is no longer the first of a slab. */
bool slabs_read(struct slabs *slabs, uint64_t pfn, struct slab *slab);

/* The slab's cache, remembered from an earlier read if there was one; or NULL. */
const struct cache *slabs_cache_of(struct slabs *slabs, uint64_t pfn);

typedef void slab_visitor(void *context, const struct slab *slab);

/* Visit the slabs of the caches that have this name or alias; with NULL, all slabs. */
void slabs_visit(struct slabs *slabs, const char *name, slab_visitor *visit,
		 void *context);

typedef void object_visitor(void *context, uint64_t object);

/* Visit every slot of those slabs, free or in use. Each slab is read with one call. */
void slabs_visit_objects(struct slabs *slabs, const char *name,
			 object_visitor *visit, void *context);

/* Call @visit with a copy of the slab in memory->piece, so that its small reads are cheap. */
void slab_with_copy(struct slabs *slabs, const struct slab *slab,
		    slab_visitor *visit, void *context);

uint64_t slab_object(const struct slabs *slabs, const struct slab *slab,
		     uint32_t slot);

/*
 * Follow a free list from @object, and set @is_listed for each slot on it. Returns its
 * length, or -1 if the list is inconsistent, as when it changed during the walk.
 */
int slab_follow_list(struct slabs *slabs, const struct slab *slab,
		     uint64_t object, bool *is_listed);

/* The same for the slab's own list. Returns false if that changed as it was read. */
bool slab_find_free(struct slabs *slabs, const struct slab *slab,
		    bool *is_free);

#endif /* INSPECT_SLABS_H */
