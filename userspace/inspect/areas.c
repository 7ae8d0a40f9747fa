// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Classifies the pages that no page flag describes: vmalloc pages, per-CPU memory, and
 * pages on per-CPU free lists. It needs no symbol, since it finds the areas by reading
 * every object of the vmap_area cache.
 */
#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "inspect/free_slots.h"

#define POINTER_BATCH 512
/* The flag that vmap() gives its areas. */
#define VM_MAP 4

struct page_list {
	uint64_t address, count;
};

struct finder {
	struct address_map *map;
	struct free_slots free_slots;
	struct field start, vm, address, size, pages, page_count, caller, flags;
	struct field links, references, chunk_base;
	/* Some kernels have both of these, and keep a page's chunk in either. */
	struct field index, private;
	/* The areas without a page array, such as those of per-CPU chunks. */
	struct map bare_areas;
	/* The page arrays. A large one is itself vmalloc'ed, so they are read last. */
	struct page_list *lists;
	size_t list_count;
};

static void mark_pages(struct memory *memory, uint64_t array, uint64_t count)
{
	uint64_t batch[POINTER_BATCH];

	for (uint64_t done = 0; done < count; done += POINTER_BATCH) {
		uint64_t part = MIN(count - done, POINTER_BATCH);

		if (!memory_read(memory, array + done * WORD, batch,
				 part * WORD))
			return;
		for (uint64_t i = 0; i < part; i++)
			pages_refine(&memory->pages,
				     memory_pfn_of_struct(memory, batch[i]),
				     PAGE_VMALLOC);
	}
}

/*
 * A freed area's records keep their contents. Its vmap_area stays allocated until the
 * addresses may be used again, and until then nothing is mapped at them. Only an area
 * with pages of its own has a @first_page that must be mapped.
 */
static bool is_freed(struct finder *finder, uint64_t record, uint64_t vm,
		     uint64_t first_page)
{
	struct address_map *map = finder->map;

	return free_slots_has(&finder->free_slots, record) ||
	       free_slots_has(&finder->free_slots, vm) ||
	       (first_page &&
		mappings_is_unmapped(&map->mappings, map->memory, first_page));
}

static void add_area(void *context, uint64_t record)
{
	struct finder *finder = context;
	struct address_map *map = finder->map;
	struct memory *memory = map->memory;
	uint64_t vm = memory_get(memory, record, finder->vm), start, count,
		 pages;
	struct mappings *mappings = &map->mappings;
	struct area area;

	if (!is_kernel_address(vm))
		return;
	/* The cache may be merged with others, whose objects fail these checks. */
	start = memory_get(memory, record, finder->start);
	if (!is_kernel_address(start) || start % memory->page_size ||
	    memory_is_direct(memory, start) ||
	    memory_get(memory, vm, finder->address) != start)
		return;
	count = memory_get(memory, vm, finder->page_count);
	if (count > pages_end(&memory->pages) ||
	    is_freed(finder, record, vm, count ? start : 0))
		return;
	pages = memory_get(memory, vm, finder->pages);
	map_set(&map->bookkeeping, record, 0);
	map_set(&map->bookkeeping, vm, 0);
	area = (struct area){ start, memory_get(memory, vm, finder->size),
			      memory_get(memory, vm, finder->caller) };
	if (!count)
		map_set(&finder->bare_areas, start, 0);
	if (!count && memory_get(memory, vm, finder->flags) & VM_MAP)
		*ARRAY_APPEND(mappings->areas, mappings->area_count) = area;
	if (!count || count > area.size / memory->page_size)
		return;
	map_set(&map->bookkeeping, pages, 0);
	area.size = count * memory->page_size;
	*ARRAY_APPEND(memory->areas, memory->area_count) = area;
	*ARRAY_APPEND(finder->lists, finder->list_count) =
		(struct page_list){ pages, count };
}

static bool is_percpu_chunk(struct finder *finder, uint64_t chunk)
{
	struct memory *memory = finder->map->memory;

	return memory_kind_at(memory, chunk) == PAGE_SLAB &&
	       map_get(&finder->bare_areas,
		       memory_get(memory, chunk, finder->chunk_base)) !=
		       MAP_NONE;
}

/*
 * A page in use may belong to a per-CPU chunk. A page with a refcount of zero is either
 * on a per-CPU free list, or inside a high-order block that is not compound: only the
 * first page of such a block has a refcount.
 */
static void classify_page(void *context, uint64_t pfn, const void *page)
{
	struct finder *finder = context;
	struct memory *memory = finder->map->memory;
	uint64_t links = memory_struct_of(memory, pfn) + finder->links.offset;
	uint64_t next = field_value(page, finder->links);
	struct pages *pages = &memory->pages;

	if (field_value(page, finder->references)) {
		if (is_percpu_chunk(finder, field_value(page, finder->index)) ||
		    is_percpu_chunk(finder, field_value(page, finder->private)))
			pages_refine(pages, pfn, PAGE_PERCPU);
	} else if (!(pages_get(pages, pfn + 1) & PAGE_TAIL)) {
		bool is_listed = next != links &&
				 memory_word(memory, next + WORD) == links;
		bool continues = !is_listed &&
				 pages_kind(pages, pfn - 1) == PAGE_OTHER;

		pages_refine(pages, pfn,
			     continues ? PAGE_OTHER | PAGE_TAIL : PAGE_FREE);
	}
}

/* The cache may be merged with others, so the contents must be plausible too. */
bool areas_is_record(struct address_map *map, const struct location *loc)
{
	struct memory *memory = map->memory;
	uint64_t start, end;

	if (loc->kind != LOCATION_OBJECT ||
	    !profile_cache_goes_by(map->names, loc->name, "vmap_area"))
		return false;
	start = memory_follow(memory, loc->start, "vmap_area.va_start");
	end = memory_follow(memory, loc->start, "vmap_area.va_end");
	return start < end && !((start | end) % memory->page_size);
}

void areas_find(struct address_map *map)
{
	struct memory *memory = map->memory;
	struct finder finder = {
		.map = map,
		.start = memory_field(memory, "vmap_area.va_start"),
		.vm = memory_field(memory, "vmap_area.vm"),
		.address = memory_field(memory, "vm_struct.addr"),
		.size = memory_field(memory, "vm_struct.size"),
		.pages = memory_field(memory, "vm_struct.pages"),
		.page_count = memory_field(memory, "vm_struct.nr_pages"),
		.caller = memory_field(memory, "vm_struct.caller"),
		.flags = memory_field(memory, "vm_struct.flags"),
		.links = memory_field(memory, "page.lru.next"),
		.references = memory_field(memory, "page._refcount"),
		.index = memory_field(memory, "page.index"),
		.private = memory_field(memory, "page.private"),
		.chunk_base = memory_field(memory, "pcpu_chunk.base_addr"),
	};

	free_slots_open(&finder.free_slots, &map->slabs);
	slabs_visit_objects(&map->slabs, "vmap_area", add_area, &finder);
	free_slots_close(&finder.free_slots);
	SORTED_SORT(memory->areas, memory->area_count);
	SORTED_SORT(map->mappings.areas, map->mappings.area_count);
	for (size_t i = 0; i < finder.list_count; i++)
		mark_pages(memory, finder.lists[i].address,
			   finder.lists[i].count);
	memory_visit_pages(memory, 1U << PAGE_OTHER, classify_page, &finder);
	map_clear(&finder.bare_areas);
	free(finder.lists);
}
