// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel leaves such words in many places: the arrays of kfree_rcu(), batches of
 * pages, stack frames, and any variable that is not cleared after a free.
 */
#include "inspect/dangling.h"

#include "base/alloc.h"
#include "inspect/scan.h"

struct finder {
	/* It comes first, so that its callbacks can find the rest. Its targets are free slots. */
	struct scan scan;
	struct dangling *dangling;
	const struct memory *memory;
	size_t targets_max;
};

/* The place that has this word's sum, or the empty one where it belongs. */
static uint32_t *find_place(const struct dangling *dangling, uint64_t address,
			    uint64_t word, uint32_t *sum)
{
	uint64_t hash = hash_mix(hash_mix(address) ^ word);
	size_t i = hash % dangling->capacity;

	*sum = hash >> 32 ?: 1;
	while (dangling->sums[i] && dangling->sums[i] != *sum)
		i = (i + 1) % dangling->capacity;
	return &dangling->sums[i];
}

bool dangling_has(const struct dangling *dangling, uint64_t address,
		  uint64_t word)
{
	uint32_t sum;

	return dangling->count && *find_place(dangling, address, word, &sum);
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

/* A user's page counts as free, since the kernel takes those when it is short. */
static bool points_to_free(const struct scan *scan, uint64_t word)
{
	const struct memory *memory = ((const struct finder *)scan)->memory;
	const struct pages *pages = &memory->pages;
	uint64_t pfn = memory_pfn_at(memory, word);

	if (pfn < pages_end(pages))
		return pages_kind(pages, pfn) < PAGE_TABLE ||
		       (sieve_passes(scan->targets.sieve, word) &&
			targets_find(&scan->targets, word));
	if (word - memory->image < memory->image_size)
		return false;
	pfn = memory_pfn_of_struct(memory, word);
	if (pfn < pages_end(pages))
		return pages_kind(pages, pfn) <= PAGE_FREE;
	return is_kernel_address(word) && !memory_area_at(memory, word);
}

static void found(struct scan *scan, uint64_t address, uint64_t word)
{
	const struct finder *finder = (struct finder *)scan;
	struct dangling *dangling = finder->dangling;
	const struct memory *memory = finder->memory;
	uint32_t sum, *place;

	/* The struct pages of free memory are full of links, which a scan ignores anyway. */
	if (4 * dangling->count >= 3 * dangling->capacity ||
	    (memory_is_page_struct(memory, address) &&
	     memory_is_page_struct(memory, word)))
		return;
	place = find_place(dangling, address, word, &sum);
	dangling->count += !*place;
	*place = sum;
}

void dangling_find(struct dangling *dangling, struct atlas *atlas,
		   uint64_t bytes)
{
	struct finder finder = {
		.scan = { .is_wanted = points_to_free,
			  .found = found,
			  .what = "Noting pointers to free memory" },
		.dangling = dangling,
		.memory = atlas->memory,
		.targets_max = bytes / sizeof(struct target),
	};
	struct targets *slots = &finder.scan.targets;

	slots->items = alloc_zeroed(finder.targets_max, sizeof(*slots->items));
	vacancies_visit(&atlas->slabs, add_slot, &finder);
	targets_sort(slots);
	targets_index(slots);
	dangling->capacity = bytes / sizeof(*dangling->sums);
	dangling->sums =
		alloc_zeroed(dangling->capacity, sizeof(*dangling->sums));
	scan_memory(atlas, &finder.scan);
	log_debug("%zu words point to free memory, which has %zu runs of slots",
		  dangling->count, slots->count);
	scan_free(&finder.scan);
}

void dangling_free(struct dangling *dangling)
{
	free(dangling->sums);
	*dangling = (struct dangling){};
}
