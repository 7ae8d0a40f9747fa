/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Draws the samples, and knows which blocks they are. The inline parts are all that
 * most calls cost.
 */
#ifndef PRELOAD_SAMPLES_H
#define PRELOAD_SAMPLES_H

#include "preload/channel.h"

#define SAMPLES_BUCKET_BITS 15

/* 0 in a thread that has yet to draw. */
extern __thread __u64 samples_random;
/* How many samples each bucket has. */
extern uint8_t samples_counts[1 << SAMPLES_BUCKET_BITS];

/* Makes a draw. True for all that samples_is_drawn() will take, and a few more. */
static inline bool samples_draw(uint64_t size)
{
	uint64_t drawn = memalloc_heap_random(&samples_random);

	return size >= drawn * channel_sample_bytes >> 33;
}

static inline uint32_t samples_bucket(uint64_t block)
{
	return (uint32_t)block * 0x9e3779b1U >> (32 - SAMPLES_BUCKET_BITS);
}

/* False only for a block that is surely no sample. */
static inline bool samples_may_have(uint64_t block)
{
	return !channel_sample_bytes ||
	       LOAD(samples_counts[samples_bucket(block)]);
}

/* Whether this thread's last draw makes a sample of a block of this size. */
bool samples_is_drawn(uint64_t size);

void samples_add(uint64_t block);

/* Whether a block may have been a sample. It then no longer is. */
bool samples_remove(uint64_t block);

#endif /* PRELOAD_SAMPLES_H */
