// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the task stacks that CPUs have cached, and the records of gaps between areas.
 */
#include "inspect/spare_areas.h"

#include <sys/param.h>

#include "base/alloc.h"

static void add_if_stack(struct address_map *map, struct map *stacks,
			 uint64_t vm)
{
	struct memory *memory = map->memory;
	uint64_t start = memory_follow(memory, vm, "vm_struct.addr");
	struct location loc = address_map_locate(map, start);

	if (loc.kind != LOCATION_STACK || loc.start != start)
		return;
	map_set(stacks, start, 0);
	map_set(stacks, vm, 0);
	map_set(stacks, memory_follow(memory, vm, "vm_struct.pages"), 0);
}

/* Each CPU keeps the vm_struct of a few ended tasks' stacks in a variable, for new tasks. */
struct map spare_areas_find_stacks(struct address_map *map)
{
	struct memory *memory = map->memory;
	uint64_t end = memory->percpu_landmark / WORD * WORD;
	uint64_t size = MIN(end, PERCPU_STATIC_MAX);
	uint64_t *words = alloc_zeroed(1, size);
	struct map stacks = {};

	for (size_t cpu = 0; cpu < memory->cpu_count; cpu++) {
		uint64_t first = end + memory->cpu_offsets[cpu] - size;

		memory_read(memory, first, words, size);
		for (size_t i = 0; i < size / WORD; i++) {
			if (map_get(&map->bookkeeping, words[i]) != MAP_NONE)
				add_if_stack(map, &stacks, words[i]);
		}
	}
	free(words);
	return stacks;
}

bool spare_areas_has(struct address_map *map, const struct map *cached_stacks,
		     const struct location *loc)
{
	struct memory *memory = map->memory;
	uint64_t start = loc->start;

	if (areas_is_record(map, loc)) {
		start = memory_follow(memory, loc->start, "vmap_area.va_start");
		if (map_get(&map->bookkeeping, loc->start) == MAP_NONE)
			return is_kernel_address(start) &&
			       mappings_is_unmapped(&map->mappings, memory,
						    start);
	}
	return map_get(cached_stacks, start) != MAP_NONE;
}
