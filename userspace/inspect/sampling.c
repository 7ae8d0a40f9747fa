// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Cuts what there is into equal parts, in the order of its addresses, and draws
 * one at random from each. That is never worse than independent draws.
 */
#include "inspect/sampling.h"

#include <sys/param.h>

#include "base/alloc.h"

struct draw {
	struct sampling *sampling;
	struct address_map *map;
	/* How many have gone by, the part that is being drawn from, and its draw. */
	uint64_t passed, part, next;
	unsigned short seed[3];
};

static void draw_next(struct draw *draw)
{
	uint64_t population = draw->sampling->population;
	uint64_t parts = MAX(MIN(population, SAMPLES_WANTED), 1);
	uint64_t first = draw->part * population / parts;
	uint64_t end = ++draw->part * population / parts;

	draw->next = first + nrand48(draw->seed) % MAX(end - first, 1);
}

static void add(struct draw *draw, uint64_t address)
{
	struct location loc = address_map_locate(draw->map, address);

	if (loc.kind)
		ARRAY_APPEND(draw->sampling->items, draw->sampling->count)->loc =
			loc;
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
	struct draw *draw = context;
	struct slabs *slabs = &draw->map->slabs;
	uint64_t at = draw->passed;

	if (slab->is_frozen)
		return;
	draw->passed += slab->in_use;
	if (draw->next < draw->passed && slab_find_free(slabs, slab, is_free)) {
		for (uint32_t slot = 0; slot < slab->slots; slot++) {
			if (is_free[slot] || at++ != draw->next)
				continue;
			add(draw, slab_object(slabs, slab, slot));
			draw_next(draw);
		}
	}
	/* A slab that changed as it was read loses its draws. */
	while (draw->next < draw->passed)
		draw_next(draw);
}

void sampling_of_cache(struct sampling *sampling, struct address_map *map,
		       const char *name)
{
	struct draw draw = { sampling, map, .seed = { 1, 2, 3 } };

	slabs_visit(&map->slabs, name, count_slab, sampling);
	draw_next(&draw);
	slabs_visit(&map->slabs, name, draw_from_slab, &draw);
}

void sampling_of_pages(struct sampling *sampling, struct address_map *map)
{
	struct draw draw = { sampling, map, .seed = { 1, 2, 3 } };
	const struct memory *memory = map->memory;
	const struct pages *pages = &memory->pages;

	sampling->population = pages->counts[PAGE_OTHER];
	sampling->bytes = sampling->population * memory->page_size;
	draw_next(&draw);
	for (uint64_t pfn = 0;
	     (pfn = pages_next(pages, pfn, 1U << PAGE_OTHER)) <
	     pages_end(pages);
	     pfn++) {
		if (draw.passed++ != draw.next)
			continue;
		add(&draw, memory_address_of(memory, pfn));
		draw_next(&draw);
	}
}
