// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks the table of the pages' kinds.
 */
#include "inspect/pages.h"

#include "base/alloc.h"

void pages_set(struct pages *pages, uint64_t pfn, uint8_t kind)
{
	uint8_t **chunk = &pages->chunks[pfn / PAGES_CHUNK];

	if (!*chunk)
		*chunk = alloc_zeroed(PAGES_CHUNK, 1);
	(*chunk)[pfn % PAGES_CHUNK] = kind;
}

void pages_refine(struct pages *pages, uint64_t pfn, uint8_t kind)
{
	enum page_kind was = pages_kind(pages, pfn);

	if (was != PAGE_OTHER && was != PAGE_RESERVED)
		return;
	pages_set(pages, pfn, kind);
	pages->counts[was]--;
	pages->counts[kind & ~PAGE_TAIL]++;
}

uint64_t pages_head(const struct pages *pages, uint64_t pfn)
{
	while (pfn && pages_get(pages, pfn) & PAGE_TAIL)
		pfn--;
	return pfn;
}

uint64_t pages_in_block(const struct pages *pages, uint64_t head)
{
	uint64_t count = 1;

	while (pages_get(pages, head + count) & PAGE_TAIL)
		count++;
	return count;
}

uint64_t pages_next(const struct pages *pages, uint64_t pfn, unsigned int kinds)
{
	while (pfn < pages_end(pages)) {
		const uint8_t *chunk = pages->chunks[pfn / PAGES_CHUNK];
		uint64_t first = pfn - pfn % PAGES_CHUNK;

		for (size_t i = pfn - first; chunk && i < PAGES_CHUNK; i++) {
			if (kinds >> (chunk[i] & ~PAGE_TAIL) & 1)
				return first + i;
		}
		pfn = first + PAGES_CHUNK;
	}
	return pfn;
}

void pages_free(struct pages *pages)
{
	while (pages->chunk_count)
		free(pages->chunks[--pages->chunk_count]);
	free(pages->chunks);
	*pages = (struct pages){};
}
