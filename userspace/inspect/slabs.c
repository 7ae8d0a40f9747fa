// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decodes SLUB's struct slab and struct kmem_cache, and follows free lists.
 */
#include "inspect/slabs.h"

#include <byteswap.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

#define CACHE_NAME_MAX 64
#define CACHES_MAX UINT16_MAX

int slabs_open(struct slabs *slabs, struct memory *memory,
	       struct profile *names)
{
	*slabs = (struct slabs){
		.memory = memory,
		.names = names,
		.cache =
			memory_field(memory, "slab.slab_cache|page.slab_cache"),
		.slots = memory_field(memory, "slab.objects|page.objects"),
		.in_use = memory_field(memory, "slab.inuse|page.inuse"),
		.frozen = memory_field(memory, "slab.frozen|page.frozen"),
		.first_free =
			memory_field(memory, "slab.freelist|page.freelist"),
	};
	slabs->chunk_count = memory->pages.chunk_count;
	slabs->chunks =
		alloc_zeroed(slabs->chunk_count, sizeof(*slabs->chunks));
	if (!slabs->cache.size || !slabs->slots.size ||
	    memory->page_struct_size > PAGE_STRUCT_MAX ||
	    !memory_field(memory, "kmem_cache.oo").size)
		return log_error(
			"this kernel's slab allocator is not SLUB, or not a version that memalloc supports; plain memalloc census still works");
	return 0;
}

void slabs_close(struct slabs *slabs)
{
	while (slabs->cache_count)
		free(slabs->caches[--slabs->cache_count]);
	free(slabs->caches);
	while (slabs->chunk_count)
		free(slabs->chunks[--slabs->chunk_count]);
	free(slabs->chunks);
	map_clear(&slabs->cache_map);
}

/* A page that has just been reused can point anywhere, so check what is there. */
static bool read_cache(struct slabs *slabs, struct cache *cache)
{
	struct memory *memory = slabs->memory;
	uint64_t at = cache->address;
	uint64_t list = at + memory_field(memory, "kmem_cache.list").offset;
	/* Before 5.9, each memory cgroup has a copy of the caches that it uses. */
	uint64_t original =
		memory_follow(memory, at, "kmem_cache.memcg_params.root_cache");
	char name[CACHE_NAME_MAX];

	cache->slot_size = memory_follow(memory, at, "kmem_cache.size");
	cache->object_size =
		memory_follow(memory, at, "kmem_cache.object_size");
	cache->first_offset =
		memory_follow(memory, at, "kmem_cache.red_left_pad");
	cache->link_offset = memory_follow(memory, at, "kmem_cache.offset");
	cache->is_hardened = memory_field(memory, "kmem_cache.random").size;
	cache->secret = memory_follow(memory, at, "kmem_cache.random");
	if (memory_word(memory, memory_word(memory, list) + WORD) != list ||
	    !cache->object_size || cache->object_size > cache->slot_size ||
	    cache->first_offset + cache->link_offset + WORD > cache->slot_size)
		return false;
	memory_name(memory,
		    memory_follow(memory, original ?: at, "kmem_cache.name"),
		    name, sizeof(name));
	cache->name = profile_intern(slabs->names, name);
	return true;
}

static const struct cache *find_cache(struct slabs *slabs, uint64_t address)
{
	uint32_t i = map_get(&slabs->cache_map, address);
	struct cache cache;

	if (i != MAP_NONE)
		return slabs->caches[i];
	cache = (struct cache){ .address = address,
				.place = slabs->cache_count };
	if (!is_kernel_address(address) || !read_cache(slabs, &cache))
		return NULL;
	map_set(&slabs->cache_map, address, slabs->cache_count);
	*ARRAY_APPEND(slabs->caches, slabs->cache_count) =
		alloc_zeroed(1, sizeof(cache));
	*slabs->caches[slabs->cache_count - 1] = cache;
	return slabs->caches[slabs->cache_count - 1];
}

static const struct cache *remembered(const struct slabs *slabs, uint64_t pfn)
{
	const uint16_t *chunk = slabs->chunks[pfn / PAGES_CHUNK];

	return chunk && chunk[pfn % PAGES_CHUNK] ?
		       slabs->caches[chunk[pfn % PAGES_CHUNK] - 1] :
		       NULL;
}

static void remember(struct slabs *slabs, const struct slab *slab)
{
	uint16_t **chunk = &slabs->chunks[slab->pfn / PAGES_CHUNK];

	if (!*chunk)
		*chunk = alloc_zeroed(PAGES_CHUNK, sizeof(**chunk));
	if (slab->cache->place < CACHES_MAX)
		(*chunk)[slab->pfn % PAGES_CHUNK] = slab->cache->place + 1;
}

static bool decode(struct slabs *slabs, uint64_t pfn, const void *page,
		   struct slab *slab)
{
	const struct memory *memory = slabs->memory;

	*slab = (struct slab){
		.cache = find_cache(slabs, field_value(page, slabs->cache)),
		.pfn = pfn,
		.slots = field_value(page, slabs->slots),
		.in_use = field_value(page, slabs->in_use),
		.is_frozen = field_value(page, slabs->frozen),
		.first_free = field_value(page, slabs->first_free),
	};
	if (!slab->cache || !slab->slots || slab->in_use > slab->slots ||
	    (uint64_t)slab->slots * slab->cache->slot_size >
		    pages_in_block(&memory->pages, pfn) * memory->page_size)
		return false;
	remember(slabs, slab);
	return true;
}

bool slabs_read(struct slabs *slabs, uint64_t pfn, struct slab *slab)
{
	struct memory *memory = slabs->memory;
	char page[PAGE_STRUCT_MAX];

	return pfn < pages_end(&memory->pages) &&
	       memory_read(memory, memory_struct_of(memory, pfn), page,
			   memory->page_struct_size) &&
	       decode(slabs, pfn, page, slab);
}

const struct cache *slabs_cache_of(struct slabs *slabs, uint64_t pfn)
{
	struct slab slab;

	return remembered(slabs, pfn)		     ?:
		       slabs_read(slabs, pfn, &slab) ? slab.cache :
						       NULL;
}

/* Whether @name is the cache's name or an alias. Computed once a cache for each visit. */
static bool goes_by(struct slabs *slabs, const struct cache *cache,
		    const char *name)
{
	struct cache *own = slabs->caches[cache->place];

	if (own->last_visit != slabs->visits) {
		own->last_visit = slabs->visits;
		own->is_visited =
			!name ||
			profile_cache_goes_by(slabs->names, own->name, name);
	}
	return own->is_visited;
}

void slabs_visit(struct slabs *slabs, const char *name, slab_visitor *visit,
		 void *context)
{
	const struct pages *pages = &slabs->memory->pages;
	struct page_batch batch = { UINT64_MAX };

	slabs->visits++;
	for (uint64_t pfn = 0;
	     (pfn = pages_next(pages, pfn, 1U << PAGE_SLAB)) < pages_end(pages);
	     pfn += pages_in_block(pages, pfn)) {
		const struct cache *cache = remembered(slabs, pfn);
		struct slab slab;
		const void *page;

		if (cache && !goes_by(slabs, cache, name))
			continue;
		page = memory_page_struct(slabs->memory, &batch, pfn);
		if (!page)
			return;
		if (decode(slabs, pfn, page, &slab) &&
		    goes_by(slabs, slab.cache, name))
			visit(context, &slab);
	}
}

void slab_with_copy(struct slabs *slabs, const struct slab *slab,
		    slab_visitor *visit, void *context)
{
	struct memory *memory = slabs->memory;
	uint64_t start = memory_address_of(memory, slab->pfn);
	uint64_t size = MIN((uint64_t)slab->slots * slab->cache->slot_size,
			    MEMORY_SLAB_PAGES * memory->page_size);
	void *bytes = alloc_check(malloc(size));

	memory_read(memory, start, bytes, size);
	memory->piece = (struct copy){ start, size, bytes };
	visit(context, slab);
	memory->piece.size = 0;
	free(bytes);
}

struct object_visit {
	struct slabs *slabs;
	object_visitor *visit;
	void *context;
};

static void visit_slots(void *context, const struct slab *slab)
{
	const struct object_visit *outer = context;

	for (uint32_t slot = 0; slot < slab->slots; slot++)
		outer->visit(outer->context,
			     slab_object(outer->slabs, slab, slot));
}

static void copy_and_visit(void *context, const struct slab *slab)
{
	struct object_visit *outer = context;

	slab_with_copy(outer->slabs, slab, visit_slots, outer);
}

void slabs_visit_objects(struct slabs *slabs, const char *name,
			 object_visitor *visit, void *context)
{
	slabs_visit(slabs, name, copy_and_visit,
		    &(struct object_visit){ slabs, visit, context });
}

uint64_t slab_object(const struct slabs *slabs, const struct slab *slab,
		     uint32_t slot)
{
	return memory_address_of(slabs->memory, slab->pfn) +
	       slab->cache->first_offset +
	       (uint64_t)slot * slab->cache->slot_size;
}

int slab_follow_list(struct slabs *slabs, const struct slab *slab,
		     uint64_t object, bool *is_listed)
{
	uint64_t first = slab_object(slabs, slab, 0);
	const struct cache *cache = slab->cache;
	int count = 0;

	memset(is_listed, 0, slab->slots);
	for (; object; count++) {
		uint64_t slot = (object - first) / cache->slot_size;
		uint64_t link = object + cache->link_offset;

		if (slot >= slab->slots || is_listed[slot] ||
		    slab_object(slabs, slab, slot) != object)
			return -1;
		is_listed[slot] = true;
		object = memory_word(slabs->memory, link);
		if (cache->is_hardened)
			object ^= cache->secret ^ bswap_64(link);
	}
	return count;
}

bool slab_find_free(struct slabs *slabs, const struct slab *slab, bool *is_free)
{
	return slab_follow_list(slabs, slab, slab->first_free, is_free) ==
	       (int)(slab->slots - slab->in_use);
}
