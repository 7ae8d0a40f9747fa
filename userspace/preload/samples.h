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
extern uint16_t samples_counts[1 << SAMPLES_BUCKET_BITS];

/* Makes a draw. True for all that samples_add() will take, and a few more. */
static inline bool samples_may_draw(size_t size)
{
	uint64_t drawn = memalloc_heap_random(&samples_random);

	return size >= drawn * channel_sample_bytes >> 33;
}

static inline uint32_t samples_bucket(const void *block)
{
	return (uint32_t)(uintptr_t)block * 0x9e3779b1U >>
	       (32 - SAMPLES_BUCKET_BITS);
}

/* False only for a block that is surely no sample. */
static inline bool samples_may_have(const void *block)
{
	return !channel_sample_bytes ||
	       __atomic_load_n(&samples_counts[samples_bucket(block)],
			       __ATOMIC_RELAXED);
}

/* Whether this thread's last draw makes a sample of a block. If so, it is noted. */
bool samples_add(const void *block, size_t size);

/* Whether a block may have been a sample. It then no longer is. */
bool samples_remove(const void *block);

#endif /* PRELOAD_SAMPLES_H */
