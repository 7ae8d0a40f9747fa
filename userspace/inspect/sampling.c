// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Draws samples in the order of addresses. The seed is fixed, so the same memory gives
 * the same sample.
 */
#include "inspect/sampling.h"

#include <sys/param.h>

#include "base/alloc.h"

struct sampler {
	struct sampling *sampling;
	struct address_map *map;
	struct draw draw;
};

static void choose_next(struct draw *draw)
{
	uint64_t first = draw->part * draw->population / draw->parts;
	uint64_t end = ++draw->part * draw->population / draw->parts;

	draw->next = first + nrand48(draw->seed) % (end - first);
}

void draw_start(struct draw *draw, uint64_t population, uint64_t wanted)
{
	/* Objects may appear after they were counted, so even an empty draw must advance. */
	population = MAX(population, 1);
	*draw = (struct draw){ population, MIN(population, wanted),
			       .seed = { 1, 2, 3 } };
	choose_next(draw);
}

bool draw_pass(struct draw *draw, uint64_t count)
{
	bool is_drawn = draw->next < draw->passed + count;

	draw->passed += count;
	while (draw->next < draw->passed)
		choose_next(draw);
	return is_drawn;
}

static void add(struct sampler *sampler, uint64_t address)
{
	struct location loc = address_map_locate(sampler->map, address);
	struct sampling *sampling = sampler->sampling;
	struct memory *memory = sampler->map->memory;
	uint64_t word;

	if (loc.kind && (!memory->lacks_slabs ||
			 memory_read(memory, address, &word, sizeof(word))))
		ARRAY_APPEND(sampling->items, sampling->count)->loc = loc;
}

static void count_slab(void *context, const struct slab *slab)
{
	struct sampling *sampling = context;
	uint64_t bytes = (uint64_t)slab->in_use * slab->cache->slot_size;

	if (slab->is_frozen) {
		sampling->skipped_bytes += bytes;
		return;
	}
	sampling->population += slab->in_use;
	sampling->bytes += bytes;
	sampling->hole_bytes +=
		(uint64_t)(slab->slots - slab->in_use) * slab->cache->slot_size;
}

static void draw_from_slab(void *context, const struct slab *slab)
{
	static bool is_free[SLAB_OBJECTS_MAX];
	struct sampler *sampler = context;
	struct slabs *slabs = &sampler->map->slabs;
	struct draw *draw = &sampler->draw;

	if (slab->is_frozen)
		return;
	/* Skip a slab that has no sample, or whose free list changed as it was read. */
	if (draw->next >= draw->passed + slab->in_use ||
	    !slab_find_free(slabs, slab, is_free)) {
		draw_pass(draw, slab->in_use);
		return;
	}
	for (uint32_t slot = 0; slot < slab->slots; slot++) {
		if (!is_free[slot] && draw_pass(draw, 1))
			add(sampler, slab_object(slabs, slab, slot));
	}
}

void sampling_of_cache(struct sampling *sampling, struct address_map *map,
		       const char *name)
{
	struct sampler sampler = { sampling, map };

	slabs_visit(&map->slabs, name, count_slab, sampling);
	draw_start(&sampler.draw, sampling->population, SAMPLES_WANTED);
	slabs_visit(&map->slabs, name, draw_from_slab, &sampler);
}

void sampling_of_pages(struct sampling *sampling, struct address_map *map)
{
	struct sampler sampler = { sampling, map };
	const struct memory *memory = map->memory;
	const struct pages *pages = &memory->pages;

	sampling->population = pages->counts[PAGE_OTHER];
	sampling->bytes = sampling->population * memory->page_size;
	draw_start(&sampler.draw, sampling->population, SAMPLES_WANTED);
	for (uint64_t pfn = 0;
	     (pfn = pages_next(pages, pfn, 1U << PAGE_OTHER)) <
	     pages_end(pages);
	     pfn++) {
		if (draw_pass(&sampler.draw, 1))
			add(&sampler, memory_address_of(memory, pfn));
	}
}
