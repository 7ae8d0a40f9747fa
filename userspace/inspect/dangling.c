// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps fingerprints of dangling pointers. The kernel leaves such words in many places:
 * the arrays of kfree_rcu(), batches of pages, stack frames, and any variable that is
 * not cleared after a free.
 */
#include "inspect/dangling.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "inspect/filter.h"

/* Added to a page's address to key its checksum. No word has an odd address. */
#define SUM_TAG 1
/* Table entries for each page of kernel memory, if the budget allows. */
#define PLACES_PER_PAGE 8

struct finder {
	/* It comes first, so that its callbacks can find the rest. Its targets are free slots. */
	struct scan scan;
	struct dangling *dangling;
	const struct memory *memory;
	size_t targets_max, sum_count;
};

/* The entry that has this fingerprint, or the empty one where it belongs. */
static uint32_t *find_place(const struct dangling *dangling, uint64_t address,
			    uint64_t value, uint32_t *fingerprint)
{
	uint64_t hash = hash_mix(hash_mix(address) ^ value);
	size_t i = hash % dangling->capacity;

	*fingerprint = hash >> 32 ?: 1;
	while (dangling->fingerprints[i] &&
	       dangling->fingerprints[i] != *fingerprint)
		i = (i + 1) % dangling->capacity;
	return &dangling->fingerprints[i];
}

/* The table is kept a quarter empty, so that probing ends. */
static void add(struct dangling *dangling, uint64_t address, uint64_t value)
{
	uint32_t fingerprint,
		*place = find_place(dangling, address, value, &fingerprint);

	if (!*place && 4 * dangling->count < 3 * dangling->capacity) {
		*place = fingerprint;
		dangling->count++;
	}
}

bool dangling_has(const struct dangling *dangling, struct memory *memory,
		  uint64_t address, uint64_t word)
{
	uint64_t words[CHECKSUM_BYTES / WORD];
	uint32_t fingerprint;

	if (!dangling->count || targets_search(&dangling->new_objects, address))
		return false;
	if (word >= KERNEL_ADDRESS_MIN)
		return *find_place(dangling, address, word, &fingerprint);
	address -= address % CHECKSUM_BYTES;
	return memory_read(memory, address, words, sizeof(words)) &&
	       *find_place(dangling, address + SUM_TAG, filter_checksum(words),
			   &fingerprint);
}

static void add_slot(void *context, uint64_t start, uint32_t size)
{
	struct finder *finder = context;
	struct targets *slots = &finder->scan.targets;
	struct target *last = slots->count ? &slots->items[slots->count - 1] :
					     NULL;

	if (last && last->start + last->size == start &&
	    last->size < UINT32_MAX - size)
		last->size += size;
	else if (slots->count < finder->targets_max)
		slots->items[slots->count++] = (struct target){ start, size };
}

/* A user page counts as free, since reclaim can hand it to the kernel at any time. */
static bool points_to_free(const struct scan *scan, uint64_t word)
{
	const struct memory *memory = ((const struct finder *)scan)->memory;
	const struct pages *pages = &memory->pages;
	uint64_t pfn = memory_pfn_at(memory, word);

	if (pfn < pages_end(pages))
		return pages_kind(pages, pfn) < PAGE_TABLE ||
		       (prefilter_passes(scan->targets.prefilter, word) &&
			targets_find(&scan->targets, word));
	if (memory_is_image(memory, word))
		return false;
	pfn = memory_pfn_of_struct(memory, word);
	if (pfn < pages_end(pages))
		return pages_kind(pages, pfn) <= PAGE_FREE;
	return is_kernel_address(word) && !memory_area_at(memory, word);
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	const struct finder *finder = (struct finder *)scan;

	/* The struct pages of free memory are full of links, which a scan ignores anyway. */
	if (!memory_is_page_struct(finder->memory, address) ||
	    !memory_is_page_struct(finder->memory, word))
		add(finder->dangling, address, word);
}

/* Checksums may fill half of the table's usable part. The pointers matter more. */
static void add_checksums(struct scan *scan)
{
	struct finder *finder = (struct finder *)scan;
	const struct copy *piece = &finder->memory->piece;

	for (uint64_t at = -piece->start % CHECKSUM_BYTES;
	     at + CHECKSUM_BYTES <= piece->size &&
	     8 * finder->sum_count < 3 * finder->dangling->capacity;
	     at += CHECKSUM_BYTES) {
		uint64_t sum = filter_checksum((const uint64_t *)piece->bytes +
					       at / WORD);

		finder->sum_count += !!sum;
		if (sum)
			add(finder->dangling, piece->start + at + SUM_TAG, sum);
	}
}

void dangling_find(struct dangling *dangling, struct address_map *map,
		   uint64_t bytes)
{
	struct finder finder = {
		.scan = { .is_wanted = points_to_free,
			  .found = found,
			  .has_read = add_checksums,
			  .what = "Noting pointers to free memory" },
		.dangling = dangling,
		.memory = map->memory,
		.targets_max = bytes / sizeof(struct target),
	};
	struct targets *slots = &finder.scan.targets;

	slots->items = alloc_zeroed(finder.targets_max, sizeof(*slots->items));
	free_slots_visit(&map->slabs, add_slot, &finder);
	targets_sort(slots);
	targets_index(slots);
	dangling->capacity = MIN(
		bytes / sizeof(*dangling->fingerprints),
		scan_bytes(map->memory) / CHECKSUM_BYTES * PLACES_PER_PAGE + 1);
	dangling->fingerprints = alloc_zeroed(dangling->capacity,
					      sizeof(*dangling->fingerprints));
	scan_memory(map, &finder.scan);
	log_debug("%zu words point to free memory, which has %zu runs of slots",
		  dangling->count - finder.sum_count, slots->count);
	scan_free(&finder.scan);
}

void dangling_free(struct dangling *dangling)
{
	free(dangling->fingerprints);
	*dangling = (struct dangling){};
}
