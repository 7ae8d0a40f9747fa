// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows page tables. Level 0 is the last, whose entries map single pages.
 */
#include "inspect/page_tables.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/map.h"

#define ENTRY_SHIFT 3
#define ENTRY_PRESENT 0x1
#define X86_HUGE_PAGE 0x80
#define ARM64_NOT_BLOCK 0x2

struct walk {
	const struct page_tables *tables;
	uint64_t start, last;
	mapping_visitor *visit;
	void *context;
	/* The tables that were visited, by their address plus their level. */
	struct map seen;
};

/* One entry of this level maps 2 to this power of bytes. */
static unsigned int level_shift(const struct page_tables *tables,
				unsigned int level)
{
	return MIN(tables->page_shift +
			   level * (tables->page_shift - ENTRY_SHIFT),
		   tables->virtual_bits);
}

static unsigned int top_level(const struct page_tables *tables)
{
	return (tables->virtual_bits - tables->page_shift - 1) /
	       (tables->page_shift - ENTRY_SHIFT);
}

static uint64_t index_of(const struct page_tables *tables, unsigned int level,
			 uint64_t address)
{
	return (address & ((1ULL << level_shift(tables, level + 1)) - 1)) >>
	       level_shift(tables, level);
}

/* Returns false if the entry, which is the one for @address, maps nothing. */
static bool decode(const struct page_tables *tables, unsigned int level,
		   uint64_t address, uint64_t entry, struct mapping *mapping)
{
	bool is_arm64 = tables->format == PAGE_TABLES_ARM64;
	bool is_huge = is_arm64 ? !(entry & ARM64_NOT_BLOCK) :
				  entry & X86_HUGE_PAGE;

	if (!(entry & ENTRY_PRESENT) || (is_arm64 && is_huge && !level))
		return false;
	mapping->size = 1ULL << level_shift(tables, level);
	mapping->start = address & -mapping->size;
	mapping->is_table = level && !is_huge;
	mapping->physical = (entry & tables->address_mask) |
			    (entry & tables->high_mask) << tables->high_shift;
	/* A huge page's entry has flags in the bits that its alignment leaves free. */
	if (!mapping->is_table)
		mapping->physical &= -mapping->size;
	return true;
}

/* On x86, the lower half of the top table is for the addresses of programs. */
uint64_t page_tables_start(const struct page_tables *tables)
{
	return UINT64_MAX << (tables->virtual_bits -
			      (tables->format == PAGE_TABLES_X86_64));
}

bool page_tables_translate(const struct page_tables *tables, uint64_t address,
			   struct mapping *page)
{
	*page = (struct mapping){ .physical = tables->root, .is_table = true };
	if (address < page_tables_start(tables))
		return false;
	for (unsigned int level = top_level(tables); page->is_table; level--) {
		uint64_t entry, index = index_of(tables, level, address);

		if (!tables->read(tables->context,
				  page->physical + index * sizeof(entry),
				  &entry, sizeof(entry)) ||
		    !decode(tables, level, address, entry, page))
			return false;
	}
	return true;
}

/* Record a table as seen only if all of it is in the range: a partial one may be met again. */
static bool is_new_table(struct walk *walk, unsigned int level,
			 const struct mapping *table)
{
	if (map_get(&walk->seen, table->physical + level) != MAP_NONE)
		return false;
	if (table->start >= walk->start &&
	    table->start + (table->size - 1) <= walk->last)
		map_set(&walk->seen, table->physical + level, 0);
	return true;
}

/* Returns false once the visitor has ended the walk. */
static bool walk_table(struct walk *walk, unsigned int level,
		       const struct mapping *table)
{
	const struct page_tables *tables = walk->tables;
	uint64_t address = MAX(table->start, walk->start);
	uint64_t last = MIN(table->start + (table->size - 1), walk->last);
	uint64_t first = index_of(tables, level, address);
	uint64_t count = index_of(tables, level, last) - first + 1;
	uint64_t *entries = alloc_zeroed(count, sizeof(*entries));
	bool goes_on = true;

	if (!tables->read(tables->context,
			  table->physical + first * sizeof(*entries), entries,
			  count * sizeof(*entries)))
		count = 0;
	for (uint64_t i = 0; i < count && goes_on; i++) {
		struct mapping mapping;

		if (!decode(tables, level,
			    address + (i << level_shift(tables, level)),
			    entries[i], &mapping))
			continue;
		if (!mapping.is_table)
			goes_on = walk->visit(walk->context, &mapping);
		else if (is_new_table(walk, level, &mapping) &&
			 walk->visit(walk->context, &mapping))
			goes_on = walk_table(walk, level - 1, &mapping);
	}
	free(entries);
	return goes_on;
}

void page_tables_walk(const struct page_tables *tables, uint64_t start,
		      uint64_t last, mapping_visitor *visit, void *context)
{
	uint64_t lowest = page_tables_start(tables);
	struct walk walk = { tables, MAX(start, lowest), last, visit, context };

	if (walk.start <= last)
		walk_table(&walk, top_level(tables),
			   &(struct mapping){ lowest, -lowest, tables->root });
	map_clear(&walk.seen);
}
