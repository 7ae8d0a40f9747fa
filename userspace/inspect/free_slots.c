// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Besides a slab's own free list, free objects are cached for each CPU. Older kernels
 * give each CPU a slab, with a separate free list. Newer ones give it sheaves, which
 * are arrays of free objects, and keep spare sheaves in a barn on each node.
 */
#include "inspect/free_slots.h"

#include <string.h>

#include "base/alloc.h"

#define SHEAF_OBJECTS_MAX 1024
#define BARN_SHEAVES_MAX 64

/* The free objects in all sheaves of one cache, and the piece during which they were read. */
struct sheaves {
	uint64_t *items;
	size_t count;
	/* The same addresses, as a set. */
	struct map objects;
	uint64_t piece;
};

static void clear_sheaves(struct sheaves *sheaves)
{
	map_clear(&sheaves->objects);
	free(sheaves->items);
	*sheaves = (struct sheaves){};
}

void free_slots_open(struct free_slots *free_slots, struct slabs *slabs)
{
	struct memory *memory = slabs->memory;

	*free_slots = (struct free_slots){
		.slabs = slabs,
		.is_free = alloc_zeroed(2 * (size_t)SLAB_OBJECTS_MAX,
					sizeof(bool)),
		.sheaf_cache = memory_field(memory, "slab_sheaf.cache"),
		.sheaf_size = memory_field(memory, "slab_sheaf.size"),
		.sheaf_objects = memory_field(memory, "slab_sheaf.objects"),
	};
}

void free_slots_close(struct free_slots *free_slots)
{
	while (free_slots->sheaves_count)
		clear_sheaves(
			&free_slots->sheaves[--free_slots->sheaves_count]);
	free(free_slots->sheaves);
	free(free_slots->is_free);
	map_clear(&free_slots->by_cache);
	*free_slots = (struct free_slots){};
}

/*
 * Results are cached while one piece of memory is being scanned. Outside a scan this
 * returns 0, and nothing is cached.
 */
static uint64_t present_piece(const struct memory *memory)
{
	return memory->piece.size ? memory->piece.start : 0;
}

static void add_cpu_list(struct free_slots *free_slots)
{
	bool *is_listed = free_slots->is_free + SLAB_OBJECTS_MAX;
	struct memory *memory = free_slots->slabs->memory;
	const struct slab *slab = &free_slots->slab;
	struct field cpu_slab =
		memory_field(memory, "kmem_cache_cpu.slab|kmem_cache_cpu.page");
	uint64_t percpu = memory_follow(memory, slab->cache->address,
					"kmem_cache.cpu_slab");

	for (size_t cpu = 0; percpu && cpu < memory->cpu_count; cpu++) {
		uint64_t cpu_state = percpu + memory->cpu_offsets[cpu];

		if (memory_get(memory, cpu_state, cpu_slab) !=
			    memory_struct_of(memory, slab->pfn) ||
		    slab_follow_list(free_slots->slabs, slab,
				     memory_follow(memory, cpu_state,
						   "kmem_cache_cpu.freelist"),
				     is_listed) < 0)
			continue;
		for (uint32_t slot = 0; slot < slab->slots; slot++)
			free_slots->is_free[slot] |= is_listed[slot];
	}
}

static bool read_slab(struct free_slots *free_slots, uint64_t pfn)
{
	uint64_t piece = present_piece(free_slots->slabs->memory);
	struct slab *slab = &free_slots->slab;

	if (piece && piece == free_slots->piece && slab->pfn == pfn)
		return true;
	free_slots->piece = 0;
	if (!slabs_read(free_slots->slabs, pfn, slab))
		return false;
	free_slots->piece = piece;
	if (!slab_find_free(free_slots->slabs, slab, free_slots->is_free))
		memset(free_slots->is_free, 0, slab->slots);
	if (slab->is_frozen)
		add_cpu_list(free_slots);
	return true;
}

static void add_sheaf(struct free_slots *free_slots, struct sheaves *sheaves,
		      uint64_t sheaf)
{
	struct memory *memory = free_slots->slabs->memory;
	uint64_t objects[SHEAF_OBJECTS_MAX];
	uint64_t count = memory_get(memory, sheaf, free_slots->sheaf_size);

	if (!count || count > SHEAF_OBJECTS_MAX ||
	    memory_get(memory, sheaf, free_slots->sheaf_cache) !=
		    free_slots->slab.cache->address)
		return;
	memory_read(memory, sheaf + free_slots->sheaf_objects.offset, objects,
		    count * WORD);
	for (uint64_t i = 0; i < count; i++) {
		map_set(&sheaves->objects, objects[i], 0);
		*ARRAY_APPEND(sheaves->items, sheaves->count) = objects[i];
	}
}

static void add_barn(struct free_slots *free_slots, struct sheaves *sheaves,
		     uint64_t barn)
{
	struct memory *memory = free_slots->slabs->memory;
	uint64_t head =
		barn + memory_field(memory, "node_barn.sheaves_full").offset;
	uint64_t link = memory_word(memory, head);

	add_sheaf(free_slots, sheaves,
		  memory_follow(memory, barn, "node_barn.sheaf_partial"));
	for (int i = 0; i < BARN_SHEAVES_MAX && link && link != head; i++) {
		add_sheaf(free_slots, sheaves,
			  link - memory_field(memory, "slab_sheaf.barn_list")
					  .offset);
		link = memory_word(memory, link);
	}
}

/* A node's barn hangs on kmem_cache.per_node[], or on older kernels on kmem_cache_node. */
static uint64_t find_barn(struct memory *memory, uint64_t cache, uint64_t node)
{
	struct field pairs = memory_field(memory, "kmem_cache.per_node");
	struct field nodes = memory_field(memory, "kmem_cache.node");
	uint64_t step = memory_field(memory, "kmem_cache_per_node_ptrs").size;

	if (step)
		return memory_follow(memory, cache + pairs.offset + node * step,
				     "kmem_cache_per_node_ptrs.barn");
	return memory_follow(
		memory, memory_word(memory, cache + nodes.offset + node * WORD),
		"kmem_cache_node.barn");
}

static void read_sheaves(struct free_slots *free_slots, struct sheaves *sheaves)
{
	struct memory *memory = free_slots->slabs->memory;
	uint64_t cache = free_slots->slab.cache->address;
	uint64_t percpu =
		memory_follow(memory, cache, "kmem_cache.cpu_sheaves");

	clear_sheaves(sheaves);
	sheaves->piece = present_piece(memory);
	for (size_t cpu = 0; percpu && cpu < memory->cpu_count; cpu++) {
		uint64_t cpu_state = percpu + memory->cpu_offsets[cpu];

		add_sheaf(free_slots, sheaves,
			  memory_follow(memory, cpu_state,
					"slub_percpu_sheaves.main"));
		add_sheaf(free_slots, sheaves,
			  memory_follow(memory, cpu_state,
					"slub_percpu_sheaves.spare"));
	}
	for (unsigned int node = 0; node < memory->node_count; node++)
		add_barn(free_slots, sheaves, find_barn(memory, cache, node));
}

/* Sheaves change quickly, so read them again before calling an object free. */
static bool is_in_sheaf(struct free_slots *free_slots, uint64_t object)
{
	uint64_t piece = present_piece(free_slots->slabs->memory);
	uint64_t cache = free_slots->slab.cache->address;
	uint32_t i = map_get(&free_slots->by_cache, cache);
	struct sheaves *sheaves;

	if (i == MAP_NONE) {
		map_set(&free_slots->by_cache, cache,
			free_slots->sheaves_count);
		sheaves = ARRAY_APPEND(free_slots->sheaves,
				       free_slots->sheaves_count);
		read_sheaves(free_slots, sheaves);
	} else {
		sheaves = &free_slots->sheaves[i];
		if (map_get(&sheaves->objects, object) != MAP_NONE &&
		    (!piece || piece != sheaves->piece))
			read_sheaves(free_slots, sheaves);
	}
	return map_get(&sheaves->objects, object) != MAP_NONE;
}

static bool read_slab_of(struct free_slots *free_slots, uint64_t object)
{
	return read_slab(free_slots,
			 memory_head_pfn(free_slots->slabs->memory, object));
}

/* For an object of the slab that was read last. */
static bool is_free(struct free_slots *free_slots, uint64_t object)
{
	const struct slab *slab = &free_slots->slab;
	uint64_t slot = (object - slab_object(free_slots->slabs, slab, 0)) /
			slab->cache->slot_size;

	return (slot < slab->slots && free_slots->is_free[slot]) ||
	       (free_slots->sheaf_cache.size &&
		is_in_sheaf(free_slots, object));
}

bool free_slots_has(struct free_slots *free_slots, uint64_t object)
{
	return read_slab_of(free_slots, object) && is_free(free_slots, object);
}

bool free_slots_is_in_use(struct free_slots *free_slots,
			  const struct location *loc)
{
	return read_slab_of(free_slots, loc->start) &&
	       free_slots->slab.cache->name == loc->name &&
	       !is_free(free_slots, loc->start);
}

struct visit {
	struct free_slots free_slots;
	free_slot_visitor *visit;
	void *context;
};

static void visit_slots(void *context, const struct slab *slab)
{
	struct visit *visit = context;
	struct free_slots *free_slots = &visit->free_slots;

	slab = read_slab(free_slots, slab->pfn) ? &free_slots->slab : NULL;
	for (uint32_t slot = 0; slab && slot < slab->slots; slot++) {
		if (free_slots->is_free[slot])
			visit->visit(visit->context,
				     slab_object(free_slots->slabs, slab, slot),
				     slab->cache->slot_size);
	}
}

static void visit_slab(void *context, const struct slab *slab)
{
	struct visit *visit = context;

	if (slab->in_use < slab->slots || slab->is_frozen)
		slab_with_copy(visit->free_slots.slabs, slab, visit_slots,
			       visit);
}

void free_slots_visit(struct slabs *slabs, free_slot_visitor *visitor,
		      void *context)
{
	struct visit visit = { {}, visitor, context };
	struct free_slots *free_slots = &visit.free_slots;
	struct sheaves sheaves = {};

	free_slots_open(free_slots, slabs);
	for (size_t i = 0;
	     free_slots->sheaf_cache.size && i < slabs->cache_count; i++) {
		free_slots->slab.cache = slabs->caches[i];
		read_sheaves(free_slots, &sheaves);
		for (size_t j = 0; j < sheaves.count; j++)
			visitor(context, sheaves.items[j],
				slabs->caches[i]->slot_size);
	}
	slabs_visit(slabs, NULL, visit_slab, &visit);
	clear_sheaves(&sheaves);
	free_slots_close(free_slots);
}

enum sheaf_entry free_slots_sheaf_entry(struct free_slots *free_slots,
					uint64_t start, uint64_t address,
					uint64_t pointer)
{
	uint64_t entry = (address - start - free_slots->sheaf_objects.offset) /
			 WORD,
		 cache;
	struct memory *memory = free_slots->slabs->memory;
	struct slab slab;

	if (!free_slots->sheaf_cache.size || entry >= SHEAF_OBJECTS_MAX)
		return ENTRY_NONE;
	cache = memory_get(memory, start, free_slots->sheaf_cache);
	if (map_get(&free_slots->slabs->cache_map, cache) == MAP_NONE ||
	    entry >=
		    memory_follow(memory, cache, "kmem_cache.sheaf_capacity") ||
	    !slabs_read(free_slots->slabs, memory_head_pfn(memory, pointer),
			&slab) ||
	    slab.cache->address != cache)
		return ENTRY_NONE;
	return entry < memory_get(memory, start, free_slots->sheaf_size) ?
		       ENTRY_FREE :
		       ENTRY_HANDED_OUT;
}
