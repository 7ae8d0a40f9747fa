// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the task stacks that CPUs have cached, and the records of gaps between areas.
 */
#include "inspect/spare_areas.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"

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

static void add_stacks_of_page(struct address_map *map, struct map *stacks,
			       uint64_t page)
{
	struct memory *memory = map->memory;
	uint64_t *words;

	/* Where the variables begin is not known, so this page may be anyone's. */
	if (memory_is_direct(memory, page) &&
	    memory_kind_at(memory, page) != PAGE_RESERVED)
		return;
	words = alloc_zeroed(1, memory->page_size);
	memory_read(memory, page, words, memory->page_size);
	for (size_t i = 0; i < memory->page_size / WORD; i++) {
		if (map_get(&map->bookkeeping, words[i]) != MAP_NONE)
			add_if_stack(map, stacks, words[i]);
	}
	free(words);
}

/*
 * Each CPU keeps the vm_struct of a few ended tasks' stacks in a variable, for new tasks.
 * If a task is younger than its stack, it has taken the stack from there.
 */
struct map spare_areas_find_stacks(const struct stale *stale, uint64_t since_ms)
{
	struct address_map *map = stale->map;
	struct memory *memory = map->memory;
	uint64_t size = MIN(memory->percpu_landmark, PERCPU_STATIC_MAX);
	struct map stacks = {};

	for (size_t i = 0; i < stale->task_count; i++) {
		uint64_t task = stale->tasks[i];

		if (memory_follow(memory, task, "task_struct.start_time") >
		    since_ms * NS_PER_MS)
			add_if_stack(
				map, &stacks,
				memory_follow(memory, task,
					      "task_struct.stack_vm_area"));
	}
	for (size_t cpu = 0; cpu < memory->cpu_count; cpu++) {
		uint64_t end =
			memory->percpu_landmark + memory->cpu_offsets[cpu];

		for (uint64_t page = (end - size) / memory->page_size *
				     memory->page_size;
		     page < end; page += memory->page_size)
			add_stacks_of_page(map, &stacks, page);
	}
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
