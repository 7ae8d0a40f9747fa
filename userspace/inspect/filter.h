/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The loop in which a pass spends its time: it picks out the few words of a piece
 * of memory that matter. It changes nothing but the piece, so it needs no lock.
 */
#ifndef INSPECT_FILTER_H
#define INSPECT_FILTER_H

#include "inspect/scan.h"

#define PIECE_WORDS 32768UL
/* Words are tested in groups of this many. */
#define GROUP_WORDS 64
#define CHECKSUM_BYTES 4096

struct piece {
	uint64_t start;
	size_t count;
	/* The indexes of the words that have passed the scan's test. */
	size_t hit_count;
	uint16_t hits[PIECE_WORDS];
	/* For the index: how many keys each block has, and then all of those. */
	uint16_t key_counts[PIECE_WORDS / INDEX_BLOCK_WORDS];
	uint32_t keys[PIECE_WORDS];
	uint64_t words[PIECE_WORDS];
};

/* From the piece's start, count and words, fill in the rest. The keys are optional. */
void filter_piece(const struct scan *scan, struct piece *piece,
		  bool makes_keys);

/* The sum of the words in CHECKSUM_BYTES. */
uint64_t filter_checksum(const uint64_t *words);

#endif /* INSPECT_FILTER_H */
