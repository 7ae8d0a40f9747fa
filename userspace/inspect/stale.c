// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Recognizes stale words: those in freed objects, dead stack frames and saved
 * registers, and in the allocators' own records.
 */
#include "inspect/stale.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

#define ENTRY_WORDS 8
#define USER_CS 0x33
#define USER_SS 0x2b
#define SS_AFTER_CS 3

static void note_tasks(void *context, const struct slab *slab)
{
	struct stale *stale = context;
	struct address_map *map = stale->map;

	stale->task_cache = slab->cache->name;
	/* A KFENCE page looks like a slab, but its object is at no fixed offset. */
	stale->misses_tasks |= slab->slots == 1 && !slab->in_use;
	for (uint32_t slot = 0; slot < slab->slots; slot++) {
		uint64_t task = slab_object(&map->slabs, slab, slot);
		const struct area *area = memory_area_at(
			map->memory,
			memory_get(map->memory, task, stale->stack));
		uint32_t known = area ? map_get(&stale->by_stack, area->start) :
					MAP_NONE;

		/* A task that is being forked has its parent's stack for a moment. */
		if (known != MAP_NONE)
			stale->tasks[known] = 0;
		if (!area || known != MAP_NONE)
			continue;
		map_set(&stale->stack_makers, area->caller, 0);
		map_set(&stale->by_stack, area->start, stale->task_count);
		*ARRAY_APPEND(stale->tasks, stale->task_count) = task;
	}
}

/*
 * Where a task_struct has its user FPU registers. On x86 they fill the rest of the
 * slot, and newer kernels have no member for them.
 */
static struct field find_registers(struct memory *memory)
{
	struct field field =
		memory_field(memory, "task_struct.thread.uw.fpsimd_state");
	struct field appended = memory_field(memory, "fpu.__fpstate");

	if (field.size)
		return field;
	field = memory_field(
		memory,
		"task_struct.thread.fpu.__fpstate|task_struct.thread.fpu.state");
	if (!field.size && appended.size)
		field = (struct field){
			memory_field(memory, "task_struct").size +
				appended.offset,
			1
		};
	if (field.size)
		field.size = UINT32_MAX;
	return field;
}

void stale_open(struct stale *stale, struct address_map *map)
{
	struct memory *memory = map->memory;

	stale_close(stale);
	*stale = (struct stale){
		.map = map,
		.stack = memory_field(memory, "task_struct.stack"),
		.stack_pointer = memory_field(
			memory,
			"task_struct.thread.sp|task_struct.thread.cpu_context.sp"),
		.process = memory_field(memory, "task_struct.tgid"),
		.on_cpu = memory_field(memory, "task_struct.on_cpu"),
		.registers = find_registers(memory),
		.area_start = memory_field(memory, "vmap_area.va_start"),
		.area_end = memory_field(memory, "vmap_area.va_end"),
		.area_address = memory_field(memory, "vm_struct.addr"),
	};
	free_slots_open(&stale->free_slots, &map->slabs);
	slabs_visit(&map->slabs, "task_struct", note_tasks, stale);
}

void stale_close(struct stale *stale)
{
	free_slots_close(&stale->free_slots);
	map_clear(&stale->by_stack);
	map_clear(&stale->stack_makers);
	free(stale->tasks);
	*stale = (struct stale){};
}

uint64_t stale_bytes_of_stack(struct stale *stale, const struct area *area)
{
	uint32_t i = map_get(&stale->by_stack, area->start);
	struct memory *memory = stale->map->memory;
	uint64_t task, dead;

	/* A stack without a task is one that the kernel has cached after an exit. */
	if (i == MAP_NONE)
		return !stale->misses_tasks &&
				       map_get(&stale->stack_makers,
					       area->caller) != MAP_NONE ?
			       area->size :
			       0;
	task = stale->tasks[i];
	if (memory_get(memory, task, stale->stack) != area->start)
		return 0;
	/*
	 * Skip the reader's own stacks: their saved registers have the addresses it
	 * looks for.
	 */
	if (memory_get(memory, task, stale->on_cpu) ||
	    memory_get(memory, task, stale->process) == (uint64_t)getpid())
		return address_map_is_own_task(stale->map, task) ? area->size :
								   0;
	dead = memory_get(memory, task, stale->stack_pointer) - area->start;
	return dead < area->size ? dead - dead % WORD : 0;
}

bool stale_is_debug_cache(const char *cache)
{
	return cache && (!strcmp(cache, "kmemleak_object") ||
			 !strcmp(cache, "kmemleak_scan_area") ||
			 !strcmp(cache, "debug_objects_cache"));
}

/*
 * Whether the word is an area's bound in a vmap_area or vm_struct. Every area has one
 * for its start, and its neighbours' records begin or end at the same address.
 */
static bool is_bound_of_area(struct stale *stale, uint64_t start,
			     uint64_t address, uint64_t pointer)
{
	struct address_map *map = stale->map;
	struct memory *memory = map->memory;
	uint64_t offset = address - start;
	struct location loc;

	if (pointer % memory->page_size ||
	    (offset != stale->area_start.offset &&
	     offset != stale->area_end.offset &&
	     offset != stale->area_address.offset) ||
	    memory_is_direct(memory, pointer))
		return false;
	if (map_get(&map->bookkeeping, start) != MAP_NONE)
		return true;
	loc = address_map_locate(map, start);
	return areas_is_record(map, &loc);
}

bool stale_word_in_object(struct stale *stale, uint64_t start, uint64_t address,
			  uint64_t pointer)
{
	return is_bound_of_area(stale, start, address, pointer) ||
	       free_slots_sheaf_entry(&stale->free_slots, start, address,
				      pointer) == ENTRY_HANDED_OUT;
}

/* A free page's struct page keeps old values, and a tail's only points to its head. */
static bool is_of_page_struct_stale(const struct memory *memory, uint64_t pfn,
				    uint64_t pointer)
{
	const struct pages *pages = &memory->pages;

	return pages_kind(pages, pfn) <= PAGE_FREE ||
	       (pages_get(pages, pfn) & PAGE_TAIL &&
		memory_pfn_of_struct(memory, pointer) ==
			pages_head(pages, pfn));
}

/* Whether a page has been freed, or has become anonymous memory, since it was classified. */
static bool has_left_the_kernel(struct stale *stale, uint64_t pfn)
{
	struct memory *memory = stale->map->memory;
	uint64_t page = memory_struct_of(memory, pfn);
	uint64_t links = page + memory_field(memory, "page.lru.next").offset;
	uint64_t next = memory_word(memory, links);
	int32_t mapped;

	if (next % 2)
		page = memory_head_struct(memory, page, next);
	mapped = (int32_t)memory_follow(memory, page, "page._mapcount");
	if (mapped >= 0)
		return memory_follow(memory, page, "page.mapping") % 4 ==
		       MAPPING_IS_ANONYMOUS;
	return mapped == -1 && !(next % 2) && next != links &&
	       !memory_follow(memory, page, "page._refcount") &&
	       memory_word(memory, next + WORD) == links;
}

static bool is_of_plain_page_stale(struct stale *stale, uint64_t pfn)
{
	if (stale->plain_pfn != pfn)
		stale->is_plain_stale = has_left_the_kernel(stale, pfn);
	stale->plain_pfn = pfn;
	return stale->is_plain_stale;
}

/* On x86, a CPU's entry stack keeps a user register or two just below the saved CS and SS. */
static bool is_on_entry_stack(struct memory *memory, uint64_t address)
{
	uint64_t words[ENTRY_WORDS];

	memory_read(memory, address, words, sizeof(words));
	for (size_t i = 0; i + SS_AFTER_CS < ENTRY_WORDS; i++) {
		if (words[i] == USER_CS && words[i + SS_AFTER_CS] == USER_SS)
			return true;
	}
	return false;
}

/*
 * Whether a pointer to a slab's struct page is SLUB's own: a per-CPU pointer, or a list
 * link. Those hold no object. A link points past the first word of the struct page,
 * whereas a scatterlist's flags keep its pointer within that word.
 */
static bool is_link_to_slab(const struct memory *memory, enum page_kind source,
			    uint64_t pointer)
{
	uint64_t pfn = memory_pfn_of_struct(memory, pointer);

	return pages_kind(&memory->pages, pfn) == PAGE_SLAB &&
	       (source == PAGE_RESERVED || source == PAGE_PERCPU ||
		pointer - memory_struct_of(memory, pfn) >= WORD);
}

static enum staleness judge_slab_word(struct stale *stale, uint64_t address,
				      uint64_t pointer)
{
	struct location loc = address_map_locate(stale->map, address);

	if (loc.kind != LOCATION_OBJECT)
		return STALE_NOT;
	/* Saved user registers, the reader's among them, are not kernel pointers. */
	if (loc.name == stale->task_cache &&
	    address - loc.start - stale->registers.offset <
		    stale->registers.size)
		return STALE_NOISE;
	if (stale_is_debug_cache(loc.name) ||
	    stale_word_in_object(stale, loc.start, address, pointer))
		return STALE_NOISE;
	return free_slots_has(&stale->free_slots, loc.start) ? STALE_FREED :
							       STALE_NOT;
}

enum staleness stale_word(struct stale *stale, uint64_t address,
			  uint64_t pointer)
{
	struct memory *memory = stale->map->memory;
	uint64_t described = memory_pfn_of_struct(memory, address);
	uint64_t pfn = memory_pfn_at(memory, address);
	enum page_kind kind = pages_kind(&memory->pages, pfn);
	bool is_noise = false;

	if (described < pages_end(&memory->pages))
		is_noise =
			is_of_page_struct_stale(memory, described, pointer) ||
			is_link_to_slab(memory, PAGE_RESERVED, pointer);
	else if (is_link_to_slab(memory, kind, pointer))
		is_noise = true;
	else if (kind == PAGE_SLAB)
		return judge_slab_word(stale, address, pointer);
	else if (kind == PAGE_RESERVED)
		is_noise = is_on_entry_stack(memory, address);
	else if (kind == PAGE_OTHER)
		is_noise = is_of_plain_page_stale(stale, pfn);
	return is_noise ? STALE_NOISE : STALE_NOT;
}
