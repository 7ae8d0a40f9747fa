// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Older kernels give each CPU a slab, whose free slots it lists apart. Newer ones
 * give it sheaves, arrays of free objects, and keep more of those in a barn.
 */
#include "inspect/vacancies.h"

#include <string.h>

#include "base/alloc.h"

#define SHEAF_OBJECTS_MAX 1024
#define BARN_SHEAVES_MAX 64

struct stock {
	uint64_t *items;
	size_t count;
	/* The same, to look up. */
	struct map objects;
	uint64_t piece;
};

static void clear_stock(struct stock *stock)
{
	map_clear(&stock->objects);
	free(stock->items);
	*stock = (struct stock){};
}

void vacancies_open(struct vacancies *vacancies, struct slabs *slabs)
{
	struct memory *memory = slabs->memory;

	*vacancies = (struct vacancies){
		.slabs = slabs,
		.is_free = alloc_zeroed(2 * (size_t)SLAB_OBJECTS_MAX,
					sizeof(bool)),
		.sheaf_cache = memory_field(memory, "slab_sheaf.cache"),
		.sheaf_size = memory_field(memory, "slab_sheaf.size"),
		.sheaf_objects = memory_field(memory, "slab_sheaf.objects"),
	};
}

void vacancies_close(struct vacancies *vacancies)
{
	while (vacancies->stock_count)
		clear_stock(&vacancies->stocks[--vacancies->stock_count]);
	free(vacancies->stocks);
	free(vacancies->is_free);
	map_clear(&vacancies->by_cache);
	*vacancies = (struct vacancies){};
}

/* An answer holds for one piece of a scan. Outside a scan, this is 0 and none does. */
static uint64_t present_piece(const struct memory *memory)
{
	return memory->piece.size ? memory->piece.start : 0;
}

static void add_cpu_list(struct vacancies *vacancies)
{
	bool *is_listed = vacancies->is_free + SLAB_OBJECTS_MAX;
	struct memory *memory = vacancies->slabs->memory;
	const struct slab *slab = &vacancies->slab;
	struct field taken =
		memory_field(memory, "kmem_cache_cpu.slab|kmem_cache_cpu.page");
	uint64_t hands = memory_follow(memory, slab->cache->address,
				       "kmem_cache.cpu_slab");

	for (size_t cpu = 0; hands && cpu < memory->cpu_count; cpu++) {
		uint64_t hand = hands + memory->cpu_offsets[cpu];

		if (memory_get(memory, hand, taken) !=
			    memory_struct_of(memory, slab->pfn) ||
		    slab_follow_list(vacancies->slabs, slab,
				     memory_follow(memory, hand,
						   "kmem_cache_cpu.freelist"),
				     is_listed) < 0)
			continue;
		for (uint32_t slot = 0; slot < slab->slots; slot++)
			vacancies->is_free[slot] |= is_listed[slot];
	}
}

static bool read_slab(struct vacancies *vacancies, uint64_t pfn)
{
	uint64_t piece = present_piece(vacancies->slabs->memory);
	struct slab *slab = &vacancies->slab;

	if (piece && piece == vacancies->piece && slab->pfn == pfn)
		return true;
	vacancies->piece = 0;
	if (!slabs_read(vacancies->slabs, pfn, slab))
		return false;
	vacancies->piece = piece;
	if (!slab_find_free(vacancies->slabs, slab, vacancies->is_free))
		memset(vacancies->is_free, 0, slab->slots);
	if (slab->is_frozen)
		add_cpu_list(vacancies);
	return true;
}

static void add_sheaf(struct vacancies *vacancies, struct stock *stock,
		      uint64_t sheaf)
{
	struct memory *memory = vacancies->slabs->memory;
	uint64_t objects[SHEAF_OBJECTS_MAX];
	uint64_t count = memory_get(memory, sheaf, vacancies->sheaf_size);

	if (!count || count > SHEAF_OBJECTS_MAX ||
	    memory_get(memory, sheaf, vacancies->sheaf_cache) !=
		    vacancies->slab.cache->address)
		return;
	memory_read(memory, sheaf + vacancies->sheaf_objects.offset, objects,
		    count * WORD);
	for (uint64_t i = 0; i < count; i++) {
		map_set(&stock->objects, objects[i], 0);
		*ARRAY_APPEND(stock->items, stock->count) = objects[i];
	}
}

static void add_barn(struct vacancies *vacancies, struct stock *stock,
		     uint64_t barn)
{
	struct memory *memory = vacancies->slabs->memory;
	uint64_t head =
		barn + memory_field(memory, "node_barn.sheaves_full").offset;
	uint64_t link = memory_word(memory, head);

	add_sheaf(vacancies, stock,
		  memory_follow(memory, barn, "node_barn.sheaf_partial"));
	for (int i = 0; i < BARN_SHEAVES_MAX && link && link != head; i++) {
		add_sheaf(vacancies, stock,
			  link - memory_field(memory, "slab_sheaf.barn_list")
					  .offset);
		link = memory_word(memory, link);
	}
}

/* A cache points to it beside the node's other records, or else those do. */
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

static void take_stock(struct vacancies *vacancies, struct stock *stock)
{
	struct memory *memory = vacancies->slabs->memory;
	uint64_t cache = vacancies->slab.cache->address;
	uint64_t hands = memory_follow(memory, cache, "kmem_cache.cpu_sheaves");

	clear_stock(stock);
	stock->piece = present_piece(memory);
	for (size_t cpu = 0; hands && cpu < memory->cpu_count; cpu++) {
		uint64_t hand = hands + memory->cpu_offsets[cpu];

		add_sheaf(vacancies, stock,
			  memory_follow(memory, hand,
					"slub_percpu_sheaves.main"));
		add_sheaf(vacancies, stock,
			  memory_follow(memory, hand,
					"slub_percpu_sheaves.spare"));
	}
	for (unsigned int node = 0; node < memory->node_count; node++)
		add_barn(vacancies, stock, find_barn(memory, cache, node));
}

/* Sheaves turn over fast, so an old "yes" is asked again. */
static bool is_in_sheaf(struct vacancies *vacancies, uint64_t object)
{
	uint64_t piece = present_piece(vacancies->slabs->memory);
	uint64_t cache = vacancies->slab.cache->address;
	uint32_t i = map_get(&vacancies->by_cache, cache);
	struct stock *stock;

	if (i == MAP_NONE) {
		map_set(&vacancies->by_cache, cache, vacancies->stock_count);
		stock = ARRAY_APPEND(vacancies->stocks, vacancies->stock_count);
		take_stock(vacancies, stock);
	} else {
		stock = &vacancies->stocks[i];
		if (map_get(&stock->objects, object) != MAP_NONE &&
		    (!piece || piece != stock->piece))
			take_stock(vacancies, stock);
	}
	return map_get(&stock->objects, object) != MAP_NONE;
}

static uint64_t slab_at(const struct memory *memory, uint64_t address)
{
	return pages_head(&memory->pages, memory_pfn_at(memory, address));
}

bool vacancies_has(struct vacancies *vacancies, uint64_t object)
{
	const struct slab *slab = &vacancies->slab;
	uint64_t slot;

	if (!read_slab(vacancies, slab_at(vacancies->slabs->memory, object)))
		return false;
	slot = (object - slab_object(vacancies->slabs, slab, 0)) /
	       slab->cache->slot_size;
	return (slot < slab->slots && vacancies->is_free[slot]) ||
	       (vacancies->sheaf_cache.size && is_in_sheaf(vacancies, object));
}

struct visit {
	struct vacancies vacancies;
	vacancy_visitor *visit;
	void *context;
};

static void visit_slots(void *context, const struct slab *slab)
{
	struct visit *visit = context;
	struct vacancies *vacancies = &visit->vacancies;

	slab = read_slab(vacancies, slab->pfn) ? &vacancies->slab : NULL;
	for (uint32_t slot = 0; slab && slot < slab->slots; slot++) {
		if (vacancies->is_free[slot])
			visit->visit(visit->context,
				     slab_object(vacancies->slabs, slab, slot),
				     slab->cache->slot_size);
	}
}

static void visit_slab(void *context, const struct slab *slab)
{
	struct visit *visit = context;

	if (slab->in_use < slab->slots || slab->is_frozen)
		slab_visit_objects(visit->vacancies.slabs, slab, visit_slots,
				   visit);
}

void vacancies_visit(struct slabs *slabs, vacancy_visitor *visitor,
		     void *context)
{
	struct visit visit = { {}, visitor, context };
	struct vacancies *vacancies = &visit.vacancies;
	struct stock stock = {};

	vacancies_open(vacancies, slabs);
	for (size_t i = 0;
	     vacancies->sheaf_cache.size && i < slabs->cache_count; i++) {
		vacancies->slab.cache = slabs->caches[i];
		take_stock(vacancies, &stock);
		for (size_t j = 0; j < stock.count; j++)
			visitor(context, stock.items[j],
				slabs->caches[i]->slot_size);
	}
	slabs_visit(slabs, NULL, visit_slab, &visit);
	clear_stock(&stock);
	vacancies_close(vacancies);
}

enum sheaf_entry vacancies_entry(struct vacancies *vacancies, uint64_t start,
				 uint64_t address, uint64_t pointer)
{
	uint64_t entry = (address - start - vacancies->sheaf_objects.offset) /
			 WORD,
		 cache;
	struct memory *memory = vacancies->slabs->memory;
	struct slab slab;

	if (!vacancies->sheaf_cache.size || entry >= SHEAF_OBJECTS_MAX)
		return ENTRY_NONE;
	cache = memory_get(memory, start, vacancies->sheaf_cache);
	if (map_get(&vacancies->slabs->cache_map, cache) == MAP_NONE ||
	    entry >=
		    memory_follow(memory, cache, "kmem_cache.sheaf_capacity") ||
	    !slabs_read(vacancies->slabs, slab_at(memory, pointer), &slab) ||
	    slab.cache->address != cache)
		return ENTRY_NONE;
	return entry < memory_get(memory, start, vacancies->sheaf_size) ?
		       ENTRY_FREE :
		       ENTRY_SPENT;
}
