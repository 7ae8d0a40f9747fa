/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kind of every page of RAM, in a byte for each. A stretch that is all free
 * takes no room.
 */
#ifndef INSPECT_PAGES_H
#define INSPECT_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGES_CHUNK 4096

enum page_kind {
	PAGE_ABSENT,
	PAGE_FREE,
	PAGE_OFFLINE,
	PAGE_POISONED,
	PAGE_HUGETLB,
	PAGE_ANONYMOUS,
	PAGE_SHMEM,
	PAGE_CACHE,
	PAGE_TABLE,
	/* It has struct pages, which are read under their own addresses. */
	PAGE_MEMMAP,
	/* Only these may be read: they hold the kernel's data. */
	PAGE_SLAB,
	PAGE_RESERVED,
	PAGE_OTHER,
	/* An atlas tells these from PAGE_OTHER. */
	PAGE_VMALLOC,
	PAGE_PERCPU,
	PAGE_KINDS,
};

/* Beside a kind: the page continues the block of the one before it. */
#define PAGE_TAIL 0x80

/* All zeroes is empty. */
struct pages {
	/* Each has PAGES_CHUNK bytes, or is NULL if all of it is free or absent. */
	uint8_t **chunks;
	size_t chunk_count;
	uint64_t counts[PAGE_KINDS];
};

static inline uint64_t pages_end(const struct pages *pages)
{
	return (uint64_t)pages->chunk_count * PAGES_CHUNK;
}

/* With its PAGE_TAIL. */
static inline uint8_t pages_get(const struct pages *pages, uint64_t pfn)
{
	const uint8_t *chunk = pfn < pages_end(pages) ?
				       pages->chunks[pfn / PAGES_CHUNK] :
				       NULL;

	return chunk ? chunk[pfn % PAGES_CHUNK] : PAGE_ABSENT;
}

static inline enum page_kind pages_kind(const struct pages *pages, uint64_t pfn)
{
	return pages_get(pages, pfn) & ~PAGE_TAIL;
}

/* For a page below pages_end(). The counts stay as they were. */
void pages_set(struct pages *pages, uint64_t pfn, uint8_t kind);

/* Change a page that is PAGE_OTHER or PAGE_RESERVED, and leave any other alone. */
void pages_refine(struct pages *pages, uint64_t pfn, uint8_t kind);

/* The first page of the block that has this one, and how many the block has. */
uint64_t pages_head(const struct pages *pages, uint64_t pfn);
uint64_t pages_in_block(const struct pages *pages, uint64_t head);

/* The first page from @pfn on whose kind is among the bits; or pages_end(). */
uint64_t pages_next(const struct pages *pages, uint64_t pfn,
		    unsigned int kinds);

void pages_free(struct pages *pages);

#endif /* INSPECT_PAGES_H */
