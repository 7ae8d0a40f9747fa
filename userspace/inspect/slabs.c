// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads SLUB's records.
 */
#include "inspect/slabs.h"

#include <byteswap.h>
#include <string.h>

#include "base/alloc.h"

#define CACHE_NAME_MAX 64
#define PAGE_STRUCT_MAX 256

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
	if (!slabs->cache.size || !slabs->slots.size ||
	    memory->page_struct_size > PAGE_STRUCT_MAX ||
	    !memory_field(memory, "kmem_cache.oo").size)
		return log_error(
			"this kernel's slab allocator is not SLUB as memalloc knows it; plain memalloc census still works");
	return 0;
}

void slabs_close(struct slabs *slabs)
{
	while (slabs->cache_count)
		free(slabs->caches[--slabs->cache_count]);
	free(slabs->caches);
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
	struct cache cache = { .address = address };

	if (i != MAP_NONE)
		return slabs->caches[i];
	if (!is_kernel_address(address) || !read_cache(slabs, &cache))
		return NULL;
	map_set(&slabs->cache_map, address, slabs->cache_count);
	*ARRAY_APPEND(slabs->caches, slabs->cache_count) =
		alloc_zeroed(1, sizeof(cache));
	*slabs->caches[slabs->cache_count - 1] = cache;
	return slabs->caches[slabs->cache_count - 1];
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
	return slab->cache && slab->slots && slab->in_use <= slab->slots &&
	       (uint64_t)slab->slots * slab->cache->slot_size <=
		       pages_in_block(&memory->pages, pfn) * memory->page_size;
}

bool slabs_read(struct slabs *slabs, uint64_t pfn, struct slab *slab)
{
	struct memory *memory = slabs->memory;
	char page[PAGE_STRUCT_MAX];

	return memory_read(memory, memory_struct_of(memory, pfn), page,
			   memory->page_struct_size) &&
	       decode(slabs, pfn, page, slab);
}

struct visit {
	struct slabs *slabs;
	const char *name;
	slab_visitor *visit;
	void *context;
	/* For each cache that was met: whether it goes by the name. */
	struct map wanted;
};

static void visit_page(void *context, uint64_t pfn, const void *page)
{
	struct visit *visit = context;
	struct slab slab;
	uint32_t wanted;

	if (!decode(visit->slabs, pfn, page, &slab))
		return;
	wanted = map_get(&visit->wanted, slab.cache->address);
	if (wanted == MAP_NONE) {
		wanted = profile_cache_goes_by(visit->slabs->names,
					       slab.cache->name, visit->name);
		map_set(&visit->wanted, slab.cache->address, wanted);
	}
	if (wanted)
		visit->visit(visit->context, &slab);
}

void slabs_visit(struct slabs *slabs, const char *name, slab_visitor *visit,
		 void *context)
{
	struct visit state = { slabs, name, visit, context };

	memory_visit_pages(slabs->memory, 1U << PAGE_SLAB, visit_page, &state);
	map_clear(&state.wanted);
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
