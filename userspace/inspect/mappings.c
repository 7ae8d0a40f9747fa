// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks the kernel's page tables. It skips the leaves of the direct map, which maps
 * every page and so says nothing about who uses one.
 */
#include "inspect/mappings.h"

#include "base/alloc.h"
#include "base/sorted.h"

struct walk {
	struct mappings *mappings;
	struct memory *memory;
};

/* A table may be freed as it is read, and then leads anywhere. */
static bool read_table(void *context, uint64_t physical, void *buffer,
		       size_t size)
{
	struct memory *memory = context;

	return pages_kind(&memory->pages, physical / memory->page_size) >=
		       PAGE_TABLE &&
	       memory->ops->read(memory, memory->direct_map + physical, buffer,
				 size);
}

static void add_pages(struct walk *walk, const struct mapping *mapping)
{
	struct mappings *mappings = walk->mappings;
	struct memory *memory = walk->memory;
	struct pages *pages = &memory->pages;

	for (uint64_t done = 0; done < mapping->size;
	     done += memory->page_size) {
		uint64_t pfn = (mapping->physical + done) / memory->page_size;
		uint64_t address = mapping->start + done;

		if (memory_is_page_struct(memory, address)) {
			pages_refine(pages, pfn, PAGE_MEMMAP);
		} else if (pages_kind(pages, pfn) == PAGE_OTHER) {
			map_set(&mappings->by_pfn, pfn, mappings->count);
			*ARRAY_APPEND(mappings->pages, mappings->count) =
				(struct mapped_page){ address, pfn };
		}
	}
}

static bool visit(void *context, const struct mapping *mapping)
{
	struct walk *walk = context;
	struct memory *memory = walk->memory;
	bool is_direct = memory_is_direct(memory, mapping->start);

	if (mapping->is_table) {
		pages_refine(&memory->pages,
			     mapping->physical / memory->page_size, PAGE_TABLE);
		/* A table of the last level has no other tables below it. */
		return !is_direct || mapping->size > memory->page_size / WORD *
							     memory->page_size;
	}
	if (!is_direct && !memory_is_image(memory, mapping->start))
		add_pages(walk, mapping);
	return true;
}

static struct page_tables tables_of(struct memory *memory)
{
	struct page_tables tables = memory->tables;

	tables.read = read_table;
	tables.context = memory;
	return tables;
}

bool mappings_can_follow(struct memory *memory)
{
	uint64_t pfn = pages_next(&memory->pages, 0, 1U << PAGE_SLAB);
	uint64_t address = memory_address_of(memory, pfn);
	struct page_tables tables = tables_of(memory);
	struct mapping page;

	return tables.virtual_bits &&
	       page_tables_translate(&tables, address, &page) &&
	       page.physical + (address - page.start) ==
		       pfn * memory->page_size;
}

bool mappings_is_unmapped(const struct mappings *mappings,
			  struct memory *memory, uint64_t address)
{
	struct page_tables tables = tables_of(memory);
	struct mapping page;

	return mappings->is_known &&
	       !page_tables_translate(&tables, address, &page);
}

void mappings_find(struct mappings *mappings, struct memory *memory)
{
	struct page_tables tables = tables_of(memory);

	if (mappings->is_known)
		page_tables_walk(&tables, page_tables_start(&tables),
				 UINT64_MAX, visit,
				 &(struct walk){ mappings, memory });
}

void mappings_free(struct mappings *mappings)
{
	free(mappings->pages);
	free(mappings->areas);
	map_clear(&mappings->by_pfn);
}

const struct mapped_page *mappings_from(const struct mappings *mappings,
					uint64_t address)
{
	return mappings->pages +
	       SORTED_LOWER_BOUND(mappings->pages, mappings->count, address);
}
