// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Most words are too small to be pointers, and vector instructions drop those several
 * at a time. Only the rest are looked at one by one.
 */
#include "inspect/filter.h"

#include <string.h>

#ifdef __x86_64__
#define LANES 4
/* The loader picks the version that the CPU can run. */
#define VECTOR_CODE __attribute__((target_clones("avx2", "default")))
#else
#define LANES 2
#define VECTOR_CODE
#endif

/* The size of a small hash table that keeps most duplicates out of a block's keys. */
#define RECENT_KEYS 256

typedef uint64_t vector
	__attribute__((vector_size(LANES * WORD), aligned(WORD), may_alias));

/* A bit for each word of a group that is at least @least. */
static __always_inline uint64_t select_words(const uint64_t *words,
					     uint64_t least)
{
	const vector *vectors = (const vector *)words;
	vector any = {}, bits = {};
	uint64_t all = 0;

#pragma GCC unroll 32
	for (int i = 0; i < GROUP_WORDS / LANES; i++)
		any |= vectors[i];
#pragma GCC unroll 4
	for (int lane = 0; lane < LANES; lane++)
		all |= any[lane];
	if (all < least)
		return 0;
	/* So that the compiler loads them again, and does not save them on the stack. */
	asm("" : "+r"(vectors));
	/* A comparison gives -1 where it is true. */
#pragma GCC unroll 32
	for (int i = GROUP_WORDS / LANES - 1; i >= 0; i--)
		bits = (bits << LANES) - (vector)(vectors[i] > least - 1);
	all = 0;
#pragma GCC unroll 4
	for (int lane = 0; lane < LANES; lane++)
		all |= bits[lane] << lane;
	return all;
}

/* The flags are constants, so that each use has only the code that it needs. */
static __always_inline void filter_as(const struct scan *scan,
				      struct piece *piece, uint64_t least,
				      bool has_prefilter, bool makes_keys)
{
	const struct prefilter prefilter = scan->targets.prefilter;
	const struct memory *memory = scan->stale.map->memory;
	uint32_t recent[RECENT_KEYS], *key = piece->keys, *first = key;
	struct index_range ignored = index_ignored(memory, piece->start);
	uint16_t *hit = piece->hits;

	for (size_t at = 0; at < piece->count; at += GROUP_WORDS) {
		const uint64_t *words = &piece->words[at];

		if (makes_keys && !(at % INDEX_BLOCK_WORDS)) {
			memset(recent, 0, sizeof(recent));
			first = key;
		}
		for (uint64_t bits = select_words(words, least); bits;
		     bits &= bits - 1) {
			uint64_t i = __builtin_ctzll(bits), word = words[i];
			uint32_t own = index_key(word);

			if (has_prefilter ? prefilter_passes(prefilter, word) :
					    scan->is_wanted(scan, word))
				*hit++ = at + i;
			else if (word < KERNEL_ADDRESS_MIN)
				continue;
			if (!makes_keys || recent[own % RECENT_KEYS] == own)
				continue;
			recent[own % RECENT_KEYS] = own;
			if (word - ignored.start >= ignored.size)
				*key++ = own;
		}
		piece->key_counts[at / INDEX_BLOCK_WORDS] = key - first;
	}
	piece->hit_count = hit - piece->hits;
}

VECTOR_CODE static void filter_words(const struct scan *scan,
				     struct piece *piece, bool makes_keys)
{
	uint64_t least = scan->targets.prefilter.least;

	/*
	 * Round @least down. Interrupts save our registers in kernel memory, where the
	 * exact value would look like a pointer to the first target.
	 */
	least = least >= KERNEL_ADDRESS_MIN ?
			KERNEL_ADDRESS_MIN :
			1ULL << (63 - __builtin_clzll(least));
	if (scan->is_wanted)
		filter_as(scan, piece, KERNEL_ADDRESS_MIN, false, false);
	else if (makes_keys)
		filter_as(scan, piece, least, true, true);
	else
		filter_as(scan, piece, least, true, false);
}

void filter_piece(const struct scan *scan, struct piece *piece, bool makes_keys)
{
	memset(piece->words + piece->count, 0,
	       -piece->count % GROUP_WORDS * WORD);
	filter_words(scan, piece, makes_keys);
}

VECTOR_CODE static uint64_t sum_words(const uint64_t *words)
{
	const vector *vectors = (const vector *)words;
	vector sums = {};
	uint64_t sum = 0;

#pragma GCC unroll 32
	for (size_t i = 0; i < CHECKSUM_BYTES / sizeof(vector); i++)
		sums += vectors[i];
	for (int lane = 0; lane < LANES; lane++)
		sum += sums[lane];
	return sum;
}

uint64_t filter_checksum(const uint64_t *words)
{
	return sum_words(words);
}
