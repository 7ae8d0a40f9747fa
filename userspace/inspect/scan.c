// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads all kernel memory in large pieces, on several threads. Reading and filtering a
 * piece is nearly all of the work, so only that is done without the lock.
 */
#include "inspect/scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "inspect/filter.h"

#define PIECE_BYTES (PIECE_WORDS * WORD)
#define THREAD_STACK_BYTES (512 * KIB)
/* The kinds of page that are read through the direct map. */
#define KERNEL_KINDS                                                \
	(1U << PAGE_SLAB | 1U << PAGE_RESERVED | 1U << PAGE_OTHER | \
	 1U << PAGE_PERCPU)
/* The kinds whose struct pages are scanned too: page->private can hold buffers, for one. */
#define DESCRIBED_KINDS                                               \
	((KERNEL_KINDS & ~(1U << PAGE_RESERVED)) | 1U << PAGE_CACHE | \
	 1U << PAGE_SHMEM | 1U << PAGE_ANONYMOUS | 1U << PAGE_TABLE)

struct pass {
	struct scan *scan;
	struct memory *memory;
	/* Guards the members below, the scan, and all the rest of inspect/. */
	pthread_mutex_t lock;
	/* What the next thread to ask will read: a chunk of pages, or else an area. */
	size_t next_chunk, next_area;
	unsigned int started_threads;
	uint64_t all_bytes;
};

static void report_hits(struct scan *scan, const struct piece *piece)
{
	struct memory *memory = scan->stale.map->memory;

	memory->piece = (struct copy){ piece->start, piece->count * WORD,
				       piece->words };
	for (size_t i = 0; i < piece->hit_count; i++)
		scan->found(scan, piece->start + piece->hits[i] * WORD,
			    piece->words[piece->hits[i]]);
	if (scan->has_read)
		scan->has_read(scan);
	memory->piece.size = 0;
}

static void scan_piece(struct pass *pass, struct piece *piece)
{
	uint64_t bytes = piece->count * WORD;
	struct memory *memory = pass->memory;
	struct scan *scan = pass->scan;
	bool was_read;

	pthread_mutex_unlock(&pass->lock);
	was_read = memory->ops->read(memory, piece->start, piece->words, bytes);
	if (was_read)
		filter_piece(scan, piece, scan->index);
	pthread_mutex_lock(&pass->lock);
	if (!was_read) {
		scan->unread_bytes += bytes;
		return;
	}
	scan->read_bytes += bytes;
	if (scan->index)
		index_add(scan->index, piece->start, bytes, piece->key_counts,
			  piece->keys);
	report_hits(scan, piece);
}

static void scan_range(struct pass *pass, struct piece *piece, uint64_t start,
		       uint64_t size)
{
	for (uint64_t done = 0;
	     done < size && memory_goes_on(pass->memory, pass->scan->what,
					   (double)pass->scan->read_bytes /
						   (double)pass->all_bytes);
	     done += PIECE_BYTES) {
		piece->start = start + done;
		piece->count = MIN(size - done, PIECE_BYTES) / WORD;
		scan_piece(pass, piece);
	}
}

/* The kernel image is read at its own virtual addresses, so that hits have symbol names. */
static uint64_t address_to_read(const struct memory *memory, uint64_t pfn)
{
	uint64_t offset = (pfn - memory->image_pfn) * memory->page_size;

	if (offset < memory->image_size &&
	    pages_kind(&memory->pages, pfn) == PAGE_RESERVED)
		return memory->image + offset;
	return memory_address_of(memory, pfn);
}

static void scan_chunk(struct pass *pass, struct piece *piece, size_t chunk)
{
	const struct memory *memory = pass->memory;
	const uint8_t *kinds = memory->pages.chunks[chunk];
	uint64_t first = chunk * PAGES_CHUNK, start = 0, size = 0;
	unsigned int seen = 0;

	for (size_t i = 0; kinds && i < PAGES_CHUNK; i++) {
		unsigned int kind = 1U << (kinds[i] & ~PAGE_TAIL);
		uint64_t address;

		seen |= kind;
		if (!(kind & KERNEL_KINDS))
			continue;
		address = address_to_read(memory, first + i);
		if (address != start + size) {
			scan_range(pass, piece, start, size);
			start = address;
			size = 0;
		}
		size += memory->page_size;
	}
	scan_range(pass, piece, start, size);
	if (seen & DESCRIBED_KINDS)
		scan_range(pass, piece, memory_struct_of(memory, first),
			   PAGES_CHUNK * memory->page_struct_size);
}

static void scan_area(struct pass *pass, struct piece *piece,
		      const struct area *area)
{
	uint64_t dead = stale_bytes_of_stack(&pass->scan->stale, area);

	scan_range(pass, piece, area->start + dead, area->size - dead);
}

static void *work(void *argument)
{
	struct pass *pass = argument;
	const struct memory *memory = pass->memory;
	struct piece *piece = alloc_check(malloc(sizeof(*piece)));

	pthread_mutex_lock(&pass->lock);
	/* Areas can be large, so they come first, or one thread would end long after. */
	while (!memory->was_interrupted && pass->next_area < memory->area_count)
		scan_area(pass, piece, &memory->areas[pass->next_area++]);
	while (!memory->was_interrupted &&
	       pass->next_chunk < memory->pages.chunk_count)
		scan_chunk(pass, piece, pass->next_chunk++);
	pthread_mutex_unlock(&pass->lock);
	free(piece);
	return NULL;
}

static void *start_thread(void *argument)
{
	struct pass *pass = argument;

	pthread_mutex_lock(&pass->lock);
	memory_thread = ++pass->started_threads;
	pthread_mutex_unlock(&pass->lock);
	return work(pass);
}

/* A thread that cannot be started leaves its share to the others. */
static void work_on_all_threads(struct pass *pass)
{
	pthread_t threads[MEMORY_THREADS_MAX];
	pthread_attr_t attributes;
	unsigned int count = 0;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
	while (count + 1 < pass->memory->thread_count &&
	       !pthread_create(&threads[count], &attributes, start_thread,
			       pass))
		count++;
	pthread_attr_destroy(&attributes);
	work(pass);
	while (count)
		pthread_join(threads[--count], NULL);
}

uint64_t scan_bytes(const struct memory *memory)
{
	uint64_t pages = 0;

	for (int kind = PAGE_MEMMAP; kind < PAGE_KINDS; kind++)
		pages += memory->pages.counts[kind];
	return pages * memory->page_size;
}

bool scan_memory(struct address_map *map, struct scan *scan)
{
	struct memory *memory = map->memory;
	struct pass pass = { scan, memory,
			     PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP };
	uint64_t begun_ms = units_monotonic_ms();

	pass.all_bytes = scan_bytes(memory);
	scan->read_bytes = 0;
	scan->unread_bytes = 0;
	stale_open(&scan->stale, map);
	work_on_all_threads(&pass);
	log_debug("%s: read %" PRIu64 " words in %" PRIu64 " ms", scan->what,
		  scan->read_bytes / WORD, units_monotonic_ms() - begun_ms);
	return !memory->was_interrupted;
}

void scan_again(struct scan *scan, uint64_t start, uint64_t size)
{
	struct piece *piece = alloc_check(malloc(sizeof(*piece)));

	for (uint64_t done = 0; done < size; done += PIECE_BYTES) {
		piece->start = start + done;
		piece->count = MIN(size - done, PIECE_BYTES) / WORD;
		if (!memory_read(scan->stale.map->memory, piece->start,
				 piece->words, piece->count * WORD))
			continue;
		filter_piece(scan, piece, false);
		report_hits(scan, piece);
	}
	free(piece);
}

void scan_free(struct scan *scan)
{
	targets_free(&scan->targets);
	stale_close(&scan->stale);
}
