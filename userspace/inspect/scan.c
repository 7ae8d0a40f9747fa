// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads memory in large pieces, and puts each word through a sieve.
 */
#include "inspect/scan.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"

#define PIECE_BYTES (256 * KIB)
#define BLOCK_WORDS 8
#define POISON 0xdead
#define POISON_SHIFT 48

struct pass {
	struct atlas *atlas;
	struct scan *scan;
	uint64_t *piece;
	uint64_t done_bytes, all_bytes;
};

static inline void sift_word(struct scan *scan, const uint8_t *sieve,
			     uint64_t address, uint64_t word)
{
	if (sieve[targets_grain(word)] && word >> TARGETS_GRAIN_SHIFT)
		scan->found(scan, address, word);
}

/* A pass spends its time here, and much of memory is zeroes or small numbers. */
static void sift(struct scan *scan, uint64_t address, const uint64_t *words,
		 size_t count)
{
	const uint8_t *sieve = scan->targets.sieve;
	size_t i = 0;

	for (; i + BLOCK_WORDS <= count; i += BLOCK_WORDS) {
		uint64_t bits = 0;

#pragma GCC unroll 8
		for (size_t j = 0; j < BLOCK_WORDS; j++)
			bits |= words[i + j];
		if (!(bits >> TARGETS_GRAIN_SHIFT))
			continue;
#pragma GCC unroll 8
		for (size_t j = 0; j < BLOCK_WORDS; j++)
			sift_word(scan, sieve, address + (i + j) * WORD,
				  words[i + j]);
	}
	for (; i < count; i++)
		sift_word(scan, sieve, address + i * WORD, words[i]);
}

static void scan_piece(const struct pass *pass, uint64_t address,
		       uint64_t bytes, bool is_static)
{
	struct memory *memory = pass->atlas->memory;
	struct scan *scan = pass->scan;

	if (!memory_read(memory, address, pass->piece, bytes)) {
		scan->unread_bytes += bytes;
		return;
	}
	scan->read_bytes += bytes;
	memory->piece.start = address;
	memory->piece.size = bytes;
	memory->piece.bytes = pass->piece;
	sift(scan, address, pass->piece, bytes / WORD);
	for (size_t i = 0; is_static && scan->found_static && i < bytes / WORD;
	     i++) {
		if (is_kernel_address(pass->piece[i]))
			scan->found_static(scan, address + i * WORD,
					   pass->piece[i]);
	}
	memory->piece.size = 0;
}

/* Nearly all struct pages have a link to another, or the poison of an unlinked one. */
static bool looks_like_page_structs(const struct pass *pass, uint64_t address)
{
	struct memory *memory = pass->atlas->memory;
	size_t count = memory->page_size / memory->page_struct_size, linked = 0;

	memory_read(memory, address, pass->piece, memory->page_size);
	for (size_t i = 0; i < count; i++) {
		uint64_t link =
			pass->piece[i * memory->page_struct_size / WORD + 1];

		linked += link >> POISON_SHIFT == POISON ||
			  memory_pfn_of_struct(memory, link) <
				  pages_end(&memory->pages);
	}
	return 4 * linked >= 3 * count;
}

/* They are most of what is set aside at boot, and are read under their own addresses. */
static bool is_alias_of_page_structs(const struct pass *pass, uint64_t address,
				     uint64_t size)
{
	const struct memory *memory = pass->atlas->memory;

	return size == PIECE_BYTES &&
	       pages_kind(&memory->pages, memory_pfn_at(memory, address)) ==
		       PAGE_RESERVED &&
	       looks_like_page_structs(pass, address) &&
	       looks_like_page_structs(pass,
				       address + size - memory->page_size);
}

static bool scan_range(struct pass *pass, uint64_t start, uint64_t size,
		       bool is_static)
{
	struct memory *memory = pass->atlas->memory;
	struct scan *scan = pass->scan;

	for (uint64_t address = start; address < start + size;
	     address += PIECE_BYTES) {
		uint64_t bytes = MIN(start + size - address, PIECE_BYTES);

		pass->done_bytes += bytes;
		if (!memory_goes_on(memory, scan->what,
				    (double)pass->done_bytes /
					    (double)pass->all_bytes))
			return false;
		if (!is_alias_of_page_structs(pass, address, bytes))
			scan_piece(pass, address, bytes, is_static);
	}
	return true;
}

static bool is_in_image(const struct memory *memory, uint64_t pfn)
{
	return pages_kind(&memory->pages, pfn) == PAGE_RESERVED &&
	       pfn - memory->image_pfn <
		       howmany(memory->image_size, memory->page_size);
}

/* The image is read under its own addresses, which have names. */
static bool scan_pages(struct pass *pass, unsigned int kinds)
{
	const struct memory *memory = pass->atlas->memory;
	const struct pages *pages = &memory->pages;
	uint64_t pfn = 0, end;

	for (; (pfn = pages_next(pages, pfn, kinds)) < pages_end(pages);
	     pfn = end) {
		bool is_static = is_in_image(memory, pfn);
		uint64_t start =
			is_static ? memory->image + (pfn - memory->image_pfn) *
							    memory->page_size :
				    memory_address_of(memory, pfn);

		end = pfn + 1;
		while (kinds & 1U << pages_kind(pages, end) &&
		       is_in_image(memory, end) == is_static)
			end++;
		if (!scan_range(pass, start, (end - pfn) * memory->page_size,
				is_static))
			return false;
	}
	return true;
}

/* A page of a file's holds its buffers, and its inode. */
static bool scan_page_structs(struct pass *pass)
{
	const struct memory *memory = pass->atlas->memory;
	const struct pages *pages = &memory->pages;
	unsigned int kinds = 1U << PAGE_CACHE | 1U << PAGE_SHMEM |
			     1U << PAGE_ANONYMOUS | 1U << PAGE_SLAB |
			     1U << PAGE_TABLE | 1U << PAGE_OTHER |
			     1U << PAGE_PERCPU;

	for (uint64_t pfn = 0;
	     (pfn = pages_next(pages, pfn, kinds)) < pages_end(pages);
	     pfn += PAGES_CHUNK) {
		pfn -= pfn % PAGES_CHUNK;
		if (!scan_range(pass, memory_struct_of(memory, pfn),
				PAGES_CHUNK * memory->page_struct_size, false))
			return false;
	}
	return true;
}

static bool scan_areas(struct pass *pass)
{
	struct atlas *atlas = pass->atlas;

	for (size_t i = 0; i < atlas->memory->area_count; i++) {
		const struct area *area = &atlas->memory->areas[i];
		bool is_static =
			pass->scan->found_static &&
			atlas_locate(atlas, area->start + area->size - 1).kind ==
				SPOT_STATIC;
		uint64_t dead = stale_bytes_of_stack(&pass->scan->stale, area);

		if (!scan_range(pass, area->start + dead, area->size - dead,
				is_static))
			return false;
	}
	return true;
}

bool scan_memory(struct atlas *atlas, struct scan *scan)
{
	unsigned int kinds = 1U << PAGE_SLAB | 1U << PAGE_RESERVED |
			     1U << PAGE_OTHER | 1U << PAGE_PERCPU;
	const struct memory *memory = atlas->memory;
	struct pass pass = {
		.atlas = atlas,
		.scan = scan,
		.piece = alloc_zeroed(PIECE_BYTES, 1),
	};
	bool is_whole;

	for (int kind = PAGE_SLAB; kind < PAGE_KINDS; kind++)
		pass.all_bytes +=
			memory->pages.counts[kind] * memory->page_size;
	scan->read_bytes = 0;
	scan->unread_bytes = 0;
	stale_open(&scan->stale, atlas);
	is_whole = scan_pages(&pass, kinds) && scan_areas(&pass) &&
		   scan_page_structs(&pass);
	free(pass.piece);
	return is_whole;
}

void scan_again(struct atlas *atlas, struct scan *scan, uint64_t start,
		uint64_t size)
{
	struct pass pass = { atlas, scan,
			     alloc_zeroed(MIN(size, PIECE_BYTES), 1) };

	for (uint64_t done = 0; done < size; done += PIECE_BYTES)
		scan_piece(&pass, start + done, MIN(size - done, PIECE_BYTES),
			   false);
	free(pass.piece);
}

void scan_free(struct scan *scan)
{
	targets_free(&scan->targets);
	stale_close(&scan->stale);
}
