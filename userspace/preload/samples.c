// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A set of addresses, in buckets of a cache line. One that has overflowed says
 * "maybe" from then on, which costs time but misses no free.
 */
#include "preload/samples.h"

#define BUCKET_SLOTS 8
#define OVERFLOWED 0x80

__thread __u64 samples_random;
uint8_t samples_counts[1 << SAMPLES_BUCKET_BITS];

static uint64_t buckets[1 << SAMPLES_BUCKET_BITS][BUCKET_SLOTS];

static bool replace(uint32_t bucket, uint64_t old, uint64_t new)
{
	for (int i = 0; i < BUCKET_SLOTS; i++) {
		if (LOAD(buckets[bucket][i]) == old &&
		    __sync_bool_compare_and_swap(&buckets[bucket][i], old, new))
			return true;
	}
	return false;
}

/* Threads must not draw alike, nor must processes, nor two runs. */
static uint32_t last_draw(void)
{
	static __thread uint32_t seeded_in;
	static uint64_t seeds;
	uint32_t draw = samples_random >> 32;
	bool is_first = !samples_random;

	if (is_first || seeded_in != channel_self->number) {
		seeded_in = channel_self->number;
		samples_random =
			((channel_self->salt ^ channel_shared->seed) +
			 __atomic_add_fetch(&seeds, 2, __ATOMIC_RELAXED)) *
				0x9e3779b97f4a7c15ULL |
			1;
	}
	return is_first ? memalloc_heap_random(&samples_random) : draw;
}

bool samples_is_drawn(uint64_t size)
{
	return !channel_sample_bytes ||
	       memalloc_heap_is_drawn(last_draw(),
				      memalloc_heap_weight(channel_sample_bytes,
							   size));
}

void samples_add(uint64_t block)
{
	uint32_t bucket = samples_bucket(block);

	if (!channel_sample_bytes)
		return;
	if (replace(bucket, 0, block))
		__atomic_add_fetch(&samples_counts[bucket], 1,
				   __ATOMIC_RELAXED);
	else
		__atomic_or_fetch(&samples_counts[bucket], OVERFLOWED,
				  __ATOMIC_RELAXED);
}

bool samples_remove(uint64_t block)
{
	uint32_t bucket = samples_bucket(block);

	if (!channel_sample_bytes)
		return true;
	if (!samples_may_have(block))
		return false;
	if (!replace(bucket, block, 0))
		return LOAD(samples_counts[bucket]) & OVERFLOWED;
	__atomic_sub_fetch(&samples_counts[bucket], 1, __ATOMIC_RELAXED);
	return true;
}
