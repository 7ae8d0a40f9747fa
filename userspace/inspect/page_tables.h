/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's own page tables, on x86-64 or arm64. The architecture is part of
 * their description, so a reader for one can follow the tables of the other.
 */
#ifndef INSPECT_PAGE_TABLES_H
#define INSPECT_PAGE_TABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum page_table_format {
	PAGE_TABLES_X86_64,
	PAGE_TABLES_ARM64,
};

struct page_tables {
	enum page_table_format format;
	/* The physical address of the top table. */
	uint64_t root;
	/* Together, these give the number of levels. */
	unsigned int page_shift, virtual_bits;
	/* The bits of an entry that are those of its physical address. */
	uint64_t address_mask;
	/* arm64 keeps the top of a 52-bit address in low bits, to be shifted up. */
	uint64_t high_mask;
	unsigned int high_shift;

	/* Reads physical memory, and never past the end of a page. */
	bool (*read)(void *context, uint64_t physical, void *buffer,
		     size_t size);
	void *context;
};

/* What one entry maps: @size bytes of virtual addresses from @start. */
struct mapping {
	uint64_t start, size;
	/* The physical address of the page, or with @is_table of the next table. */
	uint64_t physical;
	bool is_table;
};

/* The lowest address that the tables map for the kernel. */
uint64_t page_tables_start(const struct page_tables *tables);

/* Find the page, of any size, that has a kernel address. False if there is none. */
bool page_tables_translate(const struct page_tables *tables, uint64_t address,
			   struct mapping *page);

/* For a table, false skips all that is below it. For a page, false ends the walk. */
typedef bool mapping_visitor(void *context, const struct mapping *mapping);

/*
 * Visit each table below the root, and each page, that overlaps the addresses from
 * @start to @last, in their order. A table that many entries share, as in KASAN's
 * shadow, is visited only at the first of them, so even damaged tables have an end.
 * An entry's physical address may be a device's, or nonsense.
 */
void page_tables_walk(const struct page_tables *tables, uint64_t start,
		      uint64_t last, mapping_visitor *visit, void *context);

#endif /* INSPECT_PAGE_TABLES_H */
