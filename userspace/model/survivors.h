/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts the memory that outlives a repeated command by the batch of runs that
 * allocated it. A leak leaves something from every batch. Memory that is
 * replaced leaves only the last batch's, and a cache only the first ones'.
 */
#ifndef MODEL_SURVIVORS_H
#define MODEL_SURVIVORS_H

#include "model/ranking.h"

#define SURVIVORS_BATCHES_MAX 10

enum finding {
	FINDING_CLEAN,
	/* Half of the batches or more left something, but not nearly all. */
	FINDING_DOUBT,
	FINDING_LEAK,
	/* One of those two, but the frees are not all seen. */
	FINDING_UNPROVEN,
};

/* Set the first two fields, and zero the rest. */
struct survivors {
	unsigned int batch_count;
	uint64_t run_count;
	struct map by_identity;
	struct survivor_counts *stacks;
	size_t stack_count;
};

struct survival {
	enum finding finding;
	/* The batches that left anything, and all that they left. */
	unsigned int batches;
	uint64_t objects;
	struct trend trend;
};

/*
 * Note what is left of all that was allocated up to the end of a batch. Batches
 * count from 1, and 0 is the warm-up. The rankings here are BY_IDENTITY.
 */
void survivors_note(struct survivors *survivors, unsigned int batch,
		    const struct ranking *ranking);

struct survival survivors_judge(const struct survivors *survivors,
				const struct row *row);

/* Forget what was noted, and free its memory. */
void survivors_clear(struct survivors *survivors);

#endif /* MODEL_SURVIVORS_H */
