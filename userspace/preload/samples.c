// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A set of addresses, in buckets of a cache line. One that has overflowed says
 * "maybe" from then on, which costs time but misses no free.
 */
#include "preload/samples.h"

#define BUCKET_SLOTS 8
#define OVERFLOWED 0x8000

__thread __u64 samples_random;
uint16_t samples_counts[1 << SAMPLES_BUCKET_BITS];

static const void *buckets[1 << SAMPLES_BUCKET_BITS][BUCKET_SLOTS];

static bool replace(uint32_t bucket, const void *old, const void *new)
{
	for (int i = 0; i < BUCKET_SLOTS; i++) {
		if (__atomic_load_n(&buckets[bucket][i], __ATOMIC_RELAXED) ==
			    old &&
		    __sync_bool_compare_and_swap(&buckets[bucket][i], old, new))
			return true;
	}
	return false;
}

/* Threads must not draw alike, nor must the children of one process. */
static uint32_t last_draw(void)
{
	static __thread uint32_t seeded_by;
	static uint64_t seeds;
	uint32_t draw = samples_random >> 32;
	bool is_first = !samples_random;

	if (is_first || seeded_by != channel_seed) {
		seeded_by = channel_seed;
		samples_random =
			((uint64_t)channel_seed << 32 |
			 __atomic_add_fetch(&seeds, 2, __ATOMIC_RELAXED) | 1) *
			0x9e3779b97f4a7c15ULL;
	}
	return is_first ? memalloc_heap_random(&samples_random) : draw;
}

bool samples_add(const void *block, size_t size)
{
	uint32_t bucket = samples_bucket(block);

	if (!channel_sample_bytes)
		return true;
	if (!memalloc_heap_is_drawn(last_draw(),
				    memalloc_heap_weight(channel_sample_bytes,
							 size)))
		return false;
	if (replace(bucket, NULL, block))
		__atomic_add_fetch(&samples_counts[bucket], 1,
				   __ATOMIC_RELAXED);
	else
		__atomic_or_fetch(&samples_counts[bucket], OVERFLOWED,
				  __ATOMIC_RELAXED);
	return true;
}

bool samples_remove(const void *block)
{
	uint32_t bucket = samples_bucket(block);

	if (!channel_sample_bytes)
		return true;
	if (!replace(bucket, block, NULL))
		return __atomic_load_n(&samples_counts[bucket],
				       __ATOMIC_RELAXED) &
		       OVERFLOWED;
	__atomic_sub_fetch(&samples_counts[bucket], 1, __ATOMIC_RELAXED);
	return true;
}
