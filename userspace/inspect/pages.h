/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kind of every page of RAM, one byte a page. A chunk of pages that are all free is
 * not stored.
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
	/* Holds struct pages. They are read through the vmemmap, not the direct map. */
	PAGE_MEMMAP,
	/* The kinds from here on hold kernel data, and only those may be read. */
	PAGE_SLAB,
	PAGE_RESERVED,
	PAGE_OTHER,
	/* These start as PAGE_OTHER, until areas.c has identified them. */
	PAGE_VMALLOC,
	PAGE_PERCPU,
	PAGE_KINDS,
};

/* ORed into a kind: the page is in the same block as the one before it. */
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

/* The kind, with PAGE_TAIL if that is set. */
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

/* @pfn must be below pages_end(). It does not update the counts. */
void pages_set(struct pages *pages, uint64_t pfn, uint8_t kind);

/* Change a page that is PAGE_OTHER or PAGE_RESERVED, and leave any other alone. */
void pages_refine(struct pages *pages, uint64_t pfn, uint8_t kind);

/* The first page of the block that has this one, and how many the block has. */
uint64_t pages_head(const struct pages *pages, uint64_t pfn);
uint64_t pages_in_block(const struct pages *pages, uint64_t head);

/* The first page from @pfn on whose kind has its bit set in @kinds; or pages_end(). */
uint64_t pages_next(const struct pages *pages, uint64_t pfn,
		    unsigned int kinds);

void pages_free(struct pages *pages);

#endif /* INSPECT_PAGES_H */
