// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Looks up the target that contains an address. A table, indexed by the low bits of the
 * address's granule number, gives the first target in that granule. Where two granules
 * collide in the table, the lookup falls back to a binary search.
 */
#include "inspect/targets.h"

#include <limits.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"

#define PLACES_MIN (1U << 16)
#define PLACES_MAX (1U << 30)
/* Bits of prefilter for each entry of the table. */
#define PREFILTER_BITS 32
/* Six rounds of 11 bits: an even number, so the result ends in the original array. */
#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define SHARED UINT32_MAX

/* A radix sort: for a million, qsort() would cost more than the whole pass. */
static void sort_by_start(struct target *items, size_t count)
{
	struct target *spare = alloc_zeroed(count, sizeof(*spare));
	struct target *from = items, *to = spare, *swap;

	for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
		size_t places[DIGITS + 1] = {};

		for (size_t i = 0; i < count; i++)
			places[(from[i].start >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			places[digit] += places[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[places[(from[i].start >> shift) % DIGITS]++] =
				from[i];
		swap = from;
		from = to;
		to = swap;
	}
	free(spare);
}

void targets_sort(struct targets *targets)
{
	struct target *items = targets->items;
	uint64_t reached = 0;
	size_t kept = 0;

	sort_by_start(items, targets->count);
	for (size_t i = 0; i < targets->count; i++) {
		uint64_t start = items[i].start, end = start + items[i].size;

		if (start >= reached && start < end &&
		    (i + 1 == targets->count || end <= items[i + 1].start))
			items[kept++] = items[i];
		reached = MAX(reached, end);
	}
	targets->count = kept;
}

const struct target *targets_search(const struct targets *targets,
				    uint64_t address)
{
	const struct target *target =
		SORTED_FLOOR(targets->items, targets->count, address);

	return target && address - target->start < target->size ? target : NULL;
}

const struct target *targets_beginning_at(const struct targets *targets,
					  uint64_t start)
{
	const struct target *target = targets_search(targets, start);

	return target && target->start == start ? target : NULL;
}

void targets_also_want(struct targets *targets, uint64_t start, uint64_t size)
{
	struct prefilter *prefilter = &targets->prefilter;

	/* Never look for numbers below one granule: memory is full of them. */
	prefilter->least =
		MAX(MIN(prefilter->least, start), 1 << GRANULE_SHIFT);
	for (uint64_t granule = start >> GRANULE_SHIFT;
	     granule <= (start + size - 1) >> GRANULE_SHIFT; granule++)
		prefilter->bits[granule / 64 & prefilter->mask] |=
			1ULL << granule % 64;
}

void targets_index(struct targets *targets)
{
	uint32_t places = PLACES_MIN;
	uint64_t done = 0;

	targets_unindex(targets);
	while (places < targets->count && places < PLACES_MAX)
		places *= 2;
	targets->mask = places - 1;
	targets->firsts = alloc_zeroed(places, sizeof(*targets->firsts));
	targets->prefilter = (struct prefilter){
		alloc_zeroed(places, PREFILTER_BITS / CHAR_BIT),
		(uint64_t)places * PREFILTER_BITS / 64 - 1, UINT64_MAX
	};
	for (size_t i = 0; i < targets->count; i++) {
		const struct target *target = &targets->items[i];
		uint64_t last = (target->start + target->size - 1) >>
				GRANULE_SHIFT;

		if (done <= last)
			targets_also_want(targets, target->start, target->size);
		for (done = MAX(done, target->start >> GRANULE_SHIFT);
		     done <= last; done++) {
			uint32_t *first =
				&targets->firsts[done & targets->mask];

			*first = *first ? SHARED : i + 1;
		}
	}
}

const struct target *targets_find(const struct targets *targets,
				  uint64_t address)
{
	uint32_t first =
		targets->firsts[address >> GRANULE_SHIFT & targets->mask];
	const struct target *target, *end = targets->items + targets->count;

	if (!first)
		return NULL;
	if (first == SHARED)
		return targets_search(targets, address);
	target = &targets->items[first - 1];
	if (address - target->start >=
	    (uint64_t)target->size + (1 << GRANULE_SHIFT))
		return NULL;
	for (; target < end && target->start <= address; target++) {
		if (address - target->start < target->size)
			return target;
	}
	return NULL;
}

void targets_unindex(struct targets *targets)
{
	free(targets->prefilter.bits);
	free(targets->firsts);
	*targets = (struct targets){ targets->items, targets->count };
}

void targets_free(struct targets *targets)
{
	targets_unindex(targets);
	free(targets->items);
	*targets = (struct targets){};
}
